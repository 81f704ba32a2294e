"""What the bot has seen of the enemy and the creeps, and the scout it sends when that is old."""

import attrs

from .....games.rts import UNITS, Game, Handle, Unit
from .base import Base
from .economy import Economy
from .measures import (
    ARMED_BUILDINGS,
    FIGHTERS,
    HALLS,
    Spot,
    gap,
    middle,
    places_near,
    strength,
    towards,
    within,
)
from .roster import Owner, Roster

MEMORY_SECONDS = 240
CAMP_RADIUS = 700
STRENGTH_A_CREEP_LEVEL = 27
ENEMY_GROWTH = 3.5  # strength a second that an enemy out of sight is taken to add
RAID_RADIUS = 1100
FIRST_TRIP = 150
FIRST_EXPANSION = 240  # no enemy has one sooner
LONGEST_TRIP = 130
MOURNING = 120  # a scout is dear, so one that is killed is not replaced at once


@attrs.define
class Camp:
    spot: Spot
    strength: float
    cleared: bool = False


class Intel:
    def __init__(self, g: Game, base: Base) -> None:
        self._g, self._base = g, base
        self.enemy_start = Spot(-base.start.x, -base.start.y)
        self.in_sight: list[Unit] = []
        self.fighters: list[Unit] = []  # in sight
        self.raiders: list[Unit] = []  # in sight, by our buildings
        self.buildings: list[Unit] = []  # as last seen
        self.known_strength = 0.0
        self.camps: list[Camp] = []
        self._looked: dict[Spot, float] = {}
        self._contact = 70.0  # until then it has none
        self._has_map = False
        self._walks: dict[tuple[Spot, Spot], float] = {}

    @property
    def likely_strength(self) -> float:
        """The army that we remember, and what the enemy may have added since we saw it."""
        return self.known_strength + ENEMY_GROWTH * min(150.0, self.news_age)

    @property
    def news_age(self) -> float:
        """Seconds since most of the enemy's army was in sight."""
        return max(0.0, self._g.clock() - self._contact)

    def look(self) -> None:
        self.in_sight = self._g.enemies()
        self.fighters = fighters = [u for u in self.in_sight if u.type in FIGHTERS]
        self.raiders = []
        if fighters and self._base.buildings:
            first = fighters[0]
            spread = max([gap(first, u) for u in fighters]) + RAID_RADIUS
            raided = within(self._base.buildings, first, spread)
            self.raiders = [u for u in fighters if within(raided, u, RAID_RADIUS)] if raided else []

    def review(self, army: list[Unit]) -> None:
        """The slow part: go through all that is remembered."""
        g, now = self._g, self._g.clock()
        self._has_map = self._has_map or self._read_map()
        seen = g.last_seen("enemy")
        self.buildings = [u for u, _, _ in seen if UNITS[u.type].is_building]
        soldiers = [
            (u, age)
            for u, _, age in seen
            if u.type in FIGHTERS and age < (MEMORY_SECONDS if UNITS[u.type].food else 20)
        ]
        self.known_strength = strength(u for u, _ in soldiers)
        fresh = [u for u, age in soldiers if age < 6]
        if len(fresh) > 2 and strength(fresh) > 0.6 * self.known_strength:
            self._contact = now
        if army:
            self._review_camps(army)
            for spot in places_near(self._looked, army[::3], 800):
                self._looked[spot] = now

    def note_visit(self, unit: Unit) -> None:
        for spot in self._looked:
            if gap(unit, spot) < 850:
                self._looked[spot] = self._g.clock()

    def defences_at(self, spot: Spot) -> float:
        return strength(b for b in within(self.buildings, spot, 1000) if b.type in ARMED_BUILDINGS)

    def least_known_place(self, near: Spot) -> Spot:
        """Where to look for the enemy's last buildings."""
        places = self._looked or {self.enemy_start: 0.0}
        return min(places, key=lambda spot: places[spot] + gap(spot, near) / 270)

    def enemy_next_mine(self) -> Spot | None:
        """Where we would expand first, in the enemy's place."""
        theirs, ours = self.enemy_start, self._base.start
        others = [spot for spot in self._base.known_mines if gap(spot, theirs) > 2000]
        return min(others, key=lambda s: self.walk(s, theirs) - gap(s, ours) / 2, default=None)

    def unscouted_mine(self, seconds: float) -> Spot | None:
        """The enemy's next mine, if we have not been there for so many *seconds*."""
        mine, now = self.enemy_next_mine(), self._g.clock()
        if mine is None or within(self.buildings, mine, 1200):
            return None
        return mine if now - self._looked.get(mine, now) > seconds else None

    def free_mines(self) -> list[Spot]:
        """Mines that nobody is known to hold, those on our side of the map first."""
        base = self._base
        halls = [
            b for b in (*base.buildings, *self.buildings) if b.type in HALLS and self._holds(b)
        ]
        free = [
            spot
            for spot, mine in base.known_mines.items()
            if mine.type == "ngol" and not within(halls, spot, 1200)
        ]
        return sorted(free, key=lambda spot: self.walk(spot) - gap(spot, self.enemy_start) / 2)

    def guards_of(self, mine: Spot) -> Camp | None:
        for camp in self.camps:
            if not camp.cleared and gap(camp.spot, mine) < 1000:
                return camp
        return None

    def walk(self, spot: Spot, start: Spot | None = None) -> float:
        way = start or self._base.start, spot
        if way not in self._walks:
            self._walks[way] = self._g.path_distance(*way) or gap(*way)
        return self._walks[way]

    def _holds(self, hall: Unit) -> bool:
        """Our own necropolis does not hold the mine beside it: only haunting does."""
        return hall.type not in ("unpl", "unp1", "unp2") or hall.owner != self._g.me()

    def _read_map(self) -> bool:
        if (chart := self._g.map()) is None:
            return False
        home = self._base.start
        self.enemy_start = max((Spot(*s) for s in chart.starts), key=lambda s: gap(s, home))
        # The minimap shows every camp and its level, but the real SDK does not pass them on.
        for x, y, level in getattr(chart, "camps", ()):
            self.camps.append(Camp(Spot(x, y), level * STRENGTH_A_CREEP_LEVEL))
        left, right, bottom, top = chart.bounds
        grid = [
            Spot(left + (right - left) * i / 16, bottom + (top - bottom) * j / 16)
            for i in range(1, 16, 2)
            for j in range(1, 16, 2)
        ]
        self._looked = {spot: 0.0 for spot in grid if chart.walkable(*spot)}
        self._looked |= dict.fromkeys(self._base.known_mines, -100.0) | {self.enemy_start: -200.0}
        return True

    def _review_camps(self, army: list[Unit]) -> None:
        creeps = self._g.creeps()
        for creep in () if hasattr(self._g.map(), "camps") else creeps:
            if all(gap(camp.spot, creep) > 2 * CAMP_RADIUS for camp in self.camps):
                pack = within(creeps, creep, CAMP_RADIUS)
                self.camps.append(Camp(middle(pack), strength(pack)))
        visited = places_near([camp.spot for camp in self.camps], army, 400)
        for camp in self.camps if visited else ():
            if not camp.cleared and camp.spot in visited:
                camp.cleared = not within(creeps, camp.spot, 1100)


