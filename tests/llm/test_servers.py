"""Streams, roles and full contexts."""

import json

import attrs
import pytest

from warcoach import Completion, Message, ServerUnavailable
from warcoach.tests.helpers.llm_server import Http, chat, error, events
from warcoach.tests.helpers.prompts import ANSWER, PROMPT, ask, failure_of, served

HALVES = (ANSWER[:7], ANSWER[7:])
DELTAS = [{"choices": [{"delta": {"content": half}}]} for half in HALVES]
STREAMS = {
    "chat": events(
        {"choices": [{"delta": {"reasoning_content": "{}"}}]},
        *DELTAS,
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 7}},
        "[DONE]",
    ),
    "anthropic": events(
        {"message": {"usage": {"input_tokens": 5, "output_tokens": 1}}},
        {"delta": {"type": "thinking_delta", "thinking": "{}"}},
        *({"delta": {"type": "text_delta", "text": half}} for half in HALVES),
        {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}},
    ),
    "ollama": Http(
        200,
        "".join(json.dumps({"message": {"content": half}, "done": False}) + "\n" for half in HALVES)
        + json.dumps({"done": True, "prompt_eval_count": 5, "eval_count": 7}),
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_that_comes_anyway_is_read(name):
    with served(STREAMS[name], name=name) as (_, llm):
        assert ask(llm) == Completion(ANSWER, False, 5, 7)


@pytest.mark.parametrize("ending", [[], [{"error": {"code": 503, "message": "Gone"}}, "[DONE]"]])
def test_a_stream_that_breaks_off_is_no_answer(ending):
    with served(events(*DELTAS, *ending)) as (_, llm):
        assert isinstance(failure_of(llm), ServerUnavailable)


def test_a_server_that_only_streams_is_asked_to():
    def streaming(request):
        return STREAMS["chat"] if request.body["stream"] else error(400, "Only stream mode works")

    with served(streaming) as (_, llm):
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize(
    "refusal",
    [
        error(500, "Jinja: System role not supported"),
        error(400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system' here."),
        error(400, "Only user and assistant roles are supported!"),
    ],
)
def test_with_no_system_role_its_text_opens_the_first_message(refusal):
    def roleless(request):
        return refusal if request.body["messages"][0]["role"] == "system" else ANSWER

    with served(roleless) as (server, llm):
        ask(llm), ask(llm)
    merged = [{"role": "user", "content": f"{PROMPT.messages[0].content}\n\n{PROMPT.view}"}]
    assert [body["messages"] for body in server.bodies[1:]] == [merged, merged]


@pytest.mark.parametrize(
    "full",
    [
        error(400, "Trying to keep the first 5000 tokens when context the overflows. n_ctx: 4096"),
        error(400, "The input token count (9000) exceeds the maximum number of tokens allowed"),
        error(422, "`inputs` tokens + `max_new_tokens` must be <= 2048"),
        error(400, "The decoder prompt is longer than the maximum model length of 2048"),
        error(400, "Please reduce the length of the messages or completion."),
        error(400, "too many tokens: the total is over 4081"),
        error(400, "Your request exceeded model token limit: 8192"),
        error(500, "Requested tokens (5000) exceed context window of 4096"),
        chat('{"stance', "model_length"),
        chat('{"stance', "length", usage=(4090, 6)),
        Http(200, {**chat(ANSWER).body, "truncated": True}),
        chat(ANSWER, usage=(2048, 20)),
    ],
)
def test_a_full_context_is_named_and_not_asked_again(full):
    prompt = attrs.evolve(PROMPT, messages=(Message("user", "word " * 4000),))
    with served(full) as (server, llm):
        assert "does not fit" in str(failure_of(llm, prompt))
    assert len(server.requests) == 1


def test_a_prompt_that_happens_to_be_as_long_as_a_context_passes():
    prompt = attrs.evolve(PROMPT, messages=(Message("user", "word " * 2000),))
    with served(chat(ANSWER, usage=(2048, 20))) as (_, llm):
        assert ask(llm, prompt).text == ANSWER
