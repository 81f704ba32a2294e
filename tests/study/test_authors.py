"""An author's questions: which bot, which contract, on what, and against whom next."""

import json
from pathlib import Path

import attrs
import pytest

import warcoach
from warcoach import Setup, SetupError
from warcoach.adapters.games.rts import RtsGame
from warcoach.application.study.compare import RULES, arm_of, design_comparison
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.study import formatting
from warcoach.domain.study.progress import StudyProgress
from warcoach.domain.study.records import GameRecord
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.study_games import run, run_json

BOT = """
import importlib, sys
from pathlib import Path
sys.path.append(str(Path(__file__).parent / "lib"))
from openwar3 import Bot
import tactics

class Mine(Bot):
    def on_start(self, g):
        print("version", tactics.VERSION, importlib.import_module("tactics").VERSION)
"""
CONTRACT = """
extends = "warcraft"
[[playbook]]
when = "minute >= 0"
advise = {{ posture = "{}" }}
"""
SHORT = ("--minutes", 0.2, "--pairs", 2, "--workers", 1, "--out", "out")
BOTS = ("compare", "--bot", "new/bot.py", "--against-bot", "old/bot.py", *SHORT)


@pytest.fixture(autouse=True)
def _an_authors_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for version in ("new", "old"):
        Path(version, "lib").mkdir(parents=True)
        Path(version, "bot.py").write_text(BOT)
        Path(version, "lib", "tactics.py").write_text(f"VERSION = {version!r}\n")
    for posture in ("hold", "defend"):
        Path(f"{posture}.toml").write_text(CONTRACT.format(posture))


def replays():
    files = sorted(Path("out", "replays").rglob("*.jsonl*"))
    return [warcoach.read_replay(file) for file in files]


def append(path, text="\nUNUSED = 1\n"):
    before = Path(path).read_text()
    Path(path).write_text(before + text)
    return before


def test_two_bots_play_unadvised_each_with_its_own_modules():
    said = run(*BOTS)
    assert "bot new/bot.py against bot old/bot.py" in said
    assert "Measured on: bot new/bot.py, old/bot.py; opponent rules; map crossing;" in said
    played = replays()
    assert len(played) == 8
    for replay in played:
        version = replay.setup.options["bot"].partition("/")[0]
        texts = [getattr(record, "text", "") for record in replay.records]
        assert f"your bot prints: version {version} {version}" in texts
        assert replay.options.llm == "off"


def test_resuming_notices_a_change_to_either_bot_or_its_modules():
    run(*BOTS)
    for file, named in {
        "new/bot.py": "the bot new/bot.py has changed",
        "old/bot.py": "the bot old/bot.py has changed",
        "new/lib/tactics.py": "module tactics of new/bot.py has changed",
        "old/lib/tactics.py": "module tactics of old/bot.py has changed",
    }.items():
        before = append(file)
        with pytest.raises(SetupError, match=named):
            run(*BOTS)
        Path(file).write_text(before)
    assert run_json(*BOTS)["games"] == 8


def test_advice_that_is_asked_for_goes_to_each_bot_that_takes_it():
    Path("coached.py").write_text(BOT.replace("import tactics", "").partition("class")[0] + COACHED)
    options = {"minutes": 0.2, "pairs": 1, "workers": 1, "bot": Path("coached.py")}

    def advisors(llm, against_bot):
        cells = warcoach.compare("rts", llm, against_bot=against_bot, **options).summary.cells
        return [cell.requests > 0 for cell in cells]

    assert advisors(None, "built-in") == [False, False]
    assert advisors("fake", "built-in") == [True, True]
    assert advisors("heuristic", Path("old/bot.py")) == [True, False]


COACHED = """
class Mine(Bot):
    coach_contract = "hold.toml"
    def on_advice(self, g, plan): pass
"""


