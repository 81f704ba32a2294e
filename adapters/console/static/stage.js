// The match itself: the map or the text view, with the charts and *panels* beside it.

import { attrs, h } from "./dom.js";
import { clock } from "./format.js";
import { Gauge } from "./gauges.js";
import { MapView } from "./map.js";
import { muted } from "./parts.js";

export class Stage {
  #screen = h(".screen");
  #waiting = h(".waiting", attrs({ role: "status" }), "Playing the match again…");
  #charts = h(".charts", attrs({ hidden: true }));
  #text = h("pre.drawing");
  #asText = h(
    "button",
    attrs({
      type: "button",
      hidden: true,
      "aria-pressed": "false",
      onclick: () => this.#swapView(),
    }),
    "As text",
  );
  #gauges = null;
  #map = null;
  #player;
  #views;

  constructor(player, sides, panels, signal) {
    this.#player = player;
    this.#views = h(
      ".views",
      attrs({ role: "group", "aria-label": "Fog of war", hidden: true }),
      muted("Seen by"),
      [null, 0, 1].map((viewer) =>
        h(
          "button",
          attrs({ type: "button", onclick: () => player.lookAs(viewer) }),
          viewer === null ? "All" : sides[viewer],
        ),
      ),
    );
    this.#screen.append(this.#waiting);
    this.node = h(
      ".stage",
      h(
        ".arena",
        h(
          ".bar",
          h(
            ".legend",
            sides.map((name, side) => h("span", h(`i.side${side}`), name)),
          ),
          this.#views,
          this.#asText,
        ),
        this.#screen,
      ),
      h("aside", h(".story", panels.story), this.#charts),
      panels.decision,
    );
    const resizing = new ResizeObserver(() => player.repaint());
    resizing.observe(this.#screen);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** More of the film has arrived. */
  grow() {
    const { film, length } = this.#player;
    if (!film.frames.length) return;
    if (!this.#gauges) this.#build(film, length);
    this.#views.hidden = !film.hasFog;
    for (const gauge of this.#gauges) gauge.plot(film.frames);
  }

  #build({ board, frames: [first] }, length) {
    this.#map = board?.length ? new MapView(board) : null;
    this.#screen.prepend(this.#map?.node ?? "", this.#text);
    this.node.style.setProperty("--shape", this.#map?.shape ?? 1.2);
    this.#text.hidden = Boolean(this.#map);
    this.#asText.hidden = !(this.#map && first.text);
    this.#gauges = Object.keys(first.gauges).map(
      (name) => new Gauge(name, length, (time) => this.#player.seek(time)),
    );
    this.#charts.append(...this.#gauges.map(({ node }) => node));
    this.#charts.hidden = !this.#gauges.length;
    this.node.querySelector(".bar").hidden = !this.#map && !this.#gauges.length;
  }

  #swapView() {
    this.#asText.ariaPressed = this.#text.hidden;
    this.#text.hidden = !this.#text.hidden;
  }

  paint() {
    const { film, time, viewer } = this.#player;
    const frame = film.frames[film.indexAt(time)];
    this.#waiting.hidden = Boolean(frame) && time <= film.loadedTo + 1e-6;
    if (frame || film.done) {
      this.#waiting.textContent = film.done
        ? "This part of the match cannot be shown."
        : `Playing the match up to here: at ${clock(film.loadedTo)}…`;
    }
    this.#views
      .querySelectorAll("button")
      .forEach((button, index) =>
        button.setAttribute("aria-pressed", index - 1 === (viewer ?? -1)),
      );
    if (!frame) return;
    this.#map?.draw(film.piecesAt(time), viewer);
    if (this.#text.textContent !== frame.text) this.#text.textContent = frame.text;
    for (const gauge of this.#gauges) gauge.show(time, frame);
  }
}
