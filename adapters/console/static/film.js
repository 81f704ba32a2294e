// The frames of one match, as they arrive. The server sends only what changed in each.

import { get } from "./api.js";

export class Film {
  board = null;
  frames = [];
  done = false;
  problem = null;
  coarseBecause = null;
  findings = [];
  hasFog = false;
  #looks = [];
  #pieces = new Map();

  get loadedTo() {
    return this.frames.at(-1)?.t ?? 0;
  }

  /** *replay* has the session, and the path by which a restarted console opens it again. */
  async load(replay, signal, onProgress) {
    while (!this.done) {
      try {
        const batch = await get("frames", { ...replay, from: this.frames.length }, signal);
        this.board ??= batch.board;
        batch.frames.forEach((frame) => this.#add(frame));
        this.findings = batch.findings ?? [];
        ({ done: this.done, problem: this.problem, coarse_because: this.coarseBecause } = batch);
      } catch (error) {
        if (signal.aborted) return;
        [this.done, this.problem] = [true, error.message];
      }
      onProgress();
    }
  }

  #add({ t, looks, set, gone, gauges, text }) {
    for (const [label, kind, side, radius, sight] of looks) {
      this.#looks.push({ label, kind, side, radius, sight });
      this.hasFog ||= sight > 0;
    }
    for (const id of gone) this.#pieces.delete(id);
    for (const [id, look, x, y, health, seen] of set)
      this.#pieces.set(id, { id, look: this.#looks[look], x, y, health, seen });
    this.frames.push({ t, gauges, text, pieces: [...this.#pieces.values()] });
  }

  indexAt(time) {
    return Math.max(0, lastAtOrBefore(this.frames, time));
  }

  /** The pieces at *time*, each on its way to where the next frame has it. */
  piecesAt(time) {
    const index = this.indexAt(time);
    const [frame, next] = [this.frames[index], this.frames[index + 1]];
    if (!next || time <= frame.t) return frame.pieces;
    const share = (time - frame.t) / (next.t - frame.t);
    const ahead = new Map(next.pieces.map((piece) => [piece.id, piece]));
    return frame.pieces.map((piece) => {
      const to = ahead.get(piece.id) ?? piece;
      return to === piece
        ? piece
        : {
            ...piece,
            x: piece.x + share * (to.x - piece.x),
            y: piece.y + share * (to.y - piece.y),
          };
    });
  }
}

/** In a list that is sorted by t. -1 if all are later. */
export function lastAtOrBefore(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].t <= time + 1e-6) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
