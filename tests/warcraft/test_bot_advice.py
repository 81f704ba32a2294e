"""What each field of a plan does to the reference bot, and what the bot refuses."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warcoach.adapters.games.warcraft.bot import ReferenceBot
from warcoach.adapters.games.warcraft.bot.measures import middle
from warcoach.adapters.games.warcraft.bot.strategy import Posture
from warcoach.domain.advisor.plan import Plan, Verdict
from warcoach.games.rts import RACES, RESEARCH, UNITS, BotRunner
from warcoach.tests.helpers.rts import HOME, SPARE_MINE, Scene, workers_by_task

CAMP = (-3000, 200)
FIELD = (-1200, -1200)


class Coached(Scene):
    def __init__(self, race="human", army=0, at=FIELD, vetoes=True, rich=False, built=()):
        super().__init__(race, rich=rich, field={"camps": [{"at": list(CAMP), "level": 6}]})
        for n, code in enumerate(built):
            self.put(code, HOME[0] + 500 + 300 * (n % 4), HOME[1] + 400 * (n // 4))
        self.soldiers = [self.put("hfoo", at[0] + 20 * n, at[1]) for n in range(army)]
        self.bot = ReferenceBot(vetoes=vetoes)
        self.runner = BotRunner(self.bot, self.g, strict=True)

    def play(self, seconds, **plan):
        self.bot.on_advice(self.g, Plan(plan) if plan else None)
        return self.go_on(seconds)

    def go_on(self, seconds):
        for _ in range(seconds * 5):
            self.runner.tick()
            self.match.step()
        return self.bot.take_verdicts()

    def army_to(self, place):
        return self.g.dist(middle(self.soldiers), place)

    def count(self, code):
        return len(self.g.units("me", [code]))


TOWN = ("hbar", "hbla", "halt", *["hhou"] * 7)


def test_attack_goes_to_the_enemy():
    scene = Coached(army=8)
    assert scene.play(25, posture="attack") == [Verdict("posture", True, "attack")]
    assert scene.army_to((-HOME[0], -HOME[1])) < 1200


def test_defend_comes_home_and_hold_stays():
    defending, holding = Coached(army=8), Coached(army=8)
    defending.play(15, posture="defend")
    holding.play(15, posture="hold")
    assert defending.army_to(HOME) < 800
    assert holding.army_to(FIELD) < 600


def test_creep_clears_a_camp():
    scene = Coached(army=8)
    before = len(scene.world.sides[2].groups[1])
    scene.play(30, posture="creep")
    assert len(scene.world.sides[2].groups[1]) < before


def test_expand_takes_a_mine_and_stands_guard():
    scene = Coached(army=8, rich=True)
    scene.play(45, posture="expand")
    _, second = scene.g.my_buildings(["htow"])
    mine = scene.g.nearest([SPARE_MINE, (-SPARE_MINE[0], -SPARE_MINE[1])], second)
    assert scene.g.dist(second, mine) < 900
    assert scene.army_to(second) < 900


def test_recover_walks_away_from_a_fight_that_defend_would_take():
    hurt = {}
    for posture in ("recover", "defend"):
        scene = Coached(army=8)
        for soldier in scene.soldiers:
            scene.wound(soldier, 250)
        foe = scene.put("otau", FIELD[0] - 400, FIELD[1] - 400, player=1)
        scene.play(2, posture=posture)
        before = foe.hp
        scene.go_on(4)
        hurt[posture] = before - foe.hp
    assert hurt["recover"] < hurt["defend"] / 3


@pytest.mark.parametrize("race", RACES)
def test_the_worker_split_is_followed_and_lapses_with_the_plan(race):
    scene = Coached(race, vetoes=False)
    scene.play(150, posture="defend")
    scene.play(20, workers={"gold": 2, "lumber": 3}, posture="defend")
    tasks = workers_by_task(scene.match, 0)
    assert tasks["gold"] <= 2
    assert tasks["lumber"] >= 3
    scene.play(20)
    assert workers_by_task(scene.match, 0)["gold"] >= 4


def test_priority_is_made_first_and_a_building_once():
    plain, advised = (Coached(army=8, rich=True, built=TOWN) for _ in range(2))
    plain.play(32)
    verdicts = advised.play(32, priority=["hrif", "hlum"])
    assert verdicts == [Verdict("priority", True, "making hrif, hlum first")]
    assert (plain.count("hrif"), advised.count("hrif"), advised.count("hlum")) == (0, 1, 1)
    advised.go_on(70)
    assert advised.count("hlum") == 1


def test_an_avoided_code_is_not_made():
    plain, advised = (Coached(rich=True, built=TOWN) for _ in range(2))
    plain.play(60)
    assert advised.play(60, avoid=["hfoo", "rushing"]) == [Verdict("avoid", True, "making no hfoo")]
    assert plain.count("hfoo") > 0 == advised.count("hfoo")
    assert advised.count("hrif") > 0


@pytest.mark.parametrize(
    ("army", "plan", "reason", "reckless"),
    [
        (0, {"posture": "attack"}, "there is no army", False),
        (1, {"posture": "creep"}, "no camp nearby can be beaten", False),
        (8, {"priority": ["hkni"]}, "hkni needs hbar", False),
        (8, {"priority": ["ogru"]}, "not of this race", False),
        (8, {"avoid": ["towers"]}, "names no code", False),
        (2, {"posture": "attack"}, "too small", True),
        (8, {"posture": "recover"}, "not hurt", True),
        (2, {"priority": ["hlum"]}, "must wait for an army", True),
        (2, {"priority": ["hwtw"]}, "must wait for an army", True),
        (8, {"avoid": ["hpea"]}, "too few workers", True),
        (8, {"avoid": ["hhou"]}, "food is running out", True),
        (8, {"workers": {"gold": 2, "lumber": 3}}, "gold is short", True),
    ],
)
def test_vetoes_give_a_reason_and_can_be_turned_off(army, plan, reason, reckless):
    scene = Coached(army=army)
    scene.play(4)
    verdict = scene.play(2, **plan)[0]
    assert not verdict.adopted
    assert reason in verdict.reason
    assert Coached(army=army, vetoes=False).play(4, **plan)[-1].adopted is reckless


def test_against_a_stronger_army_it_fortifies_but_does_not_invest():
    scene = Coached(army=8, rich=True, built=TOWN, at=(-2700, -2700))
    scene.put("hpea", 700, 0)  # it sees them
    for n in range(8):
        scene.put("otau", 1150, 20 * n, player=1)
    scene.play(6)
    (verdict,) = scene.play(2, priority=["hkee", "hlum"])
    assert verdict.reason == "making hlum first; hkee must wait: the enemy's army is stronger"


def test_investments_wait_for_each_other_unless_gold_piles_up():
    for rich, adopted in ((False, False), (True, True)):
        scene = Coached(army=8, rich=rich, built=TOWN)
        assert scene.g.train(scene.g.my_buildings(["hbla"])[0], "Rhme")
        scene.play(4)
        verdict = scene.play(2, priority=["Rhar"])[0]
        assert (verdict.adopted, "must wait for Rhme" in verdict.reason) == (adopted, not adopted)


def test_the_undead_army_is_not_sent_to_cut_lumber():
    scene = Coached("undead")
    scene.play(4)
    verdict = scene.play(2, workers={"gold": 5, "lumber": 9})[0]
    assert verdict == Verdict("workers", False, "so many ghouls cannot be spared from the army")


def test_a_raid_overrules_an_attack_and_the_change_is_reported_once():
    scene = Coached(army=8)
    assert [verdict.adopted for verdict in scene.play(6, posture="attack")] == [True]
    for n in range(3):
        scene.put("ogru", HOME[0] + 500, HOME[1] + 50 * n, player=1)
    assert scene.go_on(5) == [Verdict("posture", False, "attack: the base is under attack")]
    assert scene.bot.posture == "defend"


def test_a_plan_that_is_wholly_vetoed_changes_nothing():
    plain, advised = Coached(), Coached()
    plain.play(90)
    advised.play(90, posture="attack", priority=["hkni"], diagnosis="Hurry.")
    assert advised.match.state_hash() == plain.match.state_hash()


@settings(max_examples=12)
@given(st.sampled_from(list(RACES)), st.booleans(), st.data())
def test_any_plan_gets_a_verdict_on_each_field(race, vetoes, data):
    codes = st.sampled_from([c for c, k in {**UNITS, **RESEARCH}.items() if k.race == race])
    plans = st.fixed_dictionaries(
        {
            "workers": st.fixed_dictionaries({"gold": st.integers(2, 25)}),
            "priority": st.lists(codes, min_size=1, max_size=4, unique=True),
            "posture": st.sampled_from([posture.value for posture in Posture]),
            "avoid": st.lists(codes, min_size=1, max_size=2),
        }
    )
    scene = Coached(race, vetoes=vetoes, rich=True)
    for plan in data.draw(st.lists(plans, min_size=8, max_size=8)):
        verdicts = scene.play(30, **plan)
        assert {verdict.field for verdict in verdicts} == set(plan) or scene.match.outcome
        assert all(verdict.reason for verdict in verdicts)


def test_a_defending_army_does_not_follow_a_fleeing_one_across_the_map():
    scene = Coached(army=8, at=(-2700, -2700))
    scene.play(4, posture="defend")
    runners = [scene.put("ogru", -2500 + 30 * n, -2500, player=1) for n in range(3)]
    for runner in runners:
        runner.hp = runner.hp_max = 2000.0  # so that the chase outlasts them
    scene.go_on(4)
    scene.foe.move([scene.seen(runner, 1) for runner in runners], -HOME[0], -HOME[1])
    farthest = 0
    for _ in range(30):
        scene.go_on(1)
        farthest = max(farthest, scene.army_to(HOME))
    assert farthest < 4000


def test_towers_go_to_the_expansion_and_do_not_wait_for_each_other():
    scene = Coached("orc", rich=True, built=("ofor",), vetoes=False)
    outpost = scene.put("ogre", SPARE_MINE[0] - 800, SPARE_MINE[1])
    for _ in range(2):
        scene.play(35, priority=["owtw"])
    towers = scene.g.my_buildings(["owtw"])
    assert [scene.g.dist(tower, outpost) < 800 for tower in towers] == [True, True]
