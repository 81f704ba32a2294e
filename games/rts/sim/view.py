"""One side's `Knowledge`, read straight from the world and cached until the next tick.

Bots make these reads every tick, so they are loops: before Python 3.12 a comprehension is a call.
"""

from collections.abc import Collection, Container, Mapping, Sequence

from ..api.knowledge import FallenHero, Stock
from ..api.values import Event, Production, Unit, new_tuple
from ..tables import BUILDINGS, TICK_SECONDS, UNITS
from .entity import Entity, Side
from .production import queued_jobs
from .snapshots import foreign_unit, own_unit
from .world import World

_UPGRADES = frozenset(code for code, kind in UNITS.items() if kind.upgrades_from)


class SideView:
    def __init__(self, world: World, side: Side) -> None:
        self.player = side.index
        self.game_map = world.game_map
        self.full_sight = side.full_sight
        self.final_result: str | None = None
        self._world = world
        self._side = side
        self._own: list[list[Unit] | None] = [None, None, None]  # by group
        self._foreign: dict[int, Unit] = {}
        self._in_sight: dict[int | None, list[Unit]] = {}  # by owner

    def forget(self) -> None:
        self._own = [None, None, None]
        if self._in_sight:
            self._in_sight = {}
        if self._foreign:
            self._foreign = {}

    def tick(self) -> int:
        return self._world.tick

    def result(self) -> str | None:
        return self.final_result

    def stock(self) -> Stock:
        s = self._side
        fields = s.gold, s.lumber, s.food_used, s.food_cap, s.gold_gathered, s.lumber_gathered
        return new_tuple(Stock, fields)

    def tech(self) -> Mapping[str, int]:
        return self._side.tech

    def own_of_types(self, group: int, types: Container[str]) -> list[Unit]:
        units = []
        for entity in self._side.groups[group]:
            if entity.kind.code in types and not entity.hidden:
                units.append(entity.snapshot or own_unit(entity, self._world.tick))
        return units

    def own(self, group: int) -> Sequence[Unit]:
        units = self._own[group]
        if units is None:
            units = self._own[group] = []
            for entity in self._side.groups[group]:
                if not entity.hidden:
                    units.append(entity.snapshot or own_unit(entity, self._world.tick))
        return units

    def in_sight(self, owner: int | None = None) -> Sequence[Unit]:
        if owner not in self._in_sight:
            side = self._side
            self._in_sight[owner] = sorted(
                [
                    foreign_unit(e, side, True)
                    for e in side.visible
                    if owner in (None, e.side.player)
                ]
            )
        return self._in_sight[owner]

    def mines(self) -> list[Unit]:
        mines, memory = [], self._side.memory
        for addr in self._side.mine_addrs:
            if mine := memory[addr][0] if addr in memory else self.find(addr):
                mines.append(mine)
        return mines

    def find(self, addr: int) -> Unit | None:
        side = self._side
        entity = side.by_addr[addr] if 0 < addr < len(side.by_addr) else None
        if entity is None or not entity.shown & side.bit:
            return None
        if entity.side is side:
            return entity.snapshot or own_unit(entity, self._world.tick)
        unit = self._foreign.get(addr)
        if unit is None:
            unit = self._foreign[addr] = foreign_unit(entity, side, True)
        return unit

    def remembered(self) -> Mapping[int, tuple[Unit, int]]:
        return self._side.memory

    def production(self, addr: int) -> Production | None:
        side = self._side
        building = side.by_addr[addr] if 0 < addr < len(side.by_addr) else None
        if building is None or building.side is not side or not building.alive:
            return None
        return self._work_of(building) if building.jobs or not building.finished else None

    def all_production(self) -> list[tuple[Unit, Production]]:
        busy = []
        for building in self._side.groups[BUILDINGS]:
            if building.jobs or not building.finished:
                unit = building.snapshot or own_unit(building, self._world.tick)
                busy.append((unit, self._work_of(building)))
        return busy

    def _work_of(self, building: Entity) -> Production:
        handle = building.addrs[self.player], 0
        if not building.finished:
            seconds, elapsed = building.kind.seconds, building.progress * TICK_SECONDS
            return new_tuple(Production, (handle, "construction", [], seconds, elapsed, False))
        first = building.jobs[0]
        length, started = first.ticks * TICK_SECONDS, first.started
        elapsed = 0 if started is None else (self._world.tick - started) * TICK_SECONDS
        if first.code in _UPGRADES:
            return new_tuple(Production, (handle, "upgrade", [], length, elapsed, False))
        codes = [first.code] if len(building.jobs) == 1 else [job.code for job in building.jobs]
        return new_tuple(Production, (handle, "queue", codes, length, elapsed, started is None))

    def fallen(self) -> list[FallenHero]:
        fallen = []
        for hero in self._side.heroes:
            if not hero.alive:
                reviving = hero in [job.hero for job in queued_jobs(self._side)]
                fields = hero.addrs[self.player], hero.kind.code, hero.level, hero.died_at, reviving
                fallen.append(new_tuple(FallenHero, fields))
        return fallen

    def tree_life(self) -> Mapping[int, int]:
        return self._side.tree_life

    def listen(self, kinds: Collection[str]) -> None:
        side = self._side
        side.listens = frozenset(kinds)
        side.events.extend([event for event in self.drain_events() if event.kind in kinds])

    def drain_events(self) -> list[Event]:
        events = self._side.events
        if not events:
            return []
        drained = list(events)
        events.clear()
        return drained
