"""Pairing, ratings and the store, with games decided by dice."""

import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from random import Random

import attrs
import pytest

from warcoach.adapters.arena.bots import read_bot
from warcoach.adapters.arena.local_ladder import enter_bots, read_standings
from warcoach.adapters.library.ladder import LadderShape
from warcoach.adapters.storage.ladder import LadderStore
from warcoach.application.arena.ladder import LadderScheduler
from warcoach.domain.arena.ladder import Fixture, LadderGame, LadderRules, LadderSchedule
from warcoach.domain.arena.ratings import blocks_of, elo, standings
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.errors import SetupError
from warcoach.tests.helpers.arena import report_of

STRENGTH = {"a": 1800, "b": 1750, "c": 1250, "d": 1200}
RULES = LadderRules(
    game="rts",
    seed=1,
    minutes=5.0,
    maps=("crossing", "marsh"),
    factions=("orc",),
    match_rules=MatchRules(),
)


def by_dice(fixture):
    chance = 1 / (1 + 10 ** ((STRENGTH[fixture.second] - STRENGTH[fixture.first]) / 400))
    future = Future()
    future.set_result(report_of(1 if Random(str(fixture)).random() < chance else 2))
    return future


def run(schedule, played=(), jobs=3, most=None, start=by_dice):
    played = list(played)
    ladder = LadderScheduler(schedule, played, start, lambda *game: LadderGame(0, *game), jobs)
    while len(played) != most and ladder.fill(list(STRENGTH)):
        played.append(ladder.collect(0))
    return played


