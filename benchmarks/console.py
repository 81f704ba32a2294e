"""How fast the console opens a long match and lists many, and what publishing costs a tick.

The times are wall times, from the click to the picture in headless Chromium, against a
`warcoach console` process that has not seen the files before.
"""

import json
import logging
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Page

import warcoach
from warcoach.adapters.llm import ScriptedClient
from warcoach.adapters.storage.results import ResultsWriter
from warcoach.domain.llm.budget import Usage
from warcoach.domain.study.records import GameRecord
from warcoach.tests.helpers import console

MATCHES = 10_000
MINUTES = 20
TICKS = 2_000

# Resolves at the screen refresh after the one in which the selector first matches.
OPEN = """async ([hash, ...selectors]) => {
  const started = performance.now(), times = [];
  location.hash = hash;
  for (const selector of selectors) {
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    await new Promise(requestAnimationFrame);
    times.push((performance.now() - started) / 1000);
  }
  return times;
}"""
SCRUB = """async () => {
  const scrubber = document.querySelector(".timeline input"), gaps = [];
  let before = await new Promise(requestAnimationFrame);
  for (let step = 1; step <= 120; step++) {
    scrubber.value = scrubber.max * step / 120;
    scrubber.dispatchEvent(new Event("input"));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""


def long_match(folder: Path) -> tuple[str, float]:
    """Scripted advice to hold back makes for big armies and a late end. Else the longest of few."""
    lengths = {}
    for seed in range(1, 7):
        name, llm = f"seed{seed}.jsonl", ScriptedClient([{"posture": "defend"}])
        result = console.record(
            folder / name, "rts", llm, seed=seed, minutes=MINUTES, opponent="tech"
        )
        lengths[name] = result.game_seconds
        if lengths[name] == 60 * MINUTES:
            break
    return max(lengths.items(), key=lambda match: match[1])


def fill(folder: Path) -> None:
    """The same number of matches as loose files, as a sweep and as a ladder."""
    console.record(folder / "0.jsonl", "skirmish", minutes=0.1)
    replay = (folder / "0.jsonl").read_bytes()
    for number in range(1, MATCHES):
        (folder / f"{number}.jsonl").write_bytes(replay)
    usage = Usage(requests=30, usable=29, invalid=1, input_tokens=9000, output_tokens=700)
    with ResultsWriter(folder / "sweep", console.sweep_of(MATCHES // 4)) as results:
        for index in range(MATCHES):
            result = "win" if index % 3 else "loss"
            results.keep(GameRecord(index=index, result=result, lead=0.1, usage=usage), b"")
    console.fill_ladder(folder / "ladder", ["ann", "bob"])
    again = "INSERT INTO games SELECT NULL, ?, first, second, finished, report FROM games LIMIT 2"
    with closing(sqlite3.connect(folder / "ladder/ladder.db")) as ladder, ladder:
        ladder.executemany(again, [[number] for number in range(1, MATCHES // 2)])


@contextmanager
def serving(page: Page, folder: Path) -> Iterator[psutil.Process]:
    command = [sys.executable, "-m", "warcoach", "console", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            page.goto(json.loads(server.stdout.readline())["url"])
            page.wait_for_selector(".empty")
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def timed(page: Page, server: psutil.Process, address: str, *selectors: str) -> str:
    """The server's CPU time says more than the clock does on a busy machine."""
    before = sum(server.cpu_times()[:2])
    took = page.evaluate(OPEN, [address, *selectors])
    used = sum(server.cpu_times()[:2]) - before
    return f"{' and '.join(f'{seconds:.2f} s' for seconds in took)} (server CPU {used:.2f} s)"


def scrubbed(page: Page) -> str:
    page.keyboard.press("f")
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    before = cpu_seconds()
    gaps = page.evaluate(SCRUB)
    used = 1000 * (cpu_seconds() - before) / len(gaps)
    cuts = statistics.quantiles(gaps, n=100)
    return f"median {cuts[49]:.1f} ms a frame, p95 {cuts[94]:.1f} ms (page CPU {used:.1f} ms)"


def measure_pages(folder: Path) -> None:
    name, seconds = long_match(folder / "long")
    fill(folder / "many")
    with console.chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.set_default_timeout(1000 * console.PATIENCE)
        with serving(page, folder) as server:
            ready = [".map canvas[aria-label*=pieces]", ".loaded[style='width: 100%;']"]
            took = timed(page, server, f"/replay?path=long/{name}", *ready)
            print(f"a {seconds / 60:.1f}-minute match, its first frame and its last: {took}")
            print(f"  scrubbing in fog: {scrubbed(page)}")
            for kind, address in (
                ("loose files", "/replays?search=many"),
                ("a sweep", "/study?path=many/sweep"),
                ("a ladder", "/ladder?path=many/ladder"),
            ):
                page.evaluate(OPEN, ["/live", ".empty"])
                took = timed(page, server, address, ".pager")
                print(f"{page.inner_text('.pager > .muted')} as {kind}: {took}")
            (rated,) = page.evaluate(OPEN, [address, ".pairs"])
            print(f"  and its ratings {rated:.2f} s later")


def paced_ticks(advisor: warcoach.Advisor) -> list[int]:
    """Wall nanoseconds, so that any wait for the publisher's thread counts."""
    costs = []
    for tick in range(TICKS):
        started = time.perf_counter_ns()
        advisor.tick(tick / TICKS, warcoach.Observation)
        costs.append(time.perf_counter_ns() - started)
        time.sleep(0.001)
    return costs[1:]


def measure_ticks() -> None:
    contract = warcoach.load_contract("warcraft")
    for label in ("not published", "published"):
        with warcoach.Advisor(warcoach.connect("fake"), contract, latency=0) as advisor:
            publication = warcoach.publish(advisor) if label == "published" else None
            cuts = statistics.quantiles(paced_ticks(advisor), n=100)
            if publication:
                publication.close()
        print(f"a tick, {label}: median {cuts[49] / 1000:.1f} us, p99 {cuts[98] / 1000:.1f} us")


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WARCOACH_LIVE_DIR"] = str(Path(scratch, "live"))
        measure_pages(Path(scratch, "runs"))
        measure_ticks()


if __name__ == "__main__":
    main()
