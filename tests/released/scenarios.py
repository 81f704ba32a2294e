"""The commands and the scripted server that both made the samples and test them."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from warcoach.tests.helpers.command import last_json, warcoach

SAMPLES = Path(__file__).with_name("samples")

PLAN = {
    "diagnosis": "Scripted: clear camps.",
    "workers": {"gold": 4, "lumber": 40},
    "priority": ["hfoo"],
    "posture": "creep",
    "avoid": [],
}
END_TURN = {"actions": [{"kind": "end_turn"}]}

# By the name of each one's folder. The scripted model's comparison also needs `model_flags`.
STUDIES = {
    "sweep": "sweep sweep.toml --out sweep --workers 1",
    "heuristic": "compare --llm heuristic --minutes 2 --pairs 3 --out heuristic --workers 1",
    "model": "compare --minutes 1 --pairs 3 --no-cache --out model --workers 1",
}
LADDER = "arena ladder rules idle --minutes 0.5 --jobs 1 --out arena"
# The command, and what the server answered it.
CACHED = {
    "rts": ("play --minutes 2 --seed 21 --cache-dir cache", PLAN),
    "skirmish": ("play --game skirmish --seed 22 --cache-dir cache", END_TURN),
}

FORK_CHANGES = {
    "rts-fake": ("10", '{"posture": "hold", "workers": {"gold": 5, "lumber": 40}}'),
    "rts-server": ("9", '{"posture": "hold", "priority": ["hpea"], "avoid": ["hfoo"]}'),
    "skirmish": ("1", '[{"kind": "end_turn"}]'),
}

UNADVISED = [
    "--race human --enemy-race orc --opponent rules --map crossing --seed 1 --minutes 6",
    "--race orc --enemy-race undead --opponent rush --map marsh --seed 2 --minutes 6",
    "--race undead --enemy-race nightelf --opponent expand --map highlands --seed 3 --minutes 6",
    "--race nightelf --enemy-race human --opponent tech --map marsh --seed 4 --minutes 6 --side 1",
    "--race human --enemy-race undead --opponent mixed --map highlands --seed 5 --minutes 4",
    "--race orc --enemy-race nightelf --opponent idle --map crossing --seed 6 --minutes 3",
]
# The map, the races, and the plan that the first player gets at each game second.
ADVISED = {
    "human": ("marsh", ("human", "nightelf"), {
        0: {"workers": {"gold": 5, "lumber": 4}, "priority": ["hfoo", "hrif"], "posture": "creep"},
        240: {"priority": ["hfoo"], "posture": "attack"},
    }),
    "orc": ("crossing", ("orc", "human"), {
        60: {"priority": ["ogru", "ostr"], "avoid": ["ohun"], "posture": "expand"},
        270: None,
    }),
    "undead": ("marsh", ("undead", "orc"), {
        0: {"workers": {"gold": 5, "lumber": 3}, "posture": "defend"},
        200: {"priority": ["ucry"], "posture": "hold"},
    }),
    "nightelf": ("highlands", ("nightelf", "undead"), {
        30: {"priority": ["earc"], "posture": "attack"},
        260: {"workers": {"gold": 3, "lumber": 6}, "posture": "recover"},
    }),
}  # fmt: skip


def run(folder, command, *more):
    """Run a warcoach command in *folder* with --json, and return its last line."""
    return last_json(warcoach(*command.split(), *more, "--json", cwd=folder))


def expected(key):
    """What the release gave."""
    return json.loads((SAMPLES / "expected.json").read_text("utf-8"))[key]


def pick(rows, like):
    """*rows* with only the keys that those of *like* have, since later versions may add keys."""
    return [{key: row[key] for key in like[0]} for row in rows]


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def model_flags(url):
    return ["--llm", "chat", "--base-url", url, "--model", "scripted", "--timeout", "60"]


def fork(folder, name):
    decision, change = FORK_CHANGES[name]
    command = f"fork replays/{name}.jsonl --decision {decision} --then off --seeds 1 --workers 1"
    return run(folder, command, "--with", change)


def stored_games(folder):
    """How each game of a study ended, in scheduled order."""
    games = sorted(read_lines(folder / "games.jsonl"), key=lambda game: game["index"])
    return [[game["index"], game["result"], game["state_hash"]] for game in games]


def advised_hash(map_name, races, plans):
    """The state hash after five game minutes between two reference bots."""
    from warcoach.adapters.games.warcraft.bot import ReferenceBot
    from warcoach.games.rts import BotRunner, Match, load_map

    match = Match(load_map(map_name), races, seed=9, minutes=5)
    bots = [ReferenceBot(), ReferenceBot()]
    runners = [BotRunner(bot, match.game(player)) for player, bot in enumerate(bots)]
    waiting = dict(plans)
    while match.outcome is None:
        if waiting and match.seconds >= min(waiting):
            bots[0].on_advice(match.game(0), waiting.pop(min(waiting)))
        for runner in runners:
            runner.tick()
        match.step()
    return match.state_hash()


@contextmanager
def scripted_server(*replies):
    """A loopback chat server that gives *replies* in a circle. Yields its URL and the requests.

    A number is an HTTP status, text is sent as it is, and anything else as JSON.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = replies[len(requests) % len(replies)]
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            if isinstance(reply, int):
                status, answer = reply, {"error": {"message": "scripted failure"}}
            else:
                text = reply if isinstance(reply, str) else json.dumps(reply)
                choice = {"message": {"content": text}, "finish_reason": "stop"}
                usage = {"prompt_tokens": 900, "completion_tokens": 40}
                status, answer = 200, {"choices": [choice], "usage": usage}
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
