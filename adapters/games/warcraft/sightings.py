"""What one side has seen of the enemy and the map. It is all memory, so none of it is fogged."""

from collections.abc import Iterable
from functools import cached_property
from statistics import median_high

from ....games.rts import RACES, Game, Handle, Unit
from .bot.measures import within
from .holdings import Holdings, beside_any, without_images
from .unit_types import is_building, is_soldier, role

MEMORY_SECONDS = 180
_JUST_NOW_SECONDS = 2
_RAID_RANGE = 1000
_SHORTEST_SIGHT = 500  # every unit sees this far, even by night


class MineMemory:
    """The mines seen so far. In fair mode the SDK lists only those in sight, and remembers none."""

    def __init__(self, g: Game) -> None:
        self._g = g
        self._by_place: dict[tuple[int, int], Unit] = {}
        self._needed = True

    def look(self) -> None:
        g = self._g
        if not self._needed or (me := g.me()) is None or (listed := g.gold_mines()) is None:
            return
        if any(mine.type == "ngol" and not mine.visible_to(me) for mine in listed):
            self._needed = False  # this game lists mines that are out of sight
            self._by_place.clear()
            return
        in_sight = _by_place(listed)
        ours = [*(g.my_workers() or ()), *(g.my_army() or ())]
        for place in self._by_place.keys() - in_sight.keys():
            if any(g.dist(unit, place) <= _SHORTEST_SIGHT for unit in ours):
                del self._by_place[place]  # it ran dry while we were away
        self._by_place.update(in_sight)

    def forget(self, handle: Handle) -> None:
        self._by_place = {at: mine for at, mine in self._by_place.items() if mine.handle != handle}

    def known(self, listed: Iterable[Unit]) -> list[Unit]:
        """One unit for each mine that is *listed* now or remembered."""
        return list((self._by_place | _by_place(listed)).values())


def _by_place(mines: Iterable[Unit]) -> dict[tuple[int, int], Unit]:
    """The SDK lists an entangled mine and the one beneath it. The one on top counts."""
    lowest_first = sorted(mines, key=lambda mine: mine.type != "ngol")
    return {(round(mine.x), round(mine.y)): mine for mine in lowest_first}


class Sightings:
    """Most postures need only the enemy, so creeps and mines are read when they are asked for."""

    def __init__(self, g: Game, own: Holdings, mines: MineMemory) -> None:
        self._g, self._own, self._mines = g, own, mines
        self.buildings: list[Unit] = []
        recent: list[tuple[Unit, float]] = []
        ages = []
        for unit, _, age in g.last_seen("enemy") or ():
            if is_building(unit.type):
                self.buildings.append(unit)
                ages.append(age)
            elif age <= MEMORY_SECONDS and is_soldier(unit.type):
                recent.append((unit, age))
        self.army = without_images([unit for unit, _ in recent])
        # The median, so that a glimpse of one scout does not pass for news of the army.
        self.army_age = median_high([age for _, age in recent]) if recent else None
        self.base_age = median_high(ages) if ages else 0.0
        self.present = [unit for unit, age in recent if age <= _JUST_NOW_SECONDS]
        near = [unit for unit in self.present if within(own.buildings, unit, _RAID_RANGE)]
        self.raiders = without_images(near)

    @cached_property
    def creeps(self) -> list[Unit]:
        return [unit for unit, _, _ in self._g.last_seen("creep") or ()]

    @cached_property
    def free_mines(self) -> list[Unit]:
        # A necropolis of ours takes no gold, so the mine beside it is free to be haunted again.
        ours = [b for b in self._own.buildings if b.type not in RACES["undead"].halls]
        claims = [b for b in (*ours, *self.buildings) if role(b.type) in ("hall", "mine")]
        mines = self._mines.known(self._own.known_mines)
        return [mine for mine in mines if mine.type == "ngol" and not beside_any(mine, claims)]
