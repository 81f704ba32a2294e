"""Under default settings, a study reports what its own games measured."""

import json
import random
import subprocess
import sys

import attrs
import pytest

import warcoach
from warcoach import SetupError
from warcoach.adapters.console.kinds import StudyView
from warcoach.adapters.workers import broker
from warcoach.domain.study.progress import StudyProgress
from warcoach.domain.study.records import GameRecord
from warcoach.domain.study.summary import summarise
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.colony import FORTIFY, GROW, QUIET_COLONY, Answers, ColonyGame
from warcoach.tests.helpers.llm_server import ModelServer, chat, error
from warcoach.tests.helpers.study_games import VALLEY, Restless, run, run_json
from warcoach.tests.helpers.sweeps import simulated_sweep


def says(model, text):
    return attrs.evolve(reply := chat(text), body={**reply.body, "model": model})


def compare(server, out, *more):
    game = ["--game", VALLEY, "--minutes", 2, "--workers", 1]
    return run_json("compare", *game, "--base-url", server.url, "--out", out, *more)


@pytest.mark.parametrize("named", [[], ["--model", "latest"]])
def test_a_swapped_model_is_judged_on_its_own_replies_and_a_rerun_takes_one_request(
    tmp_path, named
):
    with ModelServer(says("grower", GROW)) as server:
        first = compare(server, tmp_path / "a", *named)
        asked = len(server.requests)
        assert compare(server, tmp_path / "b", *named)["difference"] == first["difference"] > 0.5
        assert len(server.requests) == asked + 1
        server.script = [says("digger", FORTIFY)]
        assert compare(server, tmp_path / "c", *named)["difference"] == 0


def test_a_study_stops_when_its_server_swaps_the_model_and_goes_on_once_it_is_back(tmp_path):
    with ModelServer(*[says("grower", GROW)] * 20, says("digger", FORTIFY)) as server:
        for _ in range(2):
            stopped = compare(server, tmp_path, "--no-cache")
            assert stopped["stopped"] == "no_answers"
            assert "grower and now with digger" in stopped["interruption"]
        server.script = [says("grower", GROW)]
        result = compare(server, tmp_path, "--no-cache")
    assert (result["verdict"], result["cells"][0]["losses"]) == ("helps", 0)


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_repeating_a_comparison_does_not_improve_a_models_figures(tmp_path, share):
    chance = random.Random(1)
    with ModelServer(lambda _: "Well..." if chance.random() < share else GROW) as server:
        words = ["--model", "m", "--every", 5, "--pairs", 3]
        results = [compare(server, tmp_path / str(n), *words) for n in range(4)]
    rates = [result["cells"][0]["invalid_rate"] for result in results]
    assert rates == pytest.approx([share] * 4, abs=0.12)


@pytest.mark.parametrize("cut_short", [[], ["--pairs", 1], ["--max-requests", 15]])
def test_a_mended_server_is_not_held_to_its_junk(tmp_path, cut_short):
    with ModelServer("!!!!") as server:
        assert compare(server, tmp_path / "a", "--model", "m", *cut_short)["cause"] == "unusable"
        server.script = [GROW]
        mended = compare(server, tmp_path / "b", "--model", "m")
    assert (mended["verdict"], mended["usage"]["invalid"]) == ("helps", 0)


def test_nor_is_it_in_one_match(tmp_path):
    with ModelServer("!!!!") as server:
        words = ["play", "--game", VALLEY, "--base-url", server.url, "--model", "m"]
        assert run_json(*words, "--out", tmp_path)["status"]["ok"] == 0
        server.script = [GROW]
        assert run_json(*words, "--out", tmp_path)["status"]["failed"] == 0


def test_a_sweep_counts_games_in_their_order_though_wins_finish_first():
    study = simulated_sweep(random.Random(1), [0.5], pairs=24).study
    model = attrs.evolve(study.arms[0].advisor, name="sage", llm="chat")
    progress = StudyProgress(attrs.evolve(study, arms=[attrs.evolve(study.arms[0], advisor=model)]))
    for index in sorted(range(48), key=lambda index: index % 4 == 0):
        assert not progress.finished
        progress.add(GameRecord(index=index, result="win" if index % 4 else "loss"))
        (cell,) = summarise(progress).cells
        assert cell.losses == (cell.games + 3) // 4
    assert cell.win_rate == 0.75


