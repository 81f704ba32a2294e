// Draws a board and its pieces. It knows only the cells and kinds that every game shares.

import { attrs, h } from "./dom.js";
import { percent } from "./format.js";

const GROUND = { ".": "#44543f", "#": "#23272e", T: "#22392a", "~": "#3f5f6c" };
const CANOPY = "#2f5a39";
const SIDES = ["#62adff", "#ff8a4c"];
const NEUTRAL = "#c3c7bd";
const RESOURCE = "#f2cf4a";
const OUTLINE = "#0d1117";
const LAYERS = { resource: 0, building: 1, worker: 2, unit: 3, hero: 4 };
// In CSS pixels, so that a unit on a large map can still be seen.
const SMALLEST = { resource: 4, building: 3, worker: 2.2, unit: 3.2, hero: 5.5 };
const NAMED_FROM_CELL = 18;

export class MapView {
  #canvas = h("canvas", attrs({ role: "img", "aria-label": "The map" }));
  #tip = h(".tip", attrs({ hidden: true }));
  #ground = document.createElement("canvas");
  #fog = document.createElement("canvas");
  #shown = [];
  #pointer = null;
  #cell = 1;
  #rows;
  #columns;
  node = h(".map", this.#canvas, this.#tip);

  constructor(rows) {
    this.#rows = rows;
    this.#columns = Math.max(...rows.map((row) => row.length));
    this.shape = this.#columns / rows.length;
    this.#canvas.addEventListener("pointermove", ({ offsetX, offsetY }) =>
      this.#point([offsetX, offsetY]),
    );
    this.#canvas.addEventListener("pointerleave", () => this.#point(null));
  }

