import { get, link } from "./api.js";
import { DecisionPanel } from "./decision.js";
import { attrs, h } from "./dom.js";
import { EventList } from "./events.js";
import { Film } from "./film.js";
import { capitalised, clock, counted } from "./format.js";
import { advisorName, anchor, card, ending, heading, note, result } from "./parts.js";
import { PlanPanel } from "./plan.js";
import { Player } from "./player.js";
import { botErrors, matchTitle } from "./replays.js";
import { Stage } from "./stage.js";
import { Transport } from "./transport.js";

export async function replayPage(root, { path, decision, t }, signal) {
  const match = await get("replay", { path }, signal);
  const hasMatch = match.kind !== "advisor";
  const length = match.decisions.reduce(
    (most, { t }) => Math.max(most, t),
    Number(match.seconds) || 0,
  );
  const changed = match.decisions.find(({ number }) => number === match.change?.decision);
  refineFates(match, changed);
  const film = new Film();
  const paint = () => {
    stage.paint();
    transport.paint();
    plan.show(player.time);
    events.follow(player.time);
  };
  const player = new Player(film, length, paint, signal);
  const plan = new PlanPanel(match, (number) => panel.open(number, { seek: false }));
  const events = new EventList(match.events, player);
  const panel = new DecisionPanel({ match, path, signal, player, plan }, (number) =>
    transport.select(number),
  );
  const sides = match.bots ?? ["Our side", "Opponent"];
  const panels = { story: [plan.node, events.node], decision: panel.node };
  const stage = new Stage(player, sides, panels, signal);
  const transport = new Transport(player, match.decisions, panel, signal);
  const notes = h(".notes", warnings(match));
  root.append(
    heading(
      matchTitle(match),
      provenance(match, path),
      match.adviser && h("span", advisorName(match), playedOn(match)),
      hasMatch && h("span", result(match)),
    ),
    notes,
    h(hasMatch ? "section.card.theatre" : "section.card.theatre.bare", stage.node, transport.node),
    h("div", match.change?.ending && card(null, ending(match.change.ending))),
  );
  player.seek(Number(t) || 0);
  const first = hasMatch ? !t && changed : match.decisions[0];
  panel.open(Number(decision ?? first?.number));
  await film.load({ session: match.session, path }, signal, () => {
    stage.grow();
    player.repaint();
  });
  // The bot's errors are among the events already.
  events.addFindings(film.findings.filter(({ kind }) => kind !== "error"));
  const error = film.findings.find(({ kind }) => kind === "error");
  if (error && !match.bots) notes.append(note("bad", `At ${clock(error.at)}: ${error.text}`));
  player.repaint();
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

/** Silence and a fork's change each get a mark of their own. */
function refineFates({ decisions, plans }, changed) {
  const silent = plans.filter(({ advice }) => !Object.keys(advice).length);
  const numbers = new Set(silent.map(({ number }) => number));
  for (const mark of decisions)
    if (mark.fate === "clean" && numbers.has(mark.number)) mark.fate = "silent";
  if (changed) changed.fate = "changed";
}

/** In a fork, the match's own advisor plays only up to the change. */
const playedOn = ({ change, then }) =>
  change && h("small", `before decision ${change.decision}${then ? `, then ${then}` : ""}`);

function provenance({ conditions, origin }, path) {
  const from = origin.map(({ page, text, ...target }) =>
    target.path ? anchor(link(page, target), capitalised(text)) : capitalised(text),
  );
  const told = conditions.map(([name, value]) =>
    h("span", attrs({ title: value }), `${name} `, h("b", value)),
  );
  return h(
    "span.conditions",
    [...from, ...told, path].map((part) => h("span", part)),
  );
}

function warnings(match) {
  return [
    match.change?.ending && note("info", h("b", match.change.ending.conclusion)),
    botErrors(match).map((text) => note("bad", text)),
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
