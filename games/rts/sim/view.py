"""One side's `Knowledge`, read straight from the world and cached until the next tick."""

from collections.abc import Collection, Mapping, Sequence

from ..api.knowledge import FallenHero, Stock
from ..api.values import Event, Production, Unit
from ..tables import TICK_SECONDS
from .entity import Entity, Side
from .production import is_upgrade, queued_jobs
from .snapshots import foreign_unit, own_unit
from .world import World


class SideView:
    def __init__(self, world: World, side: Side) -> None:
        self.player = side.index
        self.game_map = world.game_map
        self.full_sight = side.full_sight
        self.final_result: str | None = None
        self._world = world
        self._side = side
        self._own: dict[int, list[Unit]] = {}
        self._foreign: dict[int, Unit] = {}
        self._in_sight: list[Unit] | None = None

    def forget(self) -> None:
        self._own.clear()
        self._foreign.clear()
        self._in_sight = None

    def tick(self) -> int:
        return self._world.tick

    def result(self) -> str | None:
        return self.final_result

    def stock(self) -> Stock:
        s = self._side
        return Stock(s.gold, s.lumber, s.food_used, s.food_cap, s.gold_gathered, s.lumber_gathered)

    def tech(self) -> Mapping[str, int]:
        return self._side.tech

    def own(self, group: int) -> Sequence[Unit]:
        units = self._own.get(group)
        if units is None:
            entities = self._side.groups[group]
            units = [e.snapshot or own_unit(e) for e in entities if not e.hidden]
            self._own[group] = units
        return units

    def in_sight(self) -> Sequence[Unit]:
        if self._in_sight is None:
            side = self._side
            self._in_sight = sorted([foreign_unit(e, side, True) for e in side.visible])
        return self._in_sight

    def find(self, addr: int) -> Unit | None:
        side = self._side
        entity = side.by_addr[addr] if 0 < addr < len(side.by_addr) else None
        if entity is None or not entity.shown & side.bit:
            return None
        if entity.side is side:
            return entity.snapshot or own_unit(entity)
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
        if not building.finished:
            seconds, elapsed = building.kind.seconds, building.progress * TICK_SECONDS
            return Production((addr, 0), "construction", [], seconds, elapsed, False)
        return self._queue_of(building, addr) if building.jobs else None

    def _queue_of(self, building: Entity, addr: int) -> Production:
        first = building.jobs[0]
        seconds = first.ticks * TICK_SECONDS
        elapsed = 0 if first.started is None else (self._world.tick - first.started) * TICK_SECONDS
        if is_upgrade(first):
            return Production((addr, 0), "upgrade", [], seconds, elapsed, False)
        codes = [job.code for job in building.jobs]
        return Production((addr, 0), "queue", codes, seconds, elapsed, first.started is None)

    def fallen(self) -> list[FallenHero]:
        return [
            FallenHero(
                hero.addrs[self.player],
                hero.kind.code,
                hero.level,
                hero.died_at,
                any(job.hero is hero for job in queued_jobs(self._side)),
            )
            for hero in self._side.heroes
            if not hero.alive
        ]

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
