// One decision of a replay: what was seen, said and kept, and how to fork it.

import { get, link } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { exchange } from "./exchange.js";
import { forkHere, wasAndNow } from "./fork.js";
import { clock, joined } from "./format.js";
import { authorOf, failure, muted, pill, rulesThatHeld } from "./parts.js";
import { FATES } from "./transport.js";

export class DecisionPanel {
  node = h(".opened");
  #chosen = null;
  #chosenAt = null;

  constructor({ match, path, signal, player, plan }, onChoice) {
    Object.assign(this, { match, path, signal, player, plan, onChoice });
  }

  /** The neighbour of the open decision. From any other moment, back is the one in force. */
  next(way) {
    const [marks, now] = [this.match.decisions, this.player.time];
    const inForce = this.plan.at(now);
    if (this.#chosen && this.#chosenAt === now) {
      const mark = marks[marks.indexOf(this.#chosen) + way];
      if (mark) this.open(mark.number);
    } else if (way < 0 && inForce) this.open(inForce.number, { seek: false });
    else {
      const mark = way > 0 ? marks.find(({ t }) => t >= now) : marks.findLast(({ t }) => t <= now);
      if (mark) this.open(mark.number);
    }
  }

  async open(number, { seek = true } = {}) {
    const { match, path, signal, player } = this;
    const mark = match.decisions.find((decision) => decision.number === number) ?? null;
    history.replaceState(null, "", link("replay", { path, decision: mark?.number }));
    if (mark) player.pauseAt(seek ? mark.t : player.time);
    [this.#chosen, this.#chosenAt] = [mark, player.time];
    this.onChoice(mark?.number);
    if (!mark) {
      this.node.replaceChildren();
      player.repaint();
      return;
    }
    const shown = await get("decision", { session: match.session, path, number }, signal)
      .then((found) => this.#card(found))
      .catch(failure);
    if (this.#chosen !== mark || signal.aborted) return;
    if (!this.node.querySelector(".decision")) this.node.replaceChildren();
    patch(this.node, shown);
  }

  #card(decision) {
    const isChanged = decision.number === this.match.change?.decision;
    const [tone, fate] = FATES[this.#chosen?.fate ?? decision.fate];
    const button = (text, onclick) => h("button", attrs({ type: "button", onclick }), text);
    const landed =
      decision.landed_at != null && !decision.source && `landed at ${clock(decision.landed_at)}`;
    const author = decision.attempts.at(-1)?.reply.author;
    const byRules = decision.source && decision.source !== "model";
    return h(
      "section.decision",
      h(
        ".title",
        h("h2", `Decision ${decision.number}`),
        pill(tone, fate),
        muted(joined(decision.actor, `at ${clock(decision.asked_at)}`, landed)),
        h(
          ".beside",
          button("Previous", () => this.next(-1)),
          button("Next", () => this.next(1)),
          button("Close", () => this.open(null)),
        ),
      ),
      h("div", isChanged && wasAndNow(this.match)),
      forkHere(decision, this.match, this.plan.at(decision.landed_at)),
      exchange({
        ...decision,
        silence: isChanged ? "The fork removed it." : whyNoReply(decision),
        replyTitle: !decision.attempts.length
          ? "Reply"
          : author === "you"
            ? "Your change"
            : `Reply from ${authorOf(author, this.match)}`,
        planTitle: byRules ? "Actions, by the game's own rules" : null,
        footnote: rulesThatHeld(decision.rules, false),
      }),
    );
  }
}

function whyNoReply({ source, fate }) {
  if (source === "forced") return "Nobody was asked: there was only one legal action.";
  return fate === "unasked"
    ? "Nobody was asked: the rules played on."
    : "No reply had landed when the record ends.";
}
