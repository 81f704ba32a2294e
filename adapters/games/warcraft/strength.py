"""How much a group of units is worth in a fight. `benchmarks/strength.py` measures how well."""

from collections.abc import Iterable
from functools import cache
from math import fsum, sqrt

from ....games.rts import UNITS, Unit
from .unit_types import food, is_building, role

_USUAL_FOOD = 3  # of a type that is in no table
_HERO_HARM, _HERO_HARM_PER_LEVEL = 60, 20  # with its spells, and its armour against arrows
_SHOOTER_BONUS = 1.2  # all of them can strike at once
_UNKNOWN_HARM_PER_FOOD, _UNKNOWN_TOWER_HARM = 6, 25
_SCALE = 6.6  # so that a footman has 10


def food_of(units: Iterable[Unit]) -> int:
    return sum(_USUAL_FOOD if (eats := food(unit.type)) is None else eats for unit in units)


def strength(units: Iterable[Unit]) -> float:
    """The root of each unit's damage times its health, summed: Lanchester's square law."""
    return fsum(sqrt(harm(unit.type, unit.level or 1) * (unit.hp or 0)) for unit in units) / _SCALE


def shoots(code: str) -> bool:
    """Whether it is a building with a ranged weapon: a tower, a burrow or a hall of the dead."""
    if code not in UNITS:
        return role(code) == "tower"
    return is_building(code) and (weapon := UNITS[code].weapon) is not None and weapon.range > 200


@cache
def harm(code: str, level: int) -> float:
    """Damage a second, times what armour adds to each hit point."""
    if role(code) == "hero":
        return _HERO_HARM + _HERO_HARM_PER_LEVEL * level
    if code not in UNITS:
        per_food = _UNKNOWN_HARM_PER_FOOD * (food(code) or _USUAL_FOOD)
        return _UNKNOWN_TOWER_HARM if shoots(code) else per_food
    kind = UNITS[code]
    if (weapon := kind.weapon) is None:
        return 0.0
    damage = (weapon.base + weapon.dice * (weapon.sides + 1) / 2) / weapon.cooldown
    return damage * (1 + 0.06 * kind.armor) * (_SHOOTER_BONUS if weapon.range > 200 else 1)


def health(units: Iterable[Unit]) -> int | None:
    """As a percentage of the whole."""
    known = [unit for unit in units if unit.hp is not None and unit.hp_max]
    if not known:
        return None
    return round(100 * fsum(unit.hp for unit in known) / fsum(unit.hp_max for unit in known))
