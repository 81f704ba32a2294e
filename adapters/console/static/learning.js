// A run of `learn`: how far it has come, its rules, and the test that decides whether they count.

import { get, link, repeat } from "./api.js";
import { h, patch } from "./dom.js";
import { count, joined, points } from "./format.js";
import { anchor, card, ending, failure, heading, intervalBar, note, table } from "./parts.js";
import { learningHeadline, learningTitle, progress, studyState } from "./results.js";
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

function rules({ rules: found, notes, test }) {
  const scale = around(found.map(({ effect }) => effect).filter(Boolean), 0.05);
  return card(
    test ? "Rules" : "The best rules so far",
    table(
      [
        ["Rule", ({ text, about }) => [text, h("small", about)]],
        [
          "Points",
          ({ effect }) => effect && [points(effect.gain), h("small", range(effect.interval))],
          "number",
        ],
        ["Games", ({ effect }) => effect && count(effect.games), "number.wide"],
        [
          h(".ends", h("span", "worse"), h("span", "better")),
          ({ effect }) => effect && intervalBar(effect.gain, effect.interval, scale),
          "graph.wide",
        ],
      ],
      found,
    ),
    h(
      "p.muted",
      "Each figure is what the rule added to the score while it was chosen, with a 95% interval. ",
      "Only the test on fresh seeds is evidence.",
    ),
    notes && h("p", "The model's notes: ", notes),
  );
}

function rounds({ rounds: all }) {
  const rows = all.flatMap(({ author, trials, problems }, at) => [
    ...trials.map((trial) => ({ ...trial, round: at + 1, author })),
    ...problems.map((problem) => ({ problem, round: at + 1, author })),
  ]);
  const idea = ({ playbook, problem, leads }) =>
    problem
      ? h("span.muted", problem)
      : h(
          "details",
          h("summary", playbook.idea, leads && " (took the lead)"),
          playbook.rules.map((rule) => h("small", rule)),
        );
  return card(
    "Rounds",
    table(
      [
        ["Round", ({ round, author }) => [count(round), h("small", author)], "tight"],
        ["Idea", idea],
        [
          "Won",
          ({ playbook, wins, games: played, opponents }) =>
            playbook && [`${wins} of ${played}`, h("small", opponents.join(", "))],
          "number",
        ],
        ["Score", ({ playbook, score }) => playbook && score.toFixed(2), "number.wide"],
      ],
      rows,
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
