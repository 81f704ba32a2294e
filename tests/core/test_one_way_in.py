"""A command and the function of its name have the same options, and do the same."""

import inspect
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import warcoach
from warcoach.adapters.cli import app
from warcoach.tests.helpers.colony import GROW, Answers
from warcoach.tests.helpers.learning_games import RAIDS
from warcoach.tests.helpers.study_games import VALLEY, run_json


def commands_of(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, f"{name}_")
        else:
            yield prefix + name, command


COMMANDS = dict(commands_of(typer.main.get_command(app)))
# Printing is the command's own, and these are for Python alone.
PRINTING, NO_FLAGS = {"json"}, {"watcher", "untrusted"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_a_keyword_with_the_same_default(name):
    keywords = inspect.signature(getattr(warcoach, name)).parameters
    flags = {flag.name: flag for flag in COMMANDS[name].params if flag.name not in PRINTING}
    objects = {key for key, one in keywords.items() if one.annotation == warcoach.GameFacade | None}
    assert flags.keys() == keywords.keys() - NO_FLAGS - objects
    for key, flag in flags.items():
        default = keywords[key].default
        assert flag.required if default is inspect.Parameter.empty else flag.default == default


@pytest.mark.parametrize("words", ["replay FILE", "export FILE", "console", "arena token alice"])
def test_a_command_that_asks_no_model_has_no_flag_for_one(words):
    done = CliRunner().invoke(app, [*words.split(), "--llm", "nosuch"])
    assert done.exit_code == 2 and "No such option" in done.output


def test_the_functions_that_read_a_replay(tmp_path):
    played = warcoach.play(VALLEY, "fake", out=tmp_path)
    assert warcoach.replay(played.replay, allow_game=VALLEY).end.state_hash == played.state_hash
    authors = warcoach.export(played.replay, to=tmp_path / "chats.txt", outcome="any")
    assert authors.total() == len((tmp_path / "chats.txt").read_text().splitlines()) > 0


def test_the_doctor_takes_a_client():
    llm = Answers(GROW)
    found = warcoach.doctor(llm, count=2)
    assert (found.asked, len(llm.prompts), found.checks["schema_honoured"]) == (2, 3, "warn")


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
