"""The fixed rules: unit types, research, spells and races, read from `data/tables.toml`."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import attrs
import cattrs

TICKS_PER_SECOND = 5
TICK_SECONDS = 1 / TICKS_PER_SECOND
FOOD_LIMIT = 100
QUEUE_LIMIT = 7
TREE_LUMBER = 50
MAX_RANK = 3
CREEP_PLAYER = 12
NEUTRAL_PLAYER = 15
MINE_CODES = ("ngol", "ugol", "egol")
DATA = files(__package__) / "data"

# Every unit of a player is in one group.
WORKERS, ARMY, BUILDINGS = range(3)


def ticks(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)


def hour_of_day(tick: int) -> float:
    """Play starts at 08:00, and an hour takes 20 s."""
    return (800 + tick) % 2400 / 100


def is_night(tick: int) -> bool:
    """Night is from 18:00 to 06:00."""
    return 1000 <= tick % 2400 < 2200


def gold_kept(food_used: int) -> int:
    """What upkeep leaves of ten mined gold."""
    return 10 if food_used <= 50 else 7 if food_used <= 80 else 4


@attrs.frozen
class Weapon:
    base: int
    dice: int
    sides: int
    type: str
    cooldown: float
    range: float
    min_range: float = 0
    splash: tuple[tuple[float, float], ...] = ()  # radius and share, innermost first
    bounce: float = 0  # half the damage jumps to a second target this near


@attrs.frozen
class Attributes:
    """A hero's attributes, each as its value at level 1 and its gain per level."""

    primary: str
    strength: tuple[float, float]
    agility: tuple[float, float]
    intelligence: tuple[float, float]

    def at(self, name: str, level: int) -> int:
        first, gain = getattr(self, name)
        return int(first + gain * (level - 1) + 1e-9)


@attrs.frozen(eq=False)
class UnitType:
    code: str
    name: str
    race: str
    kind: str
    role: str
    hp: int
    armor_type: str
    sight: tuple[int, int]  # by day, by night
    counts_as: tuple[str, ...]  # itself, then what it was upgraded from
    total_gold: int
    total_lumber: int
    is_building: bool
    is_worker: bool
    is_hero: bool
    gold: int = 0
    lumber: int = 0
    food: int = 0
    food_made: int = 0
    seconds: int = 0
    regen: float = 0
    regen_when: str = "always"
    mana: int = 0
    mana_start: int = 0
    mana_regen: float = 0
    armor: int = 0
    weapon: Weapon | None = None
    speed: int = 0
    size: int = 48
    level: int = 0
    made_by: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    upgrades_from: str | None = None
    accepts: tuple[str, ...] = ()
    spells: tuple[str, ...] = ()
    ancient: bool = False
    needs_blight: bool = False
    chops: tuple[int, float] | None = None  # lumber in one load, and the seconds it takes
    bounty: tuple[int, int, int] | None = None  # base, dice, sides
    sleeps: bool = False
    attributes: Attributes | None = None

    @property
    def tier(self) -> int:
        return len(self.counts_as) if self.role == "hall" else 0

    @property
    def group(self) -> int:
        return BUILDINGS if self.is_building else WORKERS if self.is_worker else ARMY


@attrs.frozen
class Research:
    code: str
    name: str
    race: str
    effect: str
    per_level: int
    gold: tuple[int, ...]
    lumber: tuple[int, ...]
    seconds: tuple[int, ...]
    made_by: tuple[str, ...]
    requires: tuple[tuple[str, ...], ...]
    applies_to: tuple[str, ...]


@attrs.frozen(eq=False)
class Spell:
    code: str
    name: str
    effect: Mapping[str, tuple[float, ...]]
    order: str | None = None  # None: it works by itself
    target: str = "none"
    mana: tuple[float, ...] = (0, 0, 0)
    cooldown: tuple[float, ...] = (0, 0, 0)
    range: tuple[float, ...] = (0, 0, 0)
    area: tuple[float, ...] = (0, 0, 0)
    duration: tuple[float, ...] = (0, 0, 0)
    hero_duration: tuple[float, ...] = ()  # empty: the same as on other units
    summons: tuple[str, ...] = ()


@attrs.frozen
class Race:
    code: str
    worker: str
    lumberjack: str
    halls: tuple[str, str, str]
    farm: str
    altar: str
    barracks: str
    heroes: tuple[str, ...]
    starts_with: tuple[str, ...]
    mine: str | None = None


def _with_derived_figures(rows: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    for code, row in rows.items():
        line = [code]
        while earlier := rows[line[-1]].get("upgrades_from"):
            line.append(earlier)
        row["counts_as"] = line
        for price in ("gold", "lumber"):
            row[f"total_{price}"] = sum(rows[step].get(price, 0) for step in line)
        for kind in ("building", "worker", "hero"):
            row[f"is_{kind}"] = row["kind"] == kind
    return rows


def _by_code(rows: dict[str, dict[str, Any]], cls: type) -> dict[str, Any]:
    return {code: cattrs.structure({"code": code, **row}, cls) for code, row in rows.items()}


_raw = tomllib.loads((DATA / "tables.toml").read_text(encoding="utf-8"))
UNITS: Mapping[str, UnitType] = _by_code(_with_derived_figures(_raw["units"]), UnitType)
RESEARCH: Mapping[str, Research] = _by_code(_raw["research"], Research)
SPELLS: Mapping[str, Spell] = _by_code(_raw["spells"], Spell)
RACES: Mapping[str, Race] = _by_code(_raw["races"], Race)
DAMAGE: Mapping[str, Mapping[str, float]] = _raw["damage"]  # by attack type, then armour type
SPELL_BY_ORDER = {spell.order: spell for spell in SPELLS.values() if spell.order}


def revival_cost(hero: UnitType, level: int) -> tuple[int, float]:
    """The gold and the seconds that it takes to bring *hero* back."""
    return min(700, hero.gold * (3 + level) // 10), hero.seconds * min(2, 0.65 * level)


def price(code: str, tech: Mapping[str, int], heroes: int) -> tuple[int, int, int]:
    """Gold, lumber and seconds to make *code*, for a player with this *tech* and hero count."""
    if research := RESEARCH.get(code):
        level = tech.get(code, 0)
        return research.gold[level], research.lumber[level], research.seconds[level]
    kind = UNITS[code]
    if kind.is_hero and not heroes:
        return 0, 0, kind.seconds
    return kind.gold, kind.lumber, kind.seconds
