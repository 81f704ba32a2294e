"""`warcoach.compare`, from a script, a notebook's cell and a test."""

import json
import subprocess
import sys
import threading

import pytest

import warcoach
from warcoach.tests.helpers.colony import FORTIFY, GROW, Answers, ColonyGame
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, run_json

SCRIPT = """
import warcoach
from warcoach.tests.helpers.colony import ColonyGame, ColonyMatch

print("started")
HEAD_START = {head_start}

class Game(ColonyGame):
    def start(self, setup, inputs=None):
        match = ColonyMatch(setup)
        match._food = HEAD_START
        return match

class Sage:
    def complete(self, prompt, *, timeout):
        return warcoach.Completion('{{"stance": "grow"}}')

print(warcoach.compare(Game(), Sage(), pairs={pairs}, workers=1, out="out").verdict)
"""


@pytest.mark.parametrize("how", ["script", "cell"])
def test_a_game_defined_on_the_spot_needs_no_guard_and_resumes_until_it_changes(tmp_path, how):
    def run(**values):
        (tmp_path / "try.py").write_text(text := SCRIPT.format(**values))
        words = [sys.executable, *(["try.py"] if how == "script" else ["-c", text])]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    first = run(head_start=0, pairs=1)
    assert (first.stdout.split(), first.stderr) == (["started", "undecided"], "")
    assert run(head_start=0, pairs=50).stdout.split() == ["started", "helps"]
    assert "the game has changed" in run(head_start=5, pairs=50).stderr


def test_it_gives_what_the_command_does(tmp_path):
    result = warcoach.compare(VALLEY, "fake", pairs=2, map="slope", seed=4, out=tmp_path / "a")
    flags = ["--game", VALLEY, "--llm", "fake", "--pairs", 2, "--map", "slope", "--seed", 4]
    printed = run_json("compare", *flags, "--out", tmp_path / "b")
    assert isinstance(result, warcoach.Comparison)
    assert (result.difference, list(result.interval)) == (
        printed["difference"],
        printed["interval"],
    )
    assert result.to_dict().keys() == printed.keys()
    assert str(result).startswith("Undecided: random replies (no model) against rules alone.")


def test_a_dry_run_gives_what_the_command_prints():
    printed = run_json("compare", "--game", VALLEY, "--llm", "fake", "--pairs", 3, "--dry-run")
    given = warcoach.compare(VALLEY, "fake", pairs=3, dry_run=True).to_dict()
    assert json.loads(json.dumps(given)) == printed
    assert (printed["dry_run"], printed["cells"], printed["games"]) == (True, 2, 12)
    assert (printed["stopped"], printed["verdict"]) == ("dry_run", "undecided")


def test_two_clients_share_the_budget_and_stay_open(tmp_path):
    with ModelServer(GROW) as server:
        llm = warcoach.connect("chat", base_url=server.url, model="sage")
        same = dict(against_llm=Answers(FORTIFY), minutes=2, workers=1, out=tmp_path)  # noqa: C408
        assert warcoach.compare(VALLEY, llm, dry_run=True, **same).estimate.requests > 1000
        assert not server.requests
        stopped = warcoach.compare(VALLEY, llm, max_requests=30, **same)
        assert (stopped.stopped, stopped.spent.requests) == ("budget", 30)
        result = warcoach.compare(VALLEY, llm, **same)
        llm.close()
    assert (result.verdict, result.summary.effects[0].arm) == ("helps", "sage")


def test_a_stand_in_given_as_a_client_is_not_called_a_model(tmp_path):
    result = warcoach.compare(VALLEY, warcoach.connect("fake"), pairs=1, workers=1, out=tmp_path)
    assert "No model took part" in str(result)


def test_a_game_that_cannot_be_copied_is_refused(tmp_path):
    game = ColonyGame()
    game.lock = threading.Lock()
    with pytest.raises(warcoach.SetupError, match="cannot be copied"):
        warcoach.compare(game, "fake", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
