import { get, link } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { WHOLE_REPLY, exchange, fields, isClamp } from "./exchange.js";
import {
  UNKNOWN,
  capitalised,
  count,
  counted,
  joined,
  money,
  seconds,
  span,
  words,
} from "./format.js";
import { advisorName, card, empty, heading, muted, note, pill, table } from "./parts.js";
import { dismiss, isDismissed, listen } from "./pulse.js";

const TONES = {
  ok: "good",
  waiting: "info",
  "no advice": "info",
  ended: "quiet",
  unknown: "quiet",
};
const toneOf = ({ alarm, label }) => (alarm ? "bad" : (TONES[label] ?? "warn"));

export async function livePage(root, parameters, signal) {
  // A console that has stopped is the pulse's news.
  const out = await get("out", {}, signal).catch(() => ({}));
  let [picked, chosen, live] = [parameters.id, parameters.id];
  root.addEventListener("click", (event) => {
    const { dismiss: id, pick } = event.target.dataset;
    if (id) dismiss(id);
    if (!pick || event.ctrlKey || event.metaKey) return;
    // Following the link would build the page anew, and lose the place in the list.
    event.preventDefault();
    history.replaceState(null, "", link("live", { id: (picked = chosen = pick) }));
    draw(live);
  });
  function draw(heard) {
    const { entries, now, lost } = (live = heard);
    // Unless it was picked by hand, one that has ended makes way for one that runs.
    const stays = ({ id, state }) => id === chosen && (state !== "ended" || id === picked);
    const entry = entries.find(stays) ?? (picked ? null : entries[0]);
    chosen = entry?.id ?? picked;
    root.classList.toggle("lost", Boolean(lost));
    const shown = (one) =>
      lost ? { ...one, state: "unknown", label: "unknown", alarm: false } : one;
    patch(
      root,
      heading(
        "Live",
        lost ? "The last that was known." : summary(entries),
        h("a.button", attrs({ href: "/api/live" }), "JSON"),
        h("a.button", attrs({ href: "/metrics" }), "Prometheus"),
      ),
      entries.length > 0 && roster(entries.map(shown), entry?.id, now),
      entry
        ? detail(shown(entry), now)
        : !lost && (picked ? note("quiet", "That entry is no longer kept.") : welcome(out)),
    );
  }
  if (!signal.aborted) listen(draw, signal);
}

function welcome(out) {
  return empty(
    "Nothing is running",
    [
      "Start a match in another terminal, and it appears here within a second.",
      `warcoach play --speed 10 --out ${out.folder}`,
    ],
    [
      "To put a model in it, name your server.",
      `warcoach play --realtime --llm chat --base-url http://127.0.0.1:1234/v1 --out ${out.folder}`,
    ],
    ["For an advisor or a policy in your own bot, add one line.", "warcoach.publish(advisor)"],
  );
}

function summary(entries) {
  const running = entries.filter((entry) => entry.running);
  const served = running.filter((entry) => entry.state === "ok" && entry.is_model);
  return running.length
    ? `${count(running.length)} running, ${count(served.length)} with a model that answers.`
    : "Advisors and policies on this machine.";
}

function state(entry) {
  const tone = entry.alarm ? "alarm" : toneOf(entry);
  return pill(isDismissed(entry) ? "quiet" : tone, entry.label);
}

const ago = (then, now) => (then == null ? "never" : `${span(now - then)} ago`);

function roster(entries, chosen, now) {
  const of = (show) => (entry) => (entry.status ? show(entry.status) : UNKNOWN);
  return h(
    "section.card.flush.roster",
    table(
      [
        ["State", (entry) => state(entry), "tight"],
        [
          "Name",
          ({ id, title }) =>
            h(
              "a",
              attrs({ href: link("live", { id }), "data-pick": id }),
              title ?? "Unreadable status",
            ),
        ],
        ["Advisor", advisorName, "wide"],
        ["Last success", of((status) => ago(status.last_success, now)), "number"],
        ["Usable", of((status) => `${count(status.ok)} of ${count(status.asked)}`), "number.wide"],
        ["Latency", of((status) => seconds(status.latency.last)), "number.wide"],
        [
          "Trouble",
          (entry) => h("span.clipped", entry.damage ?? entry.reason ?? muted("none")),
          "wide.fills",
        ],
      ],
      entries,
      ({ id }) => ({ class: "linked", "aria-current": id === chosen && "true" }),
    ),
  );
}

