from warcoach import Contract, Notes, Number, Observation, Ranking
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


def test_options_with_one_label_are_one_piece_of_advice():
    assert pick_advice(CONTRACT, [view(0)]) == [
        *({field: codes} for field in ("build", "avoid") for codes in (["a1", "b1"], ["a2"])),
        *({"tax": tax} for tax in (0, 2)),
    ]
