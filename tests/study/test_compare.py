import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs
import pytest

from warcoach import Completion, ProviderError, Setup, SetupError
from warcoach.adapters.storage.results import ResultsWriter, new_folder
from warcoach.application.study.compare import RULES, Extras, arm_of, design_comparison
from warcoach.application.study.loop import Loop
from warcoach.application.study.run import run_study
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.llm.ref import ModelRef
from warcoach.domain.study import formatting
from warcoach.domain.study.progress import StudyProgress
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.colony import FORTIFY, GROW, Answers
from warcoach.tests.helpers.learning_games import RAIDS
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, InlineRunner, Valley, run, run_json

MODEL = ModelRef(name="sage", llm="chat", model="sage")


def compare(client, pairs=100, minutes=2.0, **choices):
    arms = (arm_of(advisor, ModelOptions(), "none") for advisor in (MODEL, RULES))
    setup = Setup(game=VALLEY, minutes=minutes)
    study = design_comparison(Valley(), setup, *arms, pairs=pairs, **choices)
    with TemporaryDirectory() as folder, ResultsWriter(Path(folder), study) as store:
        result = run_study(study, Loop(InlineRunner(sage=client)), store)
        return store.progress(), result.summary, list(store.games())


def test_it_stops_as_soon_as_a_gain_is_clear_and_gives_the_cost():
    _, summary, records = compare(Answers(Completion(GROW, False, 100, 10, cost=0.01)))
    (effect,) = summary.effects
    assert effect.verdict == "helps"
    assert 0 < effect.interval[0] < effect.difference <= effect.interval[1]
    assert len(records) < 4 * (summary.pairs + 1) < 60
    assert summary.cost == pytest.approx(0.01 * summary.usage.requests)
    assert compare(Answers(GROW), pairs=summary.pairs - 1)[1].effects[0].more_pairs == 1


def test_advice_that_changes_nothing_is_equivalent():
    summary = compare(Answers(FORTIFY), minutes=2.5, margin=0.6)[1]
    assert (summary.effects[0].verdict, summary.effects[0].difference) == ("equivalent", 0)
    assert "Both arms played identical games." in summary.notes


def test_the_final_lead_can_decide_where_nobody_wins():
    assert compare(Answers(GROW), 30, minutes=1.0)[1].effects[0].verdict == "undecided"
    by_lead = compare(Answers(GROW), minutes=1.0, measure="lead")[1].effects[0]
    assert (by_lead.verdict, by_lead.other_difference) == ("helps", 0)


def test_the_order_of_finishing_and_games_past_the_answer_change_nothing():
    progress, summary, records = compare(Answers(GROW))
    late = [attrs.evolve(records[0], index=index) for index in range(200, 240)]
    shuffled = random.Random(1).sample(records + late, len(records) + len(late))
    assert summarise(StudyProgress(progress.study, shuffled)) == summary


def test_extra_arms_show_the_field_that_matters_and_what_latency_costs():
    plan = json.dumps({"stance": "grow", "crew": {"farm": 3, "mine": 1}})
    extras = Extras(placebo=True, by_field=True, latencies=[200])
    summary = compare(Answers(plan), minutes=2.25, margin=0.4, extras=extras)[1]
    verdicts = {
        e.arm: e.cause or e.verdict for e in summary.effects if e.kind in ("field", "latency")
    }
    assert verdicts == {
        "sage, only stance": "helps",
        "sage, only crew": "identical",
        "sage, 200 s late": "identical",
    }
    over_rules, under_model = (e for e in summary.effects if e.kind == "placebo")
    assert over_rules.arm == under_model.baseline == "the placebo (no model)"
    assert over_rules.difference > 0
    assert under_model.difference == pytest.approx(
        summary.effects[0].difference - over_rules.difference
    )