function detail(entry, now) {
  if (!entry.status) return card("Unreadable status", note("warn", entry.damage));
  const { status } = entry;
  const when = entry.running
    ? `started ${ago(entry.started, now)}`
    : `last heard ${ago(entry.heard, now)}`;
  return [
    h(
      "section.card.subject",
      h(
        ".title",
        h("h2", entry.title),
        state(entry),
        h("span", advisorName(entry)),
        muted(joined(entry.kind, `process ${entry.pid}`, when)),
      ),
      h(".notes", notices(entry, now)),
      figures(entry, now),
    ),
    h(
      "div",
      status.asked + status.failed > 0 && [
        lastExchange(entry),
        entry.kind === "policy" ? byField(entry) : h(".pair", planInForce(entry), byField(entry)),
      ],
    ),
  ];
}

/** When the server is next heard from, which is how long the state can go unconfirmed. */
function nextRequest({ status, asked_at: askedAt, due_in: dueIn, kind }, now) {
  if (askedAt) return `A request has been out for ${span(now - askedAt)}.`;
  const due =
    kind === "policy" || dueIn == null
      ? "The next request comes with its next turn."
      : `The next request is due within ${counted(Math.ceil(dueIn), "game second")}.`;
  const rest = status.next_try - now;
  return rest > (dueIn ?? 0) ? `${due} It may be held back for up to ${span(rest)}.` : due;
}

function notices(entry, now) {
  const { status, state: is, label, reason } = entry;
  const dismissal =
    is === "gone" &&
    !isDismissed(entry) &&
    h("button", attrs({ type: "button", "data-dismiss": entry.id }), "Dismiss the alarm");
  const asks =
    ["ok", "waiting", "down", "failing"].includes(is) && entry.is_model && label !== "slow";
  return [
    reason &&
      note(
        toneOf(entry),
        h("b", reason),
        ["down", "failing", "spent"].includes(is) && h("div", "The rules play on."),
        is === "stalled" && ` Its last tick was ${ago(entry.last_tick, now)}.`,
        !entry.running && [h("br"), "These are its last figures. ", dismissal],
      ),
    asks &&
      h(
        "p.muted.next",
        status.last_success
          ? `The last usable reply came ${ago(status.last_success, now)}. `
          : status.cached
            ? "Every usable reply so far came from the cache, which says nothing of the server. "
            : "There is no usable word from the server yet. ",
        nextRequest(entry, now),
      ),
    is === "ended" &&
      note(
        "quiet",
        status.state === "down"
          ? "It has ended, and had no advice at the end."
          : "It has ended. These are its last figures.",
      ),
    !entry.is_model &&
      note(
        "warn",
        h("b", "No model is connected. "),
        entry.adviser === "off"
          ? "The rules play alone."
          : entry.adviser === "heuristic"
            ? "Advice comes from the contract's playbook."
            : `Replies come from the ${entry.adviser} client, which is a stand-in.`,
      ),
    label !== "flagged" &&
      Object.entries(status.flags).map(([flag, message]) =>
        note("warn", h("b", `Advice is ${words(flag)}. `), `${capitalised(message)}.`),
      ),
    status.last_failure &&
      !reason?.includes(status.last_failure) &&
      note(
        "quiet",
        h(
          "b",
          `Last failure${status.last_failure_at ? `, ${ago(status.last_failure_at, now)}` : ""}. `,
        ),
        status.last_failure,
      ),
  ];
}

