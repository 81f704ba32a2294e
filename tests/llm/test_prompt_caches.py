"""What stays the same from one request to the next, and how large a schema may be."""

import json

import attrs
import pytest

import warcoach
from warcoach import Observation
from warcoach.adapters.llm.schemas import SchemaLimits, fits, narrow, within
from warcoach.domain.advisor.fields import object_schema
from warcoach.domain.advisor.prompt import Prompter
from warcoach.testing import FakeClient, ScriptedClient
from warcoach.tests.helpers.llm_server import Http, error
from warcoach.tests.helpers.prompts import ANSWER, CONTRACT, PROMPT, ask, served

ANTHROPIC = Http(200, {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"})


def offering(*options, **observed):
    return Prompter(CONTRACT).prompt(Observation({}, {"build": options, **observed}))


def schema_in(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema")


@pytest.mark.parametrize(("name", "schemas"), [("openai", 1), ("azure", 1), ("lmstudio", 2)])
def test_hosted_providers_get_one_schema_and_local_servers_the_exact_one(name, schemas):
    with served(ANSWER, name=name) as (server, llm):
        ask(llm, offering("hut")), ask(llm, offering("wall"))
    assert len({json.dumps(schema_in(body)) for body in server.bodies}) == schemas


@pytest.mark.parametrize("game", [{"game": "rts", "minutes": 3, "every": 20}, {"game": "skirmish"}])
def test_through_a_match_the_fixed_schema_stays_and_allows_every_legal_reply(game):
    llm = ScriptedClient([lambda prompt: ask(FakeClient(), prompt)])
    warcoach.play(llm=llm, seed=5, **game)
    assert len({json.dumps(prompt.schema) for prompt in llm.prompts}) > 1
    assert len({json.dumps(prompt.fixed_schema) for prompt in llm.prompts}) == 1
    assert all(fits(ask(FakeClient(), one).text, one.fixed_schema) for one in llm.prompts)


def test_an_offer_beyond_a_fields_own_options_is_still_legal():
    prompt = offering("hut", stance=["flee"])
    assert fits(ask(FakeClient(), prompt).text, prompt.fixed_schema)


def test_anthropic_gets_a_mark_at_the_end_of_the_fixed_part():
    example = warcoach.Example(facts={"food": 1}, plan={"stance": "grow"})
    fields = {"stance": CONTRACT.fields["stance"]}
    prompt = Prompter(attrs.evolve(CONTRACT, fields=fields, examples=[example])).prompt(
        Observation()
    )
    with served(ANTHROPIC, name="anthropic") as (server, llm):
        ask(llm, prompt), ask(llm)
    marks = ["cache_control" in json.dumps(turn) for turn in server.bodies[0]["messages"]]
    assert marks == [False, True, False]
    assert server.bodies[1]["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_a_mark_that_is_refused_goes():
    with served(error(400, "cache_control is unknown"), ANTHROPIC, name="anthropic") as (
        server,
        llm,
    ):
        ask(llm)
    assert server.bodies[1]["system"] == PROMPT.messages[0].content


def test_a_schema_over_the_providers_limit_loses_only_its_largest_enum():
    enums = {"many": {"enum": list(range(1200))}, "few": {"enum": ["a", "b"]}}
    prompt = attrs.evolve(PROMPT, fixed_schema=object_schema(enums))
    with served(ANSWER, name="openai") as (server, llm):
        ask(llm, prompt)
    sent = schema_in(server.bodies[0])["properties"]
    assert sent == {"many": {"type": "integer"}, "few": {"enum": ["a", "b"], "type": "string"}}


def test_other_limits():
    schema = object_schema({"size": {"enum": [1, 2]}, "params": object_schema({})})
    plain = within(narrow(schema, ()), SchemaLimits(number_enums=False, empty_objects=False))
    assert plain == object_schema({"size": {"type": "integer"}})
    for limits in (SchemaLimits(depth=1), SchemaLimits(properties=1)):
        assert within(narrow(schema, ()), limits) is None


@pytest.mark.parametrize(
    ("accepted_first", "words"), [(False, "The schema is too large"), (True, "bad response_format")]
)
def test_a_refused_schema_costs_no_other_request_its_own(accepted_first, words):
    def picky(request):
        return error(400, words) if "palace" in json.dumps(schema_in(request.body)) else ANSWER

    with served(picky) as (server, llm):
        for option in ["hut"] * accepted_first + ["palace", "wall", "palace"]:
            assert ask(llm, offering(option)).text == ANSWER
    sent = [body["response_format"]["type"] for body in server.bodies[accepted_first:]]
    assert sent == ["json_schema", "json_object", "json_schema", "json_object"]
