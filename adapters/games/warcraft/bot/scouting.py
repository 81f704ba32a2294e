"""When news of the enemy is old, a spare worker goes to see its next mine and its base."""

from .....games.rts import Game
from .....games.rts.api.values import Handle
from .base import Base
from .economy import Economy
from .intel import Intel
from .measures import Spot, gap, towards, within
from .roster import Owner, Roster

FIRST_TRIP = 150
FIRST_EXPANSION = 240  # no enemy has one sooner
LONGEST_TRIP = 130
MOURNING = 120  # a scout is dear, so one that is killed is not replaced at once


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
