"""What one side owns at one moment, read once and shared by all that is worked out from it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ....games.rts import RACES, UNITS, Game, Production, Unit, rawcode
from .bot.measures import within
from .unit_types import is_building, role

MINE_REACH = 1200
_BUILD_ORDERS = {rawcode(code): code for code, kind in UNITS.items() if kind.is_building}
_NEXT_TIER = {kind.upgrades_from: code for code, kind in UNITS.items() if kind.upgrades_from}


def without_images(units: Iterable[Unit]) -> list[Unit]:
    """A side has one hero of a type. Any others are its mirror images."""
    heroes: dict[str, Unit] = {}
    others: dict[object, Unit] = {}
    for unit in units:
        if unit.is_hero:
            heroes.setdefault(unit.type, unit)
        else:
            others.setdefault(unit.type if role(unit.type) == "hero" else unit.handle, unit)
    for code in heroes:
        others.pop(code, None)
    return [*heroes.values(), *others.values()]


def beside_any(mine: Unit, halls: Iterable[Unit]) -> bool:
    return bool(within(halls, mine, MINE_REACH))


def made_by_work(building: Unit, work: Production) -> str:
    """The code that a foundation, or a building that is being upgraded, will have."""
    if work.kind != "upgrade":
        return building.type
    return work.queue[0] if work.queue else _NEXT_TIER.get(building.type, building.type)


class Holdings:
    """Uses only reads that come from the SDK's snapshot, and none that waits for the game."""

    def __init__(self, g: Game) -> None:
        self.stock = g.resources() or {}
        self.workers = g.my_workers() or []
        # The SDK lists ancients, and haunted or entangled mines, with the army.
        listed = g.my_army() or ()
        self.army = without_images([unit for unit in listed if not is_building(unit.type)])
        self.buildings = [*(g.my_buildings() or ()), *[u for u in listed if is_building(u.type)]]
        self.work: Sequence[tuple[Unit, Production]] = g.all_production() or []
        # `under_construction` is also true of a damaged building.
        self.foundations = [b for b, work in self.work if work.kind == "construction"]
        unfinished = {building.handle for building in self.foundations}
        self.finished = [b for b in self.buildings if b.handle not in unfinished]
        self.known_mines = g.gold_mines() or []

        races = (UNITS[u.type].race for u in (*self.buildings, *self.workers) if u.type in UNITS)
        self.race = next((RACES[race] for race in races if race in RACES), None)
        self.halls = [building for building in self.finished if role(building.type) == "hall"]
        if self.race and self.race.mine:
            self.mines = [b for b in self.finished if b.type == self.race.mine]
        else:
            plain = [mine for mine in self.known_mines if mine.type == "ngol"]
            self.mines = [mine for mine in plain if beside_any(mine, self.halls)]

    def planned(self) -> Counter[str]:
        """The buildings whose builders are still on their way."""
        return Counter(_BUILD_ORDERS[w.order] for w in self.workers if w.order in _BUILD_ORDERS)

    def making(self) -> Counter[str]:
        """Foundations, upgrades and all that is queued, by the code that each will have."""
        codes: Counter[str] = Counter()
        for building, work in self.work:
            if work.kind in ("construction", "upgrade"):
                codes[made_by_work(building, work)] += 1
            else:
                codes.update(work.queue or ())
        return codes
