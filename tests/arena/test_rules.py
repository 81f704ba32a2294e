"""The referee's rules, as pure functions and on the RTS."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach.domain.arena.messages import Act, BotAction, ErrorCount, Malformed, read_message
from warcoach.domain.arena.orders import NOT_OWNER, OVER_BUDGET, SUPERSEDED, screen_actions
from warcoach.domain.arena.rules import MAX_TIMEOUTS, ArenaResult, MatchRules, TimeBank
from warcoach.domain.errors import SetupError
from warcoach.tests.helpers.arena import act_of, new_referee, own, place, results_of

actions = st.builds(
    BotAction,
    st.sampled_from(["go", "make"]),
    st.lists(st.integers(0, 5), min_size=1, unique=True).map(tuple),
    st.sampled_from([{}, {"queue": "after"}]),
)


@given(st.lists(actions, max_size=10), st.sets(st.integers(0, 5)), st.integers(1, 10))
def test_each_own_unit_keeps_its_last_order_and_what_is_queued_behind_it(sent, owned, budget):
    screened = screen_actions(Act(0, sent), owned, budget, lambda action: action.do)
    expected = {}
    for index, action in enumerate(sent[:budget]):
        for unit in owned.intersection(action.units):
            before = expected.get((unit, action.do), []) if action.params else []
            expected[unit, action.do] = [*before, index]
    obeyed = {}
    for index, (action, entry) in enumerate(zip(sent, screened, strict=True)):
        if isinstance(entry, BotAction):
            for unit in entry.units:
                obeyed.setdefault((unit, entry.do), []).append(index)
        elif owned.isdisjoint(action.units):
            assert entry == NOT_OWNER
        else:
            assert entry == (OVER_BUDGET if index >= budget else SUPERSEDED)
    assert obeyed == expected


@pytest.mark.parametrize(
    "message",
    [
        [],
        {"t": "obs"},
        {"t": "act", "actions": []},
        {"t": "act", "tick": True, "actions": []},
        {"t": "act", "tick": 0, "actions": {}},
        {"t": "errors", "count": -1},
    ],
)
def test_a_message_of_the_wrong_shape_is_a_fault(message):
    assert isinstance(read_message(message, 32), Malformed)


def test_messages_that_can_be_read():
    assert read_message({"t": "errors", "count": 2}, 32) == ErrorCount(2)
    sent = [{"do": "stop", "units": [4, 4], "queue": None}] * 5000
    assert read_message({"t": "act", "tick": 3, "actions": sent}, 1) == Act(
        3, [BotAction("stop", (4,), {})], cut=999
    )


def test_the_draft_s_messages_play():
    referee = new_referee()
    obs = referee.observe(0)
    assert (obs["t"], obs["tick"], obs["gameMs"], obs["me"]) == ("obs", 0, 0, 1)
    assert (obs["res"]["gold"], obs["res"]["food"][0], obs["visibleEnemies"]) == (500, 5, [])
    hall, worker = own(obs, "htow")[0], own(obs, "hpea")[0]
    assert worker["owner"] == 1 and worker["hp"] == worker["hpMax"]
    assert results_of(
        referee,
        {"do": "train", "unit": hall["id"], "code": "hpea"},
        {"do": "move", "unit": worker["id"], "x": 0, "y": 0},
    ) == ["accepted", "accepted"]
    obs = referee.observe(0)
    assert (obs["gameMs"], obs["res"]["gold"], own(obs, "hpea")[0]["order"]) == (200, 425, "move")


def test_only_the_last_order_counts_unless_it_is_queued():
    referee = new_referee()
    hall, worker = (own(referee.observe(0), code)[0]["id"] for code in ("htow", "hpea"))
    train = {"do": "train", "unit": hall, "code": "hpea"}
    assert results_of(
        referee,
        {"do": "move", "unit": worker, "x": 100, "y": 0},
        {"do": "hold", "unit": worker},
        train,
        train,
        {**train, "queue": "after"},
        {"do": "rally", "unit": hall, "x": 0, "y": 0},
    ) == ["superseded", "accepted", "superseded", "accepted", "accepted", "accepted"]
    obs = referee.observe(0)
    assert own(obs, "hpea")[0]["order"] == "hold"
    assert obs["production"][0]["queue"] == ["hpea", "hpea"]


def test_actions_past_the_budget_are_cut_off():
    referee = new_referee()
    first, second = (unit["id"] for unit in own(referee.observe(0), "hpea")[:2])
    sent = [{"do": "hold", "unit": first}] * 32 + [{"do": "hold", "unit": second}] * 3
    assert results_of(referee, *sent)[31:] == ["accepted", *["over_budget"] * 3]
    assert [unit["order"] for unit in own(referee.observe(0), "hpea")[:2]] == ["hold", None]


def test_a_tick_takes_a_limited_number_of_orders():
    referee = new_referee()
    workers = [unit["id"] for unit in own(referee.observe(0), "hpea")]
    path = {"do": "path", "units": workers, "points": [[0, 0]] * 16, "queue": "after"}
    assert results_of(referee, *[path] * 13) == [*["accepted"] * 12, "over_budget"]


def test_the_budget_of_a_minute_comes_back():
    referee = new_referee(MatchRules(tick_ms=20_000, actions_per_minute=3))
    stops = [{"do": "stop", "unit": unit["id"]} for unit in own(referee.observe(0), "hpea")[:2]]
    accepted = [results_of(referee, *stops).count("accepted") for _ in range(5)]
    assert accepted == [2, 1, 0, 2, 1]


def test_the_api_s_compound_commands():
    referee = new_referee()
    obs = referee.observe(0)
    hall, workers = own(obs, "htow")[0], own(obs, "hpea")
    a, b, c, d = (worker["id"] for worker in workers[:4])
    x, y = workers[0]["x"], workers[0]["y"]
    near = {"do": "build_near", "code": "hhou", "x": hall["x"], "y": hall["y"]}
    points = [[x + 100, y], [x + 100, y + 100], [x, y + 100]]
    assert results_of(
        referee,
        {"do": "path", "unit": a, "points": points},
        {**near, "unit": b},
        {**near, "unit": c},
        {"do": "repair", "unit": d, "building": hall["id"]},
        {"do": "upgrade", "unit": hall["id"], "code": "hkee"},
    ) == ["accepted", "accepted", "over_budget", "bad_target", "rejected"]
    assert own(referee.observe(0), "hpea")[1]["order"] == "build"
    goals = []
    for _ in range(15):
        walker = own(referee.observe(0), "hpea")[0]
        if walker["busy"] and list(walker["goal"]) not in goals:
            goals.append(list(walker["goal"]))
        referee.play([None, None])
    assert goals == points


def test_a_bad_action_spoils_no_other():
    referee = new_referee()
    a, b, c = (unit["id"] for unit in own(referee.observe(0), "hpea")[:3])
    assert results_of(
        referee,
        "stop",
        {"do": "move", "unit": a, "x": {}, "y": 0},
        {"do": "move", "unit": b, "x": "left", "y": 0},
        {"do": "fly", "unit": a},
        {"do": "hold", "units": [c, 99_999]},
    ) == ["malformed", "malformed", "bad_args", "unsupported", "accepted"]


def test_a_slot_with_no_buildings_is_out():
    referee = new_referee()
    world = referee.field.match.world
    world.doomed.append(next(e for e in world.entities() if e.kind.code == "htow"))
    referee.play([None, None])
    assert referee.result == ArenaResult(2, "victory")
    assert [referee.end_message(slot)["result"] for slot in (0, 1)] == ["loss", "win"]


def test_it_is_a_draw_if_both_fall_at_once_or_are_level_at_the_limit():
    fallen, level = new_referee(), new_referee(races=("orc", "orc"), minutes=0.001)
    world = fallen.field.match.world
    world.doomed += [e for e in world.entities() if e.kind.code in ("htow", "ogre")]
    fallen.play([None, None])
    level.play([None, None])
    assert fallen.result == ArenaResult(None, "victory")
    assert level.result == ArenaResult(None, "time")


def test_at_the_limit_the_army_decides_and_then_resources():
    for soldier, winner in ((True, 1), (False, 2)):
        referee = new_referee(minutes=0.001)
        if soldier:
            place(referee, 0, "hfoo", 0, 0)
        hall = own(referee.observe(0), "htow")[0]["id"]
        referee.play([act_of(referee, [{"do": "train", "unit": hall, "code": "hpea"}]), None])
        assert referee.result == ArenaResult(winner, "time")


def test_lockstep_stops_waiting_for_a_silent_bot_until_it_speaks():
    rules, time_bank = MatchRules(lockstep=True, wait_seconds=10), TimeBank()
    for _ in range(MAX_TIMEOUTS):
        assert time_bank.allowance(rules) == 10
        time_bank = time_bank.after(10, timed_out=True)
        assert time_bank.allowance(rules) == 0
        time_bank = time_bank.heard()
    assert time_bank.allowance(rules) == 0
    assert time_bank.allowance(MatchRules()) == pytest.approx(0.18)


def test_a_time_bank_runs_out():
    rules = MatchRules(lockstep=True, wait_seconds=10, bank_seconds=12)
    assert TimeBank().after(9, timed_out=False).allowance(rules) == 3
    assert TimeBank(waited=13).allowance(rules) == 0


@pytest.mark.parametrize(
    "rules", [{"tick_ms": 0}, {"tick_ms": 300}, {"wait_seconds": float("nan")}]
)
def test_bad_rules_are_refused(rules):
    with pytest.raises(SetupError, match=r"tick-ms|wait"):
        new_referee(MatchRules(**rules))
