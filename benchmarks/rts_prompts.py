"""How much prompt text a match sends, and how soon a raid is put to the model.

    python benchmarks/rts_prompts.py

A loopback server gives the advice of the lessons that apply, and is otherwise silent. It also
plays a model that is always silent. The peer is the same match with a request every 20 s.
"""

import argparse
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gates import require
from rts_matches import nth_setup

import warcoach
from warcoach.adapters.games.rts import RtsGame
from warcoach.application.match.run import MatchRun
from warcoach.application.recorder import MemorySink, Recorder
from warcoach.application.sources import source_for
from warcoach.domain.game import Setup
from warcoach.domain.llm.options import ModelOptions
from warcoach.testing import ScriptedClient

SILENCE = dict.fromkeys(["workers", "priority", "posture", "avoid"])
sizes: list[int] = []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = body["messages"]
        sizes.append(sum(len(message["content"]) for message in messages))
        lessons = re.search("lessons that apply now say: (.*)", messages[-1]["content"])
        advice = json.loads(lessons[1]) if lessons and body["model"] != "silent" else {}
        plan = {"diagnosis": "Scripted.", **SILENCE, **advice}
        choice = {"message": {"content": json.dumps(plan)}, "finish_reason": "stop"}
        data = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


def text_sent(setups: list[Setup], url: str, model: str, every: float | None = None) -> int:
    sizes.clear()
    with warcoach.connect("chat", base_url=url, model=model) as llm:
        for setup in setups:
            match = {"seed": setup.seed, "map": setup.map, "opponent": setup.opponent}
            warcoach.play("rts", llm, every=every, **match, **setup.options)
    count, asked = len(setups), f"every {every} s" if every else "on change"
    print(
        f"{model}, {asked}: {len(sizes) / count:.0f} requests, "
        f"{sum(sizes) / count:,.0f} characters a match"
    )
    return sum(sizes)


def raid_delays(setup: Setup) -> list[float]:
    """For each raid that lasts 5 s, the game seconds until a request shows it."""
    game, sink, raids, began = RtsGame(), MemorySink(), [], None
    # Not the heuristic itself, which looks at the game more often than a model is asked.
    llm, options = ScriptedClient([lambda prompt: prompt.playbook_reply]), ModelOptions()
    calm_since = 0.0
    source = source_for(llm, options.latency)
    with MatchRun(game, game.resolve(setup), options, source, Recorder(sink).write) as run:
        while run.match.outcome is None:
            run.step()
            if run.tick % 5 == 0:
                now, raided = run.match.game_seconds, run.match.observe().facts["raiders"] >= 4
                if not raided:
                    began, calm_since = None, now if began is not None else calm_since
                elif began is None:
                    began = now
                elif round(now - began) == 5 and began - calm_since >= 30:
                    raids.append(began)
    decisions = sink.recording().decisions()
    asked = [one.asked_at for one in decisions if one.observation.facts["raiders"] >= 4]
    return [max(0, min([at - raid for at in asked if at > raid - 1] or [999])) for raid in raids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=12)
    args = parser.parse_args()
    setups = [nth_setup(7 * n, "mixed", 140_000) for n in range(args.matches)]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    peer = text_sent(setups, url, "taught", every=20)
    shares = [text_sent(setups, url, model) / peer for model in ("taught", "silent")]
    print("shares of the first one's text:", *(f"{share:.0%}" for share in shares))
    delays = [delay for setup in setups for delay in raid_delays(setup)]
    soon = sum(delay <= 5 for delay in delays)
    print(f"{soon} of {len(delays)} raids within 5 s; the latest after {max(delays):.0f} s")
    require(
        {
            "asking on change sends at most 60% of the text": max(shares) <= 0.6,
            "every raid is put to the model within 5 s": soon == len(delays),
        }
    )


if __name__ == "__main__":
    main()