class Scouting:
    def __init__(self, g: Game, base: Base, intel: Intel, economy: Economy, roster: Roster) -> None:
        self._g, self._base, self._intel = g, base, intel
        self._economy, self._roster = economy, roster
        self._scout: Handle | None = None
        self._route: list[Spot] = []
        self._due: float = FIRST_TRIP  # to set out, or to give up

    def think(self) -> None:
        g, now, intel = self._g, self._g.clock(), self._intel
        if self._scout is None:
            if now >= self._due and not intel.raiders:
                self._set_out()
            return
        scout = g.unit(self._scout)
        if scout is None or not self._route or now >= self._due:
            if scout:
                g.stop(scout)  # the economy gives an idle worker a job
            self._roster.release(self._scout)
            self._scout, self._due = None, now + (10 if scout else MOURNING)
        elif gap(scout, self._route[0]) < 200 or not scout.order:
            intel.note_visit(scout)
            del self._route[0]
            if len(within(intel.fighters, scout, 900)) > 1:
                del self._route[:-1]
            if self._route:
                g.move(scout, *self._route[0])

    def _set_out(self) -> None:
        intel, economy, home, now = self._intel, self._economy, self._base.home, self._g.clock()
        route = []
        if now > FIRST_EXPANSION and (mine := intel.unscouted_mine(80)):
            route.append(towards(mine, intel.enemy_start, 600))  # clear of the creeps
        if not intel.buildings or intel.news_age > 120:
            route.append(towards(intel.enemy_start, home, 450))
        if not route or len(economy.workers) <= economy.miners:
            return
        if scout := economy.lend(Owner.SCOUTING, intel.enemy_start):
            self._route = [*route, towards(home, intel.enemy_start, 3000)]
            self._scout, self._due = scout.handle, now + LONGEST_TRIP
            self._g.move(scout, *route[0])
