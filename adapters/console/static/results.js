import { get, link, repeat } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { count, counted, date, joined } from "./format.js";
import { empty, failure, heading, muted, note, pill, searchCut } from "./parts.js";

export const studyTitle = ({ kind, name, game }) =>
  kind === "compare" ? `Comparison in ${game}` : `Sweep: ${name}`;

export function studyState({ running, finished }) {
  return running
    ? pill("info", "running")
    : finished
      ? pill("quiet", "finished")
      : pill("warn", "stopped early");
}

export function progress({ stored, planned, finished, kind }) {
  const most = `${kind === "compare" ? "at most " : ""}${counted(planned, "game")}`;
  const text = finished ? counted(stored, "game") : `${count(stored)} of ${most}`;
  return h(
    ".progress",
    h("progress", attrs({ max: planned, value: finished ? planned : stored, "aria-label": text })),
    muted(text),
  );
}

// Each kind of results: its key in the answer, its heading, its page and its tile.
const KINDS = [
  ["studies", "Sweeps and comparisons", "study", studyTile],
  ["learnings", "Learning and tuning", "learning", learningTile],
  ["ladders", "Ladders", "ladder", ladderTile],
];

export async function resultsPage(root, parameters, signal) {
  const out = await get("out", {}, signal);
  repeat(
    2,
    signal,
    async () => {
      const found = await get("results", {}, signal);
      const kinds = KINDS.filter(([group]) => found[group].length > 0);
      patch(
        root,
        heading("Results", `In the folder ${found.folder}.`),
        found.cut && searchCut(),
        kinds.length === 0 && welcome(out),
        kinds.flatMap(([group, title, page, content]) => [
          h("h2.group", title),
          h(".tiles", found[group].map(tile(page, content))),
        ]),
      );
    },
    (error) => patch(root, failure(error)),
  );
}

function welcome(out) {
  return empty(
    "No results here yet",
    [
      "Find out whether advice helps: this plays the same seeds with it and without.",
      `warcoach compare --game skirmish --llm fake --out ${out.comparison}`,
    ],
    ["Try every strategy on every map.", `warcoach sweep skirmish --out ${out.sweep}`],
    ["Rate bots against each other.", `warcoach arena ladder rules idle --out ${out.folder}`],
  );
}

const tile = (page, content) => (one) =>
  one.damage
    ? h(
        ".card.tile",
        h(".title", h("h3", one.path), pill("bad", "damaged")),
        note("bad", one.damage),
      )
    : h(
        "a.card.tile",
        attrs({ href: link(page, { path: one.path }) }),
        content(one),
        h("small", joined(one.path, date(one.saved))),
      );

function studyTile(study) {
  return [
    h(".title", h("h3", studyTitle(study)), studyState(study)),
    study.warnings.slice(0, 1).map((warning) => note("warn", warning)),
    h("p.verdict", study.headline),
    h("p.muted", `With ${study.advisers.join(", ")}.`),
    progress(study),
  ];
}

export const learningTitle = ({ bot, game, tunes }) =>
  `${tunes.length ? "Tuning" : "Learning for"} ${bot}, in ${game}`;

/** What the run looks for. *tunes* names the constants of a run of tune. */
export const sought = ({ tunes }) => (tunes.length ? "value" : "rule");

export function learningHeadline(run) {
  if (run.ending) return run.ending.conclusion;
  if (run.stage === "survey") return "Surveying how the bot plays alone.";
  if (run.stage === "search") return `Searching for ${sought(run)}s.`;
  return `Testing ${counted(run.rules.length, sought(run))} on fresh seeds.`;
}

function learningTile(run) {
  return [
    h(".title", h("h3", learningTitle(run)), studyState(run)),
    h("p.verdict", learningHeadline(run)),
    progress({ ...run, finished: run.finished || Boolean(run.test) }),
  ];
}

function ladderTile({ stored, bots }) {
  const named = bots.slice(0, 8).join(", ") + (bots.length > 8 ? ", …" : "");
  return [
    h(".title", h("h3", "Ladder")),
    h("p.verdict", `${counted(stored, "game")} among ${counted(bots.length, "bot")}.`),
    h("p.muted", named),
  ];
}
