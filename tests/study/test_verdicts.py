"""A verdict needs games that count."""

import random

import pytest

import warcoach
from warcoach import Setup
from warcoach.adapters.storage.results import Results
from warcoach.domain.llm.ref import ModelRef
from warcoach.domain.study.design import Arm, Question, Study
from warcoach.domain.study.progress import StudyProgress
from warcoach.domain.study.records import GameRecord
from warcoach.domain.study.statistics import wilson
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.colony import GROW, Answers, ColonyGame, ColonyMatch
from warcoach.tests.helpers.llm_server import ModelServer, error
from warcoach.tests.helpers.study_games import VALLEY, run, run_json, write_spec

BOT = """
import openwar3

class Mine(openwar3.Bot):
    def on_advice(self, g, plan):
        pass

    def {hook}(self, g, *more):
        raise KeyError("<oops>")
"""


def test_an_unusable_model_gets_no_verdict_and_is_heard_once_mended(tmp_path):
    with ModelServer("!!!!") as server:
        words = ["compare", "--game", VALLEY, "--minutes", 2, "--base-url", server.url]
        words += ["--workers", 1, "--no-cache"]
        result = run_json(*words, "--out", tmp_path / "a")
        assert (result["verdict"], result["cause"]) == ("undecided", "unusable")
        assert (result["stopped"], result["pairs"]) == ("no_verdict", 3)
        assert f"No verdict: {result['reason']}." in run(*words, "--out", tmp_path / "a")
        server.script = [GROW]
        assert run_json(*words, "--out", tmp_path / "b")["verdict"] == "helps"


@pytest.mark.parametrize("hook", ["on_start", "on_tick", "on_advice", "on_end"])
def test_a_bot_that_raises_gets_no_verdict_and_its_traceback_is_shown_once(tmp_path, hook):
    (bot := tmp_path / "bot.py").write_text(BOT.format(hook=hook))
    words = ["compare", "--bot", bot, "--minutes", 0.2, "--workers", 1, "--out", tmp_path / "out"]
    words += ["--llm", "fake"]  # with no playbook, the heuristic would never call on_advice
    result = run_json(*words)
    assert (result["verdict"], result["cause"], result["pairs"]) == ("undecided", "bot_error", 1)
    each = {"on_start": [2, 2], "on_tick": [40, 40], "on_advice": [2, 0], "on_end": [2, 2]}[hook]
    assert [cell["bot_errors"] for cell in result["cells"]] == each
    assert f"in {hook}" in result["traceback"]
    assert run(*words).count("KeyError: '<oops>'") == 1
    if hook == "on_advice":
        run("report", tmp_path / "out")
        for name in ("report.html", "report.md"):
            assert (tmp_path / "out/report" / name).read_text("utf-8").count("Traceback") == 1


def test_a_crash_gets_no_verdict_and_stops_the_comparison(tmp_path):
    words = ["--game", VALLEY, "--map", "faulty", "--llm", "fake", "--workers", 1]
    result = run_json("compare", *words, "--out", tmp_path)
    assert (result["verdict"], result["cause"], result["pairs"]) == ("undecided", "crash", 2)
    assert len(result["warnings"]) == 2


def test_a_sweep_warns_of_the_one_cell_whose_prompt_is_refused_and_does_not_rank_it(tmp_path):
    def answer(request):
        refused = "Plan 7." in request.body["messages"][0]["content"]
        return error(400, "flagged by moderation") if refused else GROW

    plans = "\n".join(f's{n} = "Plan {n}."' for n in range(16))
    spec = write_spec(tmp_path, f"minutes = 1.25\n[strategies]\n{plans}", pairs=2)
    with ModelServer(answer) as server:
        words = ["--base-url", server.url, "--no-cache", "--workers", 1, "--out", tmp_path / "out"]
        result = run_json("sweep", spec, *words)
    (warning,) = result["warnings"]
    assert "strategy s7: " in warning
    names = [place["name"] for place in result["ranking"]["places"]]
    assert len(names) == 15 and "strategy s7" not in names
    assert "strategy s7" in result["ranking"]["left_out"][0]


def test_a_sweep_whose_model_is_unusable_stops_early_and_finds_nothing(tmp_path):
    with ModelServer("!!!!") as server:
        models = f'[models]\nnone = {{llm = "off"}}\nsage = {{base_url = "{server.url}"}}'
        spec = write_spec(tmp_path, models, pairs=100)
        result = run_json("sweep", spec, "--no-cache", "--workers", 1, "--out", tmp_path / "out")
    assert (result["stopped"], result["ranking"]) == ("no_verdict", None)
    assert "sage" in result["reason"]
    assert result["games"] < 20


