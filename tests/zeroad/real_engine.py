"""Tests on 0 A.D. itself. pytest collects this file only when it is named: `make test-0ad`."""

import json
from contextlib import closing

import httpx
import pytest

from warcoach import Setup, connect
from warcoach.adapters.games.zeroad import MAPS, RACES, ZeroAdGame
from warcoach.adapters.games.zeroad.engine import Engine, EngineProcess
from warcoach.application.match.run import play
from warcoach.application.match.verify import verify
from warcoach.application.recorder import MemorySink

GAME = ZeroAdGame()

# Every entity of player 2, straight from the engine.
PETRAS = """Engine.QueryInterface(SYSTEM_ENTITY, IID_RangeManager).GetEntitiesByPlayer(2)
    .filter(id => !Engine.QueryInterface(id, IID_Mirage))
    .map(id => [id, Engine.QueryInterface(id, IID_Position).GetPosition2D()])"""


@pytest.fixture
def engine():
    with closing(EngineProcess()) as process:
        yield process


def start(engine, seed=1, side=0, map=None, **options):
    options = {"attach": engine.address, "size": 128, **options}
    setup = Setup(game="0ad", seed=seed, side=side, map=map, options=options)
    return closing(GAME.start(GAME.resolve(setup)))


def run(match, seconds):
    while match.game_seconds < seconds:
        match.step(None)


def post(engine, route, body=""):
    url = f"http://{engine.address}/{route}"
    return httpx.post(url, content=body, trust_env=False, verify=False, timeout=180).json()


def test_the_sides_of_a_seed_swap_start_positions(engine):
    def centres(side):
        with start(engine, side=side) as match:
            rows, pieces = match.board().rows, match.scene().pieces
        assert len(rows) == len(rows[0]) == 64 and set("".join(rows)) == set(".#T")
        return [(piece.x, piece.y) for piece in pieces if piece.label == "centre"]

    first = centres(0)
    assert len(set(first)) == 2 and centres(1) == first[::-1]


def test_looking_changes_nothing_and_reseeding_changes_the_future(engine):
    def played(*, seed=None, look=False):
        with start(engine) as match:
            if seed is not None:
                match.reseed(seed)
            now = match.state_hash()
            while match.game_seconds < 50:
                match.step(None)
                if look:
                    match.observe(), match.scene(), match.board()
            return now, match.state_hash()

    plain, reseeded = played(), played(seed=5)
    assert played(look=True) == plain
    assert reseeded == played(seed=5)
    assert reseeded[0] == plain[0] and reseeded[1] != plain[1]


def test_petra_plays_the_same_with_our_script_as_without(engine, monkeypatch):
    advance, begin, begun = Engine.advance, Engine.begin, []
    monkeypatch.setattr(Engine, "advance", lambda self, _, turns: advance(self, [], turns))
    monkeypatch.setattr(Engine, "begin", lambda *given: (begun.append(given[1]), begin(*given)))
    with start(engine) as match:
        run(match, 80)
    with_script = post(engine, "evaluate", PETRAS)
    post(engine, "reset?playerID=1", json.dumps(begun[0]))
    for _ in range(400):
        post(engine, "step")
    assert len(with_script) > 12 and post(engine, "evaluate", PETRAS) == with_script


def test_the_fog_hides_the_enemy_and_keeps_its_buildings_as_last_seen(engine):
    with start(engine, size=192) as match:
        facts = match.observe().facts
        assert (facts["enemy_army"], facts["enemy_buildings"]) == (None, None)
        run(match, 260)  # The scout has been there, and is on its way home.
        facts = match.observe().facts
        theirs = [piece for piece in match.scene().pieces if piece.side == 1]
    assert [piece.seen_by for piece in theirs if piece.label == "centre"] == [(1,)]
    assert facts["enemy_buildings"]["centre"] == 1
    assert sum(facts["enemy_buildings"].values()) < sum(p.kind == "building" for p in theirs)


@pytest.mark.parametrize(("number", "race"), list(enumerate(RACES)))
def test_each_race_gathers_builds_and_trains(engine, number, race):
    with start(engine, race=race, map=MAPS[number % len(MAPS)]) as match:
        run(match, 90)
        observation = match.observe()
    assert int(observation.facts["population"].split()[0]) >= 18
    assert observation.facts["buildings"]["house"] >= 1
    assert {"melee", "ranged", "field", "barracks"} <= set(observation.options["priority"])


def test_an_advised_match_replays_in_another_engine():
    records, setup = (
        MemorySink(),
        Setup(game="0ad", seed=3, side=1, minutes=2, options={"size": 128}),
    )
    assert play(GAME, setup, connect("fake"), sink=records).status.adopted
    assert verify(records.recording(), lambda _: GAME, None).verdict == "identical"


def test_the_rules_conquer_petra():
    setup = Setup(game="0ad", seed=1, opponent="petra-1", options={"size": 128})
    outcome = play(GAME, setup).outcome
    assert (outcome.result, outcome.ended_by) == ("win", "victory")
