// What happened, what was advised and what the review found, each a click from its moment.

import { attrs, h } from "./dom.js";
import { lastAtOrBefore } from "./film.js";
import { clock } from "./format.js";
import { pill } from "./parts.js";

const TONES = { advice: "info", veto: "veto", review: "warn", bot: "quiet" };

export class EventList {
  #list = h("ol.events", attrs({ onkeydown: (event) => this.#move(event) }));
  #worstFirst = h(
    "button.beside",
    attrs({ type: "button", hidden: true, "aria-pressed": "false", onclick: () => this.#swap() }),
    "Review, worst first",
  );
  node = h(".happenings", h(".title.bar", h("h3", "Events"), this.#worstFirst), this.#list);
  #findings = [];
  #events;
  #shown;
  #latest;
  #player;

  constructor(events, player) {
    [this.#events, this.#player] = [events, player];
    this.#fill();
  }

  addFindings(findings) {
    this.#findings = findings.map(({ at, text }) => ({ t: at, kind: "review", text }));
    this.#worstFirst.hidden = !findings.length;
    this.#fill();
  }

  get #isRanked() {
    return this.#worstFirst.ariaPressed === "true";
  }

  #swap() {
    this.#worstFirst.ariaPressed = !this.#isRanked;
    this.#fill();
    this.#list.scrollTop = 0;
    this.#player.repaint();
  }

  /** Tab reaches one line, and the up and down arrows the others. */
  #move(event) {
    const line = event.target.closest("li");
    const next = { ArrowUp: line?.previousSibling, ArrowDown: line?.nextSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    this.#tabTo(next).focus();
  }

  #tabTo({ firstChild: button }) {
    this.#list.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    button.tabIndex = 0;
    return button;
  }

  #fill() {
    this.#shown = this.#isRanked
      ? this.#findings
      : [...this.#events, ...this.#findings].sort((a, b) => a.t - b.t);
    this.#latest = null;
    this.node.hidden = !this.#shown.length;
    this.#list.replaceChildren(
      ...this.#shown.map(({ t, kind, text }, index) =>
        h(
          "li",
          attrs({ class: `is-${kind}${this.#isRanked ? " ranked" : ""}` }),
          h(
            "button",
            attrs({
              type: "button",
              tabindex: index ? -1 : 0,
              onclick: () => this.#player.seek(t),
            }),
            h("time", clock(t)),
            h("span", TONES[kind] && [pill(TONES[kind], kind), " "], text),
          ),
        ),
      ),
    );
  }

  follow(time) {
    const latest = lastAtOrBefore(this.#shown, time);
    if (this.#isRanked || latest === this.#latest || !this.#list.clientHeight) return;
    this.#latest = latest;
    const lines = [...this.#list.children];
    lines.forEach((line, index) => line.classList.toggle("past", index <= latest));
    const line = lines[Math.max(0, latest)];
    // The line that was picked must stay where it is.
    if (
      this.#list.matches(":hover") ||
      (this.#list.matches(":focus-within") && !this.#player.playing)
    )
      return;
    this.#tabTo(line);
    this.#list.scrollTop = line.offsetTop + line.offsetHeight - 0.7 * this.#list.clientHeight;
  }
}
