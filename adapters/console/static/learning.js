// A run of `learn` or `tune`: how far it has come, what it found, and the test of that.

import { get, link, repeat } from "./api.js";
import { h, patch } from "./dom.js";
import { capitalised, count, joined, points } from "./format.js";
import {
  anchor,
  card,
  ending,
  failure,
  heading,
  intervalBar,
  muted,
  note,
  pill,
  table,
} from "./parts.js";
import { learningHeadline, learningTitle, progress, sought, studyState } from "./results.js";
import { around, effects, games, range } from "./study.js";

export function learningPage(root, { path }, signal) {
  repeat(
    2,
    signal,
    async () => {
      const run = await get("learning", { path }, signal);
      const { test } = run;
      const matches = test && (await get("study/matches", { path: test.path }, signal));
      const opponents = run.opponents.length > 0 && `against ${run.opponents.join(", ")}`;
      patch(
        root,
        heading(learningTitle(run), joined(opponents, path), studyState(run)),
        h(
          ".notes",
          test?.warnings.map((warning) => note("warn", warning)),
        ),
        card(
          null,
          h("p.headline", learningHeadline(run)),
          run.finished && test?.details.map((sentence) => h("p.muted", sentence)),
          run.tunes.length > 0 && h("p.muted", `Constants: ${run.tunes.join(", ")}.`),
          h("p.muted", anchor(link("study", { path: run.survey }), "The survey of the bot alone")),
          progress({ ...run, finished: run.finished || Boolean(test) }),
          run.ending && ending(run.ending),
        ),
        h("div", run.rules.length > 0 && rules(run)),
        h("div", run.rounds.length > 0 && rounds(run)),
        h("div", test && finalTest(test, matches, run.finished)),
      );
    },
    (error) => patch(root, failure(error)),
  );
}

function rules(run) {
  const { rules: found, notes, test } = run;
  const noun = sought(run);
  const measured = found.map(({ effect }) => effect).filter(Boolean);
  const figures = [
    [
      "Points",
      ({ effect }) => effect && [points(effect.gain), h("small", range(effect.interval))],
      "number",
    ],
    ["Games", ({ effect }) => effect && count(effect.games), "number.wide"],
    [
      h(".ends", h("span", "worse"), h("span", "better")),
      ({ effect }) => effect && intervalBar(effect.gain, effect.interval, around(measured, 0.05)),
      "graph.wide",
    ],
  ];
  return card(
    test ? `${capitalised(noun)}s` : `The best ${noun}s so far`,
    table(
      [
        [capitalised(noun), ({ text, about }) => [text, h("small", about)]],
        ...(measured.length ? figures : []),
      ],
      found,
    ),
    measured.length > 0 &&
      h(
        "p.muted",
        `Each figure is what the ${noun} added to the score while it was chosen, with a 95% interval. `,
        "Only the test on fresh seeds is evidence.",
      ),
    notes && h("p", h("b", "The model's notes. "), notes),
  );
}

function rounds({ rounds: all }) {
  const rows = all.flatMap(({ author, trials, problems }, at) =>
    [...trials, ...problems.map((problem) => ({ problem }))].map((row, index) => ({
      ...row,
      round: index === 0 && [count(at + 1), h("small", author)],
    })),
  );
  const idea = ({ playbook, problem, leads }) =>
    problem
      ? [pill("warn", "not used"), " ", muted(problem)]
      : h(
          "details",
          h("summary", playbook.idea, leads && [" ", pill("good", "leader")]),
          playbook.rules.map((rule) => h("small", rule)),
        );
  const of = (show) => (row) => row.playbook && show(row);
  return h(
    "section.card.rounds",
    h("h2", "Rounds"),
    table(
      [
        ["Round", ({ round }) => round, "round"],
        ["Idea", idea, "breaks"],
        ["Against", of(({ opponents }) => opponents.join(", ")), "tight.wide"],
        ["Won", of(({ wins, games: played }) => `${wins} of ${played}`), "number"],
        ["Drew", of(({ draws }) => count(draws)), "number.wide"],
        ["Score", of(({ score }) => score.toFixed(2)), "number.wide"],
      ],
      rows,
    ),
    h(
      "p.muted",
      "Open an idea for its rules. Later rounds may be played against harder opponents.",
    ),
  );
}

function finalTest(test, matches, isOver) {
  const to = (change) => link("study", { path: test.path, ...change });
  return [
    card(
      anchor(to({}), "The final test"),
      !isOver && test.details.map((sentence) => h("p.muted", sentence)),
      progress(test),
    ),
    test.effects.length > 0 && effects(test),
    games(test, matches, {}, to),
  ];
}
