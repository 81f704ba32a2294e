"""What users write: characters, parties, maps and deployments. A bad value raises ValueError."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import attrs

from .dice import formula
from .grid import FEET, SQUARES, Square
from .ground import Ground, ground_of

MAX_PARTY = 12
MAX_PLACES = 12

Spell: TypeAlias = Literal[
    "magic_missile", "burning_hands", "cure_light_wounds", "bless", "hold_person", "fireball"
]

_NAME = re.compile(r"[^\W\d_](?:[\w' -]{0,22}\w)?")


def _within(low: int, high: int) -> Callable[[Any, Any, int], None]:
    def check(_: object, field: Any, value: int) -> None:
        if not low <= value <= high:
            raise ValueError(f"{field.name} must be from {low} to {high}, not {value}")

    return check


def _number(default: int, low: int = -20, high: int = 50) -> int:
    return attrs.field(default=default, validator=_within(low, high))


def _composed(name: str) -> str:
    """Some editors save an accent apart from its letter, and a model would not."""
    return unicodedata.normalize("NFC", name)


def _check_name(name: str) -> None:
    without_accents = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if not _NAME.fullmatch(without_accents) or len(name) > 2 * len(without_accents) + 2:
        raise ValueError(
            f"the name {name[:40]!r} must start with a letter, and have at most 24 letters, "
            "digits, spaces, hyphens or apostrophes"
        )


@attrs.frozen(kw_only=True)
class Weapon:
    """What melee and ranged weapons share.

    *bonus* is the whole bonus of the first attack. *extra* dice are never multiplied.
    """

    name: str
    damage: str
    bonus: int = _number(0)
    threat: int = _number(20, 2, 20)
    multiplier: int = _number(2, 2, 4)
    extra: str | None = None
    touch: bool = False

    def __attrs_post_init__(self) -> None:
        _check_name(self.name)
        formula(self.damage)
        if self.extra is not None:
            formula(self.extra)


@attrs.frozen(kw_only=True)
class Melee(Weapon):
    """A melee weapon. A "long" weapon reaches 10 feet but not 5; "natural" reach covers both."""

    reach: Literal["normal", "long", "natural"] = "normal"


@attrs.frozen(kw_only=True)
class Ranged(Weapon):
    """A weapon that shoots."""

    increment: int = _number(60, 5, 500)


@attrs.frozen(kw_only=True)
class Magic:
    """A character's spellcasting. *spells* says how many times each may be cast."""

    spells: Mapping[Spell, int]
    level: int = _number(1, 1, 20)
    modifier: int = _number(0)
    concentration: int = _number(0)
    tradition: Literal["arcane", "divine"] = "arcane"

    def __attrs_post_init__(self) -> None:
        for spell, uses in self.spells.items():
            if not 0 <= uses <= 99:
                raise ValueError(f"spells.{spell} must be from 0 to 99, not {uses}")


@attrs.frozen(kw_only=True)
class Character:
    """A character sheet.

    *armour* sums armour, shield and hide. *dexterity* is a modifier, and *speed* is in feet.
    """

    name: str = attrs.field(converter=_composed)
    hp: int = attrs.field(validator=_within(1, 9999))
    armour: int = _number(0, 0)
    dexterity: int = _number(0, -5)
    speed: int = _number(30, 5, 120)
    base_attack: int = _number(0, 0, 20)
    fortitude: int = _number(0)
    reflex: int = _number(0)
    will: int = _number(0)
    humanoid: bool = True
    melee: Melee | None = None
    ranged: Ranged | None = None
    magic: Magic | None = None

    def __attrs_post_init__(self) -> None:
        _check_name(self.name)
        if self.name.upper() in SQUARES:
            raise ValueError(f"the name {self.name!r} is also a square's; choose another")
        if self.speed % FEET:
            raise ValueError(f"speed is in feet, {FEET} to a square, so it cannot be {self.speed}")

    @property
    def attacks(self) -> int:
        return 1 + max(0, self.base_attack - 1) // 5


@attrs.frozen(kw_only=True)
class Party:
    """The characters of one side."""

    characters: Sequence[Character]

    def __attrs_post_init__(self) -> None:
        if not 1 <= len(self.characters) <= MAX_PARTY:
            raise ValueError(f"a party has 1 to {MAX_PARTY} characters, not {len(self.characters)}")
        names = [character.name for character in self.characters]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two characters are called {name!r}")


@attrs.frozen(kw_only=True)
class Deployment:
    """Where the characters of the *first* and *second* party start, in the order of their files."""

    first: Sequence[str]
    second: Sequence[str]

    def squares(self, ground: Ground) -> tuple[list[Square], list[Square]]:
        first, second = (
            [_square(name, ground) for name in side] for side in (self.first, self.second)
        )
        taken = set()
        for name, square in zip([*self.first, *self.second], first + second, strict=True):
            if square not in ground.passable:
                raise ValueError(
                    f"nobody can start on {name}: it is {ground.cells[square].terrain}"
                )
            if square in taken:
                raise ValueError(f"two characters start on {name}")
            taken.add(square)
        return first, second


@attrs.frozen(kw_only=True)
class Map:
    """A map file. *places* name squares, so that a strategy can speak of "the bridge"."""

    grid: str
    places: Mapping[str, str] = attrs.field(factory=dict)
    deployments: Mapping[str, Deployment] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        ground = self.ground
        if len(self.places) > MAX_PLACES:
            raise ValueError(f"a map names at most {MAX_PLACES} places, not {len(self.places)}")
        for name, square in self.places.items():
            _check_name(name)
            _square(square, ground)
        for name, deployment in self.deployments.items():
            try:
                deployment.squares(ground)
            except ValueError as error:
                raise ValueError(f"deployments.{name}: {error}") from None

    @property
    def ground(self) -> Ground:
        rows = ("".join(line.split()) for line in self.grid.splitlines())
        return ground_of(tuple(row for row in rows if row))


def _square(name: str, ground: Ground) -> Square:
    square = SQUARES.get(name.strip().upper(), -1)
    if square not in ground.cells:
        raise ValueError(
            f"{name[:40]!r} is not a square of this map, which has {len(ground.rows[0])} columns "
            f"and {len(ground.rows)} rows; the top left one is A1"
        )
    return square
