// One request side by side: what the model saw, what it said, and what was kept of it.

import { attrs, h } from "./dom.js";
import { clock, count, counted, joined, plain, seconds, words } from "./format.js";
import { muted, note, pill } from "./parts.js";
import { verdictPill, why } from "./plan.js";

const CLAMPS = new Set(["out_of_range", "over_total", "too_long", "reformatted"]);
export const WHOLE_REPLY = "(reply)";
const UNKNOWN_KEY = "extra key";
const TOKEN = /"(?:[^"\\]|\\.)*"|[[\]{},]/gs;

export const isClamp = (kind) => CLAMPS.has(kind);
const toneOf = (corrections) =>
  corrections.every(({ kind }) => isClamp(kind)) ? "clamped" : "dropped";

/** *attempts* are as a replay holds them: [{reply: {completion, failure, seconds}, refusal}]. */
export function exchange({
  view,
  prefix = [],
  attempts,
  silence,
  plan,
  corrections = [],
  verdicts = [],
  results,
  planTitle,
  footnote,
  replyTitle = "Raw reply",
}) {
  return h(
    ".exchange",
    h(
      "section.saw",
      h("h3", "Input"),
      prefix.length > 0 && opening(prefix),
      view ? h("pre", view) : absent("Nothing was sent."),
    ),
    h(
      "section.said",
      h("h3", replyTitle),
      attempts.length
        ? attempts.map((one, index) => attempt(one, index, attempts.length, corrections))
        : absent(silence),
    ),
    h(
      "section.kept",
      (attempts.length > 0 || plan) && h("h3", planTitle ?? (results ? "Actions" : "Clamped plan")),
      results && plan
        ? actions(plan.actions, results)
        : attempts.length > 0 && fields(plan, corrections, verdicts),
      footnote,
    ),
  );
}

const absent = (text) => h("p.absent", text);

function opening(prefix) {
  return h(
    "details.prefix",
    h("summary", `Instructions and examples (${counted(prefix.length, "message")})`),
    prefix.map(({ role, content }) => [h("h4", role), h("pre", content)]),
  );
}

function attempt(
  { reply: { completion, failure, seconds: took }, refusal },
  index,
  among,
  corrections,
) {
  const facts =
    completion &&
    joined(
      completion.cached ? "from the cache" : took >= 0.001 && seconds(took),
      completion.output_tokens != null &&
        `${count(completion.input_tokens)} tokens in, ${count(completion.output_tokens)} out`,
      completion.truncated && "cut off at the token limit",
    );
  return h(
    ".attempt",
    among > 1 && h("h4", index ? `Repair ${index}` : "First try"),
    completion
      ? h("pre", marked(completion.text, corrections))
      : note("bad", h("b", "No reply. "), failure),
    facts && h("p.muted", facts),
    refusal && note("warn", h("b", "Rejected. "), refusal.reason),
  );
}

/** The text unchanged, with each corrected field and its value in a <mark>. */
function marked(text, corrections) {
  const spans = [...Map.groupBy(corrections, ({ field }) => field)]
    .map(([field, made]) => ({ start: keyAt(text, field), made }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start - b.start);
  const parts = [];
  let shown = 0;
  for (const { start, made } of spans) {
    if (start < shown) continue;
    const end = valueEnd(text, start);
    const title = made.map(({ reason }) => reason).join("\n");
    parts.push(
      text.slice(shown, start),
      h(`mark.${toneOf(made)}`, attrs({ title }), text.slice(start, end)),
    );
    shown = end;
  }
  return [...parts, text.slice(shown)];
}

// The last that looks like a key, since a model that thinks aloud gives its answer last.
// Prose may name a field too, so a key in quotes, or else one in an object, comes first.
function keyAt(text, field) {
  const name = String(field).replace(
    /[^\w]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const keys = [`(["'])${name}\\1`, `(?<=[{,]\\s{0,40})${name}`, `\\b${name}`];
  const found = keys.map((key) => [...text.matchAll(new RegExp(`${key}\\s*:`, "gi"))].at(-1));
  return found.find(Boolean)?.index ?? -1;
}

function valueEnd(text, start) {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth += 1;
    else if (token[0] !== '"' && depth === 0) return start + index;
    else if (token === "]" || token === "}") depth -= 1;
  }
  return text.length;
}

/** The clamp files a key that the contract lacks under the whole reply, of which it is no fault. */
const subjectOf = ({ field, kind }) =>
  field !== WHOLE_REPLY ? field : kind === "unknown_field" ? UNKNOWN_KEY : "whole reply";

export function fields(plan, corrections = [], verdicts = []) {
  const kept = new Map(Object.entries(plan ?? {}));
  const names = new Set([
    ...kept.keys(),
    ...corrections.map(subjectOf),
    ...verdicts.map(({ field }) => field),
  ]);
  const row = (name) => {
    const made = corrections.filter((one) => subjectOf(one) === name);
    const judged = verdicts.filter(({ field }) => field === name);
    return h(
      made.length ? `.field.${toneOf(made)}` : ".field",
      h("dt", name),
      kept.has(name)
        ? h("dd", plain(kept.get(name)))
        : made[0]?.field !== WHOLE_REPLY && h("dd", muted("left out")),
      made.map(({ kind, reason }) =>
        h(
          "dd.reason",
          pill(
            isClamp(kind) ? "warn" : "bad",
            `${isClamp(kind) ? "clamped" : "dropped"}: ${words(kind)}`,
          ),
          " ",
          reason,
        ),
      ),
      judged.map((verdict) =>
        h(
          "dd.reason",
          verdictPill(verdict, `at ${clock(verdict.game_seconds)}`),
          why(verdict) && ` ${why(verdict)}`,
        ),
      ),
    );
  };
  return [
    !plan && absent("Nothing usable came of this request."),
    plan && !kept.size && absent("The reply gives no advice, so the rules decide."),
    names.size > 0 && h("dl.fields", [...names].map(row)),
  ];
}

function actions(list, results) {
  return h(
    "dl.fields",
    list.map(({ kind, params }, index) => {
      const { reason, refused } = results[index] ?? {};
      return h(
        refused ? ".field.dropped" : ".field",
        h("dt", kind, reason && pill(refused ? "bad" : "quiet", words(reason))),
        h("dd", plain(params ?? {})),
      );
    }),
  );
}
