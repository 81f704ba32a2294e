"""Sends workers to build and repair, and gives them back when they are done."""

import attrs

from .....games.rts import UNITS, Game, Handle, Unit
from .base import Base
from .economy import Economy
from .intel import Intel
from .measures import Spot, gap, place_of, towards, within
from .roster import Owner, Roster

RETRY_SECONDS = 10


@attrs.define
class Job:
    code: str
    spot: Spot
    paid: bool = False  # the game charges when work starts


class Construction:
    def __init__(self, g: Game, base: Base, intel: Intel, economy: Economy, roster: Roster) -> None:
        self._g, self._base, self._intel = g, base, intel
        self._economy, self._roster = economy, roster
        self._jobs: dict[Handle, Job] = {}
        self._not_before: dict[str, float] = {}

    @property
    def unpaid(self) -> list[str]:
        """The buildings whose builders are still on their way."""
        return [job.code for job in self._jobs.values() if not job.paid] if self._jobs else []

    def forget(self, handle: Handle) -> None:
        if (job := self._jobs.pop(handle, None)) and not job.paid:
            self._not_before[job.code] = self._g.clock() + 3 * RETRY_SECONDS

    def can_start(self, code: str) -> bool:
        return self._g.clock() >= self._not_before.get(code, 0) and code not in self.unpaid

    def start(self, code: str, mine: Spot | None = None) -> bool:
        """Build *code* at home, at the frontier, or as an expansion at *mine*."""
        around, nearest = self._site(code, mine)
        worker = self._economy.lend(Owner.CONSTRUCTION, around)
        if worker is None:
            return False
        if mine and UNITS[code].role == "mine":
            spot = mine if self._g.build(worker, code, *mine) else None
        else:
            found = self._g.build_near(worker, code, *around, min_r=nearest, max_r=2200)
            spot = found and Spot(*found)
        if spot is None:
            self._roster.release(worker.handle)
            self._not_before[code] = self._g.clock() + RETRY_SECONDS
            return False
        self._jobs[worker.handle] = Job(code, spot)
        return True

    def supervise(self) -> None:
        for handle, job in list(self._jobs.items()):
            if not job.paid:
                job.paid = any(
                    b.type == job.code for b in within(self._base.buildings, job.spot, 64)
                )
            worker = self._g.unit(handle)
            if job.paid and worker is None and UNITS[job.code].ancient:
                self._economy.forget(handle)  # the wisp has become the building
            elif worker is None or self._g.is_constructing(worker):
                continue
            del self._jobs[handle]
            self._roster.release(handle)
        self._mend()

    def _site(self, code: str, mine: Spot | None) -> tuple[Spot, float]:
        home, front = self._base.home, self._intel.enemy_start
        if mine:
            return mine, 750
        if UNITS[code].role == "tower":
            return towards(self._base.frontier, front, 250), 0
        if code in ("uzig", "otrb") and len(self._base.mines) > 1:
            return self._base.frontier, 250  # these farms can be made to shoot
        return home, 320

    def _mend(self) -> None:
        base = self._base
        for building in base.foundations if base.race.code == "human" else ():
            # An expansion pays for a second and third builder; anything else needs its one.
            self._staff(building, 3 if building.type == "htow" and base.gold > 100 else 1)
        for building in base.finished:
            if building.hp < 0.6 * building.hp_max and base.gold > 50 and base.lumber > 20:
                role = UNITS[building.type].role
                if role in ("hall", "tower", "mine") or not self._intel.raiders:
                    self._staff(building, 1)

    def _staff(self, building: Unit, wanted: int) -> None:
        at_work = sum(gap(job.spot, building) < 64 for job in self._jobs.values())
        if at_work >= wanted or len(self._jobs) > len(self._economy.workers) // 2:
            return
        if len(within(self._intel.fighters, building, 700)) > 2:
            return
        spot = place_of(building)
        if worker := self._economy.lend(Owner.CONSTRUCTION, spot):
            self._g.repair(worker, building)
            self._jobs[worker.handle] = Job(building.type, spot, paid=True)
