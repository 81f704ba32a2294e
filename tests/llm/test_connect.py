"""Names, addresses, users' profiles and entry points."""

import subprocess
import sys
from contextlib import closing

import pytest

from warcoach import SetupError
from warcoach.adapters.llm import connect, is_model, provider_names
from warcoach.adapters.llm.profile import load_profiles
from warcoach.tests.helpers.llm_server import Http, ModelServer
from warcoach.tests.helpers.prompts import ANSWER, ask, install, served
from warcoach.tests.helpers.waiting import wait_for


def test_names():
    assert connect("off") is None
    assert [name for name in provider_names() if not is_model(name)] == ["off", "heuristic", "fake"]
    with pytest.raises(SetupError, match="Did you mean 'ollama'"):
        connect("olama")


def test_the_heavy_libraries_load_only_when_needed():
    code = (
        "import sys, warcoach.testing, warcoach.adapters.llm as llm; llm.connect('fake');"
        "print({'httpx', 'diskcache', 'jsonschema', 'tenacity', 'hypothesis'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "typed", "path"),
    [
        ("chat", "", "/v1/chat/completions"),
        ("chat", "/v1/ ", "/v1/chat/completions"),
        ("chat", "/chat/completions", "/chat/completions"),
        ("chat", "/proxy/v2", "/proxy/v2/chat/completions"),
        ("chatml", "/v1/chat/completions", "/v1/completions"),
        ("azure", "/", "/openai/v1/chat/completions"),
        ("ollama", "/v1", "/api/chat"),
        ("ollama", "/models/api", "/models/api/chat"),
    ],
)
def test_an_address_as_people_type_it(name, typed, path):
    both = {"choices": [{"text": ANSWER}], "response": ANSWER}
    with (
        ModelServer(Http(200, both)) as server,
        closing(connect(name, base_url=server.origin + typed, model="m")) as llm,
    ):
        ask(llm)
    assert path in [request.path for request in server.requests]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"base_url": None}, "needs --base-url"),
        ({"base_url": "ftp://127.0.0.1:{port}"}, "must be http://"),
        ({"base_url": "http://127.0.0.1:{port}x"}, "must be http://"),
        ({"base_url": "http://me:hunter2@127.0.0.1:{port}"}, "must not hold a password"),
        ({"temperature": 9}, "from 0 to 2"),
        ({"cache_only": True}, "needs a cache"),
        ({"cache": True}, "a folder"),
        ({"name": "ollama"}, "needs --model"),
    ],
)
def test_a_mistake_is_named_at_once(options, words):
    with ModelServer(ANSWER) as server, pytest.raises(SetupError, match=words) as caught:
        given = {"name": "chat", "base_url": server.url, **options}
        url = given.pop("base_url")
        connect(base_url=url and url.format(port=server.port), **given)
    assert "hunter2" not in str(caught.value)


def test_a_users_profile_extends_a_shipped_one(tmp_path):
    file = tmp_path / "mes profils \u00e9.toml"
    text = '[big]\r\nextends = "ollama"\r\nextra.options.num_ctx = 32768\r\nheaders.X-Team = "red"'
    file.write_bytes(text.encode("utf-8-sig"))
    assert "big" in provider_names(file)
    with served(ANSWER, name="big", profiles=file) as (server, _):
        wait_for(lambda: server.requests)
    [request] = server.requests
    assert (request.body["options"], request.body["keep_alive"]) == ({"num_ctx": 32768}, "30m")
    assert request.headers["X-Team"] == "red"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[a]\nbase_ur = "x"', "Did you mean 'base_url'"),
        ('[a]\nextends = "opnai"', "Did you mean 'openai'"),
        ('[a]\napi = "olama"', "Did you mean 'ollama'"),
        ('[a]\nschema_keywords = ["maxitems"]', "Did you mean 'maxItems'"),
        ('base_url = "x"', "outside any profile"),
        ("", "has no profile"),
        ('[a]\nkey_variable = "A_KEY"', "needs base_url"),
        ('[a]\nkey_variable = "sk-123"', "not the key"),
        ('[a]\nheaders.X = "a\\nb"', "plain ASCII"),
        ("[a]\nextra.when = 2020-01-01", "not a JSON-like value"),
        ("[a]\nlength_fields = []", "is empty"),
        ("[a]\npreload = true", "only with"),
        ("[a]\ninput_price = -1\noutput_price = 1", "0 or more"),
    ],
)
def test_a_mistake_in_a_profile_names_the_file(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(SetupError, match=r"mine\.toml") as caught:
        load_profiles(tmp_path / "mine.toml")
    assert words in str(caught.value)


def test_a_broken_entry_point_is_a_setup_error(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "broken = no_such_module:open")
    with pytest.raises(SetupError, match="cannot be loaded"):
        connect("broken")
