import itertools
import json
import logging
import threading

import attrs
import pytest

from warcoach import Advisor, Completion, Observation, ProviderError, ProviderTimeout, SetupError
from warcoach.tests.helpers.colony import COLONY, FORTIFY, GROW, Answers, ListSink
from warcoach.tests.helpers.waiting import wait_for

DEAD = ProviderError("nothing listens there")
_days = itertools.count()


def observe():
    return Observation({"day": next(_days)}, totals={"crew": 6})


def headless(*answers, latency=2.0, **settings):
    return Advisor(Answers(*answers), COLONY, latency=latency, **settings)


def stances(advisor, times):
    return [(advisor.tick(time, observe) or {}).get("stance") for time in times]


def logged(caplog):
    return [(record.levelname, record.getMessage()) for record in caplog.records]


@pytest.fixture
def gate():
    """Holds a fake model until it is set."""
    event = threading.Event()
    yield event
    event.set()


def test_it_observes_and_asks_only_every_interval():
    seen = []
    advisor = headless(GROW)
    for tick in range(301):
        advisor.tick(tick / 5, lambda tick=tick: seen.append(tick / 5) or observe())
    assert seen == [0, 20, 40, 60]


def test_the_newest_plan_lands_after_the_latency():
    assert stances(headless(GROW, FORTIFY), [0, 1.9, 2, 20, 22]) == [
        None,
        None,
        "grow",
        "grow",
        "fortify",
    ]


def test_a_plan_lasts_three_intervals_from_its_observation():
    assert stances(headless(GROW, DEAD, latency=15), [0, 15, 59.9, 60]) == [
        None,
        "grow",
        "grow",
        None,
    ]


def test_a_plan_that_is_stale_on_arrival_never_applies():
    assert stances(headless(GROW, latency=70), range(200)) == [None] * 200


def test_a_pause_or_an_unreadable_clock_changes_nothing():
    advisor = headless(GROW, latency=0)
    assert set(stances(advisor, [5] * 100 + [None, float("nan"), 4.9])) == {"grow"}
    assert advisor.status().asked == 1


def test_a_restarted_clock_drops_the_plan_and_the_reply_on_its_way():
    advisor = headless(GROW, GROW, FORTIFY)
    assert stances(advisor, [500, 502, 520, 0, 1, 2]) == [
        None,
        "grow",
        "grow",
        None,
        None,
        "fortify",
    ]


def test_tick_does_not_wait_and_one_request_is_in_flight(gate):
    llm = Answers(lambda: gate.wait() and GROW)
    with Advisor(llm, COLONY, timeout=60) as advisor:
        assert stances(advisor, [0, 20, 40]) == [None] * 3
        wait_for(lambda: llm.prompts)
        assert (advisor.status().state, advisor.status().asked) == ("waiting", 1)
        gate.set()
        assert wait_for(lambda: advisor.tick(41, observe)) == {"stance": "grow"}


def test_the_deadline_holds_for_a_client_that_ignores_it(gate):
    llm = Answers(lambda: gate.wait() and FORTIFY, GROW)
    with Advisor(llm, COLONY, timeout=0.05) as advisor:
        clock = itertools.count(0, 20)
        wait_for(lambda: advisor.tick(next(clock), observe) or advisor.status().timeouts >= 3)
        assert (advisor.status().state, len(llm.prompts)) == ("down", 1)
        gate.set()
        assert wait_for(lambda: advisor.tick(next(clock) / 1000, observe)) == {"stance": "grow"}


def test_closing_abandons_a_request_in_flight(gate):
    llm = Answers(lambda: gate.wait() and GROW)
    before = set(threading.enumerate())
    with Advisor(llm, COLONY, timeout=600) as advisor:
        advisor.tick(0, observe)
        wait_for(lambda: llm.prompts)
    gate.set()
    wait_for(lambda: set(threading.enumerate()) <= before)
    assert advisor.tick(100, observe) is None
    assert advisor.status().ok == 0


def test_an_outage_is_logged_once_and_so_is_its_end(caplog):
    caplog.set_level(logging.INFO)
    advisor = headless(GROW, DEAD, ProviderTimeout("too slow"), KeyError("x"), GROW, latency=0)
    states = [advisor.status().state]
    for time in range(0, 120, 20):
        advisor.tick(time, observe)
        states.append(advisor.status().state)
    assert states == ["waiting", "ok", "down", "down", "down", "ok", "ok"]
    assert logged(caplog) == [
        ("WARNING", "colony: the model is down, and the rules play on: nothing listens there"),
        ("INFO", "colony: the model is back."),
    ]
    status = advisor.status()
    assert (status.asked, status.ok, status.failed, status.timeouts) == (6, 3, 3, 1)
    assert "KeyError" in status.last_failure


def test_rubbish_is_an_outage_once_no_plan_covers_it():
    advisor = headless(GROW, "I would rather not.", latency=0)
    stances(advisor, [0, 20])
    assert advisor.status().state == "ok"
    stances(advisor, [40])
    assert advisor.status().state == "down"
    assert "holds no JSON" in advisor.status().last_failure


