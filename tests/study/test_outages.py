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


def test_games_that_the_release_stored_during_an_outage_are_played_again(tmp_path):
    with ModelServer(GROW) as server:
        words = [*flags(server, tmp_path), "--margin", 0.5]
        whole = run_json(*words)
        as_released(tmp_path)
        games = [json.loads(line) for line in (tmp_path / "games.jsonl").open()]
        for game in games:
            if "usage" in game and game["index"] >= 4:
                failed = {"requests": 6, "unanswered": 6, "fallbacks": 6}
                game.update(result="loss", failure="the rate limit was reached", usage=failed)
        (tmp_path / "games.jsonl").write_text("".join(json.dumps(game) + "\n" for game in games))
        opened = run_json("report", tmp_path)
        assert (opened["verdict"], opened["pairs"], opened["finished"]) == ("undecided", 1, False)
        assert "outage" in opened["warnings"][0]
        resumed = run_json(*words)
    assert (figures(resumed), resumed["warnings"]) == (figures(whole), [])
    assert len(list(Results(tmp_path).games())) == len(games)


def as_released(folder):
    stored = json.loads((folder / "study.json").read_text())
    del stored["outdated_lines"], stored["study"]["fingerprints"], stored["study"]["sides"]
    (folder / "study.json").write_text(json.dumps(stored))


def test_a_released_study_plays_its_models_games_again_under_a_new_prompt(tmp_path):
    with ModelServer(GROW) as server:
        words = [*flags(server, tmp_path), "--pairs", 1]
        first = run_json(*words)
        as_released(tmp_path)
        asked, replay = len(server.requests), Results(tmp_path).replay_path(0)
        earlier = replay.read_text().replace('"prompt_version":"', '"prompt_version":"old ')
        replay.write_text(earlier)
        assert figures(run_json(*words)) == figures(first)  # It was over, so its verdict stands.
        assert len(server.requests) == asked
        for _ in range(2):
            longer = run_json(*words, "--pairs", 2)
            needed = sum(game.usage.requests for game in Results(tmp_path).games())
            assert (longer["pairs"], len(server.requests)) == (2, asked + needed)
    assert replay.with_suffix(".earlier").read_text() == earlier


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
