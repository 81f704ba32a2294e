"""Distances, and how strong a group is. Sums use `fsum`, which every Python rounds alike."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import fsum, sqrt
from typing import NamedTuple

from .....games.rts import UNITS, Unit


class Spot(NamedTuple):
    x: float
    y: float


Place = Spot | Unit

FIGHTERS = frozenset(code for code, kind in UNITS.items() if kind.speed and not kind.is_worker)
HALLS = frozenset(code for code, kind in UNITS.items() if kind.role == "hall")
TOWERS = frozenset(code for code, kind in UNITS.items() if kind.role == "tower" and kind.weapon)
ARMED_BUILDINGS = TOWERS | {"otrb", "unp1", "unp2"}


def place_of(unit: Unit) -> Spot:
    return Spot(unit.x, unit.y)


def gap(a: Place, b: Place) -> float:
    dx, dy = a.x - b.x, a.y - b.y
    return sqrt(dx * dx + dy * dy)


def within(units: Iterable[Unit], place: Place, radius: float) -> list[Unit]:
    x, y, limit = place.x, place.y, radius * radius
    found = []
    for unit in units:  # a plain loop, since this is the bot's most frequent question
        dx = unit.x - x
        if dx * dx <= limit:
            dy = unit.y - y
            if dx * dx + dy * dy <= limit:
                found.append(unit)
    return found


def places_near(places: Iterable[Spot], units: Sequence[Unit], radius: float) -> list[Spot]:
    """Those of *places* that have one of *units* within *radius*. There must be a unit."""
    # Most places are far from all of them, which the box around them shows at once.
    xs, ys, margin = [u.x for u in units], [u.y for u in units], radius + 1
    left, right = min(xs) - margin, max(xs) + margin
    bottom, top = min(ys) - margin, max(ys) + margin
    boxed = [p for p in places if left < p.x < right and bottom < p.y < top]
    return [place for place in boxed if within(units, place, radius)]


def closest(units: Iterable[Unit], place: Place) -> Unit:
    x, y = place.x, place.y
    return min(units, key=lambda u: (u.x - x) * (u.x - x) + (u.y - y) * (u.y - y))


def middle(units: Sequence[Unit]) -> Spot:
    return Spot(fsum([u.x for u in units]) / len(units), fsum([u.y for u in units]) / len(units))


def towards(start: Place, goal: Place, length: float) -> Spot:
    """The point *length* along the line from *start* to *goal*; behind *start* if negative."""
    share = length / (gap(start, goal) or 1)
    return Spot(start.x + (goal.x - start.x) * share, start.y + (goal.y - start.y) * share)


@cache
def menace(code: str, level: int) -> float:
    """Damage a second, times what armour adds to each hit point."""
    kind = UNITS[code]
    if kind.is_hero:
        return 50 + 9 * level  # spells, and an armour type that halves most ranged damage
    if kind.weapon is None:
        return 0.0
    weapon = kind.weapon
    damage = (weapon.base + weapon.dice * (weapon.sides + 1) / 2) / weapon.cooldown
    if weapon.bounce or kind.role == "caster":
        damage *= 1.4
    return damage * (1 + 0.06 * kind.armor)


def strength(units: Iterable[Unit]) -> float:
    """By Lanchester's square law, the larger figure wins a fight. A footman has about 66."""
    return fsum([sqrt(menace(u.type, u.level) * u.hp) for u in units])


def food_of(units: Iterable[Unit]) -> int:
    return sum([UNITS[u.type].food for u in units])


def health(units: Sequence[Unit]) -> float:
    return fsum([u.hp for u in units]) / fsum([u.hp_max for u in units]) if units else 1.0
