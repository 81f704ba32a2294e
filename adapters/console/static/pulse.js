// One poll of /api/live for the whole console, so that every page sounds the alarm.

import { get, link, repeat } from "./api.js";
import { h, patch } from "./dom.js";

const DISMISSED = "warcoach-dismissed";
const PATIENCE_MS = 8000;

const listeners = new Set();
let latest = null;
let pageTitle = "";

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

/** The server's order, but for dismissed alarms, and with namesakes told apart. */
function arranged(entries) {
  const namesakes = Map.groupBy(entries, ({ name }) => name);
  const titled = entries.map((entry) => {
    const same = namesakes.get(entry.name);
    const sharesProcess = same.filter(({ pid }) => pid === entry.pid).length > 1;
    const mark = sharesProcess ? entry.id.slice(0, 4) : `process ${entry.pid}`;
    return {
      ...entry,
      title: entry.name && same.length > 1 ? `${entry.name} (${mark})` : entry.name,
    };
  });
  return titled.sort((a, b) => isDismissed(a) - isDismissed(b));
}

function announce(heard) {
  const live = (latest = { ...heard, entries: arranged(heard.entries) });
  showAlarm();
  // Apart from the poll, so that a page that fails cannot silence the alarm.
  for (const listener of listeners) queueMicrotask(() => listener(live));
}

function showAlarm() {
  const { entries = [], lost = false } = latest ?? {};
  const [worst, ...others] = entries.filter((entry) => entry.alarm && !isDismissed(entry));
  const word = lost ? "NO CONTACT" : worst?.state.toUpperCase();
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
      h("span", `${worst.title}: ${worst.reason}`),
      others.length > 0 && h("em", `and ${others.length} more`),
    );

  const running = document.getElementById("running");
  running.textContent = entries.filter((entry) => entry.running).length;
  running.hidden = lost || running.textContent === "0";
  document.title = `${word ? `${word} · ` : ""}${pageTitle} · warcoach`;
  const icon = document.querySelector("link[rel=icon]");
  const wanted = `/static/${word ? "alarm" : "icon"}.svg`;
  if (icon.getAttribute("href") !== wanted) icon.href = wanted;
}
