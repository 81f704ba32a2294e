import { get, link, repeat } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { UNKNOWN, clock, count, counted, date, joined } from "./format.js";
import {
  advisorName,
  anchor,
  empty,
  failure,
  heading,
  muted,
  pager,
  pill,
  result,
  searchCut,
  table,
} from "./parts.js";

export function matchTitle(match) {
  const { kind, game, bot, bots, opponent, race, enemy_race: enemyRace } = match;
  if (bots) return `Arena: ${bots.join(" against ")}`;
  if (kind === "advisor") return `${game}: an advisor's record`;
  return joined(
    match.is_fork && "Fork",
    opponent ? `${game} against ${opponent}` : game,
    bot,
    race && enemyRace && `${race} v ${enemyRace}`,
  );
}

/** A sentence for each Arena bot that raised. */
export const botErrors = ({ bots, errors = [] }) =>
  errors.flatMap((number, slot) =>
    number ? [`${bots[slot]} raised ${counted(number, "exception")}.`] : [],
  );

export async function replaysPage(root, parameters, signal) {
  const out = await get("out", {}, signal);
  let { search = "", page } = parameters;
  const [top, list] = [h("div"), h("div")];
  const oninput = ({ target }) => {
    [search, page] = [target.value, null];
    history.replaceState(null, "", link("replays", { search }));
    refresh().catch(complain);
  };
  const box = h(
    "input.search",
    attrs({
      type: "search",
      placeholder: "Filter by file name",
      "aria-label": "Filter by file name",
      value: search,
      hidden: true,
      oninput,
    }),
  );
  root.append(h(".heading", top, box), list);

  const complain = (error) => patch(list, failure(error));
  async function refresh() {
    const asked = search;
    const found = await get("replays", { search, page }, signal);
    if (asked !== search) return;
    box.hidden = !found.stored;
    patch(
      top,
      heading("Replays", [
        `In the folder ${found.folder}. `,
        found.collections > 0 && [
          "The matches of sweeps, comparisons and ladders are under ",
          anchor(link("results"), "Results"),
          ".",
        ],
      ]),
    );
    patch(
      list,
      found.cut && searchCut(),
      found.stored
        ? h(
            "section.card.flush",
            found.total > 0 && rows(found.rows),
            pager(found, (number) => link("replays", { search, page: number })),
          )
        : welcome(out),
    );
  }
  repeat(3, signal, refresh, complain);
}

function welcome(out) {
  return empty(
    "No replays here yet",
    [
      "Play a match. It takes a few seconds and needs no model.",
      `warcoach play --out ${out.folder}`,
    ],
    [
      "Or a turn-based battle, with random replies in place of a model.",
      `warcoach play --game skirmish --llm fake --out ${out.folder}`,
    ],
    ["If your replays are in another folder, start the console on that one."],
  );
}

const opens = (match) => !match.unreadable && match.kind !== "export";

function rows(matches) {
  const name = (match) => [
    !opens(match)
      ? muted(match.unreadable ?? "Fine-tuning examples, from warcoach export")
      : anchor(link("replay", { path: match.path }), matchTitle(match)),
    h("small", match.path),
  ];
  const outcome = (match) => {
    if (match.unreadable) return pill("bad", "unreadable");
    if (match.damage) return h("span", attrs({ title: match.damage }), pill("bad", "cut short"));
    if (["advisor", "export"].includes(match.kind)) return muted(UNKNOWN);
    return [result(match), botErrors(match).map((text) => h("small.failing", text))];
  };
  const advice = (match) => [
    advisorName(match),
    match.then && h("small", `then ${match.then}`),
    match.failed > 0 &&
      h("small.failing", `${count(match.failed)} of ${count(match.asked)} requests failed`),
  ];
  return table(
    [
      ["Match", name],
      ["Result", outcome],
      ["Advisor", advice, "wide"],
      ["Map", (match) => match.map ?? muted(UNKNOWN), "wide"],
      ["Length", (match) => clock(match.seconds), "number"],
      ["Saved", (match) => muted(date(match.saved)), "number.wide"],
    ],
    matches,
    (match) => ({ class: opens(match) && "linked" }),
  );
}
