"""The bot, the memory and the observation, on recorded states."""

from collections import Counter
from math import dist

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warcoach import Plan, Verdict, load_contract
from warcoach.adapters.games.zeroad.bot import ZeroAdBot
from warcoach.adapters.games.zeroad.catalog import CODES, RESOURCES, UNITS
from warcoach.adapters.games.zeroad.match import observe
from warcoach.adapters.games.zeroad.view import FORGET_SECONDS, GameObject, Memory, View
from warcoach.domain.advisor.prompt import Prompter
from warcoach.tests.helpers.facts import check_declared
from warcoach.tests.helpers.zeroad_engine import recorded

STATES = {name: View.parse(recorded(name)) for name in ("opening", "raid", "ready", "siege")}
RICH = dict.fromkeys(RESOURCES, 1000)
HOME, ENEMY_HOME = (492, 628), (276, 140)


def state(name, **changes):
    return attrs.evolve(STATES[name], **changes)


def at_rest(name, **changes):
    """With empty queues, and everyone idle."""
    ours = [
        attrs.evolve(one, queue=(), target=None, task=one.task and "idle")
        for one in STATES[name].ours
        if one.finished
    ]
    return state(name, **{"ours": ours, **changes})


class Table:
    """A bot that began at home, and is shown one view after another."""

    def __init__(self, find_site=lambda _, places: places[0] if places else None):
        self.memory = Memory(STATES["opening"])
        self.bot = ZeroAdBot(self.memory, find_site)

    def show(self, view, plan=None):
        self.memory.update(view)
        return self.bot.decide(plan)


def decide(view, **plan):
    return Table().show(view, Plan(plan) if plan else None)


def of_type(decision, *kinds):
    return [command for command in decision.commands if command["type"] in kinds]


def made(decision, view):
    codes = {offer.template: code for code, offer in view.offers.items()}
    return [codes[one["template"]] for one in of_type(decision, "train", "construct", "research")]


def sent_to(decision, view):
    kinds = {one.id: one.resource for one in view.supplies} | {
        field.id: "food" for field in view.own("field")
    }
    return Counter(kinds[command["target"]] for command in of_type(decision, "gather"))


def test_it_opens_by_gathering_building_and_training():
    view = at_rest("opening", stock=dict.fromkeys(RESOURCES, 300))
    decision = decide(view)
    assert made(decision, view) == ["house", "woman"]
    assert set(sent_to(decision, view)) == {"food", "wood"}


def test_it_advances_when_it_can_and_saves_up_when_it_cannot():
    town = attrs.evolve(STATES["raid"].offers["armour"], template="phase_town", makers=["centre"])
    town = attrs.evolve(town, cost={"food": 500, "wood": 500})
    offers = {"town": town, "melee": STATES["raid"].offers["melee"]}
    view = at_rest("ready", offers=offers, population=70, stock=RICH)
    assert made(decide(view), view)[0] == "town"
    poor = attrs.evolve(view, stock=dict.fromkeys(RESOURCES, 400))
    assert made(decide(poor), view) == []


def test_soldiers_meet_a_raid_and_women_shelter_until_it_ends():
    table, view = Table(), at_rest("raid")
    decision = table.show(view)
    marching = [id_ for one in of_type(decision, "attack-walk") for id_ in one["entities"]]
    assert len(marching) > 2 * len(table.memory.raiders) > 20
    hidden = {id_ for one in of_type(decision, "garrison") for id_ in one["entities"]}
    assert hidden and hidden <= {woman.id for woman in view.own("woman")}
    ours = [attrs.evolve(one, task="shelter") if one.id in hidden else one for one in view.ours]
    assert not of_type(table.show(attrs.evolve(view, ours=ours)), "unload-all")
    assert of_type(table.show(attrs.evolve(view, ours=ours, theirs=[])), "unload-all")


