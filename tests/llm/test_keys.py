import logging
import traceback
from contextlib import closing

import pytest

from warcoach import ProviderError, SetupError
from warcoach.adapters.llm import ScriptedClient, connect
from warcoach.adapters.llm.keys import RedactedClient, key_variable
from warcoach.adapters.llm.profile import load_profiles
from warcoach.tests.helpers.llm_server import Http, ModelServer, Raw, chat, error
from warcoach.tests.helpers.prompts import ANSWER, KEY, ask, failure_of, served

SECRET_PART = "0123456789"


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Incorrect API key: {KEY}"),
        error(401, "x" * 178 + KEY),
        error(401, KEY, headers={"X-Rejected-Key": KEY}),
        Http(401, '{"oops": "' + KEY.replace("/", "\\/") + '"}'),
        Http(401, '{"error": "' + KEY.replace("+", "\\u002b") + '"}'),
        Http(401, '{"oops": "' + KEY.replace("+", "\\u002B") + '"}'),
        Http(502, f"<title>{KEY}</title>"),
        Http(200, KEY.replace("/", "%2F").replace("+", "%2B")),
        Raw(f"{KEY}\r\n\r\n".encode()),
        chat(None, refusal=KEY),
    ],
)
def test_an_echoed_key_shows_in_no_error_log_or_repr(echo, caplog):
    caplog.set_level(logging.DEBUG)
    with served(echo, api_key=KEY) as (_, llm):
        failure = failure_of(llm)
    shown = "".join([*traceback.format_exception(failure), repr(failure), repr(llm), caplog.text])
    assert "[key]" in shown
    assert SECRET_PART not in shown and "sk-test" not in shown


def test_a_key_in_a_reply_reaches_neither_the_caller_nor_the_cache(tmp_path):
    with served({"why": KEY}, api_key=KEY, cache=tmp_path) as (_, llm):
        assert ask(llm).text == '{"why": "[key]"}'
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*.db*"))
    assert b"[key]" in stored and SECRET_PART.encode() not in stored


def test_a_placeholder_key_does_not_damage_advice():
    with served(ANSWER, api_key="grow") as (_, llm):
        assert ask(llm).text == ANSWER


@pytest.mark.parametrize(
    "mistake", [ProviderError(KEY), OSError(2, KEY), ValueError("x" * 275 + KEY)]
)
def test_another_providers_errors_are_cleaned_too(mistake):
    mistake.__cause__ = ValueError(KEY)
    failure = failure_of(RedactedClient(ScriptedClient([mistake]), KEY))
    assert "sk-test" not in "".join(traceback.format_exception(failure))


@pytest.mark.parametrize(
    ("typed", "header"),
    [(f"{KEY}\r\n", f"Bearer {KEY}"), (f' "{KEY}"', f"Bearer {KEY}"), ("", None), ("\n", None)],
)
def test_a_key_is_taken_as_people_set_it(typed, header, monkeypatch):
    monkeypatch.setenv("WARCOACH_API_KEY", typed)
    with served(ANSWER) as (server, llm):
        ask(llm)
    assert server.requests[0].headers["Authorization"] == header


@pytest.mark.parametrize("key", [f"{KEY}\nX-More: 1", f"{KEY}\u2026"])
def test_a_key_that_cannot_be_a_header_is_a_setup_error(key):
    with pytest.raises(SetupError) as caught, served(ANSWER, api_key=key):
        pass
    assert SECRET_PART not in str(caught.value)


@pytest.mark.parametrize("name", [name for name, p in load_profiles().items() if p.key_variable])
def test_a_providers_key_is_not_sent_to_another_host(name, monkeypatch):
    monkeypatch.setenv(load_profiles()[name].key_variable, KEY)
    with served(error(401, "who?"), name=name) as (server, llm):
        assert "set WARCOACH_API_KEY" in str(failure_of(llm))
    assert SECRET_PART not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("name", "url", "variable"),
    [
        ("openai", None, "OPENAI_API_KEY"),
        ("openai", "https://API.openai.com:443/v1", "OPENAI_API_KEY"),
        ("openai", "http://api.openai.com/v1", "WARCOACH_API_KEY"),
        ("openai", "https://api.openai.com.example/v1", "WARCOACH_API_KEY"),
        ("deepseek", "https://api.openai.com/v1", "WARCOACH_API_KEY"),
        ("chat", "https://api.openai.com/v1", "WARCOACH_API_KEY"),
        ("azure", "https://mine.openai.azure.com", "AZURE_OPENAI_API_KEY"),
        ("azure", "https://example.com/.openai.azure.com", "WARCOACH_API_KEY"),
    ],
)
def test_which_variable_an_address_gets(name, url, variable):
    assert key_variable(load_profiles()[name], url) == variable


def test_a_key_stays_with_its_address_when_a_profile_is_extended(tmp_path, monkeypatch):
    profiles = tmp_path / "profiles.toml"
    with ModelServer(ANSWER) as home, ModelServer(ANSWER) as away:
        profiles.write_text(
            f'[home]\nbase_url = "{home.url}"\nkey_variable = "HOME_API_KEY"\n'
            f'[away]\nextends = "home"\nbase_url = "{away.url}"\n'
        )
        with pytest.raises(SetupError, match="set HOME_API_KEY"):
            connect("home", profiles=profiles)
        monkeypatch.setenv("HOME_API_KEY", KEY)
        for name in ("home", "away"):
            with closing(connect(name, profiles=profiles)) as llm:
                ask(llm)
    assert home.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert away.requests[0].headers["Authorization"] is None


def test_a_redirect_is_not_followed():
    with (
        ModelServer(ANSWER) as other,
        served(Http(307, "", {"Location": other.url}), api_key=KEY) as (_, llm),
    ):
        assert "redirects" in str(failure_of(llm))
    assert other.connections == 0


def test_a_query_is_sent_but_never_shown():
    with (
        ModelServer(error(404, "no")) as server,
        closing(connect("chat", base_url=f"{server.url}?token={SECRET_PART}")) as llm,
    ):
        assert SECRET_PART not in str(failure_of(llm))
    assert server.requests[0].path == f"/v1/chat/completions?token={SECRET_PART}"
