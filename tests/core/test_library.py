"""The use cases from a script: no command line, and typed results."""

import json

import pytest

import warcoach
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.colony import FORTIFY, GROW, Answers, ColonyGame
from warcoach.tests.helpers.command import last_json
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.replays import verified


def test_play_gives_the_match_that_the_command_gives_and_prints_nothing(tmp_path, capsys):
    result = warcoach.play("rts", "fake", seed=4, minutes=2, race="undead", out=tmp_path)
    flags = ["--llm", "fake", "--seed", 4, "--minutes", 2, "--race", "undead", "--json"]
    assert last_json(command("play", *flags, cwd=tmp_path))["state_hash"] == result.state_hash
    assert verified(result.replay).verdict == "identical"
    assert warcoach.read_replay(result.replay).options.llm == "fake"
    assert capsys.readouterr().out == ""


def test_a_replay_yields_its_decisions(tmp_path):
    llm = Answers(GROW, "what?", FORTIFY)
    result = warcoach.play(ColonyGame(), llm, minutes=1, every=20, out=tmp_path)
    grow, nothing, fortify = warcoach.read_replay(result.replay).decisions()
    assert (grow.plan, grow.asked_at, grow.landed_at, grow.ended_at) == (json.loads(GROW), 0, 2, 42)
    assert (nothing.outcome, nothing.replies[0].completion.text) == ("failed", "what?")
    assert [(one.field, one.adopted) for one in fortify.verdicts] == [("stance", False)]


def test_without_a_folder_nothing_is_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert warcoach.play(ColonyGame()).replay is None
    assert not list(tmp_path.iterdir())


def test_each_seed_has_a_sample_of_its_own():
    llm = Answers(GROW)
    for seed in range(3):
        warcoach.play(ColonyGame(), llm, seed=seed, minutes=0.1)
    assert len({prompt.sample for prompt in llm.prompts}) == 3


def test_a_misspelt_option_is_refused():
    with pytest.raises(warcoach.SetupError, match="Did you mean 'race'"):
        warcoach.play(rase="orc")


def test_an_exported_turn_has_the_note_that_its_prompt_asks_for(tmp_path):
    llm = ScriptedClient([{"actions": [{"kind": "end_turn"}], "note": "wait for them"}])
    strategy = warcoach.StrategySpec(notes=True)
    result = warcoach.play("skirmish", llm, strategy=strategy, minutes=0.2, out=tmp_path)
    command("export", result.replay, "--outcome", "any", "--to", "chats.jsonl", cwd=tmp_path)
    for line in (tmp_path / "chats.jsonl").read_text().splitlines():
        assert json.loads(json.loads(line)["messages"][-1]["content"])["note"] == "wait for them"