def test_a_ready_army_sets_out_and_its_rams_go_for_the_centre():
    table = Table()
    decision = table.show(STATES["ready"])
    assert decision.news == ["the army sets out with 96 units"]
    [march] = of_type(decision, "attack-walk")
    assert dist((march["x"], march["z"]), ENEMY_HOME) < dist(HOME, ENEMY_HOME)
    rams = [one for one in table.bot.army.away if one.code == "ram"]
    assert len(rams) == 3
    siege = at_rest("siege")
    [centre] = [one.id for one in siege.theirs if one.code == "centre"]
    rammers = [one for one in of_type(table.show(siege), "attack") if one["target"] == centre]
    assert {id_ for one in rammers for id_ in one["entities"]} == {ram.id for ram in rams}


def test_a_beaten_army_falls_back():
    table, view = Table(), STATES["ready"]
    table.show(view)
    lost = table.bot.army.away[5:]
    decision = table.show(state("ready", ours=[one for one in view.ours if one not in lost]))
    assert decision.news == ["the army falls back with 5 units"]


def test_with_no_enemy_building_left_squads_search_the_map():
    table = Table()
    table.show(STATES["ready"])
    marches = of_type(table.show(at_rest("siege", theirs=[])), "attack-walk")
    assert len({(one["x"], one["z"]) for one in marches}) == len(marches) > 10


def test_advised_workers_go_where_the_plan_says():
    view = at_rest("ready", stock=RICH, population=100, offers={})
    view = attrs.evolve(view, ours=[one for one in view.ours if one.code != "ram"])
    decision = decide(view, workers={"food": 1, "wood": 30, "stone": 0, "metal": 10})
    assert decision.verdicts == [Verdict("workers", True)]
    assert sent_to(decision, view)["stone"] == 0 < sent_to(decide(view), view)["stone"]


def test_each_code_of_a_priority_is_bought_first_and_once_a_plan():
    table, view = Table(), at_rest("opening", stock=RICH, housing=40)
    plan = Plan({"priority": ["barracks", "cavalry"]})
    first = table.show(view, plan)
    assert made(first, view) == ["barracks", "cavalry"]
    assert first.verdicts == [Verdict("priority", True)]
    assert not {"barracks", "cavalry"} & set(made(table.show(view, plan), view))
    assert "cavalry" in made(table.show(view, Plan(plan)), view)


def test_a_priority_with_no_place_is_vetoed():
    table, view = Table(lambda *_: None), at_rest("opening", stock=RICH)
    plan = Plan({"priority": ["barracks"]})
    table.show(view, plan)
    assert table.show(view, plan).verdicts == [
        Verdict("priority", False, "there is no place for barracks")
    ]


def test_each_posture_changes_what_the_bot_does():
    ready = state("ready", population=140)
    no_rams = attrs.evolve(ready, ours=[one for one in ready.ours if one.code != "ram"])
    assert decide(ready).news and not decide(ready, posture="grow").news
    assert decide(no_rams, posture="attack").news and not decide(no_rams).news
    opening = at_rest("opening", stock=RICH, housing=40)
    assert "woman" in made(decide(opening), opening)
    assert "melee" in made(decide(opening, posture="defend"), opening)


def test_defend_recalls_the_army_only_from_a_threatened_base():
    table, defend = Table(), Plan({"posture": "defend"})
    table.show(STATES["ready"])
    assert table.show(STATES["ready"], defend).verdicts[0].reason == "the attack is under way"
    assert "falls back" in table.show(STATES["raid"], defend).news[0]


@pytest.mark.parametrize(
    ("name", "plan", "reason"),
    [
        ("opening", {"posture": "attack"}, "an attack takes 35 soldiers"),
        ("raid", {"posture": "attack"}, "the enemy is in our base"),
        ("raid", {"posture": "grow"}, "the enemy is in our base"),
        ("ready", {"posture": "grow"}, "the army is ready, and cannot grow"),
        ("opening", {"workers": {"food": 9, "wood": 1}}, "it would starve us of wood"),
        ("siege", {"workers": {"food": 30, "wood": 10}}, "food is piling up already"),
        ("opening", {"priority": ["ram"]}, "nothing can make ram now"),
        ("ready", {"priority": ["market"]}, "we have enough of market"),
    ],
)
def test_vetoed_advice_changes_nothing(name, plan, reason):
    decision = decide(STATES[name], **plan)
    assert decision.verdicts == [Verdict(*plan, False, reason)]
    assert decision.commands == decide(STATES[name]).commands


