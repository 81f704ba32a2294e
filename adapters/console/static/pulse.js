// One poll of /api/live for the whole console, so that every page sounds the alarm.

import { get, link, repeat } from "./api.js";
import { h, patch } from "./dom.js";

const FAILING = { down: "DOWN", silent: "SILENT", gone: "GONE" };
const RUNNING = new Set(["off", "waiting", "ok", "down"]);
const DISMISSED = "warcoach-dismissed";
const PATIENCE_MS = 8000;

const listeners = new Set();
let latest = null;
let pageTitle = "";

export const isRunning = (entry) => RUNNING.has(entry.state);
export const isDismissed = ({ id, state }) => state === "gone" && dismissed().includes(id);
const dismissed = () => (localStorage.getItem(DISMISSED) ?? "").split(" ");

/** Stop the alarm for a process that has died. The browser remembers it; the server never does. */
export function dismiss(id) {
  localStorage.setItem(DISMISSED, [...dismissed().slice(-100), id].join(" "));
  announce(latest);
}

/** *listener* gets {now, entries, lost}. With *lost*, the entries are the last that were known. */
export function listen(listener, signal) {
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
  if (latest) listener(latest);
}

export function setTitle(title) {
  pageTitle = title;
  showAlarm();
}

export function startPulse() {
  const beat = async () => announce(await get("live", {}, AbortSignal.timeout(PATIENCE_MS)));
  repeat(1, null, beat, () => announce({ entries: [], ...latest, lost: true }));
}

function announce(live) {
  latest = live;
  showAlarm();
  // Apart from the poll, so that a page that fails cannot silence the alarm.
  for (const listener of listeners) queueMicrotask(() => listener(live));
}

export function trouble({ state, status, pid }) {
  if (state === "gone") return `Process ${pid} died without closing.`;
  return state === "silent"
    ? `Process ${pid} is frozen or suspended: it has stopped reporting.`
    : status.last_failure;
}

function showAlarm() {
  const { entries = [], lost = false } = latest ?? {};
  const [worst, ...others] = entries.filter(
    (entry) => entry.state in FAILING && !isDismissed(entry),
  );
  const word = lost ? "NO CONTACT" : FAILING[worst?.state];
  const alarm = document.getElementById("alarm");
  alarm.hidden = !word;
  alarm.href = link("live", { id: worst?.id });
  if (lost)
    patch(
      alarm,
      h("b", word),
      h(
        "span",
        "The console is not answering, so nothing here is current. Run warcoach console again.",
      ),
    );
  else if (worst)
    patch(
      alarm,
      h("b", word),
      h("span", `${worst.name}: ${trouble(worst)}`),
      others.length > 0 && h("em", `and ${others.length} more`),
    );

  const running = document.getElementById("running");
  running.textContent = entries.filter(isRunning).length;
  running.hidden = lost || running.textContent === "0";
  document.title = `${word ? `${word} · ` : ""}${pageTitle} · warcoach`;
  const icon = document.querySelector("link[rel=icon]");
  const wanted = `/static/${word ? "alarm" : "icon"}.svg`;
  if (icon.getAttribute("href") !== wanted) icon.href = wanted;
}
