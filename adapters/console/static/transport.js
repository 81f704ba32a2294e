// The controls under the map: play, speed, the timeline with its decisions, and the keys.

import { attrs, h, svg } from "./dom.js";
import { clock } from "./format.js";
import { muted } from "./parts.js";

export const FATES = {
  clean: ["good", "valid reply"],
  silent: ["info", "no advice"],
  corrected: ["warn", "corrected"],
  failed: ["bad", "failed"],
  unanswered: ["quiet", "unanswered"],
  unasked: ["quiet", "nobody asked"],
  changed: ["changed", "changed by the fork"],
};
const PLAY = "M5 3l12 7-12 7z";
const PAUSE = "M4 3h4.5v14H4zm7.5 0H16v14h-4.5z";

function keyBindings(player, choose, hasDecisions) {
  const leap = player.length > 300 ? 10 : 3;
  return [
    [[" ", "k"], "Space", "play or pause", () => player.toggle()],
    [
      ["ArrowLeft", "ArrowRight"],
      "← →",
      `${leap} s, or ${6 * leap} s with Shift`,
      (way, { shiftKey }) => player.seek(player.time + way * leap * (shiftKey ? 6 : 1)),
    ],
    [[",", "."], ", .", "one frame", (way) => player.step(way)],
    [["[", "]"], "[ ]", hasDecisions && "decision", (way) => choose.next(way)],
    [["-", "+", "="], "− +", "speed", (way) => player.shiftSpeed(way)],
    [["f"], "F", "fog", () => player.nextViewer()],
    [["Home", "End"], "Home End", "start, end", (way) => player.seek(way * player.length)],
    [["Escape"], "Esc", hasDecisions && "close", () => choose.open(null)],
  ];
}

export class Transport {
  #icon = svg("path");
  #time = h("output.time");
  #loaded = h("i.loaded");
  #played = h("i.played");
  #player;
  #play;
  #speed;
  #scrubber;
  #marks;

  /** *choose* has open(number) and next(way), for decisions. */
  constructor(player, decisions, choose, signal) {
    this.#player = player;
    this.#play = h(
      "button.play",
      attrs({ type: "button", onclick: () => player.toggle() }),
      svg("svg", attrs({ viewBox: "0 0 20 20" }), this.#icon),
    );
    this.#speed = h(
      "select",
      attrs({
        "aria-label": "Speed",
        onchange: ({ target }) => player.setSpeed(Number(target.value)),
      }),
      player.speeds.map((speed) => h("option", attrs({ value: speed }), `${speed}×`)),
    );
    this.#scrubber = h(
      "input",
      attrs({
        type: "range",
        min: 0,
        max: player.length,
        step: "any",
        "aria-label": "Game time",
        oninput: ({ target }) => player.seek(Number(target.value)),
      }),
    );
    this.#marks = new Map(
      decisions.map((decision) => [decision.number, this.#mark(decision, choose)]),
    );
    const bindings = keyBindings(player, choose, decisions.length > 0);
    this.node = h(
      ".transport",
      h(".controls", this.#play, this.#time, this.#speed),
      h(
        ".timeline",
        h(".track", this.#loaded, this.#played),
        this.#scrubber,
        decisions.length > 0 && h(".marks", [...this.#marks.values()]),
      ),
      h(
        ".help",
        legend(decisions),
        h(
          ".keys.wide",
          bindings.map(
            ([, keys, what]) =>
              what &&
              h(
                keys === "F" ? "span.fog" : "span",
                keys.split(" ").map((key) => h("kbd", key)),
                ` ${what}`,
              ),
          ),
        ),
      ),
    );
    // Many marks are drawn thinner, so that they do not merge.
    this.node.style.setProperty("--mark", `${60 / (decisions.length || 1)}%`);
    addEventListener("keydown", (event) => onKey(event, bindings), { signal });
  }

  #mark({ number, t, fate, vetoed }, choose) {
    const title = `Decision ${number} at ${clock(t)}: ${FATES[fate][1]}${vetoed ? ", with a veto" : ""}`;
    return h(
      `button.${FATES[fate][0]}${vetoed ? ".vetoed" : ""}`,
      attrs({
        type: "button",
        title,
        "aria-label": title,
        tabindex: -1,
        style: { left: this.#share(t) },
        onclick: () => choose.open(number),
      }),
    );
  }

  #share(time) {
    return `${(100 * time) / (this.#player.length || 1)}%`;
  }

  select(chosen) {
    for (const [number, mark] of this.#marks) mark.setAttribute("aria-pressed", number === chosen);
  }

  paint() {
    const { playing, time, length, speed, film } = this.#player;
    this.#icon.setAttribute("d", playing ? PAUSE : PLAY);
    this.#play.setAttribute("aria-label", playing ? "Pause" : "Play");
    this.#time.textContent = `${clock(time)} / ${clock(length)}`;
    if (this.#speed.value !== String(speed)) this.#speed.value = speed;
    this.#scrubber.value = time;
    this.#scrubber.setAttribute("aria-valuetext", clock(time));
    this.#loaded.style.width = this.#share(film.loadedTo);
    this.node.querySelector(".fog").hidden = !film.hasFog;
    this.#played.style.width = this.#share(time);
  }
}

function legend(decisions) {
  const fates = Object.entries(FATES).filter(([name]) =>
    decisions.some(({ fate }) => fate === name),
  );
  return h(
    ".legend",
    decisions.length > 0 && muted("Decisions"),
    fates.map(([, [tone, meaning]]) => h("span", h(`i.${tone}`), meaning)),
    decisions.some(({ vetoed }) => vetoed) && h("span", h("i.veto"), "with a veto"),
  );
}

function onKey(event, bindings) {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // Many keyboards need AltGr for brackets, and Windows reports it as Ctrl and Alt.
  const modified =
    (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const ownsSpace = target.matches("summary, select, button:not(.marks *)");
  const binding = bindings.find(([keys]) => keys.includes(key));
  if (!binding || modified || (key === " " && ownsSpace)) return;
  event.preventDefault();
  binding[3](binding[0].indexOf(key) ? 1 : -1, event);
}
