"""Matches for the tests: staged in one process, or live over loopback."""

import json
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import orjson
from websockets.sync.client import connect

from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.arena.bots import read_bot
from warcoach.adapters.arena.match import MatchPlan, run_match
from warcoach.application.arena.referee import Referee
from warcoach.domain.arena.ladder import MatchReport
from warcoach.domain.arena.messages import read_message
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.game import Setup
from warcoach.games.rts import UNITS
from warcoach.games.rts.sim.orders import spawn

EXAMPLES = Path(__file__).parents[2] / "examples"
WARCOACH = [sys.executable, "-P", "-m", "warcoach"]
PATIENT = 120  # seconds; only a test that fails waits this long
LOCKSTEP = MatchRules(lockstep=True, wait_seconds=PATIENT)


def new_referee(rules=LOCKSTEP, races=("human", "orc"), **setup):
    options = dict(zip(("race", "enemy_race"), races, strict=True))
    return Referee(open_backend("rts"), Setup(game="rts", options=options, **setup), rules)


def place(referee, slot, code, x, y):
    """Put a unit on the map. Call it before the tick's first observation."""
    world = referee.field.match.world
    return spawn(world, UNITS[code], world.players[slot], float(x), float(y))


def battle(**setup):
    """Two mixed armies in sight of each other, at the first slot's base."""
    referee = new_referee(**setup)
    x, y = referee.hello(0)["map"]["starts"][0]
    x, y = x * 0.9, y * 0.9
    armies = (("Hamg", "hfoo", "hfoo", "hrif", "hmpr"), ("Obla", "ogru", "ogru", "ohun", "ohun"))
    for slot, army in enumerate(armies):
        for number, code in enumerate(army):
            place(referee, slot, code, x + 60 * number, y + 150 * slot)
        home_x, home_y = referee.hello(slot)["map"]["starts"][slot]
        for step in (300, 500):
            place(referee, slot, ("hhou", "otrb")[slot], home_x + step, home_y + 400)
    referee.advance([None, None])
    return referee


def over_the_wire(message):
    return orjson.loads(orjson.dumps(message))


def act_of(referee, actions):
    message = over_the_wire({"t": "act", "tick": referee.tick, "actions": actions})
    return read_message(message, referee.rules.actions_per_tick)


def results_of(referee, *actions):
    """Play the first slot's *actions*, and return the first word of each result."""
    referee.play([act_of(referee, list(actions)), None])
    return [result["reason"].partition(":")[0] for result in referee.observe(0)["results"]]


def own(obs, code):
    return [unit for unit in obs["units"] if unit["type"] == code]


@contextmanager
def live(folder, first="remote", second="remote", rules=LOCKSTEP, seconds=1.0, **plan):
    """A match on a thread. Yields the join URLs, and a function that waits for the report."""
    plan = MatchPlan(
        setup=Setup(game="rts", seed=1, minutes=seconds / 60),
        rules=rules,
        bots=[
            read_bot(str(bot)) if isinstance(bot, str | Path) else bot for bot in (first, second)
        ],
        folder=folder,
        **plan,
    )
    ready = queue.SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_match, plan, ready.put)
        running.add_done_callback(ready.put)
        urls = ready.get(timeout=PATIENT)
        if urls is running:
            running.result()
        yield urls, lambda: running.result(PATIENT)


def join(url, **options):
    return connect(url, proxy=None, open_timeout=PATIENT, close_timeout=1, **options)


def receive(connection, kind):
    while (message := json.loads(connection.recv(PATIENT)))["t"] not in (kind, "end"):
        pass
    return message


def answer(connection, obs, actions=()):
    connection.send(json.dumps({"t": "act", "tick": obs["tick"], "actions": list(actions)}))


def march(obs):
    """Orders that depend on the tick, so that a missed one changes the match."""
    walkers = [unit["id"] for unit in obs["units"] if unit["type"] in ("hpea", "opeo")]
    return [{"do": "move", "unit": walkers[obs["tick"] % len(walkers)], "x": 0, "y": 0}]


def play_out(connection, think=march):
    """Answer every observation, and return them all."""
    seen = []
    while (obs := receive(connection, "obs"))["t"] != "end":
        seen.append(obs)
        answer(connection, obs, think(obs))
    return seen


def play_at(url, think=march):
    with join(url) as connection:
        return play_out(connection, think)


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def report_of(winner, replay="replays/a.jsonl", logs=("replays/a.1.log", "replays/a.2.log")):
    return MatchReport(
        winner=winner,
        ended_by="time",
        game_seconds=1.0,
        state_hash="0",
        map="crossing",
        factions=("human", "orc"),
        replay=str(replay),
        logs=tuple(map(str, logs)),
        errors=(0, 0),
        skipped=(0, 0),
        faults=(0, 0),
    )
