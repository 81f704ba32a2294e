"""The kind of field that gives options a number each."""

import json

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import (
    Contract,
    Counts,
    Notes,
    Observation,
    Ranking,
    Rule,
    SetupError,
    clamp,
    connect,
    read_plan,
    testing,
)
from warcoach.adapters.llm.schemas import SchemaLimits, fits, narrow, within
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.learn.candidates import pick_advice

TOWN = Contract(
    name="town",
    fields={
        "build": Ranking(
            labels={"hut": "a home", "wall": "stone", "well": "water", "inn": "beer"}, optional=True
        ),
        "keep": Counts(like="build", at_most=3, max_count=9, optional=True),
        "avoid": Notes(vetoes="build", optional=True),
    },
)
NOW = Observation({"day": 5}, {"build": ["hut"], "keep": ["hut", "wall", "well", "inn"]})


def town(*rules):
    return attrs.evolve(TOWN, playbook=rules)


@pytest.mark.parametrize(
    ("reply", "kept", "kinds"),
    [
        ('{"wall": 2, "hut": 0}', {"wall": 2, "hut": 0}, []),
        ('[{"name": "wall", "count": 2}, {"count": 0, "name": "hut"}]', {"wall": 2, "hut": 0}, []),
        (
            '[{"code": "wall", "count": 2}, {"hut": 1}, ["inn", 3]]',
            {"wall": 2, "hut": 1, "inn": 3},
            [],
        ),
        ("{Wall: '2', hut: null}", {"wall": 2}, ["reformatted", "reformatted"]),
        ('{"wall": 99, "hut": -1}', {"wall": 9, "hut": 0}, ["out_of_range", "out_of_range"]),
        ('{"wall": 0.5, "moat": 1, "hut": 1}', {"hut": 1}, ["wrong_type", "not_offered"]),
        ('[["wall", 1], ["wall", 2], ["hut", 1], ["hut", 1]]', {"hut": 1}, ["conflicting"]),
        (
            '{"inn": 1, "well": 1, "wall": 1, "hut": 1}',
            {"inn": 1, "well": 1, "wall": 1},
            ["too_many"],
        ),
        ('["wall", {"hut": 1}]', {"hut": 1}, ["wrong_type"]),
    ],
)
def test_a_reply_is_read_in_any_form_and_keeps_its_order(reply, kept, kinds):
    reading = read_plan(f'{{"keep": {reply}}}', TOWN, NOW)
    assert list(reading.plan["keep"].items()) == list(kept.items())
    assert [one.kind for one in reading.corrections] == kinds


@pytest.mark.parametrize("nothing", [{}, [], None, {"hut": None}])
def test_no_counts_are_silence(nothing):
    assert clamp({"keep": nothing}, TOWN, NOW).plan == {}


def test_a_declared_option_is_legal_though_it_is_not_on_offer():
    contract = Contract(name="town", fields={"keep": Counts(options=["hut", "wall"])})
    now, plan = Observation(options={"keep": ["inn"]}), {"keep": {"wall": 1, "inn": 2}}
    assert clamp(plan, contract, now).plan == plan
    prompt = Prompter(contract).prompt(now)
    assert "Allowed in keep: hut, wall, inn" in prompt.view
    for schema in (prompt.schema, prompt.fixed_schema):
        assert fits('{"keep": [{"name": "wall", "count": 1}, {"name": "inn", "count": 0}]}', schema)
    banned = attrs.evolve(contract, playbook=[Rule(forbid={"keep": ["wall"]})])
    assert "wall" not in json.dumps(banned.schema(now)) + Prompter(banned).prompt(now).view
    assert clamp(plan, banned, now).plan == {"keep": {"inn": 2}}


def test_a_note_vetoes_a_count_above_zero():
    reading = clamp({"keep": {"hut": 2, "wall": 0}, "avoid": ["hut", "wall"]}, TOWN, NOW)
    assert reading.plan["keep"] == {"wall": 0}
    assert [one.kind for one in reading.corrections] == ["vetoed"]


def test_rules_are_joined_in_the_order_written_and_the_later_number_wins():
    contract = town(
        Rule(advise={"keep": {"wall": 1, "hut": 4}, "avoid": ["well"]}),
        Rule(when="day > 3", advise={"keep": {"inn": 1, "wall": 0}}),
        Rule(when="day > 9", advise={"keep": {"hut": 9}}),
    )
    prompt = Prompter(contract).prompt(NOW)
    assert fits(prompt.playbook_reply, prompt.schema)
    plan = read_plan(prompt.playbook_reply, contract, NOW).plan
    assert list(plan["keep"].items()) == [("wall", 0), ("hut", 4), ("inn", 1)]
    assert plan["avoid"] == ["well"]
    assert "Allowed in keep: as in build, and wall (stone), well (water), inn (beer)" in prompt.view


@pytest.mark.parametrize(
    ("keep", "says"),
    [({"hutt": 1}, "Did you mean 'hut'"), ({"hut": 10}, "outside 0 to 9"), (["hut"], "a table")],
)
def test_bad_advice_is_refused_when_the_contract_is_made(keep, says):
    with pytest.raises(SetupError, match=says):
        town(Rule(advise={"keep": keep}))


def test_the_fake_client_needs_no_correction_under_a_strict_schema():
    contract = Contract(name="town", fields={"keep": Counts(options=["hut", "wall", "inn"])})
    for sample in range(20):
        prompt = Prompter(contract).prompt(NOW, str(sample))
        reply = connect("fake").complete(prompt, timeout=1).text
        limits = SchemaLimits(unions=1, depth=2, number_enums=False, empty_objects=False)
        assert fits(reply, within(narrow(prompt.schema, ()), limits))
        assert {one.kind for one in read_plan(reply, contract, NOW).corrections} <= {"no_advice"}


@given(st.data())
def test_the_strategies_and_the_clamp_agree(data):
    contract = town(Rule(when="day > 3", forbid={"keep": ["wall"]}))
    seen = data.draw(testing.observations(contract))
    if plan := data.draw(testing.plans(contract, seen)):
        testing.check_plan(plan, contract, seen)
        assert clamp(plan, contract, seen).plan == plan
    raw = data.draw(testing.raw_plans(contract, seen))
    testing.check_plan(clamp(raw, contract, seen).plan, contract, seen)


def test_it_is_stored_with_its_contract_and_the_search_tries_it_in_place_of_its_like():
    assert Contract.from_dict(json.loads(json.dumps(TOWN.to_dict()))) == TOWN
    advice = pick_advice(TOWN, [NOW])
    assert {name for piece in advice for name in piece} == {"keep"}
    assert {"keep": {"hut": 0}} in advice and {"keep": {"hut": 2}} in advice
