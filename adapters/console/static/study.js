import { get, link, repeat } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { UNKNOWN, capitalised, clock, count, counted, joined, points } from "./format.js";
import {
  anchor,
  card,
  ending,
  failure,
  heading,
  intervalBar,
  muted,
  note,
  pager,
  pill,
  result,
  table,
} from "./parts.js";
import { progress, studyState, studyTitle } from "./results.js";

const VERDICT_TONES = { helps: "good", hurts: "bad", equivalent: "info", undecided: "quiet" };
export const range = ([low, high]) => `${points(low)} to ${points(high)}`;

export function studyPage(root, parameters, signal, shown) {
  const { path } = parameters;
  const to = (change) => link("study", { ...parameters, page: null, ...change });
  let [found, reviewed] = [null, 0];
  const reviewCard = () =>
    found ? found.games > 0 && review(found) : card("Review", muted("Reviewing the games…"));
  repeat(
    2,
    signal,
    async () => {
      const [study, matches] = await Promise.all([
        get("study", { path }, signal),
        get("study/matches", parameters, signal),
      ]);
      patch(
        root,
        heading(studyTitle(study), joined(study.game, path), studyState(study)),
        h(
          ".notes",
          study.warnings.map((warning) => note("warn", warning)),
        ),
        card(
          null,
          h("p.headline", study.headline),
          study.details.map((sentence) => h("p.muted", sentence)),
          progress(study),
          study.ending && ending(study.ending),
        ),
        h("div", attrs({ id: "review" }), study.stored > 0 && reviewCard()),
        h("div", study.ranking && ranking(study)),
        h("div", study.traceback && card("The first exception", h("pre", study.traceback))),
        h("div", study.effects.length > 0 && effects(study)),
        cells(study, to, parameters.cell),
        h(
          "div",
          study.balance.length > 0 && balance(study),
          study.usage.length > 0 && usage(study),
        ),
        games(study, matches, parameters, to),
      );
      shown();
      // A long review takes seconds, so it follows the page, and then waits for a tenth more games.
      if (study.running ? study.stored <= 1.1 * reviewed : study.stored === reviewed) return;
      [found, reviewed] = [await get("study/review", { path }, signal), study.stored];
      patch(root.querySelector("#review"), reviewCard());
    },
    (error) => patch(root, failure(error)),
  );
}

function review({ wins, draws, losses, causes, unkept, text }) {
  const moment = (cause) => {
    const name = capitalised(cause.kind.replaceAll("_", " "));
    const target = { path: cause.example, t: cause.example_at };
    return [
      cause.example ? anchor(link("replay", target), name) : name,
      h("small", `At ${clock(cause.example_at)} of one: ${cause.text}`),
    ];
  };
  const columns = [
    ["Cause", moment],
    losses && ["Losses", (cause) => `${cause.losses} of ${losses}`, "number"],
    draws && ["Draws", (cause) => `${cause.draws} of ${draws}`, "number.wide"],
    wins && ["Wins", (cause) => `${cause.wins} of ${wins}`, "number"],
    ["Usually at", (cause) => clock(cause.at), "number.wide"],
  ];
  return card(
    "Review",
    causes.length > 0
      ? table(columns.filter(Boolean), causes, (cause) => ({ class: cause.example && "linked" }))
      : !unkept && losses + draws > 0 && h("p", text.causes),
    unkept > 0 &&
      note(
        "quiet",
        `${counted(unkept, "game")} kept no review. The command warcoach review plays them again.`,
      ),
    h(
      "div",
      `${text.results}\n${text.rules}`.split("\n").map((line) => line && h("p.muted", line)),
    ),
    h("div", text.minutes && h("pre.minutes", text.minutes)),
  );
}

function ranking({ ranking_table: [head, ...rows] }) {
  const [rank, name, score, ahead, interval, shown] = head;
  return card(
    "Ranking",
    table(
      [
        [rank, (row) => row[0], "tight"],
        [name, (row) => row[1], "breaks"],
        [score, (row) => row[2], "number"],
        [[ahead, h("small", interval)], (row) => [row[3], h("small", row[4])], "number"],
        [shown, (row) => row[5], "number.wide"],
      ],
      rows,
    ),
  );
}

/** A scale that holds every interval, with no difference in its middle. */
export function around(items, least) {
  const reach = Math.min(
    1,
    1.1 * Math.max(least, ...items.flatMap(({ interval }) => interval.map(Math.abs))),
  );
  return { low: -reach, high: reach, mark: 0 };
}

