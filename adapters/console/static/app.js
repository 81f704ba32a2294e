// The address after # names the page. Leaving a page aborts its signal, which ends all its work.

import { h } from "./dom.js";
import { ladderPage } from "./ladder.js";
import { learningPage } from "./learning.js";
import { livePage } from "./live.js";
import { failure } from "./parts.js";
import { setTitle, startPulse } from "./pulse.js";
import { replayPage } from "./replay.js";
import { replaysPage } from "./replays.js";
import { resultsPage } from "./results.js";
import { studyPage } from "./study.js";

const PAGES = new Map([
  ["live", [livePage, "Live", "live"]],
  ["replays", [replaysPage, "Replays", "replays"]],
  ["replay", [replayPage, "Replay", "replays"]],
  ["results", [resultsPage, "Results", "results"]],
  ["study", [studyPage, "Study", "results"]],
  ["learning", [learningPage, "Learning", "results"]],
  ["ladder", [ladderPage, "Ladder", "results"]],
]);

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name, query] = location.hash.match(/^#\/(\w*)\??(.*)/s) ?? [];
  const [page, title, section] = PAGES.get(name) ?? PAGES.get("live");
  const { at, ...parameters } = Object.fromEntries(new URLSearchParams(query));
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.dataset.section === section ? "page" : null;
  setTitle(title);
  const root = h(".page");
  document.querySelector("main").replaceChildren(root);
  scrollTo(0, 0);
  let target = at;
  const shown = () => {
    document.getElementById(target)?.scrollIntoView();
    target = null;
  };
  try {
    await page(root, parameters, signal, shown);
  } catch (error) {
    if (!signal.aborted) root.append(failure(error));
  }
}

// A whole row follows its first link, unless the click was selecting text.
addEventListener("click", ({ target }) => {
  if (!target.closest("a, button") && getSelection().isCollapsed)
    target.closest("tr.linked")?.querySelector("a")?.click();
});
addEventListener("hashchange", route);
startPulse();
route();