def test_a_model_that_never_answers_is_not_called_equivalent():
    progress, summary, _ = compare(Answers(ProviderError("refused")), margin=0.9)
    assert progress.hopeless.cause == "no_answers"
    assert (summary.effects[0].verdict, summary.pairs) == ("undecided", 3)
    assert "100%" in summary.warnings[0]
    assert "refused" in summary.warnings[0]


def test_failures_are_counted_by_kind_and_said_first(tmp_path):
    with ModelServer(*["no idea", GROW] * 40) as server:
        words = ["--game", VALLEY, "--base-url", server.url, "--no-cache", "--out", tmp_path]
        assert run("compare", *words, "--pairs", 2).startswith("Warning: ")
        result = run_json("compare", *words, "--pairs", 2)
    assert next(iter(result)) == "warnings"
    assert result["cells"][0]["invalid_rate"] == pytest.approx(0.5, abs=0.1)
    assert result["cells"][0]["fallbacks"] == result["usage"]["invalid"]
    assert (result["verdict"], result["pairs"]) == ("undecided", 2)


def test_two_models_and_then_more_pairs_in_the_same_folder(tmp_path):
    with ModelServer(lambda request: GROW if request.body["model"] == "a" else FORTIFY) as server:
        words = ["compare", "--game", VALLEY, "--minutes", 2, "--base-url", server.url]
        words += ["--model", "b", "--against-model", "a", "--out", tmp_path, "--workers", 1]
        assert run_json(*words, "--pairs", 2)["more_pairs"] > 0
        result = run_json(*words)
    assert (result["verdict"], result["arm"], result["baseline"]) == ("hurts", "b", "a")


def test_two_strategies_reach_the_model(tmp_path):
    def obey(request):
        return GROW if "Grow fast" in request.body["messages"][0]["content"] else FORTIFY

    with ModelServer(obey) as server:
        result = run_json(
            *("compare", "--game", VALLEY, "--minutes", 2, "--base-url", server.url),
            *("--strategy", "Grow fast.", "--against-strategy", "Dig in.", "--pairs", 2),
            *("--out", tmp_path, "--workers", 1),
        )
    assert result["difference"] > 0.5
    assert result["baseline"].endswith("strategy Dig in.")


def test_random_advice_hurts_a_bot_that_wins_alone(tmp_path):
    game = ["--game", RAIDS, "--opponent", "few", "--minutes", 2.1, "--workers", 1]
    said = run("compare", *game, "--llm", "fake", "--out", tmp_path)
    assert said.startswith("Hurts: random replies (no model) against rules alone.")
    assert "No model took part" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--game", "skirmish"], "has no heuristic"),
        (["--game", "skirmish", "--llm", "fake", "--by-field"], "games that take advice"),
        (["--game", VALLEY, "--llm", "fake", "--margin", 10], "0.1 for 10 points"),
        (["--game", VALLEY, "--llm", "fake", "--pairs", 0], "pairs must be 1 or more"),
        (["--game", VALLEY, "--llm", "fake", "--latencies", "soon"], "game seconds"),
        (["--game", VALLEY, "--llm", "fake", "--against-model", "x"], "needs a server"),
        (["--game", VALLEY, "--llm", "chat"], "needs --base-url"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(tmp_path, words, message):
    with pytest.raises(SetupError, match=message):
        run("compare", *words, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_stand_in_is_never_shown_as_a_model():
    assert ModelRef(name="gpt", llm="fake").label == "random replies (no model)"
    assert "Cost: unknown" in "".join(formatting.details(compare(Answers(GROW), pairs=1)[1]))


def test_runs_that_start_in_the_same_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "noon")
    names = [new_folder(tmp_path / "runs", "compare-valley").name for _ in range(2)]
    assert names == ["noon-compare-valley", "noon-compare-valley-2"]


def test_it_plays_the_least_pairs_that_it_is_asked_for_and_so_narrows_its_interval():
    soon, later = (compare(Answers(GROW), min_pairs=least)[1] for least in (0, 20))
    assert soon.pairs < later.pairs == 20
    assert later.effects[0].interval[0] > soon.effects[0].interval[0] > 0