@pytest.mark.parametrize(("reply", "period"), [("{}", 999), (GROW, 2), (GROW, 3)])
def test_matches_that_do_not_repeat_get_no_verdict(tmp_path, reply, period):
    llm, game = Answers(reply), Restless(tmp_path / "count", period)
    result = warcoach.compare(game, llm, measure="lead", workers=1, out=tmp_path / "out")
    assert (result.verdict, result.stopped, result.pairs) == ("undecided", "no_verdict", 1)
    assert result.summary.effects[0].cause == "unrepeatable"
    assert "the wall clock, files, threads, or state in a module" in str(result)


def test_the_check_asks_no_model(tmp_path):
    llm = Answers(GROW)
    result = warcoach.compare(VALLEY, llm, pairs=1, workers=1, out=tmp_path)
    assert len(llm.prompts) == result.summary.usage.requests


def test_a_silent_model_that_changes_the_game_by_its_delay_gets_no_verdict(tmp_path):
    class Timed(ColonyGame):
        def start(self, setup, inputs=None):
            match = super().start(setup)
            observe = match.observe

            def slowly():  # It stands for the wall time that passes while a model is asked.
                match._food += 1
                return observe()

            match.observe = slowly
            return match

    result = warcoach.compare(
        Timed(QUIET_COLONY), Answers("{}"), measure="lead", workers=1, out=tmp_path
    )
    assert result.verdict == "undecided" and "no advice in either" in result.reason


def test_a_game_that_says_that_it_cannot_repeat_is_judged_with_a_warning(tmp_path):
    game = Restless(tmp_path / "count", period=2, repeats=False)
    result = warcoach.compare(game, Answers(GROW), workers=1, out=tmp_path / "out")
    assert result.verdict == "helps" and "do not repeat" in result.warnings[0]


@pytest.mark.parametrize("pairs", [3, 200])
def test_arms_that_play_identical_games_stop_within_ten_pairs_and_say_so(tmp_path, pairs):
    result = warcoach.compare(VALLEY, Answers(FORTIFY), pairs=pairs, workers=1, out=tmp_path)
    assert (result.verdict, result.pairs) == ("undecided", min(pairs, 10))
    assert "identical games" in str(result) and "more pairs" not in str(result)


def test_two_scripted_clients_play_an_arm_each(tmp_path):
    llm, other = ScriptedClient([GROW]), ScriptedClient([FORTIFY])
    result = warcoach.compare(VALLEY, llm, against_llm=other, minutes=2, workers=1, out=tmp_path)
    assert result.verdict == "helps" and llm.prompts and other.prompts


def test_a_servers_error_on_one_prompt_is_that_requests_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(broker, "_FIRST_PAUSE", 0.01)

    def answer(request):
        view = request.body["messages"][-1]["content"]
        bad.extend([view] * (len(server.requests) == 3))
        return error(500, "cannot handle this") if view in bad else GROW

    bad = []
    with ModelServer(answer) as server:
        result = compare(server, tmp_path, "--pairs", 1, "--max-wait", 5)
    assert (result["stopped"], result["pairs"], result["usage"]["unanswered"]) == ("played", 1, 1)


def test_a_comparison_with_no_pair_has_no_figure_and_says_why(tmp_path):
    with ModelServer(GROW) as server:
        result = compare(server, tmp_path, "--max-requests", 1)
        assert (result["difference"], result["interval"]) == (None, None)
        page = StudyView(tmp_path, "study").page(None)
        assert page["effects"] == [] and result["interruption"] in page["ending"]["outcome"][0]
        assert "+0.0" not in run("report", tmp_path)
        assert "+0.0" not in (tmp_path / "report/report.md").read_text("utf-8")
        compare(server, tmp_path, "--pairs", 1)
    assert "Stopped" not in json.dumps(StudyView(tmp_path, "study").page(None))


@pytest.mark.parametrize("every", [20, 21])
def test_a_study_is_not_resumed_at_another_pace(tmp_path, every):
    words = ["compare", "--game", VALLEY, "--llm", "fake", "--workers", 1, "--out", tmp_path]
    run(*words, "--pairs", 1, "--every", every)
    with pytest.raises(SetupError, match="every"):
        run(*words, "--pairs", 2)


def test_a_global_with_the_name_of_a_games_attribute_does_not_change_the_game(tmp_path):
    cell = """
import warcoach
from warcoach.tests.helpers.colony import ColonyGame

class Game(ColonyGame):
    def start(self, setup, inputs=None):
        match = super().start(setup)
        match.r = 1
        return match

for pairs in (1, 2):
    r = warcoach.compare(Game(), "fake", pairs=pairs, workers=1, out="out")
print(r.pairs)
"""
    done = subprocess.run([sys.executable, "-c", cell], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"2"], done.stderr
