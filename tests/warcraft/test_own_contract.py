"""A bot's own contract, strategy and facts act alike under every command."""

from pathlib import Path

import pytest

import warcoach
from warcoach.adapters.llm.stand_ins import ScriptedClient
from warcoach.domain.replay.records import NoticeRecord
from warcoach.tests.helpers.study_games import run, run_json

BOT = """
import warcoach
from openwar3 import Bot

class Spender(Bot):
    def on_tick(self, g):
        for hall in g.my_buildings(["htow"]):
            if g.clock() > 8 and not g.queue(hall):
                g.train(hall, "hpea")

class Mine(warcoach.Coached, Spender):
    coach_contract = "mine.toml"
    coach_strategy = "Scout early."

    def coach_facts(self, g):
        return {"waiting_for": "40 food"}

    def on_tick(self, g):
        super().on_tick(g)
        if self.advice and "scout" in self.advice:
            self.advisor.veto("scout", "no one is free")

    def on_end(self, g, reason):
        super().on_end(g, reason)
        print(self.advisor.status().ok, len(g.my_workers()))
"""
CONTRACT = """extends = "warcraft"
name = "mine"

[fields.scout]
kind = "choice"
options = ["base", "expansion"]
optional = true
"""
RULE = '[[playbook]]\nwhen = "waiting_for == \'40 food\'"\nadvise = { scout = "base" }\n'


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "mine.toml").write_text(CONTRACT, "utf-8")
    (tmp_path / "ruled.toml").write_text(f'extends = "mine.toml"\n{RULE}', "utf-8")
    (tmp_path / "bot.py").write_text(BOT, "utf-8")
    return tmp_path / "bot.py"


def played(bot, reply):
    llm = ScriptedClient([reply] * 20)
    result = warcoach.play("rts", llm, bot=bot, minutes=0.8, every=10, out=bot.parent / "runs")
    *_, printed = warcoach.read_replay(result.replay).of_type(NoticeRecord)
    return llm, result, [int(word) for word in printed.text.split()[-2:]]


def test_the_model_gets_the_bots_contract_strategy_and_facts_and_the_replay_verifies(bot):
    llm, result, (usable, _) = played(bot, {"scout": "base"})
    system, view = llm.prompts[-1].messages[0].content, llm.prompts[-1].view
    assert '"scout"' in system and "Scout early." in system
    assert "waiting_for: 40 food" in view and "no one is free" in view
    assert usable == result.status.ok > 0
    (bot.parent / "mine.toml").unlink()
    assert "identical" in run("replay", result.replay).lower()


def test_an_avoid_holds_back_the_bots_own_spending(bot):
    workers = [played(bot, reply)[2][1] for reply in ({"avoid": ["hpea"]}, {"posture": None})]
    assert workers[0] < workers[1]


def test_the_contract_flag_overrides_the_bots_own_in_a_study(bot):
    flags = ["--bot", bot, "--minutes", "0.3", "--pairs", "1", "--workers", "1"]
    out = bot.parent / "study"
    run_json("compare", *flags, "--contract", bot.parent / "ruled.toml", "--out", out)
    last = warcoach.read_replay(out / "replays/000/000000.jsonl").decisions()[-1]
    assert last.plan["scout"] == "base"
    assert [(one.field, one.adopted) for one in last.verdicts] == [("scout", False)]


@pytest.mark.parametrize("race", ["human", "orc"])
def test_the_ordinary_examples_run_without_an_exception(race):
    file = Path(__file__).parents[2] / f"examples/ordinary/{race}_bot.py"
    result = warcoach.play("rts", "fake", bot=file, race=race, opponent="level-1", minutes=6)
    assert (result.first_error, result.status.failed) == (None, 0)
