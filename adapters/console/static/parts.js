// Small pieces that several pages share. A tone is good, warn, bad, info or quiet.

import { attrs, h } from "./dom.js";
import { UNKNOWN, count, counted } from "./format.js";

export const pill = (tone, text) => h(`span.pill.${tone}`, text);
export const note = (tone, ...content) => h(`.note.${tone}`, content);
export const anchor = (href, ...content) => h("a", attrs({ href }), content);
export const muted = (...content) => h("span.muted", content);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

export function failure(error) {
  return note(
    "bad",
    error instanceof TypeError && /fetch|load/i.test(error.message)
      ? "The console is not answering."
      : error.message,
  );
}

export const searchCut = () =>
  note(
    "warn",
    "This folder is too deep or too large to search in full. Start the console on a folder within it.",
  );

export function heading(title, subtitle, ...beside) {
  return h(
    ".heading",
    h("div", h("h1", title), subtitle && h("p.muted", subtitle)),
    h(".beside", beside),
  );
}

/** A column is [title, cell(row, index), classes]. Those marked "wide" go on a narrow screen. */
export function table(columns, rows, rowAttributes = () => ({})) {
  const shown = columns.filter(Boolean);
  const tag = (name, classes) => (classes ? `${name}.${classes}` : name);
  const line = (row, index) =>
    h(
      "tr",
      attrs(rowAttributes(row, index)),
      shown.map(([, cell, classes]) => h(tag("td", classes), cell(row, index))),
    );
  const head = h(
    "tr",
    shown.map(([title, , classes]) => h(tag("th", classes), attrs({ scope: "col" }), title)),
  );
  return h(".scrolls", h("table", h("thead", head), h("tbody", rows.map(line))));
}

export function pager({ page, pages, total }, linkTo) {
  const turn = (number, text) =>
    number >= 1 && number <= pages
      ? h("a.button", attrs({ href: linkTo(number) }), text)
      : h("span.button.off", text);
  return h(
    ".pager",
    muted(counted(total, "match", "matches")),
    pages > 1 &&
      h(
        ".beside",
        turn(page - 1, "Newer"),
        muted(`Page ${count(page)} of ${count(pages)}`),
        turn(page + 1, "Older"),
      ),
  );
}

export function command(text) {
  const copy = async ({ currentTarget: button }) => {
    const code = button.previousSibling;
    getSelection().selectAllChildren(code);
    button.textContent = await navigator.clipboard.writeText(code.textContent).then(
      () => "Copied",
      () => "Press Ctrl+C",
    );
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  return h(
    ".command",
    // A line must not break within a flag.
    h(
      "code",
      text.split(/( )/).map((word) => (word.startsWith("--") ? h("span", word) : word)),
    ),
    h("button", attrs({ type: "button", onclick: copy }), "Copy"),
  );
}

/** How a study ended, in the terminal's own words. */
export function ending({ outcome, steps }) {
  return h(
    ".ending",
    // An indented line is one of source code.
    outcome.map((line) => h("p", h(line.startsWith(" ") ? "code" : "b", line))),
    steps.map(({ text, command: typed }) => h(".step", h("p", text), typed && command(typed))),
  );
}

/** What a newcomer should do. A step is [why, what to type]. */
export function empty(title, ...steps) {
  return h(
    "section.card.empty",
    h("h2", title),
    steps.map(([why, typed]) => [h("p", why), typed && command(typed)]),
  );
}

/** A stand-in never passes for a model. */
export function advisorName({ adviser: name, is_model: isModel }) {
  if (!name) return muted(UNKNOWN);
  return isModel ? name : [name === "off" ? "rules alone" : name, " ", h("span.tag", "no model")];
}

/** Who gave a reply. In a fork, *author* names whoever stood in for the match's advisor. */
export function authorOf(author, { adviser: name, is_model: isModel }) {
  if (author) return author;
  if (name === "heuristic") return "the playbook (no model)";
  return !name ? "the advisor" : isModel ? name : `${name} (no model)`;
}

/** The playbook's rules that held. Where the playbook is the advisor, they *fired*. */
export function rulesThatHeld(rules, fired) {
  return (
    rules.length > 0 &&
    h(
      ".rules",
      h("h4", fired ? "Playbook rule that fired" : "Playbook rules that held"),
      rules.map((rule) => h("p", rule)),
    )
  );
}

const RESULT_TONES = new Map([
  ["win", "good"],
  ["loss", "bad"],
  ["crash", "bad"],
  ["draw", "quiet"],
]);

export function result({ result: outcome, ended_by: endedBy }) {
  if (!outcome) return pill("warn", "unfinished");
  return [
    pill(RESULT_TONES.get(outcome) ?? "info", outcome),
    endedBy === "time" && h("span.muted.wide", " at the time limit"),
  ];
}

/** A point with its interval, on an axis from *low* to *high*. *band* is shaded around *mark*. */
export function intervalBar(value, [from, to], { low, high, mark, band = 0, tone = "info" }) {
  const at = (x) => 100 * Math.min(1, Math.max(0, (x - low) / (high - low)));
  const between = (a, b) => attrs({ style: { left: `${at(a)}%`, width: `${at(b) - at(a)}%` } });
  return h(
    `.interval.${tone}`,
    attrs({ "aria-hidden": "true" }),
    h("i.band", between(mark - band, mark + band)),
    h("i.mark", between(mark, mark)),
    h("i.range", between(from, to)),
    value != null && h("i.point", between(value, value)),
  );
}
