"""Names, addresses, users' profiles and entry points."""

import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from warcoach import SetupError
from warcoach.adapters.llm import ScriptedClient, connect, is_model, provider_names
from warcoach.adapters.llm.address import origin_of
from warcoach.adapters.llm.profile import load_profiles
from warcoach.adapters.settings import Settings, gathered
from warcoach.adapters.wiring import describe_llm, open_llm
from warcoach.ports.llm import ClientWrapper, describe
from warcoach.tests.helpers.command import last_json, warcoach
from warcoach.tests.helpers.llm_server import Http, ModelServer, chat
from warcoach.tests.helpers.prompts import ANSWER, ask, failure_of, install, served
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


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "http://0.0.0.0"])
def test_an_address_as_a_server_prints_it(host):
    with ModelServer(ANSWER) as server, connect("chat", base_url=f"{host}:{server.port}/v1") as llm:
        assert ask(llm).text == ANSWER
    assert server.requests[0].headers["Host"] != f"0.0.0.0:{server.port}"
    assert "closed" in str(failure_of(llm))


@pytest.mark.parametrize("host", ["model.example", "192.0.2.1:1234", "localhost.example"])
def test_with_no_scheme_a_key_leaves_this_machine_only_over_tls(host):
    assert origin_of(f"{host}/v1") == f"https://{host}"


def test_an_httpx_transport_takes_the_requests():
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=chat("mock").body))
    with served(ANSWER, transport=transport) as (server, llm):
        assert ask(llm).text == ask(llm).text == "mock"
    assert not server.requests


def test_settings_describe_the_client_that_they_open(tmp_path):
    file = tmp_path / "mine.toml"
    with ModelServer(ANSWER) as server:
        table = f'[lab]\nbase_url = "{server.url}?key=secret"\noutput_price = 2\nmodel = '
        file.write_text(f'{table}"one"')
        settings = Settings(llm="lab", profiles=str(file), input_price=1, no_cache=True)
        with open_llm(settings) as llm:
            one = describe(ClientWrapper(llm))
    assert one == describe_llm(settings) and "secret" not in repr(one)
    assert (one.model, one.address, one.prices.of(10**6, 10**6)) == ("one", server.url, 3)
    file.write_text(f'{table}"two"')
    assert describe_llm(settings).digest != one.digest


def test_only_our_stand_ins_are_no_model():
    class FakeClient:
        model = "mine"

    stand_ins = [None, connect("fake"), connect("heuristic"), ClientWrapper(ScriptedClient(["x"]))]
    assert not any(describe(client).is_model for client in stand_ins)
    assert describe(FakeClient()).is_model and describe(FakeClient()).name == "mine"


ONE_FILE = """
from warcoach import Completion

class Mine:
    def complete(self, prompt, *, timeout):
        return Completion('{"posture": "POSTURE"}')

    def close(self):
        pass
"""


def test_a_client_in_one_file_plays_and_an_edit_to_it_is_heard(tmp_path):
    words = ("play", "--llm", "mine:Mine", "--minutes", 0.1, "--cache-dir", "cache", "--json")
    for posture in ("hold", "defend"):
        (tmp_path / "mine.py").write_text(ONE_FILE.replace("POSTURE", posture))
        status = last_json(warcoach(*words, cwd=tmp_path))["status"]
        assert posture in status["last_reply"] and not status["cached"]


def test_a_found_settings_file_cannot_name_a_client_in_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "found.py").write_text("open('ran', 'w').close()")
    (tmp_path / "warcoach.toml").write_text('llm = "found:Mine"')
    for use in (open_llm, describe_llm):
        with pytest.raises(SetupError, match="may run code"):
            use(Settings(**gathered({})))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [("qwen3:latest", "--model"), ("mine.py:Mine", "my_client:"), ("json:loads", "cannot start")],
)
def test_a_name_that_is_no_factory_gets_a_remedy(name, words):
    with pytest.raises(SetupError, match=words):
        connect(name)
