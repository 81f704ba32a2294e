import attrs
import pytest

from warcoach import Contract, Fact, Notes, Number, Observation, Ranking
from warcoach.domain.advisor.conditions import parse_condition
from warcoach.domain.learn.candidates import pick_advice, pick_conditions

CONTRACT = Contract(
    name="port",
    fields={
        "build": Ranking(labels={"a1": "ship 90/10", "b1": "ship 80", "a2": "dock 300"}),
        "avoid": Notes(vetoes="build"),
        "tax": Number(range=(0, 2), whole=True),
    },
)


def view(day):
    facts = {
        "day": day,
        "it's odd": day % 2 == 1,
        "news": ["a 'storm'"] * (day % 5 == 0),
        "fixed": 3,
        "rumour": None,
    }
    return Observation(
        facts | ({"visitor": day} if day > 10 else {}), {"build": ["a1", "b1", "a2"]}
    )


def test_conditions_can_be_read_and_use_only_facts_that_vary_and_are_always_given():
    views = [view(day) for day in range(30)]
    always, *others = pick_conditions(CONTRACT, [views, views])
    assert always == ""
    assert {path[0] for text in others for path in parse_condition(text).facts} == {
        *("day", "it's odd", "news")
    }
    assert all(0 < sum(map(parse_condition(text).holds, views)) < 30 for text in others)


@pytest.mark.parametrize(
    ("facts", "wanted"),
    [
        (lambda day: {"foes": {"wolf": 1} if day % 3 else {}}, "foes.wolf >= 1"),
        (lambda day: {"seen": {"wolf": True} if day % 3 else {}}, "not seen.wolf"),
        (lambda day: {"price": 1000 + day}, "price >= 1015"),
        (lambda day: {"hand": [day, 1]}, "sum(hand) >= 16"),
        (lambda day: {"scouted": day % 3 == 0} if day else {}, "scouted"),
    ],
)
def test_a_fact_gets_conditions_that_tell_its_values_apart(facts, wanted):
    contract = attrs.evolve(CONTRACT, facts={"scouted": Fact("any")})
    assert wanted in pick_conditions(contract, [[Observation(facts(day)) for day in range(30)]])


@pytest.mark.parametrize(
    ("offers", "kinds"),
    [
        ([["a1", "a2"], ["b1"]], [["a1", "b1"], ["a2"]]),
        ([["a1", "b1", "a2"]], [["a1"], ["b1"], ["a2"]]),
    ],
)
def test_options_with_one_label_are_one_piece_of_advice_unless_offered_at_once(offers, kinds):
    assert pick_advice(CONTRACT, [Observation({}, {"build": offer}) for offer in offers]) == [
        *({field: codes} for field in ("build", "avoid") for codes in kinds),
        *({"tax": tax} for tax in (0, 2)),
    ]
