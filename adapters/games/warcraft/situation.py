"""The facts of a Warcraft view that the heuristic advisor uses, read back into figures."""

from collections.abc import Mapping, Sequence

import attrs

from ....domain.frozen import Json
from ....domain.observation import Observation
from ....games.rts import RACES, UNITS, Race
from .catalog import CODE


@attrs.frozen(kw_only=True)
class Situation:
    """A fact that is missing or of another shape counts as unknown. Armies are in food."""

    race: Race | None
    offered: Sequence[str]
    minute: int
    workers: int
    wood: int
    spare_food: int
    mines: Sequence[int]
    free_mines: int
    built: Mapping[str, int]
    making: Mapping[str, int]
    has_hero: bool
    ours: int
    theirs: int
    health: int
    raiders: int
    their_army: Mapping[str, int]
    their_halls: int
    their_tier: int
    their_towers: int

    def owned(self, code: str) -> int:
        return self.built.get(code, 0) + self.making.get(code, 0)


def read_situation(observation: Observation) -> Situation:
    facts = observation.facts
    food, base, mines = facts.get("food"), facts.get("enemy_base"), facts.get("mines")
    making = _counts(facts.get("making"))
    coming = sum(UNITS[code].food_made * n for code, n in making.items() if code in UNITS)
    return Situation(
        race=RACES.get(observation.brief or ""),
        offered=observation.options.get("priority", ()),
        minute=_figure(facts, "minute"),
        workers=observation.totals.get("workers", 0),
        wood=_figure(facts.get("stock"), "wood"),
        spare_food=_figure(food, "cap", 100) + coming - _figure(food, "used"),
        mines=[_whole(left, 9999) for left in mines] if isinstance(mines, list) else [],
        free_mines=_figure(facts, "free_mines"),
        built=_counts(facts.get("buildings")),
        making=making,
        has_hero=bool(facts.get("heroes")),
        ours=_figure(facts, "army_food"),
        theirs=_figure(facts, "enemy_food"),
        health=_figure(facts, "army_health", 100),
        raiders=_figure(facts, "raiders"),
        their_army=_counts(facts.get("enemy_army")),
        their_halls=_figure(base, "halls"),
        their_tier=_figure(base, "tier"),
        their_towers=_figure(base, "towers"),
    )


def _whole(value: Json, unknown: int = 0) -> int:
    return int(value) if type(value) in (int, float) and 0 <= value < 1e9 else unknown


def _figure(table: Json, key: str, unknown: int = 0) -> int:
    return _whole(table.get(key), unknown) if isinstance(table, Mapping) else unknown


def _counts(named: Json) -> dict[str, int]:
    items = named.items() if isinstance(named, Mapping) else ()
    return {CODE[name]: _whole(count) for name, count in items if name in CODE}
