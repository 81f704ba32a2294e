// The state of playback, apart from all that shows it.

const SPEEDS = [0.5, 1, 2, 4, 8, 16, 32, 64];

export class Player {
  speeds = SPEEDS;
  time = 0;
  playing = false;
  viewer = null;
  #lastPaint = null;
  #scheduled = false;
  #paint;
  #signal;

  constructor(film, length, paint, signal) {
    Object.assign(this, { film, length });
    [this.#paint, this.#signal] = [paint, signal];
    this.speed = length > 300 ? 8 : length > 180 ? 2 : 1;
  }

  /** Any number of changes within one screen refresh cost one painting. */
  repaint() {
    if (this.#scheduled || this.#signal.aborted) return;
    this.#scheduled = true;
    requestAnimationFrame((now) => {
      this.#scheduled = false;
      if (this.playing) this.#advance(now);
      this.#paint();
      if (this.playing) this.repaint();
    });
  }

  #advance(now) {
    // A tab in the background gets no refreshes, and must not leap ahead when it returns.
    const passed = Math.min(0.25, (now - (this.#lastPaint ?? now)) / 1000);
    const { done, loadedTo } = this.film;
    this.#lastPaint = now;
    this.time = Math.max(this.time, Math.min(this.time + passed * this.speed, loadedTo));
    if (done && this.time >= loadedTo) this.playing = false;
  }

  toggle() {
    this.playing = !this.playing;
    this.#lastPaint = null;
    if (this.playing && this.film.done && this.time >= this.film.loadedTo) this.time = 0;
    this.repaint();
  }

  seek(time) {
    this.time = Math.min(this.length, Math.max(0, time));
    this.repaint();
  }

  pauseAt(time) {
    this.playing = false;
    this.seek(time);
  }

  step(direction) {
    const { frames } = this.film;
    const next =
      direction > 0
        ? frames.find(({ t }) => t > this.time + 1e-6)
        : frames.findLast(({ t }) => t < this.time - 1e-6);
    this.pauseAt(next?.t ?? this.time);
  }

  setSpeed(speed) {
    this.speed = speed;
    this.repaint();
  }

  shiftSpeed(direction) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.speed) + direction] ?? this.speed);
  }

  lookAs(viewer) {
    this.viewer = this.film.hasFog ? viewer : null;
    this.repaint();
  }

  nextViewer() {
    this.lookAs(this.viewer === null ? 0 : this.viewer === 0 ? 1 : null);
  }
}
