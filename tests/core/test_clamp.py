import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import (
    Allocation,
    Choice,
    Contract,
    Fault,
    Notes,
    Number,
    Observation,
    Ranking,
    Text,
    clamp,
    load_contract,
    read_plan,
)
from warcoach.domain.advisor.plan import WHOLE_REPLY

WARCRAFT = load_contract("warcraft")
NAMES = ["one", "two", "three", "four"]
OPTIONS = ["a", "A", "b", "c", "1"]

option_lists = st.lists(st.sampled_from(OPTIONS), unique=True)
ranges = st.tuples(st.integers(0, 12), st.integers(0, 12)).map(sorted)
fields = st.one_of(
    st.builds(Choice, options=option_lists),
    st.builds(Ranking, options=option_lists, at_most=st.integers(1, 3)),
    st.builds(Allocation, parts=st.dictionaries(st.sampled_from("xyz"), ranges, min_size=1)),
    st.builds(Number, range=ranges, whole=st.booleans()),
    st.builds(Notes, at_most=st.integers(1, 3), max_length=st.integers(8, 12)),
    st.builds(Text, max_length=st.integers(8, 12)),
)
leaves = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 30),
    st.sampled_from([10**400, "7", " 2.0 ", "B", *OPTIONS]),
    st.floats(),
    st.text(st.characters(), max_size=20),
)
keys = st.sampled_from([*NAMES, "ONE", "x", "y", "z", "X"]) | st.text(max_size=3)
any_json = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=5) | st.dictionaries(keys, inner), max_leaves=10
)


@st.composite
def moments(draw):
    declared = draw(st.dictionaries(st.sampled_from(NAMES), fields, min_size=1))
    picks = [name for name, field in declared.items() if isinstance(field, Choice | Ranking)]
    if picks and draw(st.booleans()):
        declared["avoid"] = Notes(vetoes=picks[0])
    shared = [name for name, field in declared.items() if isinstance(field, Allocation)]
    return Contract(name="any", fields=declared), Observation(
        options={name: draw(option_lists) for name in picks if draw(st.booleans())},
        totals={name: draw(st.integers(0, 20)) for name in shared if draw(st.booleans())},
    )


def near_misses(field):
    """Values of the right shape, since random JSON seldom has it."""
    if isinstance(field, Allocation):
        return st.fixed_dictionaries(dict.fromkeys(field.parts, st.integers(-3, 30)))
    return st.lists(leaves, max_size=5) if isinstance(field, Ranking | Notes) else leaves


@st.composite
def cases(draw):
    contract, observation = draw(moments())
    shaped = {name: near_misses(field) | any_json for name, field in contract.fields.items()}
    return contract, observation, draw(st.fixed_dictionaries(shaped) | any_json)


def is_legal(name, value, contract, observation, plan):
    field = contract.fields[name]
    if isinstance(field, Choice | Ranking):
        offered = set(observation.options.get(name, field.options))
        if "avoid" in plan and contract.fields["avoid"].vetoes == name:
            offered -= {note.strip() for note in plan["avoid"]}
        if isinstance(field, Choice):
            return value in offered
        return set(value) <= offered and len(set(value)) == len(value) <= field.at_most
    if isinstance(field, Allocation):
        total = observation.totals.get(name, 1000)
        minimums_fit = sum(low for low, _ in field.parts.values()) <= total
        return (
            value.keys() == field.parts.keys()
            and sum(value.values()) <= total
            and all(
                type(value[part]) is int and low * minimums_fit <= value[part] <= high
                for part, (low, high) in field.parts.items()
            )
        )
    if isinstance(field, Number):
        kinds = (int,) if field.whole else (int, float)
        return type(value) in kinds and field.range[0] <= value <= field.range[1]
    texts = value if isinstance(field, Notes) else [value]
    return len(texts) <= getattr(field, "at_most", 1) and all(
        len(text) <= field.max_length and "\n" not in text and "\x1b" not in text for text in texts
    )


@given(cases())
def test_any_json_ends_within_limits_and_stays_there(case):
    contract, observation, value = case
    for reading in (
        clamp(value, contract, observation),
        read_plan(json.dumps(value), contract, observation),
    ):
        if plan := reading.plan:
            assert all(is_legal(*item, contract, observation, plan) for item in plan.items())
            again = clamp(plan, contract, observation)
            assert (again.plan, again.corrections) == (plan, ())


