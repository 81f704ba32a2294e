import os
import re
from pathlib import Path

import pytest

from warcoach import Observation, Observer, load_contract
from warcoach.adapters.games.warcraft.describe import Alert
from warcoach.adapters.games.warcraft.offers import codes_of
from warcoach.adapters.games.warcraft.unit_types import NAME
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.observation import render_facts
from warcoach.games.rts import RACES, RESEARCH, UNITS
from warcoach.tests.helpers.rts import HOME, Scene

CONTRACT = load_contract("warcraft")
GOLDENS = Path(__file__).parent / "goldens"


def midgame(name):
    race = RACES[name]
    soldier = next(code for code, kind in UNITS.items() if race.barracks in kind.made_by)
    research = next(code for code, kind in RESEARCH.items() if kind.race == name)
    buildings = {race.halls[0]: 1, race.farm: 4, race.barracks: 1, race.altar: 1}
    facts = {
        "minute": 7, "night": True, "stock": {"coins": 640, "wood": 20},
        "income": {"coins": 600, "wood": 80}, "food": {"used": 38, "cap": 50}, "upkeep": "none",
        "mines": [8400], "free_mines": 4, "labour": {"mining": 5, "chopping": 2, "building": 1},
        "buildings": {NAME[code]: count for code, count in buildings.items()},
        "making": {NAME[soldier]: 2}, "ready_in": {}, "research": {NAME[research]: 1},
        "heroes": {NAME[race.heroes[0]]: 3}, "hero_health": 64, "revival": {},
        "army": {NAME[soldier]: 7}, "army_food": 24, "army_strength": 115, "army_health": 81,
        "army_at": "field", "led_to": "none", "enemy_heroes": {},
        "enemy_army": {"grunt": 4, "far seer": 1}, "enemy_food": 17, "enemy_strength": 80,
        "enemy_seen": 35,
        "enemy_base": {"halls": 1, "tier": 2, "towers": 0, "buildings": 6, "seen": 140},
        "raiders": 0, "raid_at": "nowhere", "creeps": 6, "events": ["killed 3 creeps"],
        "alerts": [Alert.NO_WOOD],
    }  # fmt: skip
    offered = [race.worker, soldier, race.farm, race.halls[1], research]
    return Observation(facts, {"priority": offered, "keep": codes_of(race)}, {"workers": 8}, name)


def facts_of_a_match():
    """With miners and choppers, whose tasks are keys of the facts."""
    scene = Scene()
    workers = scene.g.my_workers()
    scene.g.gather(workers[:3], scene.mine)
    scene.g.gather(workers[3:], scene.g.trees(*HOME)[0])
    observer = Observer(scene.g)
    for _ in range(2):
        scene.run(2)
        observer.tick()
    return observer.observe().facts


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
    words = set(re.findall(r"[a-z]+", render_facts(facts_of_a_match()) + " ".join(Alert)))
    assert words >= {"mining", "chopping", "coins", "wood"}
    assert not words & {*CONTRACT.fields, "gold", "lumber"}


def test_every_fact_has_its_place_in_the_view():
    added = {"doing", "waiting_for", "saving_for", "last_plan"}
    assert set(CONTRACT.view_order) - added == set(facts_of_a_match()) == set(midgame("orc").facts)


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