@settings(max_examples=40)
@given(
    view=st.sampled_from([*STATES.values(), *map(at_rest, STATES)]),
    stock=st.fixed_dictionaries(dict.fromkeys(RESOURCES, st.integers(0, 2000))),
    survivors=st.sampled_from([slice(None), slice(None, None, 3), slice(1, None), slice(0)]),
    plan=st.fixed_dictionaries(
        {},
        optional={
            "posture": st.sampled_from(["grow", "defend", "attack"]),
            "workers": st.fixed_dictionaries(dict.fromkeys(RESOURCES, st.integers(0, 25))),
            "priority": st.lists(st.sampled_from(CODES), max_size=3, unique=True),
        },
    ),
)
def test_under_any_plan_orders_are_ours_to_give_and_to_pay_for(view, stock, survivors, plan):
    view = attrs.evolve(view, stock=stock, ours=view.ours[survivors])
    decision = decide(view, **plan)
    ordered = [id_ for one in decision.commands for id_ in one.get("entities", ())]
    assert len(ordered) == len(set(ordered))
    assert set(ordered) <= {one.id for one in view.ours}
    known = {one.id for one in (*view.ours, *view.theirs, *view.supplies)}
    assert {one["target"] for one in decision.commands if "target" in one} <= known
    bought = of_type(decision, "train", "construct", "research")
    for resource in RESOURCES:
        costs = [view.offers[code].cost.get(resource, 0) for code in made(decision, view)]
        spent = sum(cost * one.get("count", 1) for cost, one in zip(costs, bought, strict=True))
        assert spent <= stock[resource]


def test_a_unit_that_leaves_our_sight_is_remembered_for_a_while():
    memory = Memory(STATES["opening"])
    assert observe(memory, []).facts["enemy_army"] is None
    memory.update(state("opening", theirs=[GameObject(id=1, code="melee", at=(410, 600))]))
    memory.update(state("opening", seconds=70))
    facts = observe(memory, []).facts
    assert (facts["enemy_army"], facts["enemy_seen"]) == ({"melee": 1}, "60 s ago")
    memory.update(state("opening", seconds=11 + FORGET_SECONDS))
    assert observe(memory, []).facts["enemy_army"] == {}


def test_a_unit_that_vanishes_before_our_eyes_is_forgotten():
    memory = Memory(state("opening", theirs=[GameObject(id=1, code="melee", at=(500, 600))]))
    memory.update(state("opening", seconds=12))
    assert memory.fighters == []


def test_the_model_is_told_of_a_raid_and_of_buildings_in_the_fog():
    memory = Memory(STATES["opening"])
    assert "the enemy is in our base" in memory.update(STATES["raid"])
    observation = observe(memory, [])
    view = Prompter(load_contract("0ad")).prompt(observation).view
    assert "enemy_army: cavalry 5, melee 11, ranged 7\n" in view
    assert "enemy_buildings: centre 1, farmstead 1, field 2, tower 1\n" in view
    assert f"raiders: {len(memory.raiders)}\nalerts: our base is under attack" in view
    assert observation.totals["workers"] == len(STATES["raid"].own("woman", "melee", "ranged"))
    assert {"melee", "tower", "market", "ram"} & set(observation.options["priority"]) == {
        "melee",
        "tower",
    }


def test_the_contract_speaks_the_bots_codes_and_facts():
    contract = load_contract("0ad")
    assert tuple(contract.fields["workers"].parts) == RESOURCES
    assert set(contract.fields["priority"].labels) == set(CODES)
    assert set(contract.view_order) >= set(observe(Memory(STATES["opening"]), []).facts)
    for example in contract.examples:
        assert set(example.options["priority"]) <= set(CODES)
        assert set(example.facts.get("army", ())) <= set(UNITS)


@pytest.mark.parametrize("name", STATES)
def test_the_contract_declares_the_facts_that_are_observed(name):
    table = Table()
    table.show(STATES[name])
    seen = observe(table.memory, table.bot.army.away).with_facts(table.bot.facts())
    check_declared(load_contract("0ad"), seen)
