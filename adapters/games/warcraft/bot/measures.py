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
TOWERS = frozenset(code for code, kind in UNITS.items() if kind.role == "tower" and kind.weapon)
ARMED_BUILDINGS = TOWERS | {"otrb", "unp1", "unp2"}


def gap(a: Place, b: Place) -> float:
    dx, dy = a.x - b.x, a.y - b.y
    return sqrt(dx * dx + dy * dy)


def within(units: Iterable[Unit], place: Place, radius: float) -> list[Unit]:
    x, y, limit = place.x, place.y, radius * radius
    return [u for u in units if (dx := u.x - x) * dx + (dy := u.y - y) * dy <= limit]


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
