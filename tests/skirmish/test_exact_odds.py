"""Five worked examples. Every fall of the dice is played through the engine and weighed."""

from collections import Counter
from fractions import Fraction
from functools import cache

import attrs
import pytest

from warcoach.games.skirmish.attacks import blow
from warcoach.games.skirmish.orders import Order, Reason
from warcoach.games.skirmish.scenario import Melee
from warcoach.tests.helpers.skirmish import BOW, MAGIC, scene, who


@cache
def totals(sides, count):
    ways = Counter({0: 1})
    for _ in range(count):
        ways = sum(
            (Counter({t + f: n for t, n in ways.items()}) for f in range(1, sides + 1)), Counter()
        )
    return [(total, Fraction(n, sides**count)) for total, n in ways.items()]


class EveryFall:
    """Follows *path* down the tree of rolls, and leaves the other branches in *unexplored*."""

    def __init__(self, path, unexplored, ends_only):
        self.path, self.unexplored, self.ends_only = list(path), unexplored, ends_only
        self.depth, self.weight = 0, Fraction(1)

    def roll(self, sides, count=1):
        falls = totals(sides, count)
        if self.ends_only and sides != 20:
            # Damage enters a mean linearly, so its two extremes stand for the whole spread.
            falls = [(count, Fraction(1, 2)), (count * sides, Fraction(1, 2))]
        if self.depth == len(self.path):
            self.unexplored += [[*self.path, other] for other in range(1, len(falls))]
            self.path.append(0)
        total, weight = falls[self.path[self.depth]]
        self.depth, self.weight = self.depth + 1, self.weight * weight
        return total


def odds(build, order, ends_only=False):
    """The chance of each reason and of each event, and the mean damage to z."""
    chances, mean, unexplored = Counter(), Fraction(0), [[]]
    while unexplored:
        battle = build()
        battle.dice = dice = EveryFall(unexplored.pop(), unexplored, ends_only)
        target = who(battle, "z")
        result = battle.perform(order)
        chances[result.reason] += dice.weight
        chances["saves"] += dice.weight * any("saves" in event for event in result.events)
        mean += dice.weight * (target.sheet.hp - target.hp)
    hit = chances[Reason.HIT] + chances[Reason.CRITICAL]
    return hit, chances[Reason.CRITICAL], mean, chances["saves"]


def test_a_plain_attack():
    found = odds(lambda: scene("Az"), Order("attack", target="z"))
    assert found[:3] == (Fraction(1, 2), Fraction(1, 20), Fraction(33, 8))


def test_a_charge_into_a_flank_from_higher_ground():
    found = odds(lambda: scene("A111zB", under={"A": "1"}), Order("charge", target="z"))
    assert found[:3] == (Fraction(3, 4), Fraction(3, 40), Fraction(99, 16))


def test_a_shot_into_melee_at_a_target_with_cover():
    found = odds(lambda: scene("A.T.zB", A={"ranged": BOW}), Order("shoot", target="z"))
    assert found[:3] == (Fraction(1, 10), Fraction(1, 200), Fraction(99, 200))


def test_a_full_attack():
    axe = Melee(name="axe", bonus=8, damage="1d12+6", multiplier=3)
    sheets = {"A": {"melee": axe, "base_attack": 6}, "z": {"armour": 8, "hp": 200}}
    hit, _, mean, _ = odds(lambda: scene("Az", **sheets), Order("full_attack", target="z"), True)
    assert (hit, mean) == (Fraction(137, 200), Fraction(187, 16))


def test_a_fireball():
    sheets = {"A": {"magic": MAGIC}, "z": {"reflex": 4}}
    order = Order("cast", spell="fireball", target="z")
    _, _, mean, saves = odds(lambda: scene("A......z", **sheets), order)
    assert (saves, mean) == (Fraction(9, 20), Fraction(269, 20))


@pytest.mark.parametrize("armour", [0, 6, 14, 30])
def test_the_default_policy_expects_what_the_dice_give(armour):
    def build():
        weapon = attrs.evolve(BOW, threat=18, extra="1d6")
        return scene("A..z", A={"ranged": weapon}, z={"armour": armour})

    battle = build()
    expected = blow(battle.position, who(battle, "A"), who(battle, "z"), melee=False).mean
    assert expected == pytest.approx(odds(build, Order("shoot", target="z"), True)[2])
