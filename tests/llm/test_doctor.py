import json
import tomllib

import pytest
from typer.testing import CliRunner

from warcoach import Message, Prompt, SetupError
from warcoach.adapters.cli import app
from warcoach.adapters.llm import FakeClient
from warcoach.adapters.settings import Settings
from warcoach.domain.llm.doctor import Timing, judge_latency
from warcoach.tests.helpers.llm_server import HANG, Http, ModelServer, chat, error
from warcoach.tests.helpers.prompts import KEY, ask

HOLD = '{"posture": "hold"}'


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def obedient(request):
    schema = request.body["response_format"]["json_schema"]["schema"]
    return ask(FakeClient(), Prompt(messages=(Message("user", ""),), schema=schema)).text


def doctor(*flags):
    return CliRunner().invoke(app, ["doctor", "--count", "4", *flags], catch_exceptions=False)


def examine(server, *flags):
    ran = doctor("--base-url", server.url, "--json", *flags)
    result = [json.loads(line) for line in ran.stdout.splitlines()][-1]
    assert ran.exit_code == (not result["ok"])
    return result


def test_a_good_server_passes_and_the_cache_is_never_used():
    with ModelServer(obedient) as server:
        examine(server)
        result = examine(server, "--timeout", "100", "--every", "100")
    assert len(server.requests) == 10
    assert result["checks"].pop("probe_score") == "warn", "random advice is valid, not good"
    checks = "reachable model_found schema_honoured thinking_off latency usable_plans"
    assert result["checks"] == dict.fromkeys(checks.split(), "ok")
    assert (result["usable"], result["cost_per_request"]) == (4, None)


def test_the_printed_settings_can_be_pasted():
    with ModelServer(obedient) as server:
        shown = doctor("--base-url", server.origin).stdout
    settings = Settings(**tomllib.loads(shown.partition("warcoach.toml:")[2]))
    assert (settings.llm, settings.base_url, settings.model) == ("chat", server.url, "test-model")
    assert "Cost of a request: unknown" in shown


@pytest.mark.parametrize(
    ("line", "check", "verdict"),
    [
        (HOLD, "schema_honoured", "warn"),
        (chat(HOLD, reasoning_content="Hmm."), "thinking_off", "warn"),
        (f"<think>Hmm.</think>{HOLD}", "thinking_off", "warn"),
        (f"<think>\n</think>{HOLD}", "thinking_off", "ok"),
        (chat("", reasoning_content=HOLD), "thinking_off", "ok"),
        (chat("", "length", reasoning_content="Hmm"), "thinking_off", "warn"),
        ("I like turtles.", "usable_plans", "fail"),
        (error(401, "no"), "answers", "fail"),
    ],
)
def test_what_is_wrong_is_found(line, check, verdict):
    with ModelServer(line) as server:
        assert examine(server)["checks"][check] == verdict


def test_a_misspelt_model_gets_the_nearest_names():
    with ModelServer(error(404, "model not found")) as server:
        server.models = Http(200, {"data": [{"id": "llama"}, {"id": "qwen3"}]})
        result = examine(server, "--model", "qwne3")
    assert result["checks"]["model_found"] == "fail" and result["settings"] == {}
    assert "one of: qwen3, llama" in result["problems"][0]


def test_a_dead_or_silent_server_is_not_reachable():
    with ModelServer(HANG) as server:
        server.models = HANG
        assert examine(server, "--timeout", "0.1")["checks"] == {"reachable": "fail"}
    assert "start the server" in examine(server)["problems"][0]


def test_it_gives_up_on_a_server_that_starts_failing():
    with ModelServer(obedient, error(401, "no")) as server:
        assert examine(server, "--count", "9")["asked"] == 3


def test_no_key_or_terminal_code_is_printed(monkeypatch):
    monkeypatch.setenv("WARCOACH_API_KEY", KEY)
    with ModelServer({"posture": KEY}) as server:
        server.models = Http(200, {"data": [{"id": f"\x1b[2J{KEY}"}]})
        shown = doctor("--base-url", server.url).output
    assert "[key]" in shown and "sk-test" not in shown and "\x1b[2J" not in shown


def test_the_heuristic_is_not_passed_off_as_a_model():
    shown = doctor().stdout
    assert "No model is in use" in shown and "Settings to use" not in shown
    with pytest.raises(SetupError):
        doctor("--llm", "off")


def test_latency_is_judged_without_the_first_request():
    assert judge_latency(Timing.of([90, 2, 3]), timeout=8, every=20).verdict == "ok"
    slow = Timing.of([90, 22, 24, 30])
    assert "ask less often" in judge_latency(slow, timeout=60, every=20).detail
    assert "raise the timeout" in judge_latency(slow, timeout=40, every=60).detail
    assert (slow.timeout(8), slow.interval(20)) == (45, 36)


def test_a_strategy_file_is_read_as_for_play(tmp_path):
    (tmp_path / "mine.toml").write_text('text = "Tower up first."', encoding="utf-8")
    with ModelServer(obedient) as server:
        examine(server, "--strategy", "mine.toml")
    system = server.requests[-1].body["messages"][0]["content"]
    assert "Tower up first." in system
    assert "mine.toml" not in system


@pytest.mark.parametrize(("flags", "seconds"), [((), 300), (("--timeout", "8"), 8)])
def test_a_timeout_that_is_given_holds_even_if_it_is_the_default(monkeypatch, flags, seconds):
    allowed, complete = set(), FakeClient.complete

    def noted(self, prompt, *, timeout):
        allowed.add(timeout)
        return complete(self, prompt, timeout=timeout)

    monkeypatch.setattr(FakeClient, "complete", noted)
    doctor("--llm", "fake", *flags)
    assert allowed == {seconds}


@pytest.mark.parametrize(
    ("line", "verdict"), [(f"<think>Hmm.</think>{HOLD}", "ok"), (HOLD, "warn")]
)
def test_thinking_that_was_asked_for_is_checked(line, verdict):
    with ModelServer(line) as server:
        result = examine(server, "--thinking-budget", "500")
    assert (result["checks"]["thinking_on"], result["settings"]["thinking_budget"]) == (
        verdict,
        500,
    )
