"""A resumed study is the same experiment, or it is refused."""

import pytest

from warcoach import SetupError
from warcoach.adapters.arena.bots import read_bot
from warcoach.adapters.arena.local_ladder import enter_bots
from warcoach.adapters.storage.code import imported_by
from warcoach.adapters.storage.ladder import LadderStore
from warcoach.tests.helpers.colony import GROW
from warcoach.tests.helpers.command import warcoach
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, run, run_json

BOT = """
import openwar3

class Mine(openwar3.Bot):
    def on_advice(self, g, plan):
        import tactics
"""
GAME = """
from pathlib import Path
import attrs, rules
from warcoach.tests.helpers.colony import COLONY, ColonyGame, ColonyMatch

class Match(ColonyMatch):
    contract = attrs.evolve(COLONY, instructions=Path("instructions.txt").read_text())

class Game(ColonyGame):
    def start(self, setup, inputs=None):
        return Match(setup)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_every_way_of_importing_is_followed_and_libraries_are_not(tmp_path):
    main = "import json, attrs, warcoach\nfrom kit import a\ndef f():\n import_module('late')\n"
    files = {"bot/main.py": main + "import shelf, missing", "bot/kit/a.py": "from .b import x"}
    write(tmp_path, files | dict.fromkeys(["bot/kit/b.py", "bot/late.py", "lib/shelf.py"], ""))
    write(tmp_path, {"bot/unused.py": ""})
    assert list(imported_by(tmp_path / "bot/main.py")) == ["kit.a", "kit.b", "late", "shelf"]


def test_a_module_that_the_bot_imports_late_is_part_of_the_experiment(tmp_path):
    write(tmp_path, {"bot.py": BOT, "tactics.py": "RUSH = 1"})
    words = ["compare", "--bot", tmp_path / "bot.py", "--minutes", 0.1, "--workers", 1]
    words += ["--out", tmp_path / "out"]
    run(*words, "--pairs", 1)
    write(tmp_path, {"tactics.py": "RUSH = 2"})
    with pytest.raises(SetupError, match="the bot's module tactics has changed"):
        run(*words, "--pairs", 2)
    write(tmp_path, {"tactics.py": "RUSH = 1", "notes.py": ""})
    assert run_json(*words, "--pairs", 2)["pairs"] == 2


def test_an_edit_during_the_run_stops_it(tmp_path):
    write(tmp_path, {"bot.py": BOT, "tactics.py": "RUSH = 1"})
    with ModelServer(lambda _: write(tmp_path, {"tactics.py": "RUSH = 2"}) or "{}") as server:
        words = ["compare", "--bot", tmp_path / "bot.py", "--minutes", 0.1, "--workers", 1]
        with pytest.raises(SetupError, match=r"tactics\.py has changed"):
            run(*words, "--base-url", server.url, "--out", tmp_path / "out")


def test_so_are_the_code_and_the_contract_of_ones_own_game(tmp_path):
    files = {"mine.py": GAME, "rules.py": "FOOD = 1", "instructions.txt": "Advise."}
    write(tmp_path, files)
    words = ["compare", "--game", "mine:Game", "--llm", "fake", "--workers", 1, "--out", "out"]
    warcoach(*words, "--pairs", 1, cwd=tmp_path)
    for name, what in (("rules.py", "the module rules"), ("instructions.txt", "the contract")):
        write(tmp_path, files | {name: files[name] + "0"})
        assert f"{what} has changed" in warcoach(*words, cwd=tmp_path, exits=2).stderr


def test_so_is_the_model_behind_a_profile_and_a_dry_run_prices_as_the_run_does(tmp_path):
    with ModelServer(GROW) as server:

        def words(model, price):
            profile = f'[mine]\nbase_url = "{server.url}"\nmodel = "{model}"\n'
            write(tmp_path, {"p.toml": f"{profile}input_price = 1\noutput_price = {price}"})
            flags = ["--llm", "mine", "--profiles", tmp_path / "p.toml", "--input-price", 3]
            return ["compare", "--game", VALLEY, *flags, "--pairs", 1, "--out", tmp_path / "out"]

        guess, real = run_json(*words("a", 10), "--dry-run"), run_json(*words("a", 10))
        for cost, used in ((guess["cost"], guess), (real["cost"], real["usage"])):
            assert cost == pytest.approx(
                (3 * used["input_tokens"] + 10 * used["output_tokens"]) / 1e6
            )
        assert run_json(*words("a", 20))["pairs"] == 1
        with pytest.raises(SetupError, match=r"the model .* has changed"):
            run(*words("b", 10))


def test_a_ladders_bot_is_a_new_version_when_its_modules_or_its_model_change(tmp_path):
    write(tmp_path, {"mine.py": BOT, "tactics.py": "RUSH = 1"})
    store, bots = LadderStore(tmp_path, writable=True), [read_bot(str(tmp_path / "mine.py"))]

    def label(behind):
        return next(iter(enter_bots(store, bots, "rts", "flags", behind)))

    assert (label("a"), label("a"), label("b")) == ("mine@1", "mine@1", "mine@2")
    write(tmp_path, {"tactics.py": "RUSH = 2"})
    assert label("b") == "mine@3"


def test_a_study_whose_games_now_play_otherwise_is_refused_and_stays_readable(tmp_path):
    game = GAME.replace(
        "return Match(setup)",
        """match = Match(setup)
        match._food = int(Path("food.txt").read_text())
        return match""",
    )
    write(tmp_path, {"mine.py": game, "rules.py": "", "instructions.txt": "", "food.txt": "1"})
    words = ["compare", "--game", "mine:Game", "--llm", "fake", "--workers", 1, "--out", "out"]
    warcoach(*words, "--pairs", 1, cwd=tmp_path)
    write(tmp_path, {"food.txt": "9"})
    assert "now plays otherwise" in warcoach(*words, cwd=tmp_path, exits=2).stderr
    assert run_json("report", tmp_path / "out")["pairs"] == 1
