"""Which worker gathers what. The bot keeps its own ledger, since workers vanish inside mines."""

from .....games.rts import Game, Handle, Tree, Unit
from ..unit_types import tally
from .base import MINE_PLACES, Base
from .measures import Spot, closest, gap, place_of
from .roster import Owner, Roster

FOREST = None  # in the ledger, in place of a mine


class Economy:
    def __init__(self, g: Game, base: Base, roster: Roster) -> None:
        self._g, self._base, self._roster = g, base, roster
        self.workers: set[Handle] = set()  # hidden ones too; no ghouls
        self._jobs: dict[Handle, Spot | None] = {}
        self._ghouls: list[Handle] = []
        self._next_tree = 0
        self._hands: list[Unit] = []

    @property
    def miners(self) -> int:
        return sum(job is not FOREST for job in self._jobs.values())

    def forget(self, handle: Handle) -> None:
        self.workers.discard(handle)
        self._jobs.pop(handle, None)
        if handle in self._ghouls:
            self._ghouls.remove(handle)

    def lend(self, owner: Owner, near: Spot) -> Unit | None:
        """Hand a worker over to another layer: a lumberjack before a miner."""
        hands = self._roster.owned_by(Owner.ECONOMY, self._g.my_workers())
        if not hands:
            self._unload_a_mine()
            return None
        worker = min(hands, key=lambda u: gap(u, near) + (1500 if self._jobs.get(u.handle) else 0))
        self._roster.claim(worker, owner)
        self._jobs.pop(worker.handle, None)
        return worker

    def assign(self, miners: int, ghouls: int, army: list[Unit]) -> None:
        """Put *miners* on gold and the other workers on lumber. Undead send *ghouls* instead."""
        base, seen = self._base, self._g.my_workers()
        self.workers.update([worker.handle for worker in seen])
        self._hands = hands = self._roster.owned_by(Owner.ECONOMY, seen)
        mines = {place_of(mine): mine for mine in base.mines}
        jobs = self._jobs
        for handle in [h for h, job in jobs.items() if job is not FOREST and job not in mines]:
            del jobs[handle]
        for worker in hands:
            if not worker.order and not worker.has_task:
                jobs.pop(worker.handle, None)
        self._staff_mines(mines, miners)
        if base.race.lumberjack != base.race.worker:
            self._staff_ghouls(ghouls, army)
            return
        for worker in hands:
            if worker.handle not in jobs:
                self._chop(worker)

    def _staff_mines(self, mines: dict[Spot, Unit], miners: int) -> None:
        jobs = self._jobs
        staff = tally(jobs.values())
        for rank, (spot, mine) in enumerate(mines.items()):
            wanted = (miners + len(mines) - 1 - rank) // len(mines)
            if mine.type != "ngol":
                wanted = min(wanted, MINE_PLACES)
            lacking = wanted - staff.get(spot, 0)
            if lacking < 0:
                self._thin_out(spot, -lacking)
            for _ in range(lacking):
                free = [u for u in self._hands if u.handle not in jobs]
                free = free or [u for u in self._hands if jobs[u.handle] is FOREST]
                if free and self._g.gather(worker := closest(free, spot), mine):
                    jobs[worker.handle] = spot

    def _thin_out(self, spot: Spot, surplus: int) -> None:
        leaving = [u for u in self._hands if self._jobs.get(u.handle) == spot][:surplus]
        for worker in leaving:
            del self._jobs[worker.handle]
        if self._base.race.mine == "ugol":
            self._g.stop(leaving)
        elif not leaving:
            self._unload_a_mine(spot)

    def _unload_a_mine(self, spot: Spot | None = None) -> None:
        """Wisps take no orders inside their mine. They come out idle, and get new jobs."""
        for mine in self._base.mines:
            if mine.type == "egol" and spot in (None, (mine.x, mine.y)):
                self._g.cast(mine, "unload")
                return

    def _staff_ghouls(self, wanted: int, army: list[Unit]) -> None:
        base, roster = self._base, self._roster
        while len(self._ghouls) > wanted:
            roster.release(self._ghouls.pop())
        if len(self._ghouls) < wanted:
            ghouls = [
                u for u in roster.owned_by(Owner.ARMY, army) if u.type == base.race.lumberjack
            ]
            if ghouls:
                ghoul = min(ghouls, key=lambda u: gap(u, base.home) + 5 * u.hp)
                roster.claim(ghoul, Owner.ECONOMY)
                self._ghouls.append(ghoul.handle)
                self._chop(ghoul)
                return
        for handle in self._ghouls:
            if (idle := self._g.unit(handle)) and not idle.order and not idle.has_task:
                self._chop(idle)

    def _chop(self, worker: Unit) -> None:
        if (tree := self._a_tree()) and self._g.gather(worker, tree):
            self._jobs[worker.handle] = FOREST

    def _a_tree(self) -> Tree | None:
        trees = self._g.trees(*self._base.home, limit=8)
        self._next_tree += 1
        return trees[self._next_tree % len(trees)] if trees else None
