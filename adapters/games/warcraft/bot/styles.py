"""What the bot makes when nobody advises it: an army for each race, and timings for each style."""

from collections.abc import Mapping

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
        heroes=("Hamg", "Hmkg", "Hpal"),
        mixes=({"hfoo": 1}, {"hfoo": 3, "hmpr": 1}, {"hkni": 2, "hmpr": 1}),
        research=("Rhar", "Rhme"),
        tower="hgtw",
        lumberjacks=3,
    ),
    "orc": Doctrine(
        heroes=("Ofar", "Obla"),
        mixes=(
            {"ogru": 3, "ohun": 2},
            {"ogru": 4, "ohun": 3, "oshm": 1},
            {"otau": 4, "ohun": 3, "oshm": 1},
        ),
        research=("Rome", "Roar"),
        tower="owtw",
        lumberjacks=3,
    ),
    "undead": Doctrine(
        heroes=("Ulic", "Udea"),
        mixes=({"ugho": 1}, {"ugho": 5, "unec": 1}, {"uabo": 3, "ugho": 3, "unec": 1}),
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
    expansion: int
    tier_2: int
    tier_3: int
    towers: tuple[int, ...] = ()
    attack: int
    odds: float = 1.15  # how much stronger than the enemy it wants to be before it attacks
    extra_lumberjacks: int = 0
    pounce: float = 1.8  # the odds at which it attacks before its time


STYLES: Mapping[str, Style] = {
    "rules": Style(second_barracks=24, research=40, expansion=44, tier_2=48, tier_3=70, attack=60),
    "rush": Style(
        second_barracks=16,
        research=48,
        expansion=62,
        tier_2=66,
        tier_3=NEVER,
        attack=28,
        odds=0.9,
        extra_lumberjacks=-1,
    ),
    "expand": Style(
        second_barracks=36, research=46, expansion=24, tier_2=50, tier_3=70, towers=(40,), attack=78
    ),
    "tech": Style(
        second_barracks=44,
        research=32,
        expansion=54,
        tier_2=20,
        tier_3=38,
        towers=(26,),
        attack=66,
        extra_lumberjacks=2,
    ),
}
