import { link } from "./api.js";
import { attrs, h, patch } from "./dom.js";
import { exchange, fields, isClamp } from "./exchange.js";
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
import { advisorName, anchor, card, empty, heading, muted, note, pill, table } from "./parts.js";
import { dismiss, isDismissed, listen } from "./pulse.js";

const TONES = { ok: "good", waiting: "info", ended: "quiet", unknown: "quiet" };

export function livePage(root, parameters, signal) {
  let chosen = parameters.id;
  root.addEventListener(
    "click",
    ({ target }) => target.dataset.dismiss && dismiss(target.dataset.dismiss),
  );
  listen(({ entries, now, lost }) => {
    // Unless it was picked by hand, one that has ended makes way for one that runs.
    const stays = ({ id, state }) => id === chosen && (state !== "ended" || id === parameters.id);
    const entry = entries.find(stays) ?? (parameters.id ? null : entries[0]);
    chosen = entry?.id ?? parameters.id;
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
        : !lost && (parameters.id ? note("quiet", "That entry is no longer kept.") : welcome()),
    );
  }, signal);
}

function welcome() {
  return empty(
    "Nothing is running",
    [
      "Start a match in another terminal, and it appears here within a second.",
      "warcoach play --speed 10",
    ],
    [
      "To put a model in it, name your server.",
      "warcoach play --realtime --llm chat --base-url http://127.0.0.1:1234/v1 --model NAME",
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
  const tone = entry.alarm ? "alarm" : (TONES[entry.label] ?? "warn");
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
          (entry) => anchor(link("live", { id: entry.id }), entry.title ?? "Unreadable status"),
        ],
        ["Advisor", advisorName, "wide"],
        ["Last success", of((status) => ago(status.last_success, now)), "number"],
        ["Usable", of((status) => `${count(status.ok)} of ${count(status.asked)}`), "number.wide"],
        ["Latency", of((status) => seconds(status.latency.last)), "number.wide"],
        [
          "Trouble",
          (entry) =>
            h(
              "span.clipped",
              entry.damage ?? entry.reason ?? entry.status.last_failure ?? muted("none"),
            ),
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
      h(
        ".notes",
        notices(entry, now),
        entry.label === "idle" &&
          note(
            "warn",
            h("b", "The server has not answered lately. "),
            "The game may be paused, or the bot may have stopped asking.",
          ),
      ),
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

function notices(entry, now) {
  const { status, state: is } = entry;
  const dismissal =
    is === "gone" &&
    !isDismissed(entry) &&
    h("button", attrs({ type: "button", "data-dismiss": entry.id }), "Dismiss the alarm");
  return [
    is === "down" &&
      note(
        "bad",
        h("b", `${entry.is_model ? "The model is down" : "Replies fail"}, and the rules play on. `),
        entry.reason,
        status.next_try > now && h("b", ` The next try is in ${span(status.next_try - now)}.`),
      ),
    is === "broken" &&
      note("bad", h("b", "The bot's own code fails, and the rules play on. "), entry.reason),
    is === "stalled" &&
      note("bad", h("b", entry.reason), ` Its last tick was ${ago(entry.last_tick, now)}.`),
    (is === "gone" || is === "silent") &&
      note("bad", h("b", entry.reason), h("br"), "These are its last figures. ", dismissal),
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
    is === "waiting" &&
      entry.is_model &&
      note(
        "info",
        status.cached
          ? "Every reply so far came from the cache, which says nothing of the server."
          : "There is no usable word from the server yet.",
      ),
    Object.entries(status.flags).map(([flag, message]) =>
      note("warn", h("b", `Advice is ${words(flag)}. `), `${capitalised(message)}.`),
    ),
    status.last_failure &&
      status.last_failure !== entry.reason &&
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
      `${count(status.ok)} usable of ${count(status.asked)}`,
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

function lastExchange({ status, last_plan: plan, last_turn: turn, kind }) {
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

function planInForce(entry) {
  const { plan, plan_age: age } = entry.status;
  return card(
    ["Plan in force", plan && muted(` ${count(age)} game seconds old`)],
    plan ? fields(plan) : h("p.absent", entry.running ? "None. The rules play alone." : "None."),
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
            ["Field", (name) => name],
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