  /** With *viewer* 0 or 1, only what that side sees. */
  draw(pieces, viewer) {
    const context = this.#fit();
    if (!context) return;
    this.#shown = pieces
      .filter(({ seen }) => viewer === null || (seen >> viewer) & 1)
      .sort((a, b) => LAYERS[a.look.kind] - LAYERS[b.look.kind]);
    const [width, height] = [this.#columns * this.#cell, this.#rows.length * this.#cell];
    context.drawImage(this.#ground, 0, 0, width, height);
    if (viewer !== null) context.drawImage(this.#fogOf(viewer), 0, 0, width, height);
    for (const piece of this.#shown) this.#drawPiece(context, piece);
    if (this.#cell >= NAMED_FROM_CELL) {
      this.#drawCoordinates(context);
      for (const piece of this.#shown) this.#drawName(context, piece, width, height);
    }
    this.#canvas.setAttribute("aria-label", `The map, with ${this.#shown.length} pieces in view`);
    this.#point(this.#pointer);
  }

  #fit() {
    const canvas = this.#canvas;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    if (!width) return null;
    this.#cell = canvas.clientWidth / this.#columns;
    const height = Math.round((width * this.#rows.length) / this.#columns);
    if (canvas.width !== width || canvas.height !== height) {
      for (const layer of [canvas, this.#ground]) Object.assign(layer, { width, height });
      Object.assign(this.#fog, { width: Math.ceil(width / 2), height: Math.ceil(height / 2) });
      this.#paintGround(width / this.#columns);
    }
    const context = canvas.getContext("2d");
    context.setTransform(width / canvas.clientWidth, 0, 0, width / canvas.clientWidth, 0, 0);
    return context;
  }

  #paintGround(size) {
    const context = this.#ground.getContext("2d");
    const gap = this.#cell >= 12 ? 1 : 0;
    context.fillStyle = "#364433";
    context.fillRect(0, 0, this.#ground.width, this.#ground.height);
    this.#rows.forEach((row, y) =>
      [...row].forEach((cell, x) => {
        const [left, top] = [Math.round(x * size), Math.round(y * size)];
        context.fillStyle = GROUND[cell] ?? `hsl(62 18% ${33 + 5 * (Number(cell) || 0)}%)`;
        context.fillRect(
          left,
          top,
          Math.round((x + 1) * size) - left - gap,
          Math.round((y + 1) * size) - top - gap,
        );
        if (cell !== "T") return;
        context.fillStyle = CANOPY;
        context.beginPath();
        context.arc((x + 0.5) * size, (y + 0.5) * size, 0.38 * size, 0, 2 * Math.PI);
        context.fill();
      }),
    );
  }

  #fogOf(viewer) {
    const context = this.#fog.getContext("2d");
    const size = this.#fog.width / this.#columns;
    context.globalCompositeOperation = "copy";
    context.fillStyle = "rgb(4 7 12 / 60%)";
    context.fillRect(0, 0, this.#fog.width, this.#fog.height);
    context.globalCompositeOperation = "destination-out";
    context.fillStyle = "#000";
    for (const { x, y, look } of this.#shown) {
      if (look.side !== viewer) continue;
      context.beginPath();
      context.arc(x * size, y * size, look.sight * size, 0, 2 * Math.PI);
      context.fill();
    }
    return this.#fog;
  }

  #radius({ look }) {
    return Math.max(
      look.radius * this.#cell,
      SMALLEST[look.kind] * Math.min(1, this.#canvas.width / devicePixelRatio / 520),
    );
  }

  #drawPiece(context, piece) {
    const { look, health } = piece;
    const [x, y, radius] = [piece.x * this.#cell, piece.y * this.#cell, this.#radius(piece)];
    context.beginPath();
    if (look.kind === "building")
      context.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 2);
    else if (look.kind === "resource")
      for (const [dx, dy] of [
        [0, -1],
        [1, 0],
        [0, 1],
        [-1, 0],
      ])
        context.lineTo(x + dx * radius, y + dy * radius);
    else context.arc(x, y, radius, 0, 2 * Math.PI);
    context.closePath();
    context.globalAlpha =
      health <= 0 && look.kind !== "resource" ? 0.35 : look.kind === "building" ? 0.75 : 1;
    context.fillStyle = SIDES[look.side] ?? (look.kind === "resource" ? RESOURCE : NEUTRAL);
    context.fill();
    context.globalAlpha = 1;
    context.strokeStyle = look.kind === "hero" ? "#fff" : OUTLINE;
    context.lineWidth = look.kind === "hero" ? 1.8 : 0.8;
    context.stroke();
    if (health >= 1 || look.kind === "resource") return;
    const [half, thickness] = [Math.max(radius, 4), radius > 9 ? 4 : 2];
    context.fillStyle = OUTLINE;
    context.fillRect(x - half, y - radius - thickness - 1, 2 * half, thickness);
    context.fillStyle = health > 0.5 ? "#6fdc8c" : health > 0.25 ? RESOURCE : "#ff5c5c";
    context.fillRect(x - half, y - radius - thickness - 1, 2 * half * health, thickness);
  }

  /** Letters across and numbers down, as a game on squares names them. */
  #drawCoordinates(context) {
    if (this.#columns > 26) return;
    Object.assign(context, { font: "10px system-ui, sans-serif", fillStyle: "#dfe5da" });
    Object.assign(context, { textAlign: "center", textBaseline: "top" });
    for (let x = 0; x < this.#columns; x += 1)
      context.fillText(String.fromCharCode(65 + x), (x + 0.5) * this.#cell, 2);
    Object.assign(context, { textAlign: "left", textBaseline: "middle" });
    this.#rows.forEach((_, y) => context.fillText(y + 1, 2, (y + 0.5) * this.#cell));
  }

  #drawName(context, { x, y, look }, width, height) {
    Object.assign(context, {
      font: "600 11px system-ui, sans-serif",
      textAlign: "center",
      textBaseline: "middle",
    });
    Object.assign(context, {
      lineWidth: 3,
      lineJoin: "round",
      strokeStyle: OUTLINE,
      fillStyle: "#fff",
    });
    const half = context.measureText(look.label).width / 2 + 2;
    const at = [
      Math.min(Math.max(x * this.#cell, half), width - half),
      Math.min(y * this.#cell, height - 7),
    ];
    context.strokeText(look.label, ...at);
    context.fillText(look.label, ...at);
  }

  #point(pointer) {
    this.#pointer = pointer;
    const under =
      pointer &&
      this.#shown.findLast(
        (piece) =>
          Math.hypot(piece.x * this.#cell - pointer[0], piece.y * this.#cell - pointer[1]) <=
          this.#radius(piece) + 3,
      );
    this.#tip.hidden = !under;
    if (under)
      this.#tip.textContent =
        under.look.kind === "resource"
          ? under.look.label
          : `${under.look.label}, ${percent(under.health)} health`;
  }
}