def compared(game, measure="result"):
    """*game* gives a result and a lead, for the tested arm if it is given True."""
    off = ModelRef(name="off", llm="off")
    study = Study(
        kind="compare",
        name="toy",
        game_version="1",
        seed=0,
        pairs=200,
        arms=[Arm(name=name, advisor=off) for name in "ab"],
        setups=[Setup(game="toy")],
        questions=[Question("main", 0, 1)],
        measure=measure,
    )
    progress = StudyProgress(study)
    for index in range(study.games):
        result, lead = game(study.cell_of(index) == 0)
        progress.add(GameRecord(index=index, result=result, lead=lead))
        if progress.finished:
            break
    return summarise(progress)


@pytest.mark.parametrize("result", ["win", "loss", "draw"])
def test_games_that_all_end_alike_get_no_verdict_and_stop_early(result):
    summary = compared(lambda tested: (result, 0.0))
    assert (summary.effects[0].verdict, summary.effects[0].cause) == ("undecided", "one_sided")
    assert summary.pairs == 15


def test_the_lead_decides_among_lost_games_unless_it_is_stuck_too():
    assert compared(lambda a: ("loss", -0.2 if a else -0.8), "lead").effects[0].verdict == "helps"
    for stuck in (-0.97, 0.0):
        assert compared(lambda _: ("loss", stuck), "lead").effects[0].cause == "one_sided"  # noqa: B023


def test_stopping_for_one_sided_games_seldom_hides_a_gain_from_nothing():
    chance = random.Random(5)

    def game(tested):
        return "win" if tested and chance.random() < 0.2 else "loss", 0.0

    assert sum(compared(game).effects[0].verdict == "helps" for _ in range(20)) >= 19


def test_a_game_may_give_numpy_values(tmp_path):
    numpy = pytest.importorskip("numpy")

    class Match(ColonyMatch):
        @property
        def outcome(self):
            end = super().outcome
            return end and warcoach.Outcome(end.result, end.ended_by, numpy.float32(end.margin))

        def step(self, plan):
            super().step(plan)
            self.game_seconds = numpy.float32(self.game_seconds)
            verdicts = [warcoach.Verdict("stance", numpy.True_)] if plan else []
            return warcoach.Step(verdicts, inputs={"roll": numpy.int64(3)})

        def scene(self):
            piece = warcoach.Piece(numpy.int64(1), "a", "unit", 0, *numpy.ones(4, "float32"))
            return warcoach.Scene([piece], {"food": numpy.arange(2)})

    class Game(ColonyGame):
        def start(self, setup, inputs=None):
            return Match(setup)

    result = warcoach.compare(Game(), Answers(GROW), workers=1, out=tmp_path)
    assert (result.verdict, result.warnings) == ("helps", [])
    replay = Results(tmp_path).replay(0)
    assert all(part in replay for part in (b'"roll":3', b'"verdict"', b'"frames"', b'"end"'))


@pytest.mark.parametrize("sides", [1, 2])
def test_a_game_that_ignores_the_side_is_not_counted_twice(tmp_path, sides):
    class Solo(ColonyGame):
        info = warcoach.GameInfo(name="solo", sides=sides)

        def start(self, setup, inputs=None):
            return ColonyMatch(Setup(game="solo", seed=setup.seed, minutes=2))

    summary = warcoach.compare(Solo(), Answers(GROW), pairs=5, workers=1, out=tmp_path).summary
    assert summary.games == 10 * sides
    assert summary.cells[0].interval == pytest.approx(wilson(5, 5), abs=1e-5)
    assert any("sides=1" in note for note in summary.notes) == (sides == 2)


def test_a_bot_that_seeds_the_global_generator_plays_the_same_at_any_scale(tmp_path):
    (bot := tmp_path / "bot.py").write_text(
        "import random, openwar3\n"
        "random.seed(7)\n"
        "class Mine(openwar3.Bot):\n"
        "    def on_advice(self, g, plan): pass\n"
        "    def on_tick(self, g):\n"
        "        for unit in g.my_workers()[:1]:\n"
        "            g.move(unit, unit.x + random.randint(-300, 300), unit.y)\n"
    )

    def hashes(name, *scale):
        words = ["compare", "--bot", bot, "--minutes", 0.3, "--every", 3, "--pairs", 2]
        result = run_json(*words, "--max-requests", 9999, *scale, "--out", tmp_path / name)
        assert not result["warnings"]
        return {game.index: game.state_hash for game in Results(tmp_path / name).games()}

    assert hashes("a", "--in-flight", 4, "--workers", 2) == hashes("b", "--workers", 1)
