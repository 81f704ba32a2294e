"""What each shipped profile sends, and how it reads its server's replies and errors."""

import json

import pytest

from warcoach import Completion
from warcoach.adapters.llm import is_model
from warcoach.adapters.llm.profile import load_profiles
from warcoach.testing import check_llm_client
from warcoach.tests.helpers.llm_server import HANG, Http, chat, error
from warcoach.tests.helpers.prompts import ANSWER, KEY, PROMPT, ask, failure_of, served
from warcoach.tests.helpers.waiting import wait_for

SCHEMA = "the schema"
NESTED = {"type": "json_schema", "json_schema": {"name": "plan", "strict": True, "schema": SCHEMA}}
KWARGS = {"chat_template_kwargs": {"enable_thinking": False}}
NO_EFFORT = {"reasoning_effort": "none"}
DISABLED = {"thinking": {"type": "disabled"}}
USUAL = {"max_tokens": 100, "temperature": 0.3}
STOPS = ["<|im_end|>", "<|im_start|>", "<|endoftext|>"]
OLLAMA = {"stream": False, "keep_alive": "30m", "shift": False}
OPTIONS = {"num_predict": 100, "temperature": 0.3, "num_ctx": 8192}
BOUNDS = {"minimum", "maximum", "minItems", "maxItems"}
CHAT = "/v1/chat/completions"

# The path, every field but the model and the text, and the schema's optional keywords.
REQUESTS = {
    "chat": (CHAT, {**USUAL, **KWARGS, **NO_EFFORT, "response_format": NESTED}, BOUNDS),
    "chatml": ("/v1/completions", {**USUAL, "stop": STOPS}, set()),
    "openai": (
        CHAT,
        {"max_completion_tokens": 100, **NO_EFFORT, "response_format": NESTED},
        BOUNDS,
    ),
    "azure": (CHAT, {"max_completion_tokens": 100, **NO_EFFORT, "response_format": NESTED}, set()),
    "lmstudio": (CHAT, {**USUAL, **NO_EFFORT, "response_format": NESTED}, BOUNDS),
    "llamacpp": (CHAT, {**USUAL, **KWARGS, "response_format": NESTED}, BOUNDS | {"maxLength"}),
    "llama-cpp-python": (
        CHAT,
        {**USUAL, "response_format": {"type": "json_object", "schema": SCHEMA}},
        {"minItems", "maxItems"},
    ),
    "vllm": (CHAT, {**USUAL, **KWARGS, "response_format": NESTED}, BOUNDS),
    "openrouter": (
        CHAT,
        {**USUAL, "reasoning": {"effort": "none"}, "transforms": [], "response_format": NESTED},
        set(),
    ),
    "deepseek": (CHAT, {**USUAL, **DISABLED, "response_format": {"type": "json_object"}}, set()),
    "gemini": (CHAT, {"max_tokens": 100, **NO_EFFORT, "response_format": NESTED}, set()),
    "ollama": (
        "/api/chat",
        {**OLLAMA, "truncate": False, "think": False, "format": SCHEMA, "options": OPTIONS},
        BOUNDS,
    ),
    "ollama-raw": (
        "/api/generate",
        {**OLLAMA, "truncate": False, "raw": True, "options": {**OPTIONS, "stop": STOPS}},
        set(),
    ),
    "anthropic": (
        "/v1/messages",
        {
            "max_tokens": 100,
            **DISABLED,
            "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        },
        set(),
    ),
}


def native_reply(name, text, cut=False):
    if name == "anthropic":
        blocks = [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}]
        usage = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 20}
        reason = "max_tokens" if cut else "end_turn"
        return Http(200, {"content": blocks, "stop_reason": reason, "usage": usage})
    reason = "length" if cut else "stop"
    if name.startswith("ollama"):
        said = {"response": text} if name == "ollama-raw" else {"message": {"content": text}}
        counts = {"prompt_eval_count": 100, "eval_count": 20}
        return Http(200, {**said, "done": True, "done_reason": reason, **counts})
    return chat(text, reason)


def asked(server):
    """The requests for a reply, which leaves out Ollama's preload."""
    return [one for one in server.requests if one.body.keys() & {"messages", "prompt"}]


def masked(value):
    if not isinstance(value, dict):
        return value
    return SCHEMA if "properties" in value else {key: masked(one) for key, one in value.items()}


def test_every_shipped_profile_is_covered():
    assert set(load_profiles()) == set(REQUESTS)
    assert all(map(is_model, REQUESTS))


@pytest.mark.parametrize("name", REQUESTS)
def test_request(name):
    path, fields, keywords = REQUESTS[name]
    with served(native_reply(name, ANSWER), name=name, api_key=KEY) as (server, llm):
        ask(llm)
    [request] = asked(server)
    assert request.path == path
    body = {k: v for k, v in request.body.items() if k not in ("messages", "prompt", "system")}
    assert masked(body) == {"model": "m", "stream": False, **fields}
    optional = BOUNDS | {"maxLength", "uniqueItems"}
    assert {word for word in optional if f'"{word}"' in json.dumps(body)} == keywords
    sent = (request.headers["Authorization"], request.headers["api-key"])
    assert sent == ((None, KEY) if name == "azure" else (f"Bearer {KEY}", None))


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("name", REQUESTS)
def test_reply(name, cut):
    whole = '{"why": "hungry"}'
    text = whole.removeprefix(PROMPT.opening) if name in ("chatml", "ollama-raw") else whole
    with served(native_reply(name, text, cut), name=name) as (_, llm):
        assert ask(llm) == Completion(
            whole, cut, 100, 20, cache_read_tokens=30 if name == "anthropic" else None
        )


