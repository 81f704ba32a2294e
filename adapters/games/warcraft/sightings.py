"""What one side has seen of the enemy and the map. It is all memory, so none of it is fogged."""

from ....games.rts import UNITS, Game, Unit
from .holdings import Holdings, beside_any, is_soldier, role, without_images

MEMORY_SECONDS = 180
_JUST_NOW_SECONDS = 2
_RAID_RANGE = 1000


class Sightings:
    def __init__(self, g: Game, own: Holdings) -> None:
        self.buildings: list[Unit] = []
        recent: list[tuple[Unit, float]] = []
        for unit, _, age in g.last_seen("enemy") or ():
            # `is_building` misses the Night Elves' buildings that can walk.
            if UNITS[unit.type].is_building if unit.type in UNITS else g.is_building(unit):
                self.buildings.append(unit)
            elif age <= MEMORY_SECONDS and is_soldier(unit):
                recent.append((unit, age))
        self.army = without_images(unit for unit, _ in recent)
        self.army_age = min((age for _, age in recent), default=None)
        self.raiders = without_images(
            unit
            for unit, age in recent
            if age <= _JUST_NOW_SECONDS
            if any(g.dist(unit, building) <= _RAID_RANGE for building in own.buildings)
        )
        self.creeps = [unit for unit, _, _ in g.last_seen("creep") or ()]

        # In fair mode the real `gold_mines` has only those in sight.
        remembered = [unit for unit, _, _ in g.last_seen("all") or () if unit.type == "ngol"]
        by_place = {(round(m.x), round(m.y)): m for m in (*remembered, *own.known_mines)}
        claims = [b for b in (*own.buildings, *self.buildings) if role(b.type) in ("hall", "mine")]
        self.free_mines = [
            mine
            for mine in by_place.values()
            if mine.type == "ngol" and not beside_any(g, mine, claims)
        ]