def test_a_cached_reply_does_not_pass_for_a_living_server():
    advisor = headless(DEAD, Completion(GROW, cached=True), latency=0)
    assert stances(advisor, [0, 20]) == [None, "grow"]
    status = advisor.status()
    assert (status.state, status.cached, status.last_success) == ("down", 1, None)


@pytest.mark.parametrize("broken", [lambda: 1 / 0, lambda: None, lambda: Observation({"x": len})])
def test_a_failing_observe_is_reported_and_tried_again_on_schedule(broken):
    advisor = headless(GROW, latency=0)
    assert [advisor.tick(time, broken) for time in range(20)] == [None] * 20
    assert (advisor.status().state, advisor.status().failed) == ("down", 1)
    assert "observe() failed" in advisor.status().last_failure
    assert stances(advisor, [20]) == ["grow"]


def test_a_failing_sink_is_reported_once(caplog):
    class FullDisk:
        def write(self, record):
            raise OSError("no space left")

    assert stances(headless(GROW, sink=FullDisk(), latency=0), [0, 20]) == ["grow"] * 2
    assert [message.count("no space left") for _, message in logged(caplog)] == [1]


def test_a_hung_sink_holds_up_neither_tick_nor_close(gate, caplog):
    class Hung:
        def write(self, record):
            gate.wait()

    with Advisor(Answers(GROW), COLONY, sink=Hung()) as advisor:
        wait_for(lambda: advisor.tick(0, observe))
    assert "stopped taking records" in caplog.text


def test_live_records_are_all_written_by_the_time_it_closes():
    sink = ListSink()
    with Advisor(Answers(GROW), COLONY, sink=sink) as advisor:
        wait_for(lambda: advisor.tick(0, observe))
        advisor.adopt("stance")
    assert [record["t"] for record in sink] == ["header", "ask", "reply", "verdict"]


def test_the_status_counts_what_happened():
    text = '{"stance": "grow", "crew": {"farm": 8, "mine": 4}, "<script>": 1}'
    advisor = headless(Completion(text, input_tokens=100, output_tokens=9), latency=1)
    for time in range(30):
        if advisor.tick(time, observe):
            advisor.adopt("stance")
            advisor.veto("crew", "the mine is flooded")
    status = json.loads(json.dumps(advisor.status().to_dict()))
    expected = {
        "state": "ok",
        "asked": 2,
        "ok": 2,
        "clamped": 2,
        "dropped": 2,
        "adopted": {"stance": 2},
        "vetoed": {"crew": 2},
        "corrections": {"crew": {"over_total": 2}, "(reply)": {"unknown_field": 2}},
        "tokens": {"input": 200, "output": 18, "unreported": 0},
        "cost": None,
        "plan": {"stance": "grow", "crew": {"farm": 4, "mine": 2}},
        "plan_age": 9,
    }
    assert {key: status[key] for key in expected} == expected
    assert status["last_input"].startswith("day: ")


def test_with_no_client_it_is_off():
    with Advisor(None, COLONY) as advisor:
        assert advisor.tick(0, lambda: pytest.fail("observed")) is None
        assert advisor.status().state == "off"


@pytest.mark.parametrize("settings", [{"every": 0}, {"timeout": float("nan")}, {"latency": -1}])
def test_a_bad_setup_raises_at_once(settings):
    with pytest.raises(SetupError, match=next(iter(settings))):
        Advisor(Answers(GROW), COLONY, **settings)


OVER = '{{"stance": "{}", "crew": {{"farm": 9, "mine": 5}}}}'


@pytest.mark.parametrize(
    ("answers", "latency", "adopts", "flags"),
    [
        ([GROW, FORTIFY] * 20, 2, True, []),
        ([GROW], 2, True, ["constant"]),
        ([FORTIFY, *[GROW] * 20, FORTIFY], 2, True, []),
        ([OVER.format("grow"), OVER.format("fortify")] * 20, 2, True, ["mostly_clamped"]),
        ([GROW, FORTIFY] * 20, 25, True, ["always_late"]),
        ([GROW, FORTIFY] * 20, 2, False, ["never_adopted"]),
    ],
)
def test_unhealthy_advice_is_flagged_and_logged_once(caplog, answers, latency, adopts, flags):
    advisor = headless(*answers, latency=latency)
    for time in range(700):
        if advisor.tick(time, observe) and adopts:
            advisor.adopt("stance")
    assert list(advisor.status().flags) == flags
    assert len(caplog.records) == len(flags)


def test_advice_that_waits_is_shown_as_under_way_and_counted_once():
    sink, contract = ListSink(), attrs.evolve(COLONY, show_last_plan=True)
    advisor = Advisor(Answers(GROW), contract, latency=2.0, sink=sink)
    stances(advisor, range(3))
    for waits_for in ("wood", "wood", "", "a builder"):
        advisor.adopt("stance", waits_for)
    assert advisor.status().adopted == {"stance": 1}
    stances(advisor, [20])
    told = [(one["reason"], one.get("under_way")) for one in sink if "adopted" in one]
    assert told == [("wood", True), ("", None), ("a builder", True)]
    assert "stance grow (under way: waits for a builder)" in sink[-1]["view"]
