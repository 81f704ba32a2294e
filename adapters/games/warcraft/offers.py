"""The codes that a plan may name now. What our tables have is worked out from them: `can_do` is
slow, and it refuses every building.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from functools import lru_cache

from ....games.rts import RESEARCH, UNITS, Game, Race, UnitType, Verdict
from ....games.rts.tables import FOOD_LIMIT
from .holdings import Holdings
from .unit_types import role, sdk_table

_MOST = {"altar": 1, "smith": 1, "lumber": 1, "shop": 1, "production": 1, "barracks": 3}


def expansion_code(race: Race) -> str:
    """Acolytes need no hall beside a mine."""
    return "ugol" if race.mine == "ugol" else race.halls[0]


@lru_cache
def codes_of(race: Race) -> Sequence[str]:
    """All in our tables that this race can buy, sooner or later."""
    ours = [kind for kind in UNITS.values() if kind.race == race.code and kind.code != "egol"]
    bought = [kind.code for kind in ours if kind.made_by or kind.upgrades_from]
    return [*bought, *(code for code, one in RESEARCH.items() if one.race == race.code)]


class RealGameOffers:
    """The units, heroes and towers that only the SDK's table has.

    That table names no makers and no prerequisites, so the game is asked, in one read.
    """

    def __init__(self, g: Game) -> None:
        self._g = g
        self._never: set[tuple[str, str]] = set()  # a building's type, and what it cannot make

    def now(self, own: Holdings) -> list[str]:
        if own.race is None:
            return []
        letter = own.race.worker[0]  # all of a race's codes begin with it
        codes = [
            code
            for code in sdk_table()
            if code not in UNITS and code[0].lower() == letter
            if role(code) in (None, "hero", "tower")
        ]
        busy = {building.handle for building, work in own.work if work.kind == "upgrade"}
        makers = {b.type: b for b in own.finished if b.handle not in busy}
        pairs = [(b, c) for b in makers.values() for c in codes if (b.type, c) not in self._never]
        if not pairs:
            return []
        verdicts = self._g.can_do_many(pairs) or ()
        offered = []
        for (building, code), verdict in zip(pairs, verdicts, strict=False):
            if verdict not in (None, Verdict.NOT_OFFERED, Verdict.PREREQUISITE):
                offered.append(code)
            elif verdict == Verdict.NOT_OFFERED and not _refuses_for_a_while(building.type):
                self._never.add((building.type, code))
        return list(dict.fromkeys(offered))


def _refuses_for_a_while(code: str) -> bool:
    """An altar does not offer a hero that we have, and an uprooted ancient offers nothing."""
    return code == "eaow" or (code in UNITS and (UNITS[code].ancient or role(code) == "altar"))


def on_offer(
    own: Holdings, levels: Mapping[str, int | None], fallen: Collection[str], others: Sequence[str]
) -> list[str]:
    """All whose maker and prerequisites stand. Price and food do not count: a bot can save up.

    Args:
        own: What the side has.
        levels: Its research.
        fallen: Its heroes that have ever died.
        others: What the real game offers beyond our tables.
    """
    if own.race is None:
        return []
    race, making = own.race, own.making()
    standing = frozenset(building.type for building in own.finished)
    tech, ready = _unlocked(race, standing)
    heroes = [*race.heroes, *(code for code in others if role(code) == "hero"), *sorted(fallen)]
    return [
        *(kind.code for kind in ready if not kind.is_building and not kind.is_hero),
        *(code for code in others if role(code) != "hero"),
        *(_heroes(own, heroes, making, fallen) if race.altar in standing else ()),
        *(kind.code for kind in ready if kind.is_building and _wanted(kind, own, race, making)),
        *_research(levels, tech, making),
    ]


@lru_cache(maxsize=256)
def _unlocked(race: Race, standing: frozenset[str]) -> tuple[Set[str], Sequence[UnitType]]:
    """What the *standing* buildings count as, and the types that they allow."""
    tech = {lower for code in standing if code in UNITS for lower in UNITS[code].counts_as}
    makers = {*standing, race.worker}
    return tech, [
        kind
        for kind in UNITS.values()
        if kind.race == race.code and tech.issuperset(kind.requires)
        if kind.upgrades_from in standing or makers.intersection(kind.made_by)
    ]


def _wanted(kind: UnitType, own: Holdings, race: Race, making: Counter[str]) -> bool:
    if kind.role in ("hall", "mine"):
        if kind.upgrades_from:
            highest = max(UNITS[hall.type].tier for hall in own.halls)
            return kind.tier > highest and not making[kind.code]
        return kind.code == expansion_code(race) or (kind.code == race.halls[0] and not own.halls)
    if kind.role == "food":
        return (own.stock.get("food_cap") or 0) < FOOD_LIMIT
    owned = sum(building.type == kind.code for building in own.buildings)
    return kind.role not in _MOST or owned < _MOST[kind.role]


def _heroes(
    own: Holdings, heroes: Sequence[str], making: Counter[str], fallen: Collection[str]
) -> list[str]:
    """Each hall tier allows one hero, and a dead one keeps its place."""
    present = {unit.type for unit in own.army if unit.is_hero}
    present.update(code for code in making if role(code) == "hero")
    tier = max((UNITS[hall.type].tier for hall in own.halls), default=1)
    has_room = len(present.union(fallen)) < tier
    absent = (code for code in dict.fromkeys(heroes) if code not in present)
    return [code for code in absent if has_room or code in fallen]


def _research(
    levels: Mapping[str, int | None], tech: Set[str], making: Counter[str]
) -> Iterator[str]:
    for code, research in RESEARCH.items():
        level = levels.get(code)
        if level is None or level >= len(research.requires) or making[code]:
            continue
        if not tech.isdisjoint(research.made_by) and tech >= set(research.requires[level]):
            yield code
