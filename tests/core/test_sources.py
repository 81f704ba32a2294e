"""Each advisor and policy gets its own replies, in time, whatever its client does."""

import asyncio
import gc
import os
import threading

import pytest

from warcoach import Advisor, JsonlSink, Observation, Policy, SetupError, StrategySpec, read_replay
from warcoach.testing import FakeClient
from warcoach.tests.helpers.colony import COLONY, FORTIFY, GROW, Answers, ListSink
from warcoach.tests.helpers.market import MARKET, market
from warcoach.tests.helpers.waiting import wait_for


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def ask_live(llm, **settings):
    with Advisor(llm, COLONY, **settings) as advisor:
        advisor.tick(0, Observation)
        return wait_for(lambda: advisor.status().state != "waiting" and advisor.status())


def ask_headless(llm, **settings):
    with Advisor(llm, COLONY, latency=0, **settings) as advisor:
        advisor.tick(0, Observation)
        return advisor.status()


def ask_policy(llm, **settings):
    with Policy(llm, MARKET, **settings) as policy:
        assert policy.decide(market()).source == "fallback"
        return policy.status()


every_way = pytest.mark.parametrize("ask", [ask_live, ask_headless, ask_policy])


@every_way
def test_the_deadline_holds_for_a_client_that_never_returns(ask, gate):
    status = ask(Answers(lambda: gate.wait() and GROW), timeout=0.05)
    assert (status.state, status.timeouts) == ("down", 1)


def raising(error):
    def call():
        raise error

    return call


@every_way
@pytest.mark.parametrize(
    "odd", [None, {"text": GROW}, raising(SystemExit(3)), raising(asyncio.CancelledError())]
)
def test_an_odd_client_is_a_failed_request(ask, odd):
    status = ask(Answers(odd))
    assert (status.state, status.failed) == ("down", 1)
    assert "the client has a bug" in status.last_failure


def test_a_reply_that_comes_too_late_answers_no_later_question(gate):
    llm = Answers(lambda: gate.wait() and GROW, FORTIFY)
    with Advisor(llm, COLONY, timeout=0.05, latency=0) as advisor:
        assert [advisor.tick(second, Observation) for second in (0, 20, 40)] == [None] * 3
        assert "still stuck" in advisor.status().last_failure
        gate.set()
        clock = iter(range(60, 10**6, 20))
        assert wait_for(lambda: advisor.tick(next(clock), Observation)) == {"stance": "fortify"}


def test_advisors_that_are_dropped_leave_no_thread():
    before = set(threading.enumerate())
    advisors = [Advisor(Answers(GROW), COLONY, sink=ListSink()) for _ in range(20)]
    advisors += [Advisor(Answers(GROW), COLONY, latency=0) for _ in range(20)]
    wait_for(lambda: all(one.tick(0, Observation) for one in advisors))
    advisors.clear()
    wait_for(lambda: gc.collect() >= 0 and set(threading.enumerate()) <= before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork()")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("in_flight", [False, True])
def test_a_live_advisor_goes_on_in_a_forked_child(gate, in_flight):
    parent = os.getpid()
    llm = Answers(lambda: gate.wait() and GROW if os.getpid() == parent else FORTIFY)
    with Advisor(llm, COLONY, timeout=60) as advisor:
        advisor.tick(0, Observation)
        wait_for(lambda: llm.prompts)
        if not in_flight:
            gate.set()
            wait_for(lambda: advisor.tick(1, Observation))
        if (child := os.fork()) == 0:
            try:
                wait_for(lambda: advisor.tick(20, Observation) == {"stance": "fortify"}, 10)
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        gate.set()
        assert wait_for(lambda: advisor.tick(2, Observation)) == {"stance": "grow"}


@pytest.mark.parametrize("step", [0.2, 1, 30])
def test_a_clock_that_counts_down_is_flagged_and_stops_asking(step, caplog):
    with Advisor(Answers(GROW), COLONY, latency=0) as advisor:
        plans = [advisor.tick(9000 - step * tick, Observation) for tick in range(200)]
        assert plans[-1] is None and advisor.status().asked == 3
        assert "runs backwards" in advisor.status().flags["never_asked"]
        assert caplog.text.count("runs backwards") == 1
        assert [advisor.tick(second, Observation) for second in (0, 1)][-1] == {"stance": "grow"}
        assert not advisor.status().flags


def test_an_advisor_refuses_a_lever_that_it_would_ignore():
    with pytest.raises(SetupError, match="sets forbidden"):
        Advisor(Answers(GROW), COLONY, strategy=StrategySpec("x", forbidden=["grow"]))


def test_a_policy_records_its_turns(tmp_path):
    with JsonlSink(tmp_path / "a.jsonl") as sink, Policy(FakeClient(), MARKET, sink=sink) as policy:
        turns = [policy.decide(market()) for _ in range(2)]
    assert policy.decide(market()).source == "rules"
    first, second = read_replay(sink.path).decisions()
    assert [list(one.turn.actions) for one in (first, second)] == [list(t.actions) for t in turns]
    assert first.prefix[0].role == "system" and first.view == turns[0].view
