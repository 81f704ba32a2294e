"""Models that think whether or not they are asked to, and users who ask them to."""

import pytest

from warcoach import ProviderTimeout, connect, read_plan
from warcoach.tests.helpers.llm_server import HANG, Http, cap_of, chat, error
from warcoach.tests.helpers.prompts import ANSWER, CONTRACT, OBSERVATION, ask, failure_of, served

STUMP = '{"why": "Hun'
DRAFT = f"The stance might be {ANSWER}, but " * 9


def with_usage(reply, **usage):
    reply.body["usage"].update(usage)
    return reply


CUTS = {
    "a stump": chat(STUMP, "length", usage=None),
    "a stump at the cap": chat(STUMP, "length", usage=(9, 100)),
    "nothing": chat("", "length"),
    "a field": chat(STUMP * 20, "length", reasoning_content="Hmm"),
    "a part": chat([{"type": "thinking"}, {"type": "text", "text": STUMP * 20}], "length"),
    "an open tag": chat(f"<think>{DRAFT}", "length"),
    "a closed tag": chat(f"[THINK]{DRAFT}[/THINK]{STUMP}", "length"),
    "no tag": chat(DRAFT, "length"),
    "the total": with_usage(chat(STUMP * 20, None, usage=(9, 40)), total_tokens=109),
}


def caps(server):
    return [cap_of(body) for body in server.bodies]


def needing(tokens, cut=CUTS["a field"]):
    return lambda request: ANSWER if cap_of(request.body) >= tokens else cut


@pytest.mark.parametrize("name", ["chat", "vllm", "openai"])
@pytest.mark.parametrize("shown_by", CUTS)
def test_a_reply_that_thinking_cut_off_gets_room_and_later_ones_keep_it(name, shown_by):
    with served(needing(1000, CUTS[shown_by]), name=name) as (server, llm):
        assert ask(llm).text == ask(llm).text == ANSWER
    assert caps(server) == [100, 2148, 2148]


def test_a_long_answer_that_was_cut_gets_no_room():
    with served(chat('{"why": "' + "la " * 99, "length", usage=(9, 100))) as (server, llm):
        assert ask(llm).truncated
    assert caps(server) == [100]


def test_the_room_grows_to_a_limit_and_every_try_is_counted():
    with served(needing(5000)) as (server, llm):
        assert ask(llm).output_tokens == 3 * 20
        server.script = [chat("", "length", reasoning="Hmm")]
        assert "only thought" in str(failure_of(llm))
    assert caps(server) == [100, 2148, 8292, 8292, 16484]


@pytest.mark.parametrize(
    "words",
    ["This model's maximum context length is 4096", "max_tokens is too large: at most 1500"],
)
def test_room_that_the_server_cannot_give_is_halved(words):
    def small(request):
        return error(400, words) if cap_of(request.body) > 1500 else needing(1000)

    with served(small) as (server, llm):
        assert ask(llm).text == ask(llm).text == ANSWER
    assert caps(server) == [100, 2148, 1124, 1124]


def test_one_prompt_that_is_too_long_does_not_cost_the_room():
    with served(needing(1000)) as (server, llm):
        ask(llm)
        server.script = [error(400, "The prompt is too long")]
        assert "does not fit" in str(failure_of(llm))
        server.script = [needing(1000)]
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize("least", ["minimal", "low"])
def test_when_off_is_refused_the_least_that_is_allowed_is_asked_for(least):
    def picky(request):
        allowed = request.body.get("reasoning_effort", "medium") in (least, "low", "medium")
        return ANSWER if allowed else error(400, "Reasoning cannot be turned down that far")

    with served(picky) as (server, llm):
        ask(llm)
    assert server.bodies[-1]["reasoning_effort"] == least
    assert "chat_template_kwargs" in server.bodies[-1]


def test_a_switch_that_is_unknown_goes_at_once():
    refusal = error(400, "Unrecognized request argument supplied: reasoning_effort")
    with served(refusal, ANSWER, name="openai") as (server, llm):
        ask(llm)
    assert ["reasoning_effort" in body for body in server.bodies] == [True, False]


@pytest.mark.parametrize(
    "lesson", [error(400, "reasoning_effort is wrong"), CUTS["a field"], Http(400, "Bad Request")]
)
def test_a_lesson_outlives_a_call_that_then_times_out(lesson):
    with served(lesson, HANG, ANSWER) as (server, llm):
        assert isinstance(failure_of(llm, timeout=1), ProviderTimeout)
        ask(llm)
    assert server.bodies[0] != server.bodies[1] == server.bodies[2]


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("chat", {"reasoning_effort": "medium", "chat_template_kwargs": {"enable_thinking": True}}),
        ("openrouter", {"reasoning": {"max_tokens": 3000}}),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 3000}}),
        ("ollama", {"think": True}),
        ("llama-cpp-python", {"response_format": None}),
    ],
)
def test_a_user_asks_for_thinking_with_a_budget(name, asked):
    with served(error(401, "no"), name=name, thinking_budget=3000) as (server, llm):
        failure_of(llm)
    [body] = [body for body in server.bodies if "messages" in body]
    assert {field: body.get(field) for field in asked} == asked and cap_of(body) == 3100


def test_a_budget_is_not_passed():
    with served(needing(1000), thinking_budget=500) as (server, llm):
        assert ask(llm).truncated
    assert caps(server) == [600]


@pytest.mark.parametrize(
    ("text", "finish", "stance"),
    [
        ('Maybe {"stance": "fortify"}.</think>' + ANSWER, "stop", "grow"),
        (ANSWER, "stop", "grow"),
        ('Maybe {"stance": "fortify"}', "length", None),
    ],
)
def test_chatml_opens_the_think_block_and_no_draft_is_read(text, finish, stance):
    with served(chat(text, finish), name="chatml", thinking_budget=50) as (server, llm):
        reply = ask(llm)
    assert server.bodies[0]["prompt"].endswith("assistant\n<think>\n")
    plan = read_plan(reply.text, CONTRACT, OBSERVATION, reply.truncated).plan
    assert (plan or {}).get("stance") == stance


def test_thinking_is_part_of_the_cache_key_and_the_description(tmp_path):
    with served(ANSWER, cache=tmp_path) as (server, plain):
        options = {"base_url": server.url, "model": "m", "cache": tmp_path}
        with connect("chat", thinking=True, **options) as thinker:
            assert not ask(plain).cached and not ask(thinker).cached and ask(thinker).cached
    assert plain.description.digest != thinker.description.digest
