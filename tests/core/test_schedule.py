"""With no fixed interval, an advisor asks when something that it watches has changed."""

import attrs
import pytest

import warcoach
from warcoach import Advisor, Observation, ProviderError, Rule
from warcoach.tests.helpers.colony import FORTIFY, GROW, QUIET_COLONY, Answers, ColonyGame, ListSink
from warcoach.tests.helpers.replays import verified

WATCHING = attrs.evolve(QUIET_COLONY, watch=["raiders > 0", "season"])


def ask_times(*answers, facts=lambda second: {}, until=300, contract=WATCHING, judge=None, **more):
    sink, settings = ListSink(), {"every": None, "latency": 2, **more}
    with Advisor(Answers(*answers), contract, sink=sink, **settings) as advisor:
        for second in range(until):
            now = Observation({"raiders": 0, "season": "spring", "food": second, **facts(second)})
            if advisor.tick(second, lambda now=now: now) and judge:
                judge(advisor)
    return [record["game_seconds"] for record in sink if record["t"] == "ask"]


@pytest.mark.parametrize(
    ("answer", "times"),
    [
        ("{}", [0, 120, 240]),
        (GROW, [0, 60, 120, 180, 240]),
        (ProviderError("no"), range(0, 300, 20)),
    ],
)
def test_while_nothing_changes_it_seldom_asks(answer, times):
    assert ask_times(answer) == list(times)


@pytest.mark.parametrize("start", range(1, 30))
def test_a_condition_that_starts_to_hold_is_asked_about_within_5_seconds(start):
    times = ask_times("{}", facts=lambda second: {"raiders": int(second >= start)}, until=40)
    assert len(times) == 2 and start <= times[1] < start + 5


def test_other_changes_wait_for_things_to_settle():
    assert ask_times("{}", facts=lambda s: {"season": s // 5}, until=70) == [0, 20, 40, 60]
    flapping = ask_times("{}", facts=lambda second: {"raiders": second // 4 % 2}, until=240)
    assert len(flapping) <= 20


def test_a_veto_brings_a_request_and_lasting_vetoes_bring_fewer():
    times = ask_times(GROW, judge=lambda advisor: advisor.veto("stance", "no"))
    assert times == [0, 7, 19, 41, 83, 143, 203, 263]


def test_a_plan_that_has_become_forbidden_is_asked_about_again():
    rule = Rule(when="food >= 30", forbid={"stance": ["grow"]})
    assert ask_times(GROW, contract=attrs.evolve(WATCHING, playbook=[rule]), until=40) == [0, 32]


def test_a_fixed_interval_ignores_changes_and_so_does_a_contract_that_watches_nothing():
    def raid(second):
        return {"raiders": second % 7}

    assert ask_times("{}", facts=raid, every=25, until=60) == [0, 25, 50]
    assert ask_times("{}", facts=raid, contract=QUIET_COLONY, until=60) == [0, 20, 40]


@pytest.mark.parametrize("speed", [None, 500])
def test_such_a_match_replays_exactly(tmp_path, speed):
    game = ColonyGame(attrs.evolve(QUIET_COLONY, watch=["food > 30"], show_last_plan=True))
    result = warcoach.play(game, Answers("{}", FORTIFY, GROW), out=tmp_path, speed=speed)
    assert verified(result.replay, game).verdict == "identical"
    assert result.status.asked > 1
