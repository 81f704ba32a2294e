"""Names, files and values as users really give them."""

import dataclasses
import enum
import json
import subprocess
import sys
from typing import NamedTuple

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import (
    Action,
    Choice,
    Contract,
    Observation,
    SetupError,
    StrategySpec,
    load_strategy,
    testing,
)
from warcoach.domain.observation import render_facts
from warcoach.tests.helpers.command import last_json, warcoach


def header(folder, *arguments):
    replay = last_json(warcoach("play", "--minutes", 0.1, "--json", *arguments, cwd=folder))[
        "replay"
    ]
    return json.loads((folder / replay).read_bytes().splitlines()[0])


@pytest.mark.parametrize(
    "typed",
    [
        ["--race", "Orc", "--enemy-race", "Night Elf", "--map", "Marsh", "--opponent", "RUSH"],
        ["--game", "Skirmish", "--map", "Hill", "--opponent", "Berserk", "--llm", "Fake"],
    ],
)
def test_a_name_is_taken_in_any_case(tmp_path, typed):
    plain = [word.lower().replace(" ", "") for word in typed]
    assert header(tmp_path, *typed) == header(tmp_path, *plain)


@pytest.mark.parametrize(
    ("name", "saved", "expected"),
    [
        (
            "a.txt",
            "Hold the bridge.\r\nThen push.\r\n",
            StrategySpec("Hold the bridge.\nThen push."),
        ),
        ("my plan", "# Plan\nRush.", StrategySpec("# Plan\nRush.")),
        ("plan.toml.txt", '# mine\n\ntext = "Go."\nnotes = true', StrategySpec("Go.", notes=True)),
    ],
)
def test_a_strategy_file_is_read_whatever_its_suffix(tmp_path, name, saved, expected):
    (tmp_path / name).write_bytes(saved.encode("utf-8-sig"))
    assert load_strategy(name, tmp_path) == expected
    stored = header(tmp_path, "--game", "skirmish", "--llm", "fake", "--strategy", name)
    assert stored["coaching"]["strategy"]["text"] == expected.text


def test_a_sweep_reads_a_text_file_beside_its_spec(tmp_path):
    (specs := tmp_path / "specs").mkdir()
    (specs / "a.txt").write_text("Hold the bridge.")
    (specs / "s.toml").write_text(
        'game = "skirmish"\npairs = 1\nminutes = 0.1\nstrategies = ["a.txt"]'
    )
    warcoach("sweep", "specs/s.toml", "--llm", "fake", "--out", "out", cwd=tmp_path)
    assert "Hold the bridge." in (tmp_path / "out" / "study.json").read_text()


@pytest.mark.parametrize(
    "path", ["a.txt", "my plan.md", "plans/rush", r"C:\my plans\a", "./a b", "a.cfg"]
)
def test_a_path_to_no_file_is_not_a_sentence(tmp_path, path):
    (tmp_path / "plans").mkdir()
    with pytest.raises(SetupError, match="cannot be read"):
        load_strategy(path, tmp_path)


@pytest.mark.parametrize("words", ["Rush.", "Attack and/or expand.", "进攻/防守", "Keep 1.5"])
def test_a_sentence_is_not_a_path(tmp_path, words):
    assert load_strategy(words, tmp_path) == StrategySpec(words)


def test_a_slip_in_toml_is_named_whatever_the_suffix(tmp_path):
    (tmp_path / "plan.txt").write_text("aggression = defensive")
    with pytest.raises(SetupError, match="not valid TOML"):
        load_strategy("plan.txt", tmp_path)


class Spot(NamedTuple):
    x: int
    y: int


def test_facts_show_names_and_values():
    numpy = pytest.importorskip("numpy")
    foe, word = enum.Enum("Foe", "ORC TROLL"), enum.StrEnum("Word", "CALM")
    unit = dataclasses.make_dataclass("Unit", ["hp", "at"])(9, Spot(1, 2))
    mine = attrs.make_class("Mine", {"gold": attrs.field(), "game": attrs.field(repr=False)})
    facts = {
        "enemy": foe.TROLL,
        "kills": {foe.ORC: 3},
        "mine": mine(500, object()),
        "mood": word.CALM,
        "night": numpy.bool_(True),
        "seen": numpy.array([[True, False]]),
        "unit": unit,
    }
    assert render_facts(Observation(facts).facts).splitlines() == [
        "enemy: TROLL",
        "kills: ORC 3",
        "mine: gold 500",
        "mood: calm",
        "night: yes",
        "seen: (yes; no)",
        "unit: at (x 1, y 2), hp 9",
    ]
    assert Action("move", {"to": Spot(1, 2)}).params == {"to": [1, 2]}


@pytest.mark.parametrize("game", ["go(board_size=21)", "connect_four(rows=0)"])
def test_parameters_that_break_openspiel_get_a_message(tmp_path, game):
    pytest.importorskip("pyspiel")
    done = warcoach("play", "--game", f"openspiel:{game}", cwd=tmp_path, exits=2)
    assert f"{game} cannot be played" in done.stderr


def test_the_testing_module_loads_on_first_use():
    code = "import warcoach; assert 'testing' not in vars(warcoach); warcoach.testing.check_game"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_narrowed_offer_explains_itself_and_can_be_turned_off():
    contract = Contract(name="colony", fields={"stance": Choice(options=["grow", "guard"])})

    @given(data=st.data())
    def grow_is_legal(narrow, data):
        seen = data.draw(testing.observations(contract, narrow=narrow))
        testing.check_plan({"stance": "grow"}, contract, seen)

    with pytest.raises(AssertionError) as failure:
        grow_is_legal(True)
    assert "narrow=False" in "".join(failure.value.__notes__)
    grow_is_legal(False)
