"""A model may leave everything to the rules, and that is never confused with a failure."""

import json

import attrs
import pytest

import warcoach
from warcoach import Advisor, Observation, read_plan
from warcoach.adapters.llm.schemas import fits
from warcoach.domain.advisor.prompt import Prompter
from warcoach.testing import FakeClient
from warcoach.tests.helpers.colony import FORTIFY, GROW, QUIET_COLONY, Answers, ColonyGame

NOW = Observation({"food": 3}, totals={"crew": 6})


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        " { } \n",
        "```json\n{}\n```",
        '<think>Perhaps {"stance": "grow"}?</think>\n{}',
        "Nothing needs to change.\n{}",
        '{"plan": {}}',
        '{"why": "All is well."}',
        '{"why": "All is well.", "stance": null, "crew": null}',
        '{"stance": "none", "crew": {"farm": null, "mine": null}}',
        "{stance: None}",
    ],
)
def test_these_are_silence(text):
    reading = read_plan(text, QUIET_COLONY, NOW)
    assert reading.plan is not None and not QUIET_COLONY.advice_in(reading.plan)
    assert not reading.corrections


@pytest.mark.parametrize(
    "text",
    [
        "",
        "null",
        "[]",
        "I would leave it to the rules.",
        "function main() {} is all",
        "<think>\n{}",
        "{",
        '{"error": {}}',
        '{"error": "overloaded"}',
        '{"stance": "fly"}',
        '{"why": "Grow.", "stanse": "grow"}',
        '{"why": "Grow.", "stance": null, "crew": {"farm": 3}}',
        '{"why": "We should", "stance": null, "crew": {"fa',
        '{"why": "We should", "stance": null',
        '{"stance": "grow", "stance": "fortify"}',
        f"{GROW} or {FORTIFY}",
        '{"stance": "fly"} or {"stance": null}',
    ],
)
def test_these_are_failures(text):
    reading = read_plan(text, QUIET_COLONY, NOW)
    assert reading.plan is None and reading.corrections


def test_one_required_field_rules_silence_out():
    fields = {**QUIET_COLONY.fields, "stance": warcoach.Choice(options=["grow"])}
    contract = attrs.evolve(QUIET_COLONY, fields=fields)
    assert read_plan("{}", contract, NOW).plan is None
    assert read_plan('{"stance": "grow", "crew": null}', contract, NOW) == warcoach.Reading(
        warcoach.Plan(stance="grow")
    )


def test_the_schema_is_strict_and_takes_null():
    prompt = Prompter(QUIET_COLONY).prompt(NOW)
    assert prompt.schema["required"] == list(QUIET_COLONY.fields)
    assert fits('{"why": "", "stance": null, "crew": null}', prompt.schema)
    assert not fits('{"why": null, "stance": null, "crew": null}', prompt.schema)
    assert "or null" in prompt.messages[0].content


def test_the_placebo_advises_in_every_field():
    for sample in map(str, range(20)):
        reply = FakeClient().complete(Prompter(QUIET_COLONY).prompt(NOW, sample), timeout=1)
        assert None not in json.loads(reply.text).values()


def test_silence_withdraws_the_last_plan_and_raises_no_flag(caplog):
    with Advisor(Answers(GROW, "{}"), QUIET_COLONY, latency=0) as advisor:
        plans = [advisor.tick(s, lambda s=s: Observation({"day": s})) for s in range(0, 1000, 20)]
        status = advisor.status()
    assert plans == [{"stance": "grow"}] + [None] * 49
    assert (status.state, status.ok, status.silent, status.failed) == ("ok", 50, 49, 0)
    assert not status.flags and not caplog.records


def test_a_silent_match_is_the_unadvised_match():
    game = ColonyGame(QUIET_COLONY)
    silent, alone, advised = (
        warcoach.play(game, llm) for llm in (Answers("{}"), None, Answers(GROW))
    )
    assert silent.state_hash == alone.state_hash != advised.state_hash
    assert silent.status.silent == silent.status.asked > 0


def test_the_view_shows_the_last_plan_and_what_became_of_it():
    llm = Answers(json.dumps({"stance": "grow", "crew": {"farm": 4, "mine": 2}}), "{}")
    with Advisor(llm, attrs.evolve(QUIET_COLONY, show_last_plan=True), latency=0) as advisor:
        advisor.tick(0, lambda: NOW)
        advisor.veto("crew", "too early")
        advisor.adopt("crew")
        advisor.adopt("stance")
        advisor.veto("stance", "raiders are near")
        advisor.tick(20, lambda: NOW)
        advisor.tick(40, lambda: NOW)
    shown = [prompt.view.splitlines()[1] for prompt in llm.prompts]
    assert shown == [
        "last_plan: none",
        "last_plan: stance grow (vetoed: raiders are near); crew 4 farm, 2 mine (followed)",
        "last_plan: none",
    ]