def test_two_contracts_have_one_advisor_and_resuming_notices_a_change_to_either():
    flags = ("compare", "--contract", "hold.toml", "--against-contract", "defend.toml", *SHORT)
    result = run_json(*flags)
    assert "contract hold.toml" in result["arm"]
    assert "contract defend.toml" in result["baseline"]
    for at, replay in enumerate(replays()):
        assert replay.options.llm == "heuristic"
        last_rule = json.dumps(replay.contract.to_dict()["playbook"][-1])
        assert ("hold", "defend")[at // 2 % 2] in last_rule
    for file in ("hold.toml", "defend.toml"):
        before = append(file, '[[playbook]]\nwhen = "minute > 9"\nadvise = { posture = "attack" }')
        with pytest.raises(SetupError, match=f"the contract {file} has changed"):
            run(*flags)
        Path(file).write_text(before)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--against-contract", "hold.toml", "--llm", "off"], "needs an advisor in both arms"),
        (["--against-contract", "hold.toml", "--bot", "new/bot.py"], "takes no advice"),
        (["--against-bot", "built-in", "--bot", "new/bot.py", "--placebo"], "takes no advice"),
        (["--against-bot", "gone.py"], "gone.py cannot be read"),
        (["--against-bot", ""], "this one is empty"),
        (["--against-bot", "old/bot.py", "--game", "skirmish"], "bot"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(flags, message):
    with pytest.raises(SetupError, match=message):
        run("compare", *flags, *SHORT)


def test_both_arms_get_a_seeds_draw_and_the_verdict_lists_what_was_drawn():
    draws = ("--race", "random", "--enemy-race", "random", "--map", "random")
    measured = run_json("compare", *draws, *SHORT, "--pairs", 4)["measured_on"]
    drawn = [
        (r.setup.map, r.setup.options["race"], r.setup.options["enemy_race"]) for r in replays()
    ]
    assert drawn == [one for one in drawn[::4] for _ in range(4)]
    assert len(set(drawn)) > 1
    for at, name in enumerate(("map", "race", "enemy_race")):
        assert measured[name] == sorted({one[at] for one in drawn})


def test_a_sweep_has_bots_and_contracts_as_axes():
    Path("coached.py").write_text("from openwar3 import Bot\n" + COACHED)
    Path("spec.toml").write_text(
        'game = "rts"\npairs = 1\nminutes = 0.2\nmaps = ["random"]\n'
        'bots = ["built-in", "coached.py"]\ncontracts = ["hold.toml", "defend.toml"]\n'
    )
    cells = run_json("sweep", "spec.toml", "--workers", 1, "--out", "out")["cells"]
    assert [(cell["bot"], cell["contract"]) for cell in cells] == [
        (bot, contract)
        for bot in ("built-in", "coached.py")
        for contract in ("hold.toml", "defend.toml")
    ]
    assert [r.setup.options.get("bot") for r in replays()] == [None] * 4 + ["coached.py"] * 4
    assert {r.setup.map for r in replays()} < set(RtsGame().info.maps)


@pytest.mark.parametrize(
    ("opponent", "result", "level"),
    [
        ("rules", "loss", "level-1"),
        ("level-5", "loss", "level-3"),
        ("level-2", "loss", "level-1"),
        ("level-1", "loss", None),
        ("idle", "win", "level-3"),
        ("level-4", "win", "level-5"),
        ("level-5", "win", None),
        ("level-3", "draw", None),
    ],
)
def test_a_one_sided_comparison_names_the_level_to_try(opponent, result, level):
    arm = arm_of(RULES, ModelOptions(), "none")
    setup = Setup(game="rts", opponent=opponent)
    study = design_comparison(RtsGame(), setup, arm, attrs.evolve(arm, name="other"), pairs=20)
    games = [GameRecord(index=index, result=result) for index in range(80)]
    summary = summarise(StudyProgress(study, games))
    assert (summary.to_dict()["cause"], summary.to_dict()["try_opponent"]) == ("one_sided", level)
    advice = f"Try --opponent {level}," if level else "Change the opponent"
    assert advice in " ".join(formatting.details(summary))
