// The plan in force at the playhead: each field followed, vetoed or left to the rules, just then.

import { attrs, h, patch } from "./dom.js";
import { lastAtOrBefore } from "./film.js";
import { clock, joined, plain, plainField } from "./format.js";
import { authorOf, muted, pill, rulesThatHeld } from "./parts.js";

export class PlanPanel {
  node = h("section.in-force");
  #match;
  #beneath; // each change of the advice of a playbook that plays beneath the model
  #shown = null;

  constructor(match, openDecision) {
    this.#match = match;
    this.#beneath = match.events.filter((event) => event.beneath != null);
    this.node.hidden = !match.advice_fields;
    this.node.addEventListener("click", ({ target }) => {
      if (target.dataset.decision) openDecision(Number(target.dataset.decision));
    });
  }

  /** The plan in force at *time*, if any. Silence is a plan with no advice. */
  at(time) {
    const plan = this.#match.plans[lastAtOrBefore(this.#match.plans, time)];
    return plan && (plan.until == null || time < plan.until) ? plan : null;
  }

  show(time) {
    if (this.node.hidden) return;
    const plan = this.at(time);
    const verdicts = plan?.verdicts.filter((one) => one.game_seconds <= time + 1e-6) ?? [];
    const played = this.#beneath[lastAtOrBefore(this.#beneath, time)]?.beneath ?? {};
    const beneath = Object.entries(played).map(plainField).join("; ");
    const moment = `${plan?.number} ${verdicts.length} ${beneath}`;
    if (moment === this.#shown) return;
    this.#shown = moment;
    const advice = new Map(Object.entries(plan?.advice ?? {}));
    const unadvised = this.#match.advice_fields.filter((name) => !advice.has(name));
    const rest = beneath ? "playbook and the rules" : "rules";
    patch(
      this.node,
      h(
        ".title",
        h("h3", "Plan in force"),
        plan && [
          muted(joined(`since ${clock(plan.t)}`, `from ${authorOf(plan.author, this.#match)}`)),
          h(
            "button.beside",
            attrs({ type: "button", "data-decision": plan.number }),
            `Decision ${plan.number}`,
          ),
        ],
      ),
      !advice.size && (plan || !beneath) && h("p.absent", plan ? "It gave no advice." : "None."),
      h(
        "dl.fields",
        [...advice].map(([name, value]) =>
          field(
            name,
            value,
            verdicts.findLast((one) => one.field === name),
          ),
        ),
        unadvised.length > 0 &&
          h(".field", h("dt", unadvised.join(", "), pill("quiet", `left to the ${rest}`))),
      ),
      beneath ? h("p", `Beneath the model, the playbook advises: ${beneath}`) : null,
      plan && rulesThatHeld(plan.rules, this.#match.adviser === "heuristic" && !plan.author),
    );
  }
}

export function verdictPill({ adopted, under_way: underWay }, when) {
  if (!adopted) return pill("veto", `vetoed ${when}`);
  return underWay ? pill("quiet", `under way ${when}`) : pill("good", `followed ${when}`);
}

export function why({ adopted, under_way: underWay, reason }) {
  return underWay ? `waits for ${reason}` : !adopted && reason;
}

function field(name, value, verdict) {
  const since = verdict && clock(verdict.game_seconds);
  const state = !verdict
    ? pill("quiet", "no word from the rules")
    : verdictPill(verdict, `since ${since}`);
  return h(
    ".field",
    h("dt", name, state),
    h("dd", plain(value), verdict && why(verdict) && muted(` (${why(verdict)})`)),
  );
}
