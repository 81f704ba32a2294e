"""A command and the function of its name have the same options, and do the same."""

import inspect
from pathlib import Path

import pytest
import typer

import warcoach
from warcoach.adapters.cli import app
from warcoach.tests.helpers.colony import GROW, Answers
from warcoach.tests.helpers.learning_games import RAIDS
from warcoach.tests.helpers.study_games import VALLEY, run_json

COMMANDS = {
    name: command
    for name, command in typer.main.get_command(app).commands.items()
    if name in ("play", "compare", "sweep", "learn", "fork")
}
# Printing is the command's own, and these are for Python alone.
PRINTING, NO_FLAGS = {"json"}, {"watcher", "untrusted"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_a_keyword_with_the_same_default(name):
    keywords = inspect.signature(getattr(warcoach, name)).parameters
    flags = {flag.name: flag for flag in COMMANDS[name].params if flag.name not in PRINTING}
    assert flags.keys() == keywords.keys() - NO_FLAGS
    for key, flag in flags.items():
        default = keywords[key].default
        assert flag.required if default is inspect.Parameter.empty else flag.default == default


def test_the_function_plays_the_contracts_playbook_as_the_command_does(tmp_path):
    (contract := tmp_path / "grow.toml").write_text(
        'name = "grow"\n[fields.stance]\nkind = "choice"\noptions = ["grow"]\n'
        '[[playbook]]\nadvise = { stance = "grow" }\n'
    )
    printed = run_json("play", "--game", VALLEY, "--contract", contract, "--out", tmp_path)
    assert warcoach.play(VALLEY, contract=contract).state_hash == printed["state_hash"]
    assert warcoach.play(VALLEY, "off", contract=contract).state_hash != printed["state_hash"]


def test_play_keeps_to_a_budget_and_to_the_clock():
    llm = Answers(GROW)
    assert warcoach.play(VALLEY, llm, max_requests=2).status.ok == len(llm.prompts) == 2
    assert warcoach.play(VALLEY, "fake", realtime=True, minutes=0.01).game_seconds == 1


def test_learn_takes_a_name_and_a_budget(tmp_path):
    learned = warcoach.learn(RAIDS, "fake", max_cost=1, games=24, pairs=1, workers=1, out=tmp_path)
    assert learned.test.pairs == 1


def test_a_function_reads_only_the_settings_file_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("warcoach.toml").write_text('llm = "fake"')
    assert warcoach.play(VALLEY).status.asked == 0
    assert warcoach.play(VALLEY, config="warcoach.toml").status.asked > 0
