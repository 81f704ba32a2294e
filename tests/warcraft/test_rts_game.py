"""The RTS behind the game port: setups, users' files, replays and what spectators get."""

import json
import os
import subprocess
import sys

import attrs
import pytest

from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.rts.setups import style_of
from warcoach.adapters.llm.stand_ins import FakeClient, HeuristicClient, ScriptedClient
from warcoach.application.match.run import play
from warcoach.application.recorder import MemorySink
from warcoach.domain.advisor.plan import Plan
from warcoach.domain.errors import ProviderError, SetupError
from warcoach.domain.game import Setup
from warcoach.ports.game import CoachedMatch

GAME = RtsGame()
MAP = """name = "clairière"
size = [8192, 8192]
mirror = true
starts = [[-3072, -3072]]
mines = [{ at = [-3840, -3072] }]
"""
MINER = """
from openwar3 import Bot

class Miner(Bot):
    def on_tick(self, g):
        for worker in g.idle_workers():
            g.gather(worker, g.nearest(g.gold_mines(), worker))
        g.train(g.my_buildings()[0], "hpea")
"""


def resolved(options=None, **fields):
    return GAME.resolve(Setup(game="rts", options=options or {}, **fields))


def steps(match, plan=None):
    taken = []
    while match.outcome is None:
        taken.append(match.step(plan))
    return taken


def bot_file(tmp_path, more=""):
    path = tmp_path / "my bot é.py"
    path.write_text(MINER + more, encoding="utf-8")
    return path


def test_defaults_are_filled_in_once():
    setup = resolved()
    assert (setup.map, setup.opponent, setup.minutes) == ("crossing", "rules", 30)
    assert (setup.options["race"], setup.options["enemy_race"]) == ("human", "orc")
    assert GAME.resolve(setup) == setup
    assert isinstance(GAME.start(setup), CoachedMatch)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": {"race": "humna"}}, "Did you mean 'human'"),
        ({"options": {"vetos": False}}, "vetoes"),
        ({"options": {"bot": "missing.py"}}, "missing.py cannot be read"),
        ({"options": {"enemy_bot": "a.py"}, "opponent": "rush"}, "not both"),
        ({"opponent": "rsh"}, "Did you mean 'rush'"),
        ({"map": "mars"}, "Did you mean 'marsh'"),
        ({"map": "nowhere.toml"}, "nowhere.toml"),
        ({"deployment": "wedge"}, "no deployments"),
        ({"minutes": 601}, "at most 600"),
    ],
)
def test_a_bad_setup_says_what_to_change(fields, message):
    with pytest.raises(SetupError, match=message):
        resolved(**fields)


def test_the_mixed_opponent_changes_with_the_seed():
    styles = [style_of(resolved(opponent="mixed", seed=seed)) for seed in range(3)]
    assert styles == ["rush", "expand", "tech"]


def test_a_map_file_travels_in_the_setup(tmp_path):
    path = tmp_path / "my map.toml"
    path.write_bytes(b"\xef\xbb\xbf" + MAP.replace("\n", "\r\n").encode())
    setup = resolved(map=str(path), minutes=4)
    path.unlink()
    match = GAME.start(GAME.resolve(attrs.evolve(setup, files=json.loads(json.dumps(setup.files)))))
    assert len(match.board().rows) == 8192 // 128
    steps(match)  # a map with no tree, camp or spare mine
    assert match.outcome.ended_by == "time"


def test_a_dead_model_and_any_amount_of_looking_change_nothing():
    class Dead:
        def complete(self, prompt, *, timeout):
            raise ProviderError("down")

    setup = resolved(minutes=5, seed=4)
    watched = GAME.start(setup)
    while watched.outcome is None:
        if watched.game_seconds % 7 == 0:
            watched.observe(), watched.scene()
        watched.step(None)
    off, dead, advised = (play(GAME, setup, llm).state_hash for llm in (None, Dead(), FakeClient()))
    assert off == dead == watched.state_hash() != advised


def test_a_coached_match_is_the_same_in_any_process():
    script = f"""
from {RtsGame.__module__} import RtsGame
from {HeuristicClient.__module__} import HeuristicClient
from {play.__module__} import Setup, play
print(play(RtsGame(), Setup(game="rts", minutes=8), HeuristicClient()).state_hash)
"""
    there = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONHASHSEED": "7"},
        capture_output=True,
        text=True,
        check=True,
    )
    here = play(GAME, Setup(game="rts", minutes=8), HeuristicClient())
    assert there.stdout.strip() == here.state_hash


