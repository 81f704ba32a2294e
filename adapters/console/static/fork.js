// Forks: the command that makes one at a decision, and what one has changed.

import { h } from "./dom.js";
import { plainField } from "./format.js";
import { command, muted } from "./parts.js";

const ANY_REPLY = "--ask --llm fake";

/** *earlier* is the plan that was in force when the decision landed, if any. */
export function forkHere(decision, { argument, out }, earlier) {
  const { why_not: whyNot, trust, change } = decision.fork;
  if (whyNot) return h(".fork", h("p.muted", whyNot));
  const flags = [!decision.steered && (change ?? ANY_REPLY), ...trust].filter(Boolean);
  return h(
    ".fork",
    command(
      [`warcoach fork ${argument} --decision ${decision.number}`, ...flags, `--out ${out}`].join(
        " ",
      ),
    ),
    h(
      "p.muted",
      decision.steered
        ? [
            "This fork plays on over many seeds, with the decision and without it.",
            change && [" To try another, add ", h("code", change), "."],
          ]
        : `${whyUnsteered(decision, earlier)} This fork tries ${change ? "the plan after --with" : "a random legal reply"}.`,
      trust.length > 0 &&
        h("b", " It runs the code that this replay names: use it only if you trust that."),
    ),
  );
}

function whyUnsteered({ plan, source }, earlier) {
  if (plan && !source) return "The reply gave no advice, so the rules decided.";
  return !source && Object.keys(earlier?.advice ?? {}).length
    ? `No plan came of it, so that of decision ${earlier.number} stayed in force.`
    : "The rules decided here.";
}

export function wasAndNow({ change: { was, now, ending }, advice_fields: advised }) {
  const row = (title, choice, none) =>
    h(
      ".field",
      h("dt", title),
      h("dd", choice == null ? muted(none) : choiceWords(choice, advised)),
    );
  return h(
    "dl.fields.change",
    // An older fork has no ending, and did not keep what it replaced.
    ending && row("was", was, "no usable reply"),
    row("now", now, "removed: no new plan arrives"),
  );
}

function choiceWords(choice, advised) {
  const parts = Array.isArray(choice)
    ? choice.map((action) => [action?.kind, action?.params ?? {}])
    : Object.entries(choice).filter(([name]) => advised?.includes(name));
  return parts.map(plainField).join("; ") || "no advice";
}
