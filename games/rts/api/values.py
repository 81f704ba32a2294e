"""The values that bots read, with the OpenWar3 SDK's names and numbers."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import attrs

from ..tables import TICKS_PER_SECOND, UNITS
from .sdk_gaps import not_in_sdk, refuse

Handle = tuple[int, int]
Skills = tuple[tuple[str, int, int], ...]  # code, rank, and the tick it can next be cast
TREE_ADDR = 1_000_000  # a tree's addr is this plus its cell; no match makes that many units

# The engine's effects that have a buff code in Warcraft III.
_BUFF_CODES = {
    "slowed": "Bfro",
    "windwalk": "BOwk",
    "frostarmor": "BUfa",
    "roar": "Broa",
    "devotion": "BHad",
    "unholy": "BUau",
}

# Makes a named tuple from all its fields, twice as fast as calling its class.
new_tuple = tuple.__new__

EVENT_KINDS = frozenset(
    {
        *("unit.appeared", "unit.died", "unit.removed", "unit.damaged", "order.changed"),
        *("hero.levelup", "damage", "killed", "production.done", "spell.cast"),
        *("game.started", "game.ended"),
    }
)


class NotSimulated(NotImplementedError, AttributeError):
    """The real SDK may have this, but the simulated game does not."""


def rawcode(code: str) -> int:
    """A four-character code as the game's number, which is also the order to build it."""
    return int.from_bytes(code.encode("latin-1"), "big")


def code_of(number: int) -> str:
    return number.to_bytes(4, "big").decode("latin-1")


@cache
def unit_table() -> dict[str, dict[str, Any]]:
    """Every unit type's figures, under the SDK's keys. Prices of upgrades are cumulative."""
    return {
        code: {
            "name": kind.name,
            "gold": kind.total_gold,
            "lumber": kind.total_lumber,
            "food": kind.food,
            "hp": kind.hp,
            "level": kind.level,
            "armor": kind.armor,
            "range": kind.weapon.range if kind.weapon else 0,
            "spd": kind.speed,
            "bldtm": kind.seconds,
            "foot": kind.size,
        }
        for code, kind in UNITS.items()
    }


def cooldowns_at(tick: int, skills: Skills) -> tuple[float, ...]:
    """The seconds until each skill can be cast."""
    return tuple([max(0, ready - tick) / TICKS_PER_SECOND for _, _, ready in skills])


class Ability(NamedTuple):
    code: str
    level: int
    cooldown: float
    flags: int = 0


@not_in_sdk("unit.{}", "viewer", "finished", "gold", "target", "goal", "skills", "effects")
class Unit(NamedTuple):
    """A unit as one player saw it at one moment. It never updates."""

    addr: int
    handle: Handle
    type: str
    owner: int
    x: float
    y: float
    hp: float
    hp_max: float
    mana: float
    mana_max: float
    alive: bool
    is_hero: bool
    level: int
    # Known for the player's own units only:
    xp: int | None
    skill_points: int | None
    order: int | None
    order_target: Handle | None
    task_target: Handle | None
    has_task: bool | None
    first_seen: int | None  # the `publish_count` of the moment that it was made
    # Not in the real SDK:
    viewer: int | None  # the player who sees it; None in a memory
    finished: bool
    gold: int | None  # left in a mine
    target: int | None  # the addr of what it fights
    goal: tuple[float, float]  # the point of its order
    skills: Skills
    effects: tuple[str, ...] = ()  # the engine's names for its buffs
    cooldowns: tuple[float, ...] = ()  # of the skills

    def __hash__(self) -> int:
        refuse("As in the SDK, a unit cannot be in a set or be a key. Use unit.handle.")
        return tuple.__hash__(self)

    @property
    def abilities(self) -> list[Ability]:
        both = zip(self.skills, self.cooldowns, strict=True)
        return [Ability(code, rank, seconds) for (code, rank, _), seconds in both]

    def ability(self, code: str) -> Ability | None:
        return next((ability for ability in self.abilities if ability.code == code), None)

    @property
    def buffs(self) -> list[str]:
        return [_BUFF_CODES[name] for name in self.effects if name in _BUFF_CODES]

    @property
    def order_x(self) -> float:
        return self.goal[0]

    @property
    def order_y(self) -> float:
        return self.goal[1]

    @property
    def handle_lo(self) -> int:
        return self.handle[0]

    @property
    def handle_hi(self) -> int:
        return self.handle[1]

    def visible_to(self, player: int | None) -> bool:
        """Whether *player* is known to see it: nobody is told what the enemy sees."""
        return player is not None and player in (self.viewer, self.owner)


# For our own reads on every tick: `not_in_sdk` makes these attributes slow.
is_finished: Callable[[Unit], bool] = itemgetter(Unit._fields.index("finished"))
target_of: Callable[[Unit], int | None] = itemgetter(Unit._fields.index("target"))


@not_in_sdk("a tree in a set or as a key", "__hash__")
class Tree(NamedTuple):
    addr: int
    handle_lo: int
    handle_hi: int
    type: str
    x: float
    y: float
    life: int
    alive: bool


class Production(NamedTuple):
    building: Handle
    kind: str  # "queue", "construction" or "upgrade"
    queue: list[str]
    duration: float
    elapsed: float
    blocked: bool

    @property
    def progress(self) -> float | None:
        return None if self.blocked else self.elapsed / self.duration

    @property
    def remaining(self) -> float | None:
        return None if self.blocked else self.duration - self.elapsed


@not_in_sdk("event.{} as text", "extra")
class Event(NamedTuple):
    seq: int
    kind: str
    clock: float
    addr: int = 0
    handle: Handle | None = None
    type: str | None = None
    owner: int | None = None
    x: float = 0.0
    y: float = 0.0
    a: int = 0
    b: int = 0
    value: float = 0.0
    extra: str | None = None
    source_addr: int | None = None
    done_code: str | None = None
    done_kind: str | None = None
    raw_damage: float = 0.0  # before armour
    attack_type: str | None = None

    @property
    def spell(self) -> str | None:
        return self.extra if self.kind == "spell.cast" else None


class Status(IntEnum):
    ACCEPTED = 0
    REJECTED = 1
    BAD_UNIT = 2
    NOT_OWNER = 3
    BAD_ARGS = 5
    UNSUPPORTED = 6
    BAD_TARGET = 7
    CANCELLED = 97
    HELD = 98


class Verdict(IntEnum):
    ALLOWED = 0
    FOOD = 3
    GOLD = 8
    LUMBER = 9
    QUEUE_FULL = 32
    PREREQUISITE = 183
    BUSY = 185
    NOT_OFFERED = 221
    TARGET_UNSEEN = 1001


@attrs.frozen
class Receipt:
    """The answer to a command, true if it was accepted. Accepted does not mean done."""

    status: int
    note: str = ""
    verdict: int | None = None
    order_before: int | None = None
    order_after: int | None = None
    values: tuple[int, ...] = ()

    # What the real game's runtime measures.
    exec_us = engine_us = None
    op = engine_return = 0

    @property
    def ok(self) -> bool:
        return not self.status

    @property
    def reason(self) -> str:
        name = Status(self.status).name.lower()
        return f"{name}: {self.note}" if self.note else name

    def __bool__(self) -> bool:
        return not self.status
