"""What the bot makes when nobody advises it: an army for each race, and timings for each style."""

from collections.abc import Mapping
from typing import Any

import attrs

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


DOCTRINES: Mapping[str, Doctrine] = {
    "human": Doctrine(
        heroes=("Hamg", "Hpal", "Hmkg"),
        mixes=({"hfoo": 1}, {"hfoo": 3, "hmpr": 1}, {"hkni": 2, "hmpr": 1}),
        research=("Rhar", "Rhme"),
        tower="hgtw",
        lumberjacks=3,
        food_ahead=5,
    ),
    "orc": Doctrine(
        heroes=("Ofar", "Obla"),
        mixes=({"ogru": 1}, {"ogru": 5, "oshm": 1}, {"otau": 3, "ogru": 2, "oshm": 1}),
        research=("Rome", "Roar"),
        tower="owtw",
        lumberjacks=3,
        food_ahead=7,
    ),
    "undead": Doctrine(
        heroes=("Ulic", "Udea"),
        mixes=({"ugho": 1}, {"ugho": 1}, {"uabo": 1, "ugho": 1}),
        research=("Ruar", "Rume"),
        tower="uzg1",
        lumberjacks=2,
        food_ahead=9,
    ),
    "nightelf": Doctrine(
        heroes=("Ekee", "Edem"),
        mixes=({"esen": 1}, {"esen": 6, "edoc": 1}, {"esen": 6, "edoc": 1}),
        research=("Rema", "Resm"),
        tower="etrp",
        lumberjacks=4,
        food_ahead=7,
    ),
}

# Each hero learns the first of its skills that the game lets it.
SKILLS: Mapping[str, tuple[str, ...]] = {
    "Hamg": ("AHwe", "AHab", "AHbz"),
    "Hmkg": ("AHtb", "AHtc"),
    "Hpal": ("AHhb", "AHad"),
    "Obla": ("AOcr", "AOmi", "AOwk"),
    "Ofar": ("AOsf", "AOcl"),
    "Udea": ("AUdc", "AUau"),
    "Ulic": ("AUfn", "AUfu"),
    "Edem": ("AEev", "AEmb"),
    "Ekee": ("AEfn", "AEer"),
}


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
        return attrs.evolve(self, **self.by_race.get(race, {}))


STYLES: Mapping[str, Style] = {
    "rules": Style(
        second_barracks=130,
        expansions=(640, 960),
        tier_2=600,
        attack=190,
        research=32,
        odds=0.8,
        pounce=1.0,
        # Undead have no militia or burrows, but their farms become towers and their hall shoots.
        by_race={"undead": {"towers": (170, 200, 260), "tier_2": 420, "expansions": (440, 860)}},
    ),
    "rush": Style(
        second_barracks=130,
        expansions=(540, 960),
        attack=180,
        cover=14,
        research=40,
        odds=0.8,
        pounce=1.0,
    ),
    "expand": Style(
        second_barracks=330,
        expansions=(120, 800),
        tier_2=700,
        towers=(200, 200, 200, 400),
        attack=440,
        cover=7,
        odds=0.9,
        pounce=1.4,
        greedy=True,
    ),
    "tech": Style(
        second_barracks=420,
        expansions=(640, 960),
        tier_2=150,
        tier_3=900,
        towers=(170, 200, 260),
        attack=400,
        research=28,
        more_lumberjacks=2,
        odds=0.9,
        pounce=1.4,
    ),
}
