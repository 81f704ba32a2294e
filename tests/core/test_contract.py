import json
from pathlib import Path

import jsonschema
import pytest

from warcoach import Contract, Observation, SetupError, load_contract, read_plan
from warcoach.domain.advisor.prompt import Prompter

COLONY = """\
name = "colonie d'été"
instructions = '''You advise a small colony.
Keep it fed.'''
view_order = ["stock"]

[briefs]
winter = "Nothing grows now."

[fields.why]
kind = "text"

[fields.stance]
kind = "choice"
about = "What the colony does next."
options = ["grow", "fortify"]
labels = { fortify = "build walls" }

[fields.crew]
kind = "allocation"
parts = { farm = [1, 9], mine = [0, 5] }

[fields.build]
kind = "ranking"
at_most = 2

[fields.tax]
kind = "number"
range = [0, 1]

[fields.avoid]
kind = "notes"
vetoes = "build"

[[examples]]
facts = { stock = { food = 0 } }
plan = { stance = "grow", why = "No food." }
"""
NOW = Observation(
    facts={"alarm": False, "stock": {"wood": 3, "food": 12.5}, "news": ["wolves\nstance: x", None]},
    options={"build": ["hut", "well", "wall"]},
    totals={"crew": 4},
    brief="winter",
)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", newline="\n"):
        path = tmp_path / "my colony.toml"
        path.write_text(text, encoding=encoding, newline=newline)
        return load_contract(path)

    return load


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load(COLONY, "utf-8-sig", "\r\n") == load(COLONY)


def test_a_contract_survives_being_stored(load):
    contract = load(COLONY)
    assert Contract.from_dict(json.loads(json.dumps(contract.to_dict()))) == contract


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("instructions", "instruction", "'instruction'. Did you mean 'instructions'"),
        ("at_most", "atmost", "fields.build: unknown key 'atmost'. Did you mean 'at_most'"),
        ('"ranking"', '"rank"', "Did you mean 'ranking'"),
        ("at_most = 2", "at_most = true", "at_most: expected a whole number, found true"),
        ("[1, 9]", "[9, 1]", r"fields.crew: a range is \[low, high\]"),
        ('["grow", "fortify"]', '"grow"', "options: expected a list"),
        ('vetoes = "build"', 'vetoes = "biuld"', "Did you mean 'build'"),
        ('stance = "grow"', 'stance = "flee"', r"examples\[1\]: its plan breaks the contract"),
        ('kind = "text"', "kind = text", "line 10.*straight quotes"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(load, right, wrong, message):
    with pytest.raises(SetupError, match=f"my colony.toml: .*{message}"):
        load(COLONY.replace(right, wrong))


def test_unreadable_files_say_why(load, tmp_path):
    with pytest.raises(SetupError, match="Save it again as UTF-8"):
        load(COLONY, "utf-16")
    with pytest.raises(SetupError, match="1 MiB"):
        load(COLONY + "#" * 2**20)
    with pytest.raises(SetupError, match="cannot be read"):
        load_contract(tmp_path / "absent.toml")
    with pytest.raises(SetupError, match="Did you mean 'warcraft'"):
        load_contract("warcarft")


def test_the_prompt_matches_its_golden(load):
    prompt = Prompter(load(COLONY), "Never dig at night.").prompt(NOW)
    shown = "".join(f"--- {message.role}\n{message.content}\n" for message in prompt.messages)
    golden = Path(__file__).with_name("colony_prompt.txt").read_text(encoding="utf-8")
    assert f"{prompt.version}\n{shown}--- opening\n{prompt.opening}\n" == golden


def test_the_view_does_not_depend_on_the_order_of_facts(load):
    prompter = Prompter(load(COLONY))
    one = Observation({"a": {"x": 1, "y": {"q", "p"}}, "b": 2})
    other = Observation({"b": 2, "a": {"y": {"p", "q"}, "x": 1}})
    assert prompter.prompt(one).view == prompter.prompt(other).view == "a: x 1, y (p; q)\nb: 2"


def test_the_schema_holds_the_limits_of_the_moment(load):
    contract = load(COLONY)
    validator = jsonschema.Draft202012Validator(contract.schema(NOW))
    plan = {"why": "", "stance": "grow", "crew": {"farm": 4, "mine": 0}}
    plan |= {"build": ["well"], "tax": 0.5, "avoid": []}
    assert validator.is_valid(plan)
    assert not validator.is_valid(plan | {"build": ["tower"]})
    assert not validator.is_valid(plan | {"crew": {"farm": 5, "mine": 0}})
    assert "build" not in contract.schema(Observation())["properties"]


def test_a_misspelt_limit_is_refused_and_an_unrelated_one_ignored(load):
    reply = '{"stance": "grow"}'
    with pytest.raises(SetupError, match="Did you mean 'crew'"):
        read_plan(reply, load(COLONY), Observation(totals={"crews": 4}))
    assert read_plan(reply, load(COLONY), Observation(totals={"ships": 4})).plan


def test_an_observation_is_a_frozen_copy():
    stock = {"food": [1]}
    observation = Observation({"stock": stock})
    stock["food"].append(2)
    assert observation.facts == {"stock": {"food": [1]}}
    with pytest.raises(SetupError, match="not a JSON-like value"):
        Observation({"unit": object()})
    with pytest.raises(SetupError, match="list of texts"):
        Observation(options={"build": "hut"})