@given(cases())
def test_every_change_is_reported_under_a_fixed_name(case):
    contract, observation, value = case
    reading = clamp(value, contract, observation)
    reported = {correction.field for correction in reading.corrections}
    assert reported <= {*contract.fields, WHOLE_REPLY}
    assert all(isinstance(c.kind, Fault) and c.reason for c in reading.corrections)
    if reading.plan is None:
        assert WHOLE_REPLY in reported
        return
    for key, asked in value.items():
        if key not in contract.fields:
            assert reported
        elif asked is None and isinstance(contract.fields[key], Text):
            assert key not in reading.plan  # A remark may be left out.
        elif key not in reading.plan or reading.plan[key] != asked:
            assert key in reported


@st.composite
def valid_value(draw, name, field, observation):
    words = st.text("mno {}\"\\'\u00e9", min_size=1, max_size=8).filter(str.strip)
    if isinstance(field, Choice | Ranking):
        offered = draw(st.permutations(observation.options.get(name, field.options)))
        if isinstance(field, Ranking):
            return offered[: draw(st.integers(0, field.at_most))]
        return offered[0] if offered else None
    if isinstance(field, Allocation):
        shares = {part: draw(st.integers(*bounds)) for part, bounds in field.parts.items()}
        return shares if sum(shares.values()) <= observation.totals.get(name, 1000) else None
    if isinstance(field, Number):
        return draw(st.integers(*field.range) if field.whole else st.floats(*field.range))
    if isinstance(field, Notes):
        return draw(st.lists(words, unique=True, max_size=field.at_most))
    return draw(words)


@given(moments(), st.data())
def test_a_valid_plan_passes_untouched(moment, data):
    contract, observation = moment
    drawn = {
        name: data.draw(valid_value(name, field, observation))
        for name, field in contract.fields.items()
    }
    valid = {name: value for name, value in drawn.items() if value is not None}
    reading = read_plan(json.dumps(valid), contract, observation)
    if any(valid.get(name, []) != [] for name in contract.advice_fields):
        assert (reading.plan, reading.corrections) == (valid, ())
    else:
        assert reading.plan is None


def warcraft(workers_owned=16, **asked):
    codes = ["hpea", "hfoo", "hrif", "hhou", "hbar", "Hamg"]
    now = Observation(options={"priority": codes}, totals={"workers": workers_owned})
    return clamp(asked, WARCRAFT, now)


@pytest.mark.parametrize(
    ("owned", "asked", "given"),
    [
        (16, (20, 12), (10, 6)),
        (16, (0, 0), (2, 1)),
        (60, (582, 300), (25, 20)),
        (5, (25, 1), (4, 1)),
        (3, (2, 20), (2, 1)),
        (2, (10, 10), (1, 1)),
        (1, (10, 10), (1, 0)),
        (0, (10, 10), (0, 0)),
    ],
)
def test_the_total_wins_and_an_excess_shrinks_in_proportion(owned, asked, given):
    reading = warcraft(owned, workers={"gold": asked[0], "lumber": asked[1]})
    assert reading.plan["workers"] == {"gold": given[0], "lumber": given[1]}
    assert reading.corrections and not any(c.dropped for c in reading.corrections)


def test_only_an_exact_code_in_avoid_vetoes_it_and_frees_its_place():
    reading = warcraft(
        priority=["hfoo", "hrif", "hpea", "hhou", "hbar"], avoid=["hfoo", "no hrif today", "hpea"]
    )
    assert reading.plan["priority"] == ["hrif", "hpea", "hhou", "hbar"]
    assert reading.plan["avoid"] == ["hfoo", "no hrif today"]
    assert {(c.field, c.kind) for c in reading.corrections} == {
        ("avoid", Fault.TOO_MANY),
        ("priority", Fault.VETOED),
    }


def test_a_diagnosis_alone_is_no_advice():
    assert WARCRAFT.advice_in(warcraft(diagnosis="Attack now.", avoid=[]).plan) == {}


def test_a_plan_is_read_only_all_the_way_down():
    plan = warcraft(workers={"gold": 5, "lumber": 5}, priority=["hpea"]).plan
    for change in (
        lambda: plan.update(posture="attack"),
        lambda: plan["workers"].pop("gold"),
        lambda: plan["priority"].append("hfoo"),
    ):
        with pytest.raises(TypeError, match="read-only"):
            change()
