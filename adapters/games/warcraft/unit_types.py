"""What a unit's code means: by our tables, or else by the real SDK's, which has many more."""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ....games.rts import RESEARCH, UNITS
from ...storage.toml_file import read_toml, shipped

# The short name under which a model sees each code of our tables.
NAME: Mapping[str, str] = read_toml(shipped("warcraft")["names"])

_BUILDING_ROLES = ("tower", "building")
# Known even without the SDK's table. An ancient has a speed there, like a soldier.
_REAL_GAME_ROLES = {"hctw": "tower", "hatw": "tower", "uzg2": "tower", "eaow": "building"}
_NOT_SOLDIERS = ("worker", "militia", "summon")


T = TypeVar("T")


def _tabulated(answer: Callable[[str], T]) -> Callable[[str], T]:
    """Our own types are asked about all the time, so their answers are one look-up."""

    class Answers(dict[str, T]):
        def __missing__(self, code: str) -> T:
            return answer(code)

    return Answers({code: answer(code) for code in UNITS}).__getitem__


def sdk_table() -> Mapping[str, Mapping[str, Any]]:
    """The real SDK's unit table. Empty if the SDK is not loaded, or has no game data."""
    unit_table = getattr(sys.modules.get("openwar3"), "unit_table", None)
    return unit_table() if unit_table else {}


@_tabulated
def role(code: str) -> str | None:
    """As in our tables. Another type is a hero, tower, building or summon, or else None."""
    if code in UNITS:
        return UNITS[code].role
    if code in _REAL_GAME_ROLES:
        return _REAL_GAME_ROLES[code]
    if code[:1].isupper() and code[0] != "R":  # research begins with R
        return "hero"
    row = sdk_table().get(code)
    if row is None:
        return None
    if not row.get("spd"):
        return "tower" if row.get("range") else "building"
    return None if row.get("food") else "summon"


@_tabulated
def is_building(code: str) -> bool:
    """Unlike the SDK's `is_building`, true also of ancients and haunted or entangled mines."""
    return UNITS[code].is_building if code in UNITS else role(code) in _BUILDING_ROLES


@_tabulated
def is_soldier(code: str) -> bool:
    return not is_building(code) and role(code) not in _NOT_SOLDIERS


@_tabulated
def food(code: str) -> int | None:
    """None for a type that is in neither table."""
    if code in UNITS:
        return UNITS[code].food
    row = sdk_table().get(code)
    return None if row is None else int(row.get("food") or 0)


def price(code: str) -> tuple[int, int]:
    """Its gold and lumber. Of research, that of the first level."""
    if code in UNITS:
        return UNITS[code].gold, UNITS[code].lumber
    if code in RESEARCH:
        return RESEARCH[code].gold[0], RESEARCH[code].lumber[0]
    row = sdk_table().get(code, {})
    return int(row.get("gold") or 0), int(row.get("lumber") or 0)


def tally(things: Iterable[T]) -> dict[T, int]:
    """As a `Counter`, which takes several times as long to make for so few things."""
    counts: dict[T, int] = {}
    for thing in things:
        counts[thing] = counts.get(thing, 0) + 1
    return counts