@pytest.mark.parametrize(
    ("opponent", "news"), [("tech", "the enemy reached tier 2"), ("expand", "the enemy expanded")]
)
def test_the_timeline_tells_a_match_in_a_few_lines(opponent, news):
    match = GAME.start(resolved(seed=1, opponent=opponent))
    lines = [line for step in steps(match) for line in step.events]
    for part in ("we fielded the Archmage", news, "battle"):
        assert any(part in line for line in lines), part
    assert any("attack" in line for line in lines)
    assert len(lines) < 4 * match.game_seconds / 60


@pytest.mark.parametrize("side", [0, 1])
def test_the_scene_lies_on_the_board_with_the_served_player_as_side_0(side):
    match = GAME.start(resolved(side=side))
    rows, scene = match.board().rows, match.scene()
    assert all(rows[int(piece.y)][int(piece.x)] == "." for piece in scene.pieces)
    hall = next(piece for piece in scene.pieces if piece.label == "Town Hall")
    assert (hall.side, hall.kind, hall.x > len(rows[0]) / 2) == (0, "building", bool(side))
    assert {"economy", "army"} <= scene.gauges.keys()


def test_a_bot_file_is_replayed_without_its_code(tmp_path):
    path = bot_file(tmp_path)
    setup = resolved({"bot": str(path), "enemy_bot": str(path)}, minutes=1)
    assert "Miner" not in json.dumps(setup.files)
    live = GAME.start(setup)
    assert live.contract is None
    inputs = {n: step.inputs for n, step in enumerate(steps(live)) if step.inputs is not None}
    assert live.scene().gauges["economy"][0] > 400

    path.write_text("raise SystemExit")
    again = GAME.start(setup, json.loads(json.dumps(inputs), object_hook=_whole_keys))
    repeated = {n: step.inputs for n, step in enumerate(steps(again)) if step.inputs is not None}
    assert (again.state_hash(), repeated) == (live.state_hash(), inputs)
    assert again.observe() == live.observe()
    with pytest.raises(SetupError, match="has changed"):
        GAME.start(setup)


def _whole_keys(table):
    return {int(key) if key.isdigit() else key: value for key, value in table.items()}


def test_a_bot_file_with_on_advice_gets_each_plan_once_and_gives_verdicts(tmp_path):
    hook = """
    def on_advice(self, g, plan):
        g.message(plan["posture"])
        return {"posture": True, "priority": "no barracks", "invented": True}
"""
    setup = resolved({"bot": str(bot_file(tmp_path, hook))}, minutes=0.1)
    llm, sink = ScriptedClient([{"posture": "hold", "priority": ["hpea"]}]), MemorySink()
    play(GAME, setup, llm, sink=sink)
    records = [json.loads(line) for line in sink.lines]
    assert [r["text"] for r in records if r["t"] == "notice"] == ["your bot says: hold"]
    assert [(r["field"], r["adopted"], r["reason"]) for r in records if r["t"] == "verdict"] == [
        ("posture", True, ""),
        ("priority", False, "no barracks"),
    ]


@pytest.mark.parametrize("hook", ["on_start", "on_tick", "on_event", "on_advice", "on_end"])
def test_a_bots_traceback_reaches_the_user_and_the_match_goes_on(tmp_path, hook):
    path = bot_file(tmp_path, f"\n    def {hook}(self, *args):\n        1 / 0\n")
    match = GAME.start(resolved({"bot": str(path)}, minutes=0.5))
    notices = [notice for step in steps(match, Plan(posture="hold")) for notice in step.notices]
    (traceback,) = [notice for notice in notices if "ZeroDivisionError" in notice]
    assert path.name in traceback
    assert "exception(s) in all" in notices[-1]


def test_a_bot_file_that_cannot_load_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="SyntaxError"):
        GAME.start(resolved({"bot": str(bot_file(tmp_path, "def ("))}))


@pytest.mark.parametrize(("bot", "race"), [("bot", "race"), ("enemy_bot", "enemy_race")])
def test_a_bot_that_was_written_for_another_race_is_warned_of_once(tmp_path, caplog, bot, race):
    (tmp_path / "codes.py").write_text('WORKER = "uaco"')
    (path := tmp_path / "mine.py").write_text(
        "import codes" + MINER.replace('"hpea"', "codes.WORKER")
    )
    resolved({bot: str(path), race: "undead"})
    assert not caplog.messages
    for _ in range(2):
        resolved({bot: str(path)})
    (said,) = caplog.messages
    assert said.endswith(f"add --{race.replace('_', '-')} undead")