def series(*winners):
    """Games of a against b, which swap sides. Each winner is "a", "b" or None."""
    fixtures = (Fixture(n // 2, *("ab", "ba")[n % 2]) for n in range(len(winners)))
    return [
        LadderGame(0, f, report_of(winner and f.index(winner)))
        for f, winner in zip(fixtures, winners, strict=True)
    ]


def test_a_round_robin_gives_each_pair_each_side_equally_often():
    sides = Counter(game.fixture[1:] for game in run(LadderSchedule(games=6)))
    assert len(sides) == 12 and set(sides.values()) == {3}


def test_both_games_of_a_block_are_one_match_and_blocks_differ():
    fixture = Fixture(0, "a", "b")
    assert RULES.setup(fixture, ["race"]) == RULES.setup(fixture.swapped, ["race"])
    setups = [RULES.setup(Fixture(number, "a", "b"), ["race"]) for number in range(10)]
    assert len({setup.seed for setup in setups}) == 10
    assert {setup.map for setup in setups} == set(RULES.maps)


@pytest.mark.parametrize("pairing", ["round-robin", "rated"])
def test_a_ladder_resumes_without_repeating_or_unbalancing(pairing):
    schedule = LadderSchedule(pairing, 6)
    fixtures = [game.fixture for game in run(schedule, run(schedule, most=7))]
    assert len(fixtures) == len(set(fixtures)) <= schedule.most_games(4)
    assert {fixture.swapped for fixture in fixtures} == set(fixtures)
    assert min(Counter(bot for fixture in fixtures for bot in fixture[1:]).values()) >= 6


def test_matchmaking_prefers_close_rivals():
    met = Counter(frozenset(game.fixture[1:]) for game in run(LadderSchedule("rated", 60), jobs=1))
    assert {pair for pair, _ in met.most_common(2)} == {frozenset("ab"), frozenset("cd")}


def test_games_run_in_parallel_and_a_failure_is_nobody_s_loss():
    started, kept = [], []

    def start(fixture):
        started.append(Future())
        return started[-1]

    ladder = LadderScheduler(LadderSchedule(), [], start, lambda *game: kept.append(game), jobs=3)
    assert ladder.fill(["a", "b"]) and len(started) == 3
    assert ladder.collect(0) is None
    started[0].set_exception(OSError("the disk is full"))
    with pytest.raises(OSError, match="full"):
        ladder.collect(0)
    assert not kept


def test_ratings_recover_the_true_strengths_in_any_order():
    played = run(LadderSchedule(games=100))
    found = standings(list(STRENGTH), played)
    assert found == standings(list(STRENGTH), played[::-1])
    for row in found.rows:
        assert row.interval[0] < STRENGTH[row.bot] < row.interval[1] < row.interval[0] + 200
    assert min(row.openskill for row in found.rows[:2]) > max(r.openskill for r in found.rows[2:])


def test_a_short_sweep_has_a_wide_interval():
    _, low, high = elo(blocks_of(series(*"aaaa")))["a"]
    assert high - low > 300


@pytest.mark.parametrize(
    ("winners", "verdict"),
    [
        ("a" * 18, None),
        ("a" * 19, None),
        ("a" * 20, "a"),
        ("b" * 20, "b"),
        ("aab" * 8, "undecided"),
    ],
)
def test_there_is_no_verdict_before_twenty_games(winners, verdict):
    assert standings(["a", "b"], series(*winners)).pairs[0].verdict == verdict


def test_draws_count_half_and_a_newcomer_has_no_elo():
    found = standings(["new", "a", "b"], series(None, None, "a", "b"))
    assert [(row.bot, row.elo, row.draws) for row in found.rows] == [
        *(("a", 1500, 2), ("b", 1500, 2), ("new", None, 0))
    ]


def test_two_bots_that_both_forfeit_both_lose():
    played = [
        attrs.evolve(game, report=attrs.evolve(game.report, ended_by="forfeit"))
        for game in series(None, None)
    ]
    table = standings(["a", "b"], played)
    assert [(row.losses, row.draws, row.elo) for row in table.rows] == [(2, 0, None)] * 2
    assert table.games == 2


def test_a_changed_file_is_a_new_version(tmp_path):
    store, file = LadderStore(tmp_path / "café #1%", writable=True), tmp_path / "mine.py"

    def labels(code):
        file.write_text(code)
        return list(enter_bots(store, [read_bot(str(file)), read_bot("x=idle")], "rts", "off"))

    assert [labels(code)[0] for code in ("a", "a", "b", "a")] == [f"mine@{n}" for n in (1, 1, 2, 1)]
    with pytest.raises(SetupError, match="two bots are called"):
        enter_bots(store, [read_bot("idle")] * 2, "rts", "off")
    with pytest.raises(SetupError, match="friendly"):
        enter_bots(store, [read_bot("remote")], "rts", "off")


def test_the_rules_are_fixed_once_a_game_is_played(tmp_path):
    store = LadderStore(tmp_path, writable=True)
    store.set_rules(attrs.evolve(RULES, minutes=1.0))
    store.set_rules(RULES)
    report = report_of(1, tmp_path / "r.jsonl", [tmp_path / "1.log", tmp_path / "2.log"])
    first = store.add_game(Fixture(0, "a@1", "b@1"), report)
    assert store.add_game(first.fixture, attrs.evolve(report, winner=2)) == first
    assert first.report.replay == "r.jsonl"
    with pytest.raises(SetupError, match=r"minutes 5\.0, not 1\.0"):
        store.set_rules(attrs.evolve(RULES, minutes=1.0))


def test_a_token_is_stored_hashed_and_can_be_replaced(tmp_path):
    store = LadderStore(tmp_path, writable=True)
    old, new = store.issue_token("zoë"), store.issue_token("zoë")
    assert (store.player_with(old), store.player_with(new)) == (None, "zoë")
    assert new.encode() not in store.path.read_bytes()
    assert [store.upload("zoë", b"1"), store.upload("zoë", b"1")] == ["zoë@1", "zoë@2"]
    assert store.latest_uploads() == ["zoë@2"]
    assert store.revoke_token("zoë") and not store.latest_uploads()
    with pytest.raises(SetupError, match="name"):
        store.issue_token("house:rules")


def test_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ladder.db")) as db:
        db.executescript(Path(__file__).with_name("ladder-format-1.sql").read_text())
    store = LadderStore(tmp_path)
    assert [(row.bot, row.wins) for row in read_standings(store).rows] == [
        *(("alice@1", 2), ("house:rules@1", 0))
    ]
    assert store.player_with("sample-token") == "alice"
    assert store.archive("alice@1").startswith(b"PK")
    assert store.rules().maps == ("crossing", "marsh")


def test_a_store_that_cannot_be_used_says_why_and_is_left_alone(tmp_path):
    with pytest.raises(SetupError, match="no ladder"):
        LadderStore(tmp_path)
    path = LadderStore(tmp_path, writable=True).path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(SetupError, match="Upgrade"):
        LadderStore(tmp_path, writable=True)
    shutil.copy(__file__, path)
    with pytest.raises(SetupError, match="not a database"):
        LadderStore(tmp_path, writable=True)
    assert path.read_bytes() == Path(__file__).read_bytes()


def test_it_plays_no_more_at_once_than_the_cores_that_it_may_use(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    assert [LadderShape(lockstep=mode).job_count() for mode in (True, False)] == [3, 1]


SCRIPT = """
import warcoach

print(warcoach.arena_ladder(["idle", "b=idle"], games=2, minutes=0.01).games)
"""


def test_a_script_needs_no_main_guard_to_play_a_ladder(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "2\n"
