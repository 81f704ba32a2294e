"""A server's trouble is waited out or stops the study, and is never scored as the model's play."""

import json
import time
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

import warcoach
from warcoach import Completion, SetupError
from warcoach.adapters.cli import app
from warcoach.adapters.storage.results import Results
from warcoach.adapters.workers import broker
from warcoach.tests.helpers.colony import GROW, Answers
from warcoach.tests.helpers.llm_server import HANG, ModelServer, error
from warcoach.tests.helpers.study_games import VALLEY, figures, run, run_json


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(broker, "_FIRST_PAUSE", 0.05)


def flags(server, out):
    game = ["--game", VALLEY, "--minutes", 2, "--workers", 1, "--no-cache"]
    return ["compare", *game, "--base-url", server.url, "--out", out]


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    with ModelServer(GROW) as server:
        result = run_json(*flags(server, tmp_path_factory.mktemp("healthy")))
    assert (result["verdict"], result["stopped"]) == ("helps", "settled")
    return figures(result)


@pytest.mark.parametrize(
    ("trouble", "more"),
    [
        ([error(429, "slow down", {"Retry-After": "2"})], ["--timeout", 1.9]),
        ([error(503, "overloaded")] * 6, []),
        ([HANG] * 2, ["--timeout", 1.5]),
    ],
    ids=["429", "503", "hang"],
)
def test_what_passes_is_waited_out(tmp_path, healthy, trouble, more):
    with ModelServer(*[GROW] * 19, *trouble, GROW) as server:
        done = CliRunner().invoke(app, [*map(str, flags(server, tmp_path) + more), "--json"])
    result = json.loads(done.stdout)
    assert (result["verdict"], result["warnings"], figures(result)) == ("helps", [], healthy)
    assert "Waiting" in done.stderr


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        (error(401, "bad key"), "wants a key"),
        (error(429, "insufficient_quota"), "quota"),
        (error(429, "slow down", {"Retry-After": "3000"}), "given up"),
        (error(503, "overloaded"), "given up"),
    ],
    ids=["key", "quota", "long-429", "long-503"],
)
def test_what_does_not_pass_stops_the_study_and_it_resumes(tmp_path, healthy, trouble, said):
    with ModelServer(*[GROW] * 19, trouble) as server:
        stopped = run_json(*flags(server, tmp_path), "--max-wait", 0.3)
        assert (stopped["verdict"], stopped["stopped"]) == ("undecided", "no_answers")
        assert said in stopped["interruption"]
        assert len(server.requests) < 30
        assert not any(game.usage.unanswered for game in Results(tmp_path).games())
        server.script = [GROW]
        assert figures(run_json(*flags(server, tmp_path))) == healthy


def test_a_timeout_on_a_working_server_is_the_models_own(tmp_path):
    with ModelServer(GROW, HANG, GROW) as server:
        words = [*flags(server, tmp_path), "--pairs", 1]
        assert run_json(*words, "--timeout", 1.5)["usage"]["unanswered"] == 1
        asked = len(server.requests)
        assert run_json(*words, "--timeout", 1.5)["pairs"] == 1
        assert len(server.requests) == asked
        with pytest.raises(SetupError, match=r"timeout is 1\.5 there"):
            run(*words)


def test_the_deadline_holds_for_a_client_that_ignores_it_and_an_odd_value_is_a_failure(tmp_path):
    class Odd(Answers):
        calls = count()

        def complete(self, prompt, *, timeout):
            call = next(self.calls)
            if call == 0:
                time.sleep(600)
            return {"text": GROW} if call == 2 else Completion(GROW)

    result = warcoach.compare(VALLEY, Odd(), pairs=1, timeout=1, workers=1, out=tmp_path)
    assert result.summary.usage.unanswered == 2


def test_a_fork_does_not_take_an_outage_for_an_answer(tmp_path):
    replay = run_json("play", "--game", VALLEY, "--llm", "fake", "--out", tmp_path)["replay"]
    with ModelServer(*[error(503, "overloaded")] * 4, GROW) as server:
        words = ["fork", replay, "--allow-game", VALLEY, "--decision", 1, "--ask", "--seeds", 2]
        words += ["--base-url", server.url, "--no-cache", "--workers", 1, "--out", tmp_path]
        assert "grow" in run(*words)
        server.script = [error(401, "bad key")]
        with pytest.raises(SetupError, match="wants a key"):
            run(*words)


def as_format_1(folder, change):
    stored = json.loads((folder / "study.json").read_text())
    del stored["study"]["repeats"]
    (folder / "study.json").write_text(json.dumps(stored | {"version": 1}))
    games = [json.loads(line) for line in (folder / "games.jsonl").open()]
    for game in games:
        if game.pop("advisor", None):
            game.update(change(game["index"]))
    (folder / "games.jsonl").write_text("".join(json.dumps(game) + "\n" for game in games))


@pytest.mark.parametrize(("server_up", "pairs"), [({}, 1), ({"server_up": True}, 2)])
def test_games_that_a_release_stored_during_an_outage_are_left_out(tmp_path, server_up, pairs):
    failed = {"usage": {"requests": 6, "usable": 5, "unanswered": 1}, **server_up}
    with ModelServer(GROW) as server:
        words = [*flags(server, tmp_path), "--pairs", 2]
        run(*words)
        as_format_1(tmp_path, lambda index: failed if index >= 4 else {})
        assert run_json("report", tmp_path)["pairs"] == pairs
        resumed = run_json(*words)
    assert (resumed["pairs"], resumed["usage"]["unanswered"]) == (2, 2 * len(server_up))


@pytest.mark.parametrize("file", ["games.jsonl", "spending.jsonl"])
def test_a_full_disk_gives_a_message(tmp_path, monkeypatch, file):
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    from warcoach.adapters.storage import results

    def appending(path, usual=results.appending):
        return Path("/dev/full").open("wb") if path.name == file else usual(path)

    monkeypatch.setattr(results, "appending", appending)
    with ModelServer(GROW) as server, pytest.raises(SetupError, match="No space left"):
        run(*flags(server, tmp_path))
    assert not any(game.usage.unanswered for game in Results(tmp_path).games())
