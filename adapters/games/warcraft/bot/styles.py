"""What the bot makes when nobody advises it: an army for each race, and timings for each style."""

from collections.abc import Mapping
from typing import Any

import attrs

from .....domain.structuring import structure
from ....storage.toml_file import read_toml, shipped

NEVER = 99_999


@attrs.frozen(kw_only=True)
class Doctrine:
    """A race's choices. Each mix, one for each hall tier, gives units their shares by number."""

    heroes: tuple[str, ...]
    mixes: tuple[Mapping[str, int], Mapping[str, int], Mapping[str, int]]
    research: tuple[str, ...]
    tower: str
    lumberjacks: int
    food_ahead: int  # a farm is started when less than this is free


@attrs.frozen(kw_only=True)
class Style:
    """Each timing is the game second from which the bot takes that step.

    Barracks, research and tiers come sooner when it has gold that its buildings cannot spend.
    """

    second_barracks: int
    expansions: tuple[int, ...]
    tier_2: int = NEVER
    tier_3: int = NEVER
    towers: tuple[int, ...] = ()
    attack: int
    cover: int = 8  # the army, in food, without which it invests in nothing
    research: int = 36  # the army, in food, that is worth an upgrade
    more_lumberjacks: int = 0
    odds: float  # its strength over the enemy's at which it attacks; it can always run
    pounce: float  # the odds at which it attacks before its time
    greedy: bool = False  # whether an expansion comes before an attack at even odds
    by_race: Mapping[str, Mapping[str, Any]] = attrs.field(factory=dict)  # what differs for it

    def for_race(self, race: str) -> "Style":
        return structure({**attrs.asdict(self), **self.by_race.get(race, {})}, Style)


_DATA = read_toml(shipped("warcraft")["reference-bot"])
DOCTRINES = structure(_DATA["doctrines"], dict[str, Doctrine])
SKILLS = structure(_DATA["skills"], dict[str, tuple[str, ...]])
STYLES = structure(_DATA["styles"], dict[str, Style])
