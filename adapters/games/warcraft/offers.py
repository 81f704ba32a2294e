"""The codes that a plan may name now, worked out from the tables: `can_do` is slow, and it
refuses every building.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from ....games.rts import RESEARCH, UNITS, Race, UnitType
from .describe import MAX_FOOD
from .holdings import Holdings

_MOST = {"altar": 1, "smith": 1, "lumber": 1, "shop": 1, "production": 1, "barracks": 3}


def expansion_code(race: Race) -> str:
    """Acolytes need no hall beside a mine."""
    return "ugol" if race.mine == "ugol" else race.halls[0]


def on_offer(own: Holdings, levels: Mapping[str, int | None], fallen: Collection[str]) -> list[str]:
    """All whose maker and prerequisites stand. Price and food do not count: a bot can save up.

    *levels* are those of research, and *fallen* the heroes that have ever died.
    """
    if own.race is None:
        return []
    race, making = own.race, own.making()
    standing = Counter(building.type for building in own.finished)
    tech = {lower for code in standing if code in UNITS for lower in UNITS[code].counts_as}
    makers = {*standing, race.worker}
    ready = [
        kind
        for kind in UNITS.values()
        if kind.race == race.code and tech.issuperset(kind.requires)
        if kind.upgrades_from in standing or makers.intersection(kind.made_by)
    ]
    return [
        *(kind.code for kind in ready if not kind.is_building and not kind.is_hero),
        *(_heroes(own, race, making, fallen) if race.altar in standing else ()),
        *(kind.code for kind in ready if kind.is_building and _wanted(kind, own, race, making)),
        *_research(levels, tech, making),
    ]


def _wanted(kind: UnitType, own: Holdings, race: Race, making: Counter[str]) -> bool:
    if kind.role in ("hall", "mine"):
        if kind.upgrades_from:
            highest = max(UNITS[hall.type].tier for hall in own.halls)
            return kind.tier > highest and not making[kind.code]
        return kind.code == expansion_code(race) or (kind.code == race.halls[0] and not own.halls)
    if kind.role == "food":
        return (own.stock.get("food_cap") or 0) < MAX_FOOD
    owned = sum(building.type == kind.code for building in own.buildings)
    return kind.role not in _MOST or owned < _MOST[kind.role]


def _heroes(own: Holdings, race: Race, making: Counter[str], fallen: Collection[str]) -> list[str]:
    """Each hall tier allows one hero, and a dead one keeps its place."""
    present = {unit.type for unit in own.army if unit.is_hero}
    present.update(code for code in race.heroes if making[code])
    tier = max((UNITS[hall.type].tier for hall in own.halls), default=1)
    has_room = len(present.union(fallen)) < tier
    return [code for code in race.heroes if code not in present and (has_room or code in fallen)]


def _research(
    levels: Mapping[str, int | None], tech: set[str], making: Counter[str]
) -> Iterator[str]:
    for code, research in RESEARCH.items():
        level = levels.get(code)
        if level is None or level >= len(research.requires) or making[code]:
            continue
        if tech.intersection(research.made_by) and tech.issuperset(research.requires[level]):
            yield code
