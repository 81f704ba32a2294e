import pickle
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import attrs
import pytest

from warcoach import Advisor, Completion, Message, Prompt, SetupError
from warcoach.adapters.llm import Budget, ScriptedClient, cache, connect
from warcoach.adapters.llm.cache import CachedClient
from warcoach.testing import check_llm_client
from warcoach.tests.helpers.llm_server import HANG, ModelServer, chat, error
from warcoach.tests.helpers.prompts import (
    ANSWER,
    CONTRACT,
    OBSERVATION,
    PROMPT,
    ask,
    failure_of,
    served,
)


def cached(folder, *script, **options):
    client = CachedClient(ScriptedClient(script), folder, lambda prompt: prompt.view, **options)
    return closing(client)


def saying(text):
    return Prompt(messages=(Message("user", text),))


def database(folder):
    return closing(sqlite3.connect(folder / "replies" / "cache.db", isolation_level=None))


def test_a_hit_is_the_same_reply_marked_as_cached_and_costs_no_budget(tmp_path):
    reply = chat("Zo\u00eb \ud83c", "length")
    with served(reply, cache=tmp_path, budget=Budget(max_requests=1)) as (server, llm):
        first, second = ask(llm), ask(llm)
    assert not first.cached and second == attrs.evolve(first, cached=True)
    assert len(server.requests) == 1


def test_whatever_can_change_the_reply_changes_the_key(tmp_path):
    settings = [{}, {"model": "other"}, {"temperature": 1}, {"name": "chatml"}, {"name": "vllm"}]
    changes = [
        {"max_tokens": 9},
        {"schema": {}},
        {"sample": "2"},
        {"messages": PROMPT.messages[1:]},
    ]
    with ModelServer(ANSWER) as server, ModelServer(ANSWER) as other:

        def is_hit(prompt=PROMPT, **given):
            options = {"name": "chat", "base_url": server.url, "model": "m", "cache": tmp_path}
            options |= given
            with closing(connect(**options)) as llm:
                return ask(llm, prompt).cached

        assert not any(is_hit(**given) for given in [*settings, {"base_url": other.url}])
        assert not any(is_hit(attrs.evolve(PROMPT, **change)) for change in changes)
        assert not is_hit(attrs.evolve(PROMPT, opening="{"), name="chatml")
        assert is_hit(api_key="another key", input_price=1, output_price=2)
        assert not is_hit(temperature=0)
        assert is_hit(attrs.evolve(PROMPT, sample="2"), temperature=0)


def test_a_failure_is_not_stored_and_a_hit_is_served_during_an_outage(tmp_path):
    with served(ANSWER, error(401, "no"), cache=tmp_path) as (server, llm):
        ask(llm)
        failure_of(llm, saying("new")), failure_of(llm, saying("new"))
        assert ask(llm).cached
        assert "not asked" in str(failure_of(llm, saying("new"))), "the hit did not end the pause"
        server.script = [ANSWER]
        assert not ask(llm, saying("new")).cached


def says(model, text):
    return attrs.evolve(reply := chat(text), body={**reply.body, "model": model})


def texts(server, folder, model, **options):
    with connect("chat", base_url=server.url, model=model, cache=folder, **options) as llm:
        return {ask(llm, saying(str(number))).text for number in range(5)}


@pytest.mark.parametrize("model", [None, "latest"])
def test_replies_are_kept_by_the_model_that_gave_them_and_one_request_tells_which(tmp_path, model):
    with ModelServer("") as server:
        for loaded, requests in (("a", 5), ("b", 10), ("a", 11), ("b", 12)):
            server.script = [says(loaded, f"from {loaded}")]
            assert texts(server, tmp_path, model) == {f"from {loaded}"}
            assert texts(server, tmp_path, model, cache_only=True) == {f"from {loaded}"}
            assert len(server.requests) == requests


@pytest.mark.parametrize("said", [None, "gpt-3.5-turbo"])
def test_a_model_that_nobody_names_gets_no_earlier_runs_replies(tmp_path, said):
    with ModelServer("") as server:
        for loaded in "ab":
            server.script = [says(said, loaded)]
            assert texts(server, tmp_path, None) == {loaded}
            assert texts(server, tmp_path, None, cache_only=True) == {loaded}


def test_hits_that_come_at_once_wait_for_one_request(tmp_path):
    with ModelServer(says("a", "hello")) as server:
        texts(server, tmp_path, "m")
        with (
            connect("chat", base_url=server.url, model="m", cache=tmp_path) as llm,
            ThreadPoolExecutor(5) as pool,
        ):
            replies = list(pool.map(lambda number: ask(llm, saying(str(number))), range(5)))
    assert (len(server.requests), sum(reply.cached for reply in replies)) == (6, 4)


def test_cache_only_needs_no_key_and_no_network(tmp_path):
    profiles = tmp_path / "profiles.toml"
    options = {"profiles": profiles, "cache": tmp_path, "model": "m"}
    reply = attrs.evolve(chat(""), body={"message": {"content": ANSWER}})
    with ModelServer(reply) as server:
        profiles.write_text(
            f'[own]\nextends = "ollama"\nbase_url = "{server.origin}"\nkey_variable = "OWN_API_KEY"'
        )
        with closing(connect("own", api_key="secret-key", **options)) as llm:
            ask(llm)
    with (
        ModelServer(reply, port=server.port) as watcher,
        closing(connect("own", cache_only=True, **options)) as llm,
    ):
        assert ask(llm).text == ANSWER
        assert "not in the cache" in str(failure_of(llm, saying("new")))
    assert watcher.connections == 0


