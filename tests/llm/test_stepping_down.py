"""Plain `chat` on servers that refuse some of what it sends."""

import json

import attrs
import pytest

from warcoach.tests.helpers.llm_server import Http, error
from warcoach.tests.helpers.prompts import ANSWER, PROMPT, ask, failure_of, served


def format_of(body):
    sent = body.get("response_format", {"type": "none"})
    return "object+schema" if "schema" in sent else sent["type"]


def llama_cpp_python(request):
    if format_of(request.body) != "json_schema":
        return ANSWER
    said = "{'loc': ('body', 'response_format', 'type'), 'input': 'json_schema'}"
    return error(500, f"1 validation error: {said}", type="internal_server_error")


def reasoning_model(request):
    for name in ("chat_template_kwargs", "max_tokens", "temperature"):
        if name in request.body:
            return error(400, f"Unsupported parameter: '{name}'.", param=name)
    return ANSWER


def only(*formats, refusal):
    return lambda request: ANSWER if format_of(request.body) in formats else refusal


@pytest.mark.parametrize(
    ("behaviour", "settled"),
    [
        (llama_cpp_python, "object+schema"),
        (
            only("json_object", refusal=error(400, "This response_format is unavailable")),
            "json_object",
        ),
        (only("none", refusal=Http(422, {"detail": [{"loc": ["response_format"]}]})), "none"),
        (only("none", refusal=Http(200, {"error": "'response_format.type' is wrong"})), "none"),
        (only("json_object", refusal=Http(400, "Bad Request")), "json_object"),
    ],
)
def test_the_first_call_finds_the_best_format_and_later_ones_remember(behaviour, settled):
    with served(behaviour) as (server, llm):
        assert ask(llm).text == ANSWER
        learning = len(server.requests)
        ask(llm)
    assert len(server.requests) == learning + 1
    assert format_of(server.bodies[-1]) == settled


def test_only_the_fields_that_are_named_go():
    with served(reasoning_model) as (server, llm):
        ask(llm)
    kept = {
        "model",
        "stream",
        "messages",
        "max_completion_tokens",
        "reasoning_effort",
        "response_format",
    }
    assert server.bodies[-1].keys() == kept
    assert format_of(server.bodies[-1]) == "json_schema"


def test_a_refused_keyword_costs_the_keywords_but_not_the_schema():
    def strict(request):
        refused = "maxItems" in json.dumps(request.body)
        return error(400, "Invalid schema: 'maxItems' is not permitted") if refused else ANSWER

    with served(strict) as (server, llm):
        ask(llm)
    assert [format_of(body) for body in server.bodies] == ["json_schema", "json_schema"]


def test_a_refusal_that_echoes_the_request_does_not_cost_the_thinking_switch():
    def echoing(request):
        if "response_format" not in request.body:
            return ANSWER
        return Http(422, {"detail": [{"loc": ["response_format"], "input": request.body}]})

    with served(echoing) as (server, llm):
        ask(llm)
    assert server.bodies[-1]["reasoning_effort"] == "none"


def test_a_request_that_is_bad_for_another_reason_teaches_nothing():
    with served(error(400, "bad")) as (server, llm):
        failure_of(llm)
        tried = [json.dumps(body) for body in server.bodies]
        assert len(set(tried)) == len(tried), "no request is repeated"
        failure_of(llm)
        assert len(server.requests) == len(tried) + 1
        server.script = [ANSWER]
        ask(llm)
    assert server.bodies[-1] == server.bodies[0]


def test_a_passing_500_costs_no_field():
    with served(error(500, "Qwen-Thinking crashed"), ANSWER, model="Qwen-Thinking") as (
        server,
        llm,
    ):
        ask(llm)
    assert server.bodies[0] == server.bodies[1]


def test_losing_the_schema_is_logged_once(caplog):
    with served(only("none", refusal=error(400, "no response_format"))) as (_, llm):
        ask(llm), ask(llm)
    assert ["refuses a schema" in message for message in caplog.messages] == [True]


def test_a_prompt_with_no_schema_asks_for_no_format():
    with served("Prose.") as (server, llm):
        ask(llm, attrs.evolve(PROMPT, schema=None))
    assert format_of(server.bodies[0]) == "none"
