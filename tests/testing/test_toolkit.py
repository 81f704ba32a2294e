"""The checks must pass what is right, and catch what is wrong."""

import json
import sys
import time

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import warcoach
from warcoach import Allocation, Choice, Completion, Notes, Number, Ranking, Text, testing
from warcoach.testing import ScriptedClient

EVERY_KIND = warcoach.Contract(
    name="every-kind",
    fields={
        "why": Text(max_length=10),
        "stance": Choice(options=["grow", "fortify"]),
        "crew": Allocation(parts={"farm": [2, 9], "mine": [1, 5]}),
        "build": Ranking(at_most=2),
        "risk": Number(range=[0, 1]),
        "scouts": Number(range=[0, 3], whole=True),
        "avoid": Notes(vetoes="build"),
    },
)
MOMENT = warcoach.Observation({}, {"build": ["hut", "wall", "well"]}, {"crew": 6})
contracts = st.sampled_from([EVERY_KIND, warcoach.load_contract("warcraft")])


@given(contracts, st.data())
def test_a_drawn_plan_is_legal_and_passes_the_clamp_untouched(contract, data):
    seen = data.draw(testing.observations(contract))
    plan = data.draw(testing.plans(contract, seen))
    testing.check_plan(plan, contract, seen)
    if plan is not None:
        assert warcoach.clamp(plan, contract, seen) == warcoach.Reading(plan)


@given(contracts, st.data())
def test_the_clamp_and_the_independent_check_agree(contract, data):
    seen = data.draw(testing.observations(contract))
    raw = data.draw(testing.raw_plans(contract, seen))
    testing.check_plan(warcoach.clamp(raw, contract, seen).plan, contract, seen)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda plan: plan is None,
        lambda plan: plan and "crew" not in plan,
        lambda plan: plan and sum(plan.get("crew", {}).values()) == 6,
        lambda plan: plan and "hut" in plan.get("avoid", ()),
    ],
)
def test_plans_reach_the_corners(wanted):
    quick = settings(max_examples=1000, phases=["generate"])
    assert wanted(find(testing.plans(EVERY_KIND, MOMENT), wanted, settings=quick))


@pytest.mark.parametrize(
    "plan",
    [
        {"mood": "good"},
        {"why": "x" * 11},
        {"stance": "flee"},
        {"crew": {"farm": 5, "mine": 2}},
        {"crew": {"farm": 1, "mine": 2}},
        {"crew": {"farm": 3}},
        {"build": ["hut", "hut"]},
        {"build": ["hut", "wall", "well"]},
        {"build": [["hut"]]},
        {"build": ["hut"], "avoid": ["hut"]},
        {"risk": float("nan")},
        {"scouts": True},
        {"avoid": "hut"},
    ],
)
def test_check_plan_names_the_field_that_is_out_of_bounds(plan):
    with pytest.raises(AssertionError, match=next(iter(plan))):
        testing.check_plan(plan, EVERY_KIND, MOMENT)


def bot(react):
    def play(llm):
        with warcoach.Advisor(llm, EVERY_KIND, latency=1) as advisor:
            return [react(advisor.tick(now, lambda: MOMENT), advisor) for now in range(0, 300, 10)]

    return play


def test_the_drill_passes_a_careful_bot_and_some_faults_let_advice_through():
    runs = testing.fault_drill(bot(lambda plan, _: plan and plan.get("stance")))
    assert list(runs) == ["off", *testing.FAULTS]
    advised = [name for name, run in runs.items() if any(run.result)]
    assert advised == ["truncation", "wild", "flaky"]


@pytest.mark.parametrize(
    ("play", "words"),
    [
        (
            bot(lambda plan, _: plan and plan["avoid"]),
            "under 'truncation', the bot raised KeyError",
        ),
        (bot(lambda _, advisor: advisor.status().state), "played differently"),
        (lambda llm: 1, "never asked"),
    ],
)
def test_the_drill_catches_a_careless_bot(play, words):
    with pytest.raises(AssertionError, match=words):
        testing.fault_drill(play)


class ClosesOnce(ScriptedClient):
    def close(self):
        del self.prompts


@pytest.mark.parametrize(
    ("client", "others", "words"),
    [
        (ScriptedClient([lambda _: Completion({"parsed": 1})]), {}, "must be a str"),
        (ScriptedClient([lambda _: Completion("x", input_tokens="3.5")]), {}, "whole number"),
        (ScriptedClient(["x", "x", "x", "ticket-0-zq"]), {}, "the reply to another"),
        (ScriptedClient([lambda p: p.view.encode("ascii").decode()]), {}, "any text"),
        (ScriptedClient([lambda p: p.schema["properties"]]), {}, "with no schema"),
        (ClosesOnce(["x"]), {}, "twice"),
        (ScriptedClient(["x"]), {"stalled": ScriptedClient([TimeoutError()])}, "only with"),
        (ScriptedClient(["x"]), {"stalled": ScriptedClient(["x"])}, "gives ProviderTimeout"),
        (ScriptedClient(["x"]), {"failing": ScriptedClient([""])}, "gives its cause"),
    ],
)
def test_the_client_check_catches(client, others, words):
    with pytest.raises(AssertionError, match=words):
        testing.check_llm_client(client, **others)


def test_the_client_check_catches_an_ignored_timeout(monkeypatch):
    monkeypatch.setattr("warcoach.adapters.testing.ports._SLACK_SECONDS", 0)
    slow = ScriptedClient([lambda _: time.sleep(0.15) or warcoach.ProviderTimeout("late")])
    with pytest.raises(AssertionError, match="spans the whole call"):
        testing.check_llm_client(ScriptedClient(["x"]), stalled=slow)


def test_the_client_check_warns_of_a_zero_count():
    with pytest.warns(UserWarning, match="should be None"):
        testing.check_llm_client(ScriptedClient([Completion("x", False, 0, 0)]))


def test_the_jsonl_sink_conforms(tmp_path):
    sink = warcoach.JsonlSink(tmp_path / "replay.jsonl")
    testing.check_replay_sink(sink, lambda: map(json.loads, sink.path.read_bytes().splitlines()))


class ListSink(list):
    write = list.append

    def close(self):
        pass


def test_the_sink_check_catches_a_lost_record_and_a_strict_encoder():
    sink = ListSink()
    with pytest.raises(AssertionError, match="every record is kept"):
        testing.check_replay_sink(sink, lambda: sink[:-1])
    sink.write = lambda record: json.dumps(record, ensure_ascii=False).encode()
    with pytest.raises(AssertionError, match="any text"):
        testing.check_replay_sink(sink)


def test_without_hypothesis_the_strategies_give_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.delitem(sys.modules, "warcoach.adapters.testing.strategies", raising=False)
    with pytest.raises(ImportError, match=r"pip install .\.\[testing\]"):
        from warcoach.testing import plans  # noqa: F401
