"""A review never says a false thing: each claim is held against the engine's own state."""

import re
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from warcoach.adapters.games.rts.review import RtsReviewer
from warcoach.games.rts import RESEARCH, UNITS
from warcoach.games.rts.sim import damage
from warcoach.games.rts.tables import BUILDINGS
from warcoach.tests.helpers.rts import HOME, Scene, workers_by_task
from warcoach.tests.rts.test_invariants import crowded_scene, races, random_play, seeds


def name_of(kind):
    return "Peasant" if kind.code == "hmil" else kind.name


def followed(scene, steps, player=0):
    """The reviewer, with every blow, the state at each tick, and each job or foundation begun."""
    reviewer, side = RtsReviewer(scene.match, player), scene.world.players[player]
    blows, states, begun, wound = [], {}, dict.fromkeys(side.groups[BUILDINGS]), damage._wound

    def spy(world, attacker, victim, lost, blow):
        hp = victim.hp
        killed = wound(world, attacker, victim, lost, blow)
        blows.append((world.tick / 5, attacker, victim, hp - victim.hp, killed))
        return killed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(damage, "_wound", spy)
        for _ in steps:
            now, buildings = scene.match.seconds, [*side.groups[BUILDINGS]]
            for one in buildings:
                begun.setdefault(one, (now, one.kind.code))
                for job in one.jobs:
                    begun.setdefault(job, (now, job.code))
            states[now] = {
                "gold": side.gold,
                "spare": [side.gold, side.lumber],
                "food": (side.food_used, side.food_cap),
                "idle": workers_by_task(scene.match, player)["idle"],
                "free": sum(one.finished and not one.jobs for one in buildings),
            }
            if scene.match.tick % 5 == 0:
                reviewer.watch()
        reviewer.watch()
    return reviewer, blows, states, [one for one in begun.values() if one and one[1] != "egol"]


@settings(max_examples=3, deadline=None)
@given(races, races, seeds, st.sampled_from([0, 1]), st.sampled_from([500, 10_000]))
@example("orc", "human", 1, 0, 10_000)  # short of food
def test_every_claim_is_true_whatever_the_players_do(race, enemy, seed, player, gold):
    scene = crowded_scene(race, enemy, seed)
    us, them = scene.world.players[:: -1 if player else 1]
    us.gold, us.food_used = gold, us.food_cap - 1 if seed % 2 else us.food_used
    reviewer, blows, states, begun = followed(scene, random_play(scene, seed, 401), player)
    details, findings = reviewer.details(), list(reviewer.findings())

    for side, other, units in ((us, them, details.units[0]), (them, us, details.units[1])):
        dealt = sum(hp for _, a, v, hp, _ in blows if (a.side, v.side) == (side, other))
        dead = [v for _, a, v, _, dies in blows if dies and (a.side, v.side) == (other, side)]
        lost = Counter(name_of(one.kind) for one in dead if one.kind.kind != "summon")
        assert +Counter({name: one["lost"] for name, one in units.items()}) == lost
        assert sum(one["dealt"] for one in units.values()) == pytest.approx(dealt, abs=30)
    bought = Counter({name: len(at) for name, at in details.purchases.get("bot", {}).items()})
    assert bought >= Counter((UNITS.get(code) or RESEARCH[code]).name for _, code in begun)
    assert [details.gauges[f"spare_{one}"][0][0] for one in ("gold", "lumber")] == states[60][
        "spare"
    ]

    for finding in findings:
        figures, start = finding.figures, finding.at
        looks = [states[at] for at in states if start <= at <= figures["until"] and at % 3 == 0]
        if finding.kind == "fight":
            during = [one for one in blows if start - 1 <= one[0] <= figures["until"]]
            killers = us if finding.text.startswith("Our own") else them
            dead = [v for _, a, v, _, dies in during if dies and (a.side, v.side) == (killers, us)]
            lost = Counter({name: one["lost"] for name, one in figures["units"][0].items()})
            assert +lost <= Counter(name_of(one.kind) for one in dead)
            fighters = {unit for blow in during for unit in blow[1:3] if unit.side is us}
            assert figures["food"][0] + figures["late"][0] <= sum(f.kind.food for f in fighters)
            assert {*figures["heroes"][0]} <= {one.kind.name for one in fighters}
        elif finding.kind == "idle_workers":
            assert all(look["idle"] for look in looks)
            assert figures["peak"] <= max(look["idle"] for look in looks)
        elif finding.kind == "idle_production":
            assert all(look["free"] for look in looks)
        elif finding.kind == "unspent_gold":
            assert min(look["gold"] for look in looks) >= 800
            assert figures["peak"] == max(look["gold"] for look in looks)
        elif finding.kind == "food":
            used, cap, needed = map(int, re.findall(r"\d+", finding.text)[-3:])
            assert (used, cap) == looks[-1]["food"] and used + needed > cap
        else:
            assert finding.kind == "stall"
            codes = [code for at, code in begun if start < at <= figures["until"]]
            assert all(code in UNITS and UNITS[code].role in ("worker", "food") for code in codes)


def findings_after(scene, seconds, each_tick=lambda: None):
    def steps():
        for _ in range(5 * seconds):
            each_tick()
            yield
            scene.match.step()

    reviewer = followed(scene, steps())[0]
    return {one.kind: one for one in reviewer.findings()}


def test_two_spare_food_are_too_few_for_a_grunt():
    scene = Scene("orc", rich=True)
    scene.put("obar", -2400, -2400)
    scene.put("ogru", -2000, -2400)
    found = findings_after(scene, 30)
    assert "Short of food" in found["food"].text and "and each Grunt needs 3" in found["food"].text
    assert "idle_production" not in found


def test_workers_killed_by_their_own_army_are_not_blamed_on_creeps():
    scene = Scene()
    knights = [scene.seen(scene.put("hkni", HOME[0] + 400, HOME[1] + y)) for y in (0, 100, 200)]

    def murder():
        if len(workers := scene.g.my_workers()) > 2:
            scene.g.attack(knights, workers[0], force=True)

    assert "Our own blows cost us 225" in findings_after(scene, 40, murder)["fight"].text


def test_a_fight_says_who_was_there_and_who_was_away():
    scene = Scene()
    for x in (500, 600):
        scene.put("hfoo", HOME[0] + x, HOME[1] + 500)
    for at in range(6):
        scene.put("hfoo", 1500 + 100 * at, -2000)
        scene.put("ogru", HOME[0] + 800 + 100 * at, HOME[1] + 800, player=1)
    fight = findings_after(scene, 30)["fight"]
    assert (fight.cause, fight.figures["place"]) == ("away", "at our base")
    assert (fight.figures["food"], fight.figures["absent"]) == ([4, 18], 12)
    assert "our 4 food and their 18 food; 12 of ours never came" in fight.text
