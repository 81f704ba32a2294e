"""`learn` and `compare` with one function, for a harness that owns the loop."""

import functools
import random
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest

import warcoach
from warcoach import Outcome, SetupError
from warcoach.adapters.games.function import FunctionGame
from warcoach.tests.core.test_at_once import CONTRACT, DuelMatch
from warcoach.tests.helpers.llm_server import ModelServer


def duel(seed, advise, needed=15):
    blows = random.Random(seed).choices(["high", "low", "feint"], k=30)
    return sum(advise({"blow": blow}).get("guard") == blow for blow in blows) >= needed


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import warcoach\n"
        "def match(seed, advise): return advise(dict(minute=9, enemy_base={'halls': 2})) != {}\n"
        "settings = dict(contract='warcraft-reference', pairs=2, workers=1, out='study')\n"
        "print(warcoach.compare(match, **settings).difference)\n"
    )
    said = subprocess.check_output([sys.executable, "mine.py"], cwd=tmp_path)
    assert float(said) == 1


def test_what_is_learned_from_a_lambda_plays_alike_once_compiled(tmp_path):
    def scored(seed, advise):
        blows = random.Random(seed).choices(["high", "low", "feint"], k=30)
        return sum(advise({"blow": blow}).get("guard") == blow for blow in blows) / 16 - 0.9

    learned = warcoach.learn(
        lambda seed, advise: scored(seed, advise),
        contract=DuelMatch.contract,
        games=96,
        workers=2,
        out=tmp_path,
        to=tmp_path / "duel.toml",
    )
    assert learned.test.verdict == "helps"
    advise = runpy.run_path(str(warcoach.compile(learned.file, tmp_path / "duel.py")))["advise"]
    replays = [warcoach.read_replay(path) for path in tmp_path.glob("test/replays/*/*.jsonl")]
    tested = {one.setup.seed: one.end.margin for one in replays if one.had_model}
    assert tested and tested == {seed: scored(seed, advise) for seed in tested}


def test_a_comparison_resumes_unless_the_function_has_changed(tmp_path):
    def compare(needed, pairs):
        game = functools.partial(duel, needed=needed)
        settings = {"pairs": pairs, "min_pairs": pairs, "workers": 1, "out": tmp_path}
        return warcoach.compare(game, contract=CONTRACT, **settings)

    assert compare(15, 2).pairs == 2
    before = (tmp_path / "games.jsonl").read_text()
    assert compare(15, 12).verdict == "helps"
    assert (tmp_path / "games.jsonl").read_text().startswith(before)
    with pytest.raises(SetupError, match="the game has changed"):
        compare(14, 12)


def test_a_model_advises_it_over_http(tmp_path):
    with ModelServer({"guard": "high"}) as server:
        result = warcoach.compare(
            duel,
            llm="chat",
            base_url=server.url,
            model="any",
            contract=DuelMatch.contract,
            needed=1,
            pairs=4,
            in_flight=2,
            workers=1,
            out=tmp_path,
        )
    assert (result.pairs, result.difference, result.reason) == (4, 1, None)


@pytest.mark.parametrize(
    ("returned", "result", "lead"),
    [
        (True, "win", 1),
        (False, "loss", -1),
        ("draw", "draw", 0),
        (0, "draw", 0),
        (-0.25, "loss", -0.25),
        (Outcome("loss", "time", 0.5), "loss", 0.5),
    ],
)
def test_the_forms_of_an_outcome(returned, result, lead):
    outcome = warcoach.play(
        lambda _, advise: advise({"blow": 0}) or returned, contract=CONTRACT
    ).outcome
    assert (outcome.result, outcome.margin) == (result, lead)


def swallows_errors(seed, advise):
    try:
        advise({"blow": object()})
    except Exception:
        return "loss"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda seed, advise: "win", "never called advise"),
        (lambda seed, advise: advise({})["guard"], "no advice, the function raised KeyError"),
        (lambda seed, advise: advise({}) or None, "returned None, which is no outcome"),
        (lambda seed, advise: advise({}) or 1532, "returned 1532, which is no outcome"),
        (lambda seed, advise: advise({}) or [1, -1], r"returned \[1, -1\], which is no outcome"),
        (lambda seed: "win", r"must take \(seed, advise\)"),
        (swallows_errors, "advise cannot use what it was given"),
    ],
)
@pytest.mark.parametrize("run", [warcoach.learn, warcoach.compare])
def test_a_mistake_shows_before_any_study_begins(tmp_path, run, function, message):
    with pytest.raises(SetupError, match=message):
        run(function, contract=CONTRACT, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_it_needs_a_contract():
    with pytest.raises(SetupError, match="contract="):
        warcoach.compare(duel)


def test_a_harness_may_call_from_its_own_threads():
    def match(seed, advise):
        with ThreadPoolExecutor(4) as pool:
            blows = ["high", "low"] * 20
            return [*pool.map(lambda blow: advise({"blow": blow})["guard"], blows)] == blows

    game = FunctionGame(match, CONTRACT)
    assert warcoach.play(game).outcome.result == "win"


def test_a_match_that_is_closed_early_lets_its_function_clean_up():
    cleaned = []

    def match(seed, advise):
        try:
            return duel(seed, advise)
        finally:
            cleaned.append(threading.current_thread())

    FunctionGame(match, CONTRACT).start(warcoach.Setup(game="any")).close()
    assert cleaned and not cleaned[0].is_alive()


def fishing(seed, advise):
    """Never to sail loses every match, and to stay in port only in a gale wins them all."""
    winds = random.Random(seed).choices(range(8), k=24)
    sails = (wind for wind in winds if advise({"wind": wind}).get("trip") != "port")
    return Outcome("win" if sum(2 if wind < 6 else -3 for wind in sails) > 18 else "loss", "time")


def test_advice_that_helps_only_at_rare_moments_is_found_from_wins_and_losses_alone(tmp_path):
    contract = warcoach.Contract(
        name="boat", fields={"trip": warcoach.Choice(options=["sea", "port"])}
    )
    places = {"out": tmp_path, "to": tmp_path / "boat.toml", "workers": 1}
    learned = warcoach.learn(fishing, contract=contract, games=240, **places)
    assert learned.test.verdict == "helps"
    advised = [learned.contract.advised(warcoach.Observation({"wind": n})) for n in (2, 7)]
    assert [one.get("trip") == "port" for one in advised] == [False, True]


def test_learning_again_forbids_nothing_that_the_earlier_playbook_advises(tmp_path):
    def siege(seed, advise):
        rams = random.Random(seed).choices([True, False], [3, 7], k=8)
        return 0.5 - sum((advise({"ram": ram}).get("move") == "brace") != ram for ram in rams) / 6

    move = warcoach.Choice(options=["shoot", "brace"], optional=True)
    brace = warcoach.Rule(when="ram", advise={"move": "brace"})
    contract = warcoach.Contract(name="siege", fields={"move": move}, playbook=[brace])
    learned = warcoach.learn(siege, contract=contract, games=160, pairs=1, workers=1, out=tmp_path)
    tested = attrs.evolve(contract, playbook=[brace, *learned.tried])
    assert tested.advised(warcoach.Observation({"ram": True})) == {"move": "brace"}
