import os
import re
from pathlib import Path

import pytest

from warcoach import load_contract
from warcoach.adapters.games.warcraft.describe import Alert, describe
from warcoach.adapters.games.warcraft.offers import codes_of
from warcoach.adapters.games.warcraft.survey import Survey
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.observation import render_facts
from warcoach.games.rts import RACES, RESEARCH, UNITS

CONTRACT = load_contract("warcraft")
GOLDENS = Path(__file__).parent / "goldens"


def midgame(name):
    race = RACES[name]
    soldier = next(code for code, kind in UNITS.items() if race.barracks in kind.made_by)
    research = next(code for code, kind in RESEARCH.items() if kind.race == name)
    survey = Survey(
        race=name, seconds=431.2, night=True, gold=640, lumber=20, food_used=38, food_cap=50,
        workers={"gold": 5, "lumber": 2, "building": 1, "idle": 0}, workforce=8, mines=[8400],
        free_mines=4, buildings={race.halls[0]: 1, race.farm: 4, race.barracks: 1, race.altar: 1},
        making={soldier: 2}, research={research: 1}, heroes={race.heroes[0]: 3},
        army={soldier: 7}, army_food=24, army_health=81, army_at="field",
        enemy_army={"ogru": 4, "Ofar": 1}, enemy_food=17, enemy_seen=35,
        enemy_base={"halls": 1, "tier": 2, "towers": 0, "buildings": 6, "seen": 140},
        creeps=6, events=["killed 3 creeps"],
        income=(600, 80), hero_health=64, army_strength=115, enemy_strength=80,
        to_keep=codes_of(race),
        on_offer=[race.worker, soldier, race.farm, race.halls[1], research],
    )  # fmt: skip
    return describe(survey)


@pytest.mark.parametrize("race", RACES)
def test_the_prompt_is_its_golden(race):
    """After a change of wording, raise the contract's version and run with UPDATE_GOLDENS=1."""
    prompt = Prompter(CONTRACT).prompt(midgame(race))
    shown = "".join(f"--- {message.role}\n{message.content}\n" for message in prompt.messages)
    text, golden = f"{prompt.version}\n{shown}", GOLDENS / f"{race}.txt"
    if os.environ.get("UPDATE_GOLDENS"):
        golden.write_text(text, encoding="utf-8")
    assert text == golden.read_text(encoding="utf-8")
    assert len(text) < 7500


def test_the_facts_do_not_reuse_the_plans_key_names():
    words = set(re.findall(r"[a-z]+", render_facts(midgame("human").facts) + " ".join(Alert)))
    assert not words & {*CONTRACT.fields, "gold", "lumber"}


def test_every_fact_has_its_place_in_the_view():
    added = {"doing", "waiting_for", "saving_for", "last_plan"}
    assert set(CONTRACT.view_order) == set(midgame("orc").facts) | added


@pytest.mark.parametrize("name", ["warcraft", "warcraft-reference"])
def test_the_examples_speak_as_the_view_does_and_most_show_silence(name):
    contract = load_contract(name)
    for example in contract.examples:
        assert set(example.facts) <= set(contract.view_order)
        assert set(example.facts.get("alerts", ())) <= set(Alert)
    silent = [example for example in contract.examples if not contract.advice_in(example.plan)]
    assert len(silent) > len(contract.examples) / 2


def test_every_code_that_can_be_offered_has_a_label():
    made = {code for code, kind in UNITS.items() if kind.made_by or kind.upgrades_from}
    assert (made - {"egol"}) | set(RESEARCH) == set(CONTRACT.fields["priority"].labels)
