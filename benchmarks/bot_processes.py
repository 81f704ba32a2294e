"""The memory of a sweep in which 48 games, each with two bot files, wait for a model at once.

    python benchmarks/bot_processes.py

Each of those games has a process of its own. It needs Linux.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from gates import require

BOTS = Path(__file__).resolve().parents[1] / "examples" / "bots"


def sweep_command(folder: str, games: int, minutes: float) -> list[str]:
    spec = Path(folder, "spec.toml")
    spec.write_text(
        f'game = "rts"\npairs = {games // 2}\nminutes = {minutes}\n[options]\n'
        f'bot = "{BOTS}/coached_army_bot.py"\nenemy_bot = "{BOTS}/focus_bot.py"\n'
    )
    return [sys.executable, "-m", "warcoach", "sweep", str(spec), "--out", f"{folder}/out"]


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
        command = sweep_command(folder, in_flight, minutes)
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
    require({"the processes share at least a third of their pages": peak[0] <= peak[1] * 2 / 3})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=48)
    parser.add_argument("--minutes", type=float, default=10.0)
    given = parser.parse_args()
    memory(given.games, given.minutes)


if __name__ == "__main__":
    main()
