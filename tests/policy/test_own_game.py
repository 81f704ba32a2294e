"""A user's turn-based game: the guide's, and others with levers and values of their own."""

import json
import re
import runpy
import shlex
import sys

import attrs
import jsonschema
import pytest

import warcoach
from warcoach import (
    Action,
    ActionKind,
    Lever,
    Manual,
    Observation,
    Offer,
    Policy,
    Rulebook,
    SetupError,
    StrategySpec,
    Turn,
)
from warcoach.domain.structuring import structure, unstructure
from warcoach.testing import ScriptedClient, check_game
from warcoach.tests.helpers import command
from warcoach.tests.helpers.market import reply
from warcoach.tests.helpers.pages import blocks

NIM = "nim_game:NimGame"
POKER = """
name = "poker"
actions.bet = { params = ["size"] }

[levers]
style = ["calm", "bold"]
max_bet = { low = 0, high = 100 }
fold_below = { share_of = "chips" }
bluff = []
"""


class BetTurn(Turn):
    def legal_actions(self):
        return [Offer("bet", {"size": ["all-in", 10, 20]})]


BETTING = Rulebook(Manual(name="poker", actions={"bet": ActionKind(params=["size"])}), BetTurn)


@pytest.fixture
def guide(tmp_path, monkeypatch):
    for name, code in zip(("nim", "nim_game"), blocks("policy.md", "python"), strict=True):
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("nim", None)


@pytest.fixture
def poker(tmp_path):
    (tmp_path / "poker.toml").write_text(POKER)
    return warcoach.load_manual(tmp_path / "poker.toml")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_guides_policy_plays(guide, capsys):
    runpy.run_path(str(guide / "nim.py"), run_name="__main__")
    assert json.loads(capsys.readouterr().out)["params"]["count"] in (1, 2)


def test_the_guides_game_conforms_and_every_command_works_on_it(guide):
    check_game(runpy.run_path(str(guide / "nim_game.py"))["NimGame"]())
    (commands,) = (block for block in blocks("policy.md", "sh") if NIM in block)
    printed = ""
    for line in commands.splitlines():
        words = [next(guide.glob(w)) if "*" in w else w for w in shlex.split(line)[1:]]
        printed += command.warcoach(*words, cwd=guide).stdout
    assert "over 10 seeds" in " ".join(printed.split())


def test_a_games_own_lever_and_named_rounds_reach_the_timeline_and_the_replay(guide):
    edit(guide / "nim_game.py", "self.turns // 2 + 1", '"flop"')
    (guide / "timid.toml").write_text("take_at_most = 1")
    flags = ["--game", NIM, "--llm", "fake", "--strategy", "timid.toml", "--out", "runs"]
    shown = command.warcoach("play", *flags, cwd=guide).stdout
    assert set(re.findall(r"We take (\d)", shown)) == {"1"}
    (replay,) = guide.glob("runs/*.jsonl")
    turns = [line for line in map(json.loads, replay.read_text().splitlines()) if "round" in line]
    assert {turn["round"] for turn in turns} == {"flop"}
    command.warcoach("replay", replay, "--allow-game", NIM, cwd=guide)


@pytest.mark.parametrize(
    ("old", "new"), [("def reseed", "def unused"), ("self.chance.seed(seed)", "pass")]
)
def test_a_fork_counts_copies_of_one_game_once(guide, old, new):
    edit(guide / "nim_game.py", old, new)
    command.warcoach("play", "--game", NIM, "--llm", "fake", "--out", "runs", cwd=guide)
    (replay,) = guide.glob("runs/*.jsonl")
    flags = ["--allow-game", NIM, "--decision", 1, "--workers", 1, "--json"]
    effect = command.last_json(done := command.warcoach("fork", replay, *flags, cwd=guide))
    assert effect["seeds"] == 1
    assert ("needs a reseed()" in done.stderr) == (old == "def reseed")
    assert effect["interval"][0] < 0 < effect["interval"][1]


@pytest.mark.parametrize("size", ["all-in", 10, 20])
def test_an_offer_may_mix_words_and_numbers(size):
    answer = reply(Action("bet", {"size": size}))
    llm = ScriptedClient([answer])
    turn = Policy(llm, BETTING).decide(Observation({"round": "flop"}))
    assert (turn.source, turn.round, turn.actions[0].params) == ("model", "flop", {"size": size})
    schema = jsonschema.Draft202012Validator(llm.prompts[0].schema)
    assert schema.is_valid(answer)
    assert not any(schema.is_valid(reply(Action("bet", {"size": s}))) for s in ("10", 15))


def test_the_model_reads_the_levers_in_the_manuals_order(poker):
    llm = ScriptedClient([reply(Action("bet", {"size": 10}))])
    strategy = StrategySpec(bluff=False, fold_below=0.25, max_bet=0, style="calm")
    Policy(llm, Rulebook(poker, BetTurn), strategy).act(Observation({}))
    orders = "style calm; max_bet 0; fold_below 25% chips; bluff false."
    assert llm.prompts[0].messages[0].content.endswith(orders)


@pytest.mark.parametrize(
    ("levers", "message"),
    [
        ({"maxbet": 5}, "Did you mean 'max_bet'?"),
        ({"txet": "Fold."}, "Did you mean 'text'?"),
        ({"style": "blod"}, "Did you mean 'bold'?"),
        ({"max_bet": 101}, "max_bet: expected a number from 0 to 100, not 101"),
        ({"max_bet": "5"}, "max_bet: expected a number"),
        ({"fold_below": True}, "a share of chips from 0 to 1"),
        ({"bluff": ["often"]}, "bluff: expected a word, a number, true or false"),
    ],
)
def test_a_wrong_lever_is_named(poker, levers, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        Policy(None, Rulebook(poker, BetTurn), StrategySpec(**levers))


@pytest.mark.parametrize(
    ("lever", "message"),
    [({"hgih": 1}, "Did you mean 'high'?"), ({"low": 1}, "both low and high"), ("calm", "a list")],
)
def test_a_wrong_declaration_is_named(lever, message):
    with pytest.raises(SetupError, match=f"style: .*{re.escape(message)}"):
        attrs.evolve(BETTING.manual, levers={"bluff": Lever(), "style": lever})


def test_a_strategy_survives_storage_and_the_released_form_sets_no_lever():
    strategy = StrategySpec("Fold.", forbidden=["bet"], max_bet=0, bluff=False)
    assert structure(json.loads(json.dumps(unstructure(strategy))), StrategySpec) == strategy
    assert attrs.evolve(strategy, text="Call.").get("max_bet") == 0
    released = {"text": "", "aggression": None, "target": None, "retreat_below": 0.0}
    assert structure(released, StrategySpec) == StrategySpec()
