import { get, link, repeat } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { clock, counted, joined, rating } from "./format.js";
import {
  anchor,
  card,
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

const MEAN_ELO = 1500;
const record = ({ wins, draws, losses }) => `${wins}–${draws}–${losses}`;

export function ladderPage(root, parameters, signal, shown) {
  const { path, bot, rival } = parameters;
  const to = (filter) => link("ladder", { path, ...filter, at: "matches" });
  // Two polls, since rating a long ladder takes a while and its list of matches does not.
  const [ratings, list] = [h("div", heading("Ladder", "Rating the bots…")), h("div")];
  const { promise: listed, resolve } = Promise.withResolvers();
  root.append(ratings, list);
  repeat(
    3,
    signal,
    async () => {
      const ladder = await get("ladder", { path }, signal);
      const pairs = ladder.pairs.filter(
        (pair) => !bot || bot === pair.first || bot === pair.second,
      );
      patch(
        ratings,
        heading(
          "Ladder",
          joined(counted(ladder.bots.length, "bot"), counted(ladder.stored, "game"), path),
        ),
        ladder.problem ? note("warn", ladder.problem) : standings(ladder.rows, bot, to),
        pairs.length > 0 && headToHead(pairs, to),
      );
      await listed;
      shown();
    },
    (error) => patch(ratings, failure(error)),
  );
  repeat(
    3,
    signal,
    async () => {
      patch(list, games(await get("ladder/matches", parameters, signal), bot, rival, to));
      resolve();
    },
    (error) => patch(list, failure(error)),
  );
}

function standings(rows, chosen, to) {
  const ends = rows.flatMap((row) => row.interval ?? []);
  const scale = {
    low: Math.min(MEAN_ELO, ...ends) - 20,
    high: Math.max(MEAN_ELO, ...ends) + 20,
    mark: MEAN_ELO,
  };
  return card(
    "Standings",
    table(
      [
        ["#", (_, index) => muted(index + 1), "tight"],
        ["Bot", (row) => anchor(to({ bot: row.bot }), row.bot)],
        ["W–D–L", record, "number"],
        ["OpenSkill", (row) => row.openskill.toFixed(1), "number.wide"],
        [
          "Elo",
          (row) => [h("b", rating(row.elo)), h("small", row.interval?.map(rating).join(" to "))],
          "number",
        ],
        [
          "95% interval",
          (row) => row.interval && intervalBar(row.elo, row.interval, scale),
          "graph.wide",
        ],
      ],
      rows,
      (row) => ({ class: "linked", "aria-current": row.bot === chosen && "true" }),
    ),
    h("p.muted", "A game counts once the same match has been played from the other side."),
  );
}

function headToHead(pairs, to) {
  const verdict = ({ verdict: better }) =>
    better === null
      ? muted("too few games")
      : better === "undecided"
        ? pill("quiet", better)
        : pill("good", `${better} is better`);
  return h(
    "section.card.pairs",
    h("h2", "Head to head"),
    table(
      [
        [
          "Pair",
          (pair) =>
            anchor(
              to({ bot: pair.first, rival: pair.second }),
              `${pair.first} against ${pair.second}`,
            ),
        ],
        ["Verdict", verdict],
        ["W–D–L", record, "number"],
      ],
      pairs,
      () => ({ class: "linked" }),
    ),
  );
}

function games(matches, bot, rival, to) {
  const players = (game) => [
    game.bots.join(" against "),
    game.bots.map((name, slot) => {
      const faults = joined(
        game.errors[slot] > 0 && counted(game.errors[slot], "error"),
        game.skipped[slot] > 0 && counted(game.skipped[slot], "missed tick"),
      );
      return faults && h("small.failing", `${name}: ${faults}`);
    }),
  ];
  return h(
    "section.card.flush",
    attrs({ id: "matches" }),
    h(
      ".title",
      h("h2", "Matches"),
      bot &&
        h(
          "a.button",
          attrs({ href: to({}), title: "Show every bot" }),
          `${rival ? `${bot} against ${rival}` : bot} ✕`,
        ),
    ),
    matches.total > 0 &&
      table(
        [
          [
            "Game",
            (game) => anchor(link("replay", { path: game.path }), `Game ${game.index}`),
            "tight",
          ],
          ["Bots", players],
          ["Result", result],
          ["Map", (game) => [game.map, h("small", game.races.join(" v "))], "wide"],
          ["Length", (game) => clock(game.seconds), "number.wide"],
        ],
        matches.rows,
        () => ({ class: "linked" }),
      ),
    pager(matches, (page) => to({ bot, rival, page })),
  );
}
