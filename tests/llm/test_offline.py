"""The clients that need no server, and the schemas that they and the profiles work from."""

import json
from collections import Counter

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import Completion, ProviderTimeout, SetupError, load_contract
from warcoach.adapters.llm import FakeClient, ScriptedClient, connect
from warcoach.adapters.llm.schemas import OPTIONAL_KEYWORDS, fits, narrow
from warcoach.domain.advisor.fields import object_schema
from warcoach.domain.advisor.prompt import Prompter
from warcoach.testing import check_llm_client
from warcoach.tests.helpers.prompts import ANSWER, PROMPT, ask, failure_of

bounds = st.lists(st.integers(-9, 9), min_size=2, max_size=2).map(sorted)
sizes = st.lists(st.integers(0, 3), min_size=2, max_size=2).map(sorted)
enums = st.lists(st.integers(0, 9) | st.sampled_from("abc"), min_size=3, unique=True)


def array(items, size, **more):
    return {"type": "array", "items": items, "minItems": size[0], "maxItems": size[1], **more}


def sequence(head):
    return {"type": "array", "prefixItems": head, "minItems": len(head), "maxItems": len(head)}


schemas = st.recursive(
    st.one_of(
        enums.map(lambda values: {"enum": values}),
        st.sampled_from([{"const": None}, {"type": "boolean"}, {"type": ["null", "integer"]}, {}]),
        st.builds(
            lambda kind, ends: {"type": kind, "minimum": ends[0], "maximum": ends[1]},
            st.sampled_from(["integer", "number"]),
            bounds,
        ),
        sizes.map(lambda n: {"type": "string", "minLength": n[0] * 20, "maxLength": n[1] * 20}),
        st.builds(lambda values, n: array({"enum": values}, n, uniqueItems=True), enums, sizes),
        sizes.map(lambda n: array({"type": "string"}, n, uniqueItems=True)),
    ),
    lambda inner: st.one_of(
        st.dictionaries(st.sampled_from(["a", "maximum", "items"]), inner).map(object_schema),
        st.lists(inner, min_size=1, max_size=3).map(lambda branches: {"anyOf": branches}),
        st.lists(inner, min_size=1, max_size=3).map(sequence),
        st.builds(array, inner, sizes),
    ),
    max_leaves=5,
)


def draw(schema, sample=""):
    return ask(FakeClient(), attrs.evolve(PROMPT, schema=schema, sample=str(sample))).text


@given(schemas, st.sets(st.sampled_from(OPTIONAL_KEYWORDS)))
def test_fake_meets_any_schema_and_narrowing_forbids_nothing_legal(schema, keywords):
    text = draw(schema)
    assert fits(text, schema)
    assert fits(text, narrow(schema, keywords))


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 2},
        {"type": "integer", "minimum": 1, "maximum": 20, "multipleOf": 7},
        {"oneOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]},
        {"$defs": {"n": {"const": 4}}, **object_schema({"a": {"$ref": "#/$defs/n"}})},
        {"anyOf": [{"enum": []}, {"const": 1}]},
    ],
)
def test_fake_meets_rarer_keywords(schema):
    assert all(fits(draw(schema, sample), schema) for sample in range(10))


def test_fake_says_so_when_nothing_fits():
    assert "no value" in str(failure_of(FakeClient(), attrs.evolve(PROMPT, schema={"enum": []})))


def test_fake_is_fixed_by_prompt_and_sample_and_is_even():
    schema = {"enum": list("abcd")}
    drawn = [draw(schema, sample) for sample in range(2000)]
    assert drawn[:20] == [draw(schema, sample) for sample in range(20)]
    assert all(430 < count < 570 for count in Counter(drawn).values())
    assert len(set(drawn)) == 4


def test_narrowing_keeps_field_names_and_flattens_sequences():
    one, two = {"const": "move"}, {"anyOf": [{"const": "move"}, {"type": "integer", "maximum": 3}]}
    assert narrow(object_schema({"maximum": sequence([one, two])}), ()) == object_schema(
        {
            "maximum": {
                "type": "array",
                "items": {"anyOf": [{"enum": ["move"], "type": "string"}, {"type": "integer"}]},
            }
        }
    )


def test_a_count_that_would_crash_a_grammar_is_left_out():
    long = array({"type": "string", "maxLength": 2000}, [1, 300])
    assert narrow(long, OPTIONAL_KEYWORDS) == {
        "type": "array",
        "items": {"type": "string"},
        "minItems": 1,
    }


def test_a_script_is_followed_and_its_last_line_repeats():
    llm = ScriptedClient(
        [ProviderTimeout("late"), Completion("c", True), lambda p: p.view, {"a": 1}]
    )
    assert isinstance(failure_of(llm), ProviderTimeout)
    assert [ask(llm).text for _ in range(4)] == ["c", PROMPT.view, '{"a": 1}', '{"a": 1}']
    assert llm.prompts == [PROMPT] * 5
    with pytest.raises(SetupError):
        ScriptedClient(json.loads(ANSWER))


def test_conformance():
    check_llm_client(FakeClient())
    check_llm_client(ScriptedClient([ANSWER]))
    contract = load_contract("warcraft")
    prompt = Prompter(contract).prompt(contract.examples[0].observation)
    check_llm_client(connect("heuristic"), prompt=prompt)
