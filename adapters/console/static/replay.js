import { get, link } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { exchange } from "./exchange.js";
import { Film } from "./film.js";
import { clock, counted, joined } from "./format.js";
import { adviser, command, failure, heading, muted, note, pill, result } from "./parts.js";
import { Player } from "./player.js";
import { matchTitle } from "./replays.js";
import { Stage } from "./stage.js";
import { FATES, Transport } from "./transport.js";

export async function replayPage(root, { path, decision }, signal) {
  const match = await get("replay", { path }, signal);
  const hasMatch = match.kind !== "advisor";
  const length = match.decisions.reduce(
    (most, { t }) => Math.max(most, t),
    Number(match.seconds) || 0,
  );
  const film = new Film();
  const player = new Player(
    film,
    length,
    () => [stage, transport].forEach((view) => view.paint()),
    signal,
  );
  const panel = new DecisionPanel(
    match,
    path,
    signal,
    (mark) => {
      transport.select(mark?.number);
      if (mark) player.pauseAt(mark.t);
    },
    () => player.time,
  );
  const sides = match.bots ?? ["Our side", "Opponent"];
  const stage = new Stage(player, sides, match.events, signal);
  const transport = new Transport(player, match.decisions, panel, signal);
  const notes = h(".notes", warnings(match));
  root.append(
    heading(
      matchTitle(match),
      joined(match.map && `Map ${match.map}`, match.seed != null && `seed ${match.seed}`, path),
      match.adviser && h("span", adviser(match)),
      hasMatch && h("span", result(match)),
    ),
    notes,
    h(hasMatch ? "section.card.theatre" : "section.card.theatre.bare", stage.node, transport.node),
    panel.node,
  );
  player.repaint();
  panel.open(hasMatch || decision ? Number(decision) : match.decisions[0]?.number);
  await film.load(match.session, signal, () => {
    stage.grow();
    player.repaint();
  });
  if (film.coarseBecause)
    notes.append(
      note(
        "warn",
        h("b", "The map shows the coarse pictures that the replay holds. "),
        `The match cannot be played again here: ${film.coarseBecause}`,
      ),
    );
  if (film.problem)
    notes.append(
      note(
        "bad",
        h(
          "b",
          film.frames.length
            ? `The map stops at ${clock(film.loadedTo)}. `
            : "The match cannot be drawn. ",
        ),
        film.problem,
      ),
    );
}

function warnings(match) {
  return [
    match.damage &&
      note(
        "warn",
        h("b", "This file is damaged or half-written: "),
        `${match.damage}. All before that is shown.`,
      ),
    !match.damage &&
      !match.result &&
      match.kind !== "advisor" &&
      note(
        "warn",
        "This match is still running, or was interrupted. Reload the page to see any more of it.",
      ),
    match.failed > 0 &&
      note("warn", `${match.failed} of ${counted(match.asked, "request")} failed.`),
    match.kind === "advisor" &&
      note(
        "quiet",
        "An advisor wrote this record from inside a bot. It holds the decisions, but no match to draw.",
      ),
  ];
}

class DecisionPanel {
  node = h("div");
  #chosen = null;

  constructor(match, path, signal, onChoice, now) {
    Object.assign(this, { match, path, signal, onChoice, now });
  }

  /** The neighbour of the open decision, or else of the moment that is shown. */
  next(way) {
    const marks = this.match.decisions;
    const now = this.now();
    const nearest = way > 0 ? marks.find(({ t }) => t >= now) : marks.findLast(({ t }) => t <= now);
    const mark = this.#chosen?.t === now ? marks[marks.indexOf(this.#chosen) + way] : nearest;
    if (mark) this.open(mark.number, false);
  }

  async open(number, reveal = true) {
    const { match, path, signal } = this;
    const mark = (this.#chosen =
      match.decisions.find((decision) => decision.number === number) ?? null);
    history.replaceState(null, "", link("replay", { path, decision: mark?.number }));
    this.onChoice(mark);
    if (!mark) {
      this.node.replaceChildren(
        match.decisions.length
          ? h("p.hint", "Click a mark on the timeline to see what the model saw, said and changed.")
          : "",
      );
      return;
    }
    const shown = await get("decision", { session: match.session, number }, signal)
      .then((found) => this.#card(found))
      .catch(failure);
    if (this.#chosen !== mark || signal.aborted) return;
    if (!this.node.querySelector(".decision")) this.node.replaceChildren();
    patch(this.node, shown);
    if (reveal) this.node.scrollIntoView({ block: "nearest" });
  }

  #card(decision) {
    const [tone, fate] = FATES[decision.fate];
    const button = (text, onclick) => h("button", attrs({ type: "button", onclick }), text);
    const landed =
      decision.landed_at != null && !decision.source && `landed at ${clock(decision.landed_at)}`;
    const silences = {
      rules: "No model was asked: the rules moved.",
      forced: "No model was asked: there was only one legal action.",
    };
    return h(
      "section.card.decision",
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
      exchange({
        ...decision,
        silence: silences[decision.source] ?? "No reply had landed when the record ends.",
        planTitle:
          decision.source && decision.source !== "model"
            ? "Actions, by the game's own rules"
            : null,
      }),
      h(".fork", h("h3", "Fork here"), this.#fork(decision)),
    );
  }

  #fork({ number, no_fork: noFork, runs_bots: runsBots }) {
    if (noFork) return h("p.muted", noFork);
    return [
      command(`warcoach fork ${this.match.argument} --decision ${number}`),
      h(
        "p.muted",
        "It plays on over many seeds, with this decision and without it. Add ",
        h("code", "--with JSON"),
        " to try your own.",
        runsBots && [
          " This match had a bot file: if you trust it, add ",
          h("code", "--run-bots"),
          ".",
        ],
      ),
    ];
  }
}
