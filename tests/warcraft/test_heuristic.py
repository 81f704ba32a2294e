"""The offline advisor reacts to the facts of the view, and to nothing else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import load_contract, read_plan
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.warcraft.heuristic import HeuristicClient
from warcoach.domain.errors import ProviderError
from warcoach.domain.game import Setup
from warcoach.domain.model.exchange import Message, Prompt
from warcoach.domain.observation import Observation
from warcoach.games.rts import RACES

CONTRACT = load_contract("warcraft")
OFFERED = ["hpea", "hfoo", "hrif", "hhou", "hlum", "hwtw", "htow", "hkee"]
CALM = {
    "minute": 6,
    "stock": {"coins": 200, "wood": 100},
    "food": {"used": 40, "cap": 48},
    "mines": [9000],
    "free_mines": 3,
    "buildings": {"town hall": 1, "barracks": 1},
    "heroes": {"archmage": 2},
    "army_food": 30,
    "army_health": 90,
    "enemy_food": 24,
    "enemy_seen": 10,
    "enemy_base": {"halls": 1, "tier": 1, "towers": 0},
    "raiders": 0,
}


def reply(observation, schema=None):
    prompt = Prompt(messages=(Message("user", ""),), observation=observation, schema=schema)
    return HeuristicClient().complete(prompt, timeout=1).text


def plan_for(**changes):
    seen = Observation(CALM | changes, {"priority": OFFERED}, {"workers": 9}, "human")
    return json.loads(reply(seen))


def test_with_nothing_urgent_it_leaves_the_bot_to_its_own_plan():
    assert plan_for().keys() == {"diagnosis", "workers"}
    assert plan_for()["workers"] == {"gold": 5, "lumber": 4}


def base(halls=1, tier=1, towers=0):
    return {"enemy_base": {"halls": halls, "tier": tier, "towers": towers}}


@pytest.mark.parametrize(
    ("changes", "posture", "priority"),
    [
        ({"raiders": 20}, "defend", None),
        ({"army_health": 30}, "recover", None),
        ({"mines": [600]}, "expand", None),
        ({"food": {"used": 48, "cap": 48}}, None, ["hhou"]),
        ({"enemy_food": 40}, None, ["hlum", "hwtw"]),
        ({"enemy_food": 40, "buildings": {"guard tower": 3}}, None, None),
        ({"making": {"town hall": 1}}, "defend", None),
        (base(halls=2), "attack", None),
        (base(towers=2), "expand", None),
        (base(tier=2), "expand", None),
        (base(tier=2) | {"mines": [9000, 9000]}, None, None),
        ({"enemy_food": 10}, "attack", None),
    ],
)
def test_one_changed_fact_changes_the_advice(changes, posture, priority):
    plan = plan_for(**changes)
    assert (plan.get("posture"), plan.get("priority")) == (posture, priority)


def test_an_outnumbered_side_puts_off_what_does_not_fight():
    assert plan_for(enemy_food=40)["avoid"] == ["htow", "hkee"]


@pytest.mark.parametrize(("foe", "priority"), [("huntress", ["earc"]), ("footman", None)])
def test_elves_meet_elves_with_archers(foe, priority):
    facts = CALM | {"enemy_army": {foe: 8}}
    seen = Observation(facts, {"priority": ["earc", "esen"]}, {"workers": 9}, "nightelf")
    assert json.loads(reply(seen)).get("priority") == priority


@pytest.mark.parametrize("race", RACES)
def test_its_plans_for_real_views_need_no_correction(race):
    game = RtsGame()
    setup = Setup(game="rts", minutes=7, opponent="rush", options={"race": race})
    match, plan, diagnoses = game.start(game.resolve(setup)), None, set()
    while match.outcome is None:
        if match.game_seconds % 20 == 0:
            seen = match.observe()
            reading = read_plan(reply(seen), CONTRACT, seen)
            assert reading.corrections == ()
            plan = reading.plan
            diagnoses.add(plan["diagnosis"])
        match.step(plan)
    assert len(diagnoses) > 5


NAMES = st.sampled_from([*CALM, "making", "enemy_army", "wood", "cap", "halls", "farm", "swords"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)


@given(
    st.dictionaries(NAMES, ANYTHING),
    st.lists(st.sampled_from([*OFFERED, "Rhme", "laser"])),
    st.integers(0, 99),
    st.sampled_from([None, *RACES]),
)
def test_any_facts_get_a_plan(facts, offered, workers, race):
    seen = Observation(facts, {"priority": offered}, {"workers": workers}, race)
    assert read_plan(reply(seen), CONTRACT, seen).plan is not None


def test_another_contract_is_refused_with_a_remedy():
    with pytest.raises(ProviderError, match="only the warcraft contract"):
        reply(Observation(), {"properties": {"stance": {}}})
