"""What the bot makes when nobody advises it: an army for each race, and timings for each style."""

from collections.abc import Mapping
from typing import Any

import attrs

NEVER = 999


@attrs.frozen(kw_only=True)
class Doctrine:
    """A race's choices. Each mix, one for each hall tier, gives units their shares by number."""

    heroes: tuple[str, ...]
    mixes: tuple[Mapping[str, int], Mapping[str, int], Mapping[str, int]]
    research: tuple[str, ...]
    tower: str
    lumberjacks: int


DOCTRINES: Mapping[str, Doctrine] = {
    "human": Doctrine(
        heroes=("Hamg", "Hpal", "Hmkg"),
        mixes=({"hfoo": 1}, {"hfoo": 3, "hmpr": 1}, {"hkni": 2, "hmpr": 1}),
        research=("Rhar", "Rhme"),
        tower="hgtw",
        lumberjacks=3,
    ),
    "orc": Doctrine(
        heroes=("Ofar", "Obla"),
        mixes=({"ogru": 1}, {"ogru": 5, "oshm": 1}, {"otau": 3, "ogru": 2, "oshm": 1}),
        research=("Rome", "Roar"),
        tower="owtw",
        lumberjacks=3,
    ),
    "undead": Doctrine(
        heroes=("Ulic", "Udea"),
        mixes=({"ugho": 1}, {"ugho": 1}, {"uabo": 1, "ugho": 1}),
        research=("Ruar", "Rume"),
        tower="uzg1",
        lumberjacks=2,
    ),
    "nightelf": Doctrine(
        heroes=("Edem", "Ekee"),
        mixes=({"esen": 1}, {"esen": 6, "edoc": 1}, {"esen": 6, "edoc": 1}),
        research=("Rema", "Resm"),
        tower="etrp",
        lumberjacks=3,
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
    """Timings, each as the food in use at which the bot takes that step."""

    second_barracks: int
    research: int
    expansions: tuple[int, ...]
    tier_2: int
    tier_3: int
    towers: tuple[int, ...] = ()
    attack: int
    odds: float = 1.15  # how much stronger than the enemy it wants to be before it attacks
    pounce: float = 1.3  # the odds at which it attacks before its time
    nerve: float = 0.8  # the odds below which it runs from a fight
    by_race: Mapping[str, Mapping[str, Any]] = attrs.field(factory=dict)  # what differs for it

    def for_race(self, race: str) -> "Style":
        return attrs.evolve(self, **self.by_race.get(race, {}))


STYLES: Mapping[str, Style] = {
    "rules": Style(
        second_barracks=28,
        research=56,
        expansions=(28, 70),
        tier_2=50,
        tier_3=62,
        attack=40,
        # Ghouls lose even fights, and a haunted mine needs no hall: so grow first.
        by_race={
            "undead": {
                "expansions": (20, 66),
                "tier_2": 40,
                "tier_3": 54,
                "attack": 60,
                "pounce": 1.8,
                "nerve": 0.95,
            }
        },
    ),
    "rush": Style(
        second_barracks=22,
        research=44,
        expansions=(46,),
        tier_2=54,
        tier_3=NEVER,
        attack=26,
        odds=1.0,
        pounce=1.0,
    ),
    "expand": Style(
        second_barracks=36,
        research=46,
        expansions=(18, 50),
        tier_2=52,
        tier_3=72,
        towers=(34,),
        attack=72,
        pounce=1.5,
    ),
    "tech": Style(
        second_barracks=44,
        research=36,
        expansions=(36, 70),
        tier_2=20,
        tier_3=52,
        towers=(26,),
        attack=56,
    ),
}
