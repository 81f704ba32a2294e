"""Every so often one cheap soldier goes to see the enemy's army, base and next mine."""

from .....games.rts import UNITS, Game
from .....games.rts.api.values import Handle
from .army import Army
from .base import Base
from .intel import Intel
from .measures import Spot, gap, towards, within
from .roster import Owner, Roster

FIRST_TRIP = 170
TRIP_GAP = 50
LONGEST_TRIP = 70


class Scouting:
    def __init__(self, g: Game, base: Base, intel: Intel, army: Army, roster: Roster) -> None:
        self._g, self._base, self._intel, self._army, self._roster = g, base, intel, army, roster
        self._scout: Handle | None = None
        self._route: list[Spot] = []
        self._due: float = FIRST_TRIP  # to set out, or to give up

    def think(self, *, can_spare: bool) -> None:
        g, now = self._g, self._g.clock()
        if self._scout is None:
            if can_spare and now >= self._due:
                self._set_out()
            return
        scout = g.unit(self._scout)
        if scout is None or not self._route or now >= self._due:
            self._roster.release(self._scout)
            self._army.forget(self._scout)
            self._scout, self._due = None, now + TRIP_GAP
        elif len(within(self._intel.fighters, scout, 900)) > 1 and len(self._route) > 1:
            self._route = self._route[-1:]
            g.move(scout, *self._route[0])
        elif gap(scout, self._route[0]) < 300 or not scout.order:
            del self._route[0]
            if self._route:
                g.move(scout, *self._route[0])

    def _set_out(self) -> None:
        intel, home = self._intel, self._base.home
        spare = [
            u
            for u in self._roster.owned_by(Owner.ARMY, self._army.soldiers)
            if UNITS[u.type].kind == "unit" and UNITS[u.type].speed >= 270
        ]
        if len(spare) < 2:
            return
        scout = min(spare, key=lambda u: u.hp * UNITS[u.type].food)
        mines = sorted(self._base.known_mines, key=lambda spot: gap(spot, intel.enemy_start))
        self._route = [towards(mine, intel.enemy_start, 550) for mine in mines[1:2]]
        self._route.append(towards(intel.enemy_start, home, 1150))
        self._route.append(towards(intel.enemy_start, home, 5000))
        self._scout, self._due = scout.handle, self._g.clock() + LONGEST_TRIP
        self._roster.claim(scout, Owner.SCOUTING)
        self._g.move(scout, *self._route[0])