function figures({ status, kind, is_model: isModel }, now) {
  const { latency, tokens } = status;
  const reported = isModel && latency.count > tokens.unreported;
  const figure = (title, value, more) =>
    h("div", h("dt", title), h("dd.value", value), h("dd.muted", more));
  return h(
    "dl.figures",
    figure(
      "Last success",
      ago(status.last_success, now),
      joined(
        `${count(status.ok)} usable of ${count(status.asked)}`,
        status.silent > 0 && `${count(status.silent)} silent`,
      ),
    ),
    figure(
      "Failures",
      count(status.failed),
      joined(
        `${count(status.timeouts)} timed out`,
        status.skipped > 0 && `${count(status.skipped)} skipped`,
        status.last_failure_at && `last ${ago(status.last_failure_at, now)}`,
      ),
    ),
    figure(
      "Latency",
      seconds(latency.last),
      latency.count ? `mean ${seconds(latency.mean)}, max ${seconds(latency.max)}` : "no reply yet",
    ),
    figure(
      "Tokens",
      reported ? count(tokens.input + tokens.output) : UNKNOWN,
      reported ? `${count(tokens.input)} in, ${count(tokens.output)} out` : "not reported",
    ),
    figure(
      "Cost",
      money(status.cost),
      joined(
        status.cost == null && "no price known",
        status.cached > 0 && `${count(status.cached)} from the cache`,
      ),
    ),
    kind === "policy"
      ? figure("Invalid replies", count(status.invalid), counted(status.repairs, "repair"))
      : figure("Clamped", count(status.clamped), `${count(status.dropped)} dropped`),
  );
}

function lastExchange({ status, labelled: { last_plan: plan }, last_turn: turn, kind }) {
  if (turn) {
    const planTitle = turn.source === "model" ? null : "Actions, by the game's own rules";
    return card("Last exchange", exchange({ ...turn, plan: turn, results: [], planTitle }));
  }
  if (kind === "policy" || !(status.ok + status.failed))
    return card("Last exchange", h("p.absent", "The first request is on its way."));
  const completion = status.last_reply === null ? null : { text: status.last_reply };
  return card(
    "Last exchange",
    exchange({
      view: status.last_input,
      attempts: [{ reply: { completion, failure: status.last_failure } }],
      corrections: status.last_corrections,
      plan,
    }),
  );
}

function planInForce({ status, labelled, running }) {
  const { plan, playbook_plan: beneath, last_plan: last } = labelled;
  const age = status.plan_age;
  const why =
    last && status.silent ? "The last reply left it to the rules." : "The rules play alone.";
  return card(
    ["Plan in force", plan && muted(` ${counted(Math.round(age), "game second")} old`)],
    plan ? fields(plan) : h("p.absent", running && !beneath ? `None. ${why}` : "None."),
    beneath && h("div", h("p", "Beneath the model, the playbook advises:"), fields(beneath)),
  );
}

function byField({ status, kind }) {
  if (kind === "policy") {
    const names = ["turns", "invalid", "repairs", "fallbacks"];
    return card(
      "Turns put to the model",
      table(
        names.map((name) => [capitalised(name), () => count(status[name]), "number"]),
        [status],
      ),
    );
  }
  const [adopted, vetoed, corrections] = [status.adopted, status.vetoed, status.corrections].map(
    (counts) => new Map(Object.entries(counts)),
  );
  const names = [...new Set([...adopted.keys(), ...vetoed.keys(), ...corrections.keys()])].sort();
  const shown = (number) => (number ? count(number) : muted("0"));
  const corrected = (clamps) => (name) => {
    const kinds = Object.entries(corrections.get(name) ?? {}).filter(
      ([fault]) => isClamp(fault) === clamps,
    );
    const title = kinds.map(([fault, number]) => `${words(fault)}: ${number}`).join("\n");
    return h("span", attrs({ title }), shown(kinds.reduce((sum, [, number]) => sum + number, 0)));
  };
  return card(
    "By field",
    names.length
      ? table(
          [
            ["Field", (name) => (name === WHOLE_REPLY ? muted("extra keys, or no plan") : name)],
            ["Adopted", (name) => shown(adopted.get(name)), "number"],
            ["Vetoed", (name) => shown(vetoed.get(name)), "number"],
            ["Clamped", corrected(true), "number"],
            ["Dropped", corrected(false), "number"],
          ],
          names,
        )
      : h("p.absent", "Nothing has been adopted, vetoed or corrected yet."),
    status.last_veto && note("quiet", h("b", "Last veto. "), status.last_veto),
  );
}