export function effects({ effects: found, margin, measure }) {
  const scale = { ...around(found, margin), band: margin };
  return card(
    `Effect on ${measure}`,
    table(
      [
        ["Arm", (effect) => [effect.arm, h("small", `against ${effect.baseline}`)]],
        ["Verdict", (effect) => pill(VERDICT_TONES[effect.verdict], effect.verdict)],
        [
          "Points",
          (effect) => [points(effect.difference), h("small", range(effect.interval))],
          "number",
        ],
        [
          h(".ends", h("span", "worse"), h("span", "better")),
          (effect) =>
            intervalBar(effect.difference, effect.interval, {
              ...scale,
              tone: VERDICT_TONES[effect.verdict],
            }),
          "graph.wide",
        ],
      ],
      found,
    ),
    h(
      "p.muted.wide",
      `The shaded band is the margin: a difference within ${count(100 * margin)} points counts as none.`,
    ),
  );
}

// The figures come worded, so that they are rounded just as in the terminal and the report.
function cells({ labels: [names], results: [head, ...rows], cells: found }, to, chosen) {
  const text = (column) => (_, index) =>
    column ? rows[index][column] : anchor(to({ cell: index, at: "matches" }), rows[index][0]);
  const classes = (title, column) =>
    column >= names.length && (["W-D-L", "Crashes"].includes(title) ? "number.wide" : "number");
  return card(
    "Win rate",
    table(
      [
        ...head.map((title, column) => [title, text(column), classes(title, column)]),
        [
          h(".ends", h("span", "0%"), h("span", "100%")),
          (cell) => intervalBar(cell.win_rate, cell.interval, { low: 0, high: 1, mark: 0.5 }),
          "graph.wide",
        ],
      ],
      found,
      (_, index) => ({ class: "linked", "aria-current": String(index) === chosen && "true" }),
    ),
  );
}

function balance({ balance: found, checks }) {
  const scale = around(found, 0.1);
  return card(
    [
      "Balance",
      muted(
        found.length < checks
          ? ` the clearest ${found.length} of ${checks} checks`
          : ` ${counted(checks, "check")}`,
      ),
    ],
    table(
      [
        [
          "Subject",
          (finding) => [capitalised(finding.subject), h("small", `against ${finding.rivals}`)],
        ],
        [
          "Finding",
          (finding) => (finding.stands_out ? pill("warn", "stands out") : muted("unclear")),
        ],
        [
          "Points",
          (finding) => [points(finding.difference), h("small", range(finding.interval))],
          "number",
        ],
        [
          h(".ends", h("span", "weaker"), h("span", "stronger")),
          (finding) =>
            intervalBar(finding.difference, finding.interval, {
              ...scale,
              tone: finding.stands_out ? "warn" : "quiet",
            }),
          "graph.wide",
        ],
      ],
      found,
    ),
  );
}

function usage({ usage: [head, ...rows], labels: [names] }) {
  return h(
    "section.card.usage",
    h("h2", "Requests"),
    table(
      head.map((title, column) => [
        title,
        (row) => row[column],
        column >= names.length && "number",
      ]),
      rows,
    ),
  );
}

export function games({ labels: [, ...labels] }, matches, { cell, result: wanted = "" }, to) {
  const chip = (outcome) =>
    h(
      "a.button",
      attrs({
        href: to({ result: outcome, at: "matches" }),
        "aria-current": outcome === wanted && "true",
      }),
      outcome || "all",
    );
  const number = (game) =>
    game.path
      ? anchor(link("replay", { path: game.path }), `Game ${game.index}`)
      : [`Game ${game.index}`, h("small", "no replay")];
  return h(
    "section.card.flush",
    attrs({ id: "matches" }),
    h(
      ".title",
      h("h2", "Matches"),
      cell &&
        h(
          "a.button",
          attrs({ href: to({ cell: null, at: "matches" }), title: "Show every cell" }),
          `${labels[cell]?.join(", ") ?? UNKNOWN} ✕`,
        ),
      h(".beside", ["", "win", "draw", "loss", "crash"].map(chip)),
    ),
    matches.total > 0 &&
      table(
        [
          ["Game", number, "tight"],
          [
            "Cell",
            (game) => [
              labels[game.cell].join(", "),
              game.problem && h("small.failing", game.problem),
            ],
          ],
          ["Result", result],
          ["Lead", (game) => points(game.lead), "number.wide"],
          ["Seed", (game) => game.seed, "number.wide"],
          ["Side", (game) => game.side, "number.wide"],
          ["Length", (game) => clock(game.seconds), "number.wide"],
        ],
        matches.rows,
        (game) => ({ class: game.path && "linked" }),
      ),
    pager(matches, (page) => to({ page, at: "matches" })),
  );
}
