// A chart of one of the game's gauges, with a line for each side. A click or a drag seeks.

import { attrs, h, svg } from "./dom.js";
import { capitalised, count } from "./format.js";

const WIDTH = 1000;
const HEIGHT = 100;
const MOST_POINTS = 400;

export class Gauge {
  #lines = [0, 1].map((side) => svg(`polyline.side${side}`));
  #values = [0, 1].map((side) => h(`b.side${side}`));
  #cursor = svg("line.cursor", attrs({ y1: 0, y2: HEIGHT }));
  #peak = h("span.peak");
  #name;
  #length;

  constructor(name, length, seek) {
    [this.#name, this.#length] = [name, length || 1];
    const follow = ({ buttons, clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      if (buttons === 1) seek((length * (clientX - left)) / width);
    };
    const plot = svg(
      "svg",
      attrs({
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${name} over the match`,
        onpointerdown: follow,
        onpointermove: follow,
      }),
      this.#lines,
      this.#cursor,
    );
    this.node = h(
      "figure.gauge",
      h("figcaption", h("span", capitalised(name)), this.#values),
      h(".plot", plot, this.#peak),
    );
  }

  plot(frames) {
    const stride = Math.ceil(frames.length / MOST_POINTS);
    const sampled = frames.filter(
      (_, index) => index % stride === 0 || index === frames.length - 1,
    );
    const all = frames.flatMap((frame) => [this.#read(frame, 0), this.#read(frame, 1)]);
    const [low, high] = [
      all.reduce((a, b) => Math.min(a, b), 0),
      all.reduce((a, b) => Math.max(a, b), 1),
    ];
    const y = (value) => (HEIGHT - 3 - ((HEIGHT - 6) * (value - low)) / (high - low)).toFixed(1);
    this.#lines.forEach((line, side) =>
      line.setAttribute(
        "points",
        sampled.map((frame) => `${this.#x(frame.t)},${y(this.#read(frame, side))}`).join(" "),
      ),
    );
    this.#peak.textContent = count(high);
  }

  show(time, frame) {
    for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, this.#x(time));
    this.#values.forEach((node, side) => (node.textContent = count(this.#read(frame, side))));
  }

  #read(frame, side) {
    return Number(frame.gauges[this.#name]?.[side]) || 0;
  }

  #x(time) {
    return ((WIDTH * time) / this.#length).toFixed(1);
  }
}