@pytest.mark.parametrize("name", REQUESTS)
def test_conformance(name):
    with (
        served(native_reply(name, ANSWER), name=name) as (_, llm),
        served(HANG, name=name) as (_, stalled),
        served(error(401, "no"), name=name) as (_, failing),
    ):
        check_llm_client(llm, stalled=stalled, failing=failing)


def gemini_limit(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.01s"}]
    said = {"code": 429, "message": "You exceeded your current quota", "details": details}
    return Http(429, [{"error": said}])


def anthropic_error(status, kind, message, **more):
    return Http(status, {"type": "error", "error": {"type": kind, "message": message, **more}})


SPEND_LIMIT = {"error_code": "enforced_spend_limit_reached"}
ERRORS = [
    ("chat", Http(502, "<html><title>502 Bad Gateway</title>"), 3, "502 Bad Gateway"),
    ("chat", Http(200, "<!doctype html><title>Sign in</title>"), 1, "web page (Sign in)"),
    ("chatml", Http(404, {"detail": "Not Found"}), 1, "no such API"),
    ("openai", error(429, "Check your plan", type="insufficient_quota"), 1, "add credit"),
    ("openai", error(429, "Slow", {"retry-after-ms": "5"}, type="tokens"), 3, "rate limit"),
    ("openai", error(401, "Incorrect API key provided"), 1, "wants a key"),
    ("openai", error(404, "The model `m` does not exist"), 1, "has no model 'm'"),
    ("openai", error(409, "Conflict"), 3, "busy"),
    ("openai", error(500, "Oops", {"x-should-retry": "false"}), 1, "Oops"),
    ("openai", error(400, "Oops", {"x-should-retry": "true"}), 3, "Oops"),
    ("openai", error(400, "messages is empty"), 1, "request was refused"),
    ("openai", chat(None, refusal="I cannot help"), 1, "refused to answer (I cannot help)"),
    ("azure", error(400, "Filtered", code="content_filter"), 1, "content filter"),
    ("azure", chat('{"stance": "gr', "content_filter"), 1, "refused to answer"),
    ("azure", error(404, "No deployment", code="DeploymentNotFound"), 1, "has no model"),
    ("lmstudio", Http(200, {"error": "Unexpected endpoint or method."}), 1, "ends in /v1"),
    ("lmstudio", Http(400, {"error": "No models loaded."}), 1, "load or pull"),
    ("ollama", Http(404, {"error": "model 'm' not found"}), 1, "load or pull"),
    ("ollama", Http(503, {"error": "server busy"}), 3, "server busy"),
    ("ollama-raw", Http(400, {"error": "exceeds the context length"}), 1, "larger context"),
    ("llamacpp", error(503, "Loading model", type="unavailable_error"), 3, "Loading model"),
    ("llamacpp", error(400, "Too big", type="exceed_context_size_error"), 1, "larger context"),
    ("llama-cpp-python", error(400, "max_tokens", code="context_length_exceeded"), 1, "context"),
    ("llama-cpp-python", error(500, "1 validation error: messages"), 1, "request was refused"),
    ("vllm", error(404, "The model `m` does not exist.", code=404), 1, "has no model"),
    ("openrouter", error(200, "Provider failed", code=502), 3, "Provider failed"),
    ("openrouter", error(200, "Top up", code=402), 1, "add credit"),
    (
        "openrouter",
        error(402, "Insufficient credits", {"Retry-After": "0"}, code=402),
        3,
        "rate limit",
    ),
    ("openrouter", Http(200, {"choices": [{"error": {"code": 503}, "text": "{"}]}), 3, "failing"),
    ("openrouter", Http(200, "\n  \n"), 3, "empty or broken"),
    ("deepseek", error(402, "Insufficient Balance"), 1, "add credit"),
    ("deepseek", chat("{", "insufficient_system_resource"), 3, "gave up"),
    ("deepseek", chat(""), 1, "was empty"),
    ("gemini", gemini_limit("GenerateRequestsPerMinutePerProject"), 3, "asks for 0.01 s"),
    ("gemini", gemini_limit("GenerateRequestsPerDayPerProject"), 1, "quota or credit is spent"),
    ("gemini", Http(400, [{"error": {"message": "API key not valid."}}]), 1, "wants a key"),
    ("anthropic", anthropic_error(529, "overloaded_error", "Overloaded"), 3, "Overloaded"),
    ("anthropic", anthropic_error(429, "rate_limit_error", "", details=SPEND_LIMIT), 1, "credit"),
    ("anthropic", Http(200, {"content": [], "stop_reason": "refusal"}), 1, "refused to answer"),
    (
        "anthropic",
        Http(200, {"content": [], "stop_reason": "schema_enforcement_failed"}),
        3,
        "gave",
    ),
    ("anthropic", chat(ANSWER), 1, "names this kind of server"),
]


@pytest.mark.parametrize(("name", "response", "tries", "words"), ERRORS)
def test_error(name, response, tries, words):
    with served(response, name=name) as (server, llm):
        message = str(failure_of(llm))
    assert words in message
    assert "; " in message, "a cause, then a remedy"
    assert len(asked(server)) == tries


def test_anthropic_takes_the_system_text_apart():
    with served(native_reply("anthropic", ANSWER), name="anthropic") as (server, llm):
        ask(llm)
    [request] = server.requests
    assert [block["text"] for block in request.body["system"]] == [PROMPT.messages[0].content]
    assert request.body["messages"] == [{"role": "user", "content": PROMPT.view}]
    assert request.headers["anthropic-version"] == "2026-10-21"


def test_ollama_preloads_in_the_background_with_the_same_context():
    with served(HANG, name="ollama") as (server, _):
        wait_for(lambda: server.requests)
    [preload] = server.requests
    assert preload.path == "/api/generate"
    assert preload.body == {"model": "m", **OLLAMA, "options": {"num_ctx": 8192}}
