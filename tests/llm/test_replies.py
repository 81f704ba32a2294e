"""Odd bodies, reasoning and prefills."""

import gzip
import json
from decimal import Decimal

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import Advisor, Completion, Message, Observation, Prompt
from warcoach.adapters.llm.apis import APIS, chatml
from warcoach.testing import ScriptedClient, json_values
from warcoach.tests.helpers.llm_server import HANG_UP, Http, Raw, chat, error
from warcoach.tests.helpers.prompts import ANSWER, CONTRACT, PROMPT, ask, failure_of, served


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_finished_answer_filed_as_reasoning_is_used(field):
    with served(chat("", **{field: ANSWER})) as (_, llm):
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize(
    ("thoughts", "finish"),
    [
        (ANSWER, "length"),
        (ANSWER, None),
        (f"Maybe {ANSWER}", "stop"),
        (f"{ANSWER} But wait.", "stop"),
        (ANSWER + ANSWER, "stop"),
    ],
)
def test_a_draft_in_the_reasoning_is_never_used(thoughts, finish):
    with served(chat("", finish, reasoning_content=thoughts)) as (_, llm):
        assert "only thought" in str(failure_of(llm))


def test_the_content_beats_the_reasoning():
    with served(chat(ANSWER, reasoning_content='{"stance": "fortify"}')) as (_, llm):
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize("usage", [None, ("9", -1), (True, 1.5), (10**30, None)])
def test_usage_that_is_missing_or_odd_is_unknown(usage):
    with served(chat(ANSWER, usage=usage), input_price=1, output_price=1) as (_, llm):
        assert ask(llm) == Completion(ANSWER)


def test_content_may_come_in_parts():
    parts = [{"type": "thinking", "thinking": "no"}, {"type": "text", "text": ANSWER}]
    with served(chat(parts)) as (_, llm):
        assert ask(llm).text == ANSWER


def test_a_reply_at_the_cap_with_no_finish_reason_counts_as_cut():
    with served(chat('{"crew": {"farm": 1', None, usage=(5, PROMPT.max_tokens))) as (_, llm):
        assert ask(llm).truncated


@pytest.mark.parametrize(
    "response",
    [
        Http(200, b" " * 3_000_000),
        Http(200, gzip.compress(b" " * 3_000_000), {"Content-Encoding": "gzip"}),
        Raw(b"HTTP/1.1 200 OK\r\n\r\n", drip=b" " * 500_000),
    ],
)
def test_an_oversized_body_is_refused(response):
    with served(response) as (server, llm):
        assert "2 MiB" in str(failure_of(llm))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "broken",
    [
        HANG_UP,
        Raw(b"SSH-2.0\r\n\r\n"),
        Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
        Http(200, '{"choices": [{"mess'),
        Http(200, b"not gzip", {"Content-Encoding": "gzip"}),
    ],
)
def test_a_reply_that_breaks_off_is_asked_for_again(broken):
    with served(broken, ANSWER) as (_, llm):
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize("body", [b"\xff\xfe", "[" * 100_000, "9" * 5000, "null", {"choices": []}])
def test_any_other_body_is_a_provider_error(body):
    with served(Http(200, body)) as (_, llm):
        assert "--base-url" in str(failure_of(llm))


def test_a_servers_words_stay_one_short_line():
    with served(error(401, "a\x1b[2J\nb" + "c" * 9999)) as (_, llm):
        message = str(failure_of(llm))
    assert message.isprintable() and len(message) < 400


FIELDS = "choices message content text type usage finish_reason response stop_reason cost"
shaped = st.recursive(
    json_values(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["choices", "content", "message", "usage"]), shaped))
def test_no_shape_of_body_breaks_a_reader(data):
    for wire in APIS.values():
        said = wire.read(data)
        assert said is None or isinstance(said.text, str)
        assert isinstance(wire.join([data, data]), dict | None)


def test_chatml_ends_in_an_empty_think_block_and_the_opening():
    prompt = Prompt(messages=(Message("system", "S"), Message("user", "U")), opening='{"why": "')
    with served('x"}', name="chatml") as (server, llm):
        assert ask(llm, prompt).text == '{"why": "x"}'
    assert server.bodies[0]["prompt"] == (
        "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU<|im_end|>\n"
        '<|im_start|>assistant\n<think>\n\n</think>\n\n{"why": "'
    )


@pytest.mark.parametrize(
    ("opening", "text", "whole"),
    [
        ('{"why": "', '\n{ "why": "x"}', '\n{ "why": "x"}'),
        ('{"why": "', ANSWER, ANSWER),
        ('{"why": "', "```json\n{}", "```json\n{}"),
        ('{"actions": [', '{"unit": 1}]}', '{"actions": [{"unit": 1}]}'),
        ('{"actions":', ' {"unit": 1}}', '{"actions": {"unit": 1}}'),
        ("", '"a": 1}', '{"a": 1}'),
        ("", '{"a": 1}', '{"a": 1}'),
    ],
)
def test_the_opening_is_put_back_unless_the_model_began_afresh(opening, text, whole):
    assert chatml.with_opening(attrs.evolve(PROMPT, opening=opening), text) == whole


pieces = st.sampled_from(["<", "|", ">", "im_end", "<|im_start|>", "</think>", "think", "\ud800"])


@given(st.lists(pieces).map("".join))
def test_game_text_cannot_add_a_control_token(text):
    prompt = Prompt(messages=(Message("user", text),))
    sent = chatml.transcript(prompt)
    assert (sent.count("<|"), sent.count("<think>"), sent.count("</think>")) == (3, 1, 1)
    assert b"<|" not in chatml.messages(prompt)[0]["content"].encode()


def test_a_completion_converts_any_kind_of_number():
    numpy = pytest.importorskip("numpy")
    odd = Completion("x", numpy.True_, "12", numpy.int64(3), Decimal("0.5"), seconds=numpy.half(2))
    assert json.dumps(attrs.astuple(odd)[:7]) == '["x", true, 12, 3, 0.5, false, 2.0]'


@pytest.mark.parametrize(
    "odd",
    [{"text": None}, {"truncated": "no"}, {"input_tokens": 1.5}, {"cost": "nan"}, {"seconds": -1}],
)
def test_nonsense_in_a_completion_is_a_failed_request(odd):
    llm = ScriptedClient([lambda _: Completion(**{"text": ANSWER, **odd})])
    with Advisor(llm, CONTRACT, latency=0) as advisor:
        advisor.tick(0, Observation)
    assert advisor.status().state == "down" and "a Completion's" in advisor.status().last_failure