def test_a_cache_that_cannot_be_is_a_setup_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="--no-cache"):
        connect("fake", cache=tmp_path / "file")
    with pytest.raises(SetupError, match="there is no cache"):
        connect("fake", cache=tmp_path / "typo", cache_only=True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    "damage",
    [
        "value = replace(value, 'old', 'odd')",
        "value = '[]'",
        "value = NULL",
        "value = replace(value, '\"format\": 1', '\"format\": 2')",
        "mode = 4, value = :pickled",
        "mode = 2, filename = '../mine.txt'",
    ],
)
def test_a_damaged_row_is_a_miss_and_nothing_is_unpickled_or_deleted(tmp_path, damage):
    (tmp_path / "mine.txt").touch()
    with cached(tmp_path, "old") as llm:
        ask(llm)
    with database(tmp_path) as rows:
        rows.execute(
            f"UPDATE Cache SET {damage}", {"pickled": pickle.dumps(Trap(tmp_path / "ran"))}
        )
    with cached(tmp_path, "new") as llm:
        assert [ask(llm), ask(llm)] == [Completion("new"), Completion("new", cached=True)]
    assert (tmp_path / "mine.txt").exists() and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("spoil", [lambda data: b"rubbish" * 999, lambda data: data[:5000]])
def test_a_damaged_file_is_a_miss_and_starts_afresh(tmp_path, spoil, caplog):
    with cached(tmp_path, "old") as llm:
        ask(llm)
    file = tmp_path / "replies" / "cache.db"
    file.write_bytes(spoil(file.read_bytes()))
    with cached(tmp_path, "new") as llm:
        assert [ask(llm), ask(llm)] == [Completion("new"), Completion("new", cached=True)]
    assert len(caplog.messages) == 1


def test_a_locked_cache_does_not_hold_up_a_call(tmp_path):
    with cached(tmp_path, "reply") as llm:
        ask(llm)
        with database(tmp_path) as rows:
            rows.execute("BEGIN IMMEDIATE")
            assert ask(llm, saying("new"), timeout=0.2).text == "reply"


def test_the_size_is_bounded_and_the_oldest_go(tmp_path):
    with cached(tmp_path, "x" * 10_000, max_bytes=300_000) as llm:
        for number in range(150):
            ask(llm, saying(str(number)))
        assert ask(llm, saying("149")).cached and not ask(llm, saying("0")).cached
    assert sum(file.stat().st_size for file in (tmp_path / "replies").iterdir()) < 400_000


RACER = """
import pathlib, sys
from warcoach import Message, Prompt
from warcoach.adapters.llm import ScriptedClient
from warcoach.adapters.llm.cache import CachedClient

llm = CachedClient(ScriptedClient([sys.argv[2]]), pathlib.Path(sys.argv[1]), lambda p: p.view)
print("ready", flush=True)
input()
for number in range(150):
    print(llm.complete(Prompt(messages=(Message("user", str(number)),)), timeout=60).text, end="")
llm.close()
"""


def test_processes_that_race_all_go_on_with_the_same_replies(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", RACER, tmp_path, n], **pipes) for n in "ab"]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    first, second = (racer.communicate()[0] for racer in racers)
    with cached(tmp_path, "?", only=True) as llm:
        assert first == second == "".join(ask(llm, saying(str(n))).text for n in range(150))


def test_a_cache_of_format_1_still_opens(tmp_path):
    (tmp_path / "replies").mkdir()
    with database(tmp_path) as rows:
        rows.executescript(Path(__file__).with_name("cache_format_1.sql").read_text("utf-8"))
    with cached(tmp_path, "?", only=True) as llm:
        assert ask(llm, saying("food: 3")) == Completion(ANSWER, False, 100, 20, 0.5, cached=True)


def test_conformance(tmp_path):
    with (
        served(ANSWER, cache=tmp_path, budget=Budget(max_requests=99)) as (_, llm),
        served(HANG, cache=tmp_path) as (_, stalled),
    ):
        check_llm_client(llm, stalled=stalled)
    check_llm_client(connect("fake", cache=tmp_path, budget=Budget(max_requests=99)))


def advice(llm, seconds=1):
    with Advisor(llm, CONTRACT, every=1, latency=0) as advisor:
        return [advisor.tick(second, lambda: OBSERVATION) for second in range(seconds)]


def numbered(server):
    return lambda _: {"why": str(len(server.requests)), "stance": "grow"}


@pytest.fixture
def run_again(monkeypatch):
    """Forgets what this process has asked, as a new run of a script would."""
    return lambda: monkeypatch.setattr(cache, "_SAMPLES", cache._Samples())


def test_advisors_get_a_sample_each_and_the_run_can_be_repeated(tmp_path, run_again):
    def whys(llm):
        return [plan["why"] for _ in range(15) for plan in advice(llm, 2)]

    with served(ANSWER, cache=tmp_path) as (server, llm):
        server.script = [numbered(server)]
        first = whys(llm)
        assert len(set(first)) == 30
        options = {"base_url": server.url, "model": "m", "cache": tmp_path}
        with connect("chat", cache_only=True, **options) as offline:
            assert whys(offline) == first
        run_again()
        with connect("chat", **options) as later:
            assert whys(later) == first
    assert len(server.requests) == 30


def test_at_temperature_zero_one_answer_serves_all(tmp_path):
    with served(ANSWER, cache=tmp_path, temperature=0) as (server, llm):
        advice(llm, 3)
    assert len(server.requests) == 1


def test_an_unusable_reply_is_kept_until_it_is_forgotten(tmp_path, run_again):
    def run(forget=0):
        run_again()
        with connect("chat", base_url=server.url, model="m", cache=tmp_path) as llm:
            plans = advice(llm)
            llm.forget(forget)
        return plans[0] is not None

    with ModelServer("!!!!", ANSWER) as server:
        assert [run(), run(forget=1), run(), run()] == [False, False, True, True]
    assert len(server.requests) == 2
