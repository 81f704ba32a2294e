"""What a process for each match costs: the CPU of a sweep of bot files, and its memory.

    python benchmarks/bot_processes.py cpu --against OTHER/bin/python
    python benchmarks/bot_processes.py memory

`cpu` plays the same sweep here and in another Python, which has another version of warcoach, in
turns. It counts the CPU time of all of a command's processes. For Windows, run it there, or on
Linux with two Pythons under Wine as `--python` and `--against`. `memory` needs Linux.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from warcoach.adapters.processes.inside import adopt_orphans

BOTS = Path(__file__).resolve().parents[1] / "examples" / "bots"


def sweep_command(python: str, folder: str, games: int, minutes: float, **bots: str) -> list[str]:
    options = "".join(f'{role} = "{(BOTS / name).as_posix()}"\n' for role, name in bots.items())
    spec = Path(folder, "spec.toml")
    spec.write_text(
        f'game = "rts"\npairs = {games // 2}\nminutes = {minutes}\n[options]\n{options}'
    )
    return [python, "-m", "warcoach", "sweep", str(spec), "--json", "--out", f"{folder}/out"]


def seconds_of(command: list[str], folder: str) -> float:
    """CPU seconds. Windows does not add up those of children, so there it is wall seconds."""
    before, started = os.times(), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, cwd=folder, check=True)
    if sys.platform == "win32":
        return time.perf_counter() - started
    with suppress(ChildProcessError):  # Wine's processes are orphans, which `main` has adopted.
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def cpu(this: str, other: str, games: int, minutes: float, rounds: int) -> None:
    for title, enemy in (("the rules", {}), ("an enemy bot file", {"enemy_bot": "focus_bot.py"})):
        taken: dict[str, list[float]] = {this: [], other: []}
        hashes = set()
        for python in [this, other] * rounds:
            with tempfile.TemporaryDirectory() as folder:
                command = sweep_command(python, folder, games, minutes, bot="army_bot.py", **enemy)
                flags = ["--llm", "off", "--workers", "1"]
                taken[python].append(seconds_of([*command, *flags], folder))
                lines = Path(folder, "out", "games.jsonl").read_text().splitlines()
                hashes.add(frozenset(json.loads(line)["state_hash"] for line in lines))
        here, there = map(statistics.median, taken.values())
        ratios = ", ".join(f"{a / b:.2f}" for a, b in zip(*taken.values(), strict=True))
        print(
            f"Against {title}, {games} games: {here:.1f} s here and {there:.1f} s there, "
            f"{here / there:.2f} times (by round: {ratios}). "
            f"The games are {'the same' if len(hashes) == 1 else 'DIFFERENT'}."
        )


def memory(in_flight: int, minutes: float) -> None:
    """The model answers only when all games are waiting for it, so all are in memory at once."""
    together = threading.Barrier(in_flight)

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(threading.BrokenBarrierError):  # Some games have ended.
                together.wait(60)
            reply = json.dumps({"choices": [{"message": {"content": "{}"}}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 2 * in_flight
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        bots = {"bot": "coached_army_bot.py", "enemy_bot": "focus_bot.py"}
        command = sweep_command(sys.executable, folder, in_flight, minutes, **bots)
        command += ["--base-url", f"http://127.0.0.1:{server.server_port}/v1", "--model", "stub"]
        command += ["--no-cache", "--workers", "2", "--in-flight", str(in_flight)]
        sweep = psutil.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
        peak = (0, 0, 0)
        while sweep.poll() is None:
            try:
                used = [one.memory_full_info() for one in (sweep, *sweep.children(recursive=True))]
            except psutil.Error:  # One has just ended.
                continue
            peak = max(
                peak, (sum(one.pss for one in used), sum(one.rss for one in used), len(used))
            )
            time.sleep(0.5)
    if sweep.returncode:
        sys.exit("The sweep failed.")
    print(
        f"{in_flight} games in flight: {peak[0] / 1e9:.2f} GB in {peak[2]} processes, or "
        f"{peak[1] / 1e9:.2f} GB if each counts the pages that it shares."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cpu", "memory"])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--against", help="the Python of another version")
    parser.add_argument("--games", type=int, default=48)
    parser.add_argument("--minutes", type=float, default=30.0)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if given.what == "memory":
        memory(given.games, given.minutes)
    elif given.against:
        adopt_orphans()
        cpu(given.python, given.against, given.games, given.minutes, given.rounds)
    else:
        parser.error("cpu needs --against")


if __name__ == "__main__":
    main()
