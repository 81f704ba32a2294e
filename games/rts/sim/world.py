"""The state of a match, its clock, and the bookkeeping of who is where."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from typing import ParamSpec

from ..api.values import Event, new_tuple
from ..fog import FogGrid
from ..maps import GameMap
from ..tables import TICKS_PER_SECOND, TREE_LUMBER, UnitType
from .entity import CREEPS, EXPOSED, Camp, Entity, Side
from .snapshots import foreign_unit

P = ParamSpec("P")
Blow = tuple[float, str | None]  # the damage before armour, and the attack type
Hit = tuple[Entity, Entity, float, Blow]  # who strikes, who is struck, and the hp lost


class World:
    def __init__(self, game_map: GameMap) -> None:
        self.game_map = game_map
        self.ground = game_map.ground
        self.fog = FogGrid(game_map.size)
        self.alarm = self.fog.discs(1400)
        self.blocked = self.ground.blocked
        self.tree_life: dict[int, int] = {}  # of the trees that have been cut
        self.tick = 0
        self.soonest = 0  # the first tick in which a unit can still be woken
        self.night = False
        self.sides = [Side(index) for index in range(4)]
        self.players = self.sides[:CREEPS]
        self.spawned = 0
        self.due: defaultdict[int, list[Entity]] = defaultdict(list)
        self.timers: defaultdict[int, list[Callable[[], object]]] = defaultdict(list)
        self.spells: list[Callable[[], None]] = []  # cast in this tick
        self.hits: list[Hit] = []
        # For a spectator, who sets it to a list and empties it: who struck whom, for how much
        # hp, and whether that killed.
        self.wounds: list[tuple[Entity, Entity, float, bool]] | None = None
        self.doomed: list[Entity] = []  # to die in this tick with no killer
        self.recovering: dict[Entity, None] = {}  # short of hp or mana
        self.casters: dict[Entity, None] = {}  # with an aura, or a spell that casts itself
        self.corpses: deque[tuple[float, float, int]] = deque(maxlen=100)
        self.camps_by_cell: dict[int, list[Camp]] = {}
        self.camp_cells = 0  # those cells, as bits

    def seed(self, seed: int) -> None:
        """Each side has a stream for each kind of chance, so one never shifts another."""
        for side in self.sides:
            for name in ("dice", "luck", "loot"):
                getattr(side, name).seed(f"{seed}/{side.index}/{name}")

    def sleep(self, entity: Entity, ticks: int) -> None:
        entity.wake = wake = self.tick + ticks
        self.due[wake].append(entity)

    def rouse(self, entity: Entity) -> None:
        entity.wake = self.soonest
        self.due[self.soonest].append(entity)

    def later(self, ticks: int, call: Callable[P, object], *args: P.args, **kw: P.kwargs) -> None:
        self.timers[self.tick + ticks].append(partial(call, *args, **kw))

    def entities(self) -> list[Entity]:
        return [entity for side in self.sides for group in side.groups for entity in group]

    def near(self, sides: list[Side], x: float, y: float, radius: float) -> list[Entity]:
        """Everything of these *sides* whose centre is within *radius* of the point."""
        cells = self.fog.cells_near(x, y, radius)
        return [
            thing
            for side in sides
            for cell in filter(side.cells.__contains__, cells)
            for thing in side.cells[cell]
            if (thing.x - x) * (thing.x - x) + (thing.y - y) * (thing.y - y) <= radius * radius
        ]

    def hostile_to(self, side: Side) -> list[Side]:
        return [other for other in self.sides[: CREEPS + 1] if other is not side]

    def create(self, kind: UnitType, side: Side, x: float, y: float) -> Entity:
        self.spawned += 1
        entity = Entity(self.spawned, kind, side, x, y, level=kind.level, born_at=self.tick)
        side.name(entity)
        return entity

    def show(self, entity: Entity) -> None:
        """Put *entity* on the map. Other players notice it when they next look."""
        entity.hidden, entity.snapshot = False, None
        self.enter_cell(entity, self.fog.cell(entity.x, entity.y))
        entity.shown = entity.side.bit | (0 if "windwalk" in entity.buffs else EXPOSED)
        self.tell("unit.appeared", entity)

    def hide(self, entity: Entity) -> None:
        if entity.hidden:
            return
        self.tell("unit.removed", entity)
        self.conceal(entity)
        self.leave_cell(entity)
        self.release_spot(entity)
        entity.hidden, entity.shown = True, 0

    def conceal(self, entity: Entity) -> None:
        """Take *entity* out of every other side's sight at once."""
        if entity.shown & 3 & ~entity.side.bit:
            for side in self.players:
                if entity in side.visible:
                    self.lose_sight(side, entity)
        entity.shown &= entity.side.bit

    def lose_sight(self, side: Side, entity: Entity) -> None:
        del side.visible[entity]
        entity.shown &= ~side.bit
        if entity.alive:
            memory = foreign_unit(entity, side, in_sight=False)
            side.memory[memory.addr] = memory, self.tick

    def enter_cell(self, entity: Entity, cell: int) -> None:
        side, entity.cell = entity.side, cell
        if cell in side.cells:
            side.cells[cell].append(entity)
        else:
            side.cells[cell] = [entity]
            side.occupied |= self.fog.bits[cell]

    def leave_cell(self, entity: Entity) -> None:
        side, cell = entity.side, entity.cell
        neighbours = side.cells[cell]
        if len(neighbours) == 1:
            del side.cells[cell]
            side.occupied ^= self.fog.bits[cell]
        else:
            neighbours.remove(entity)

    def release_spot(self, entity: Entity) -> None:
        if entity.spot:
            entity.side.spots.discard(entity.spot)
            entity.spot = 0

    def lumber_in(self, tree: int) -> int:
        return self.tree_life.get(tree, TREE_LUMBER) if tree in self.ground.trees else 0

    def cut(self, tree: int, lumber: int) -> int:
        """Take up to *lumber* from a standing tree, and return how much that was."""
        taken = min(lumber, self.lumber_in(tree))
        self.tree_life[tree] = left = self.lumber_in(tree) - taken
        if not left:
            self.blocked &= ~self.ground.bit(tree)
        cell = self.fog.cell(*self.ground.trees[tree])
        for side in self.players:
            side.unseen_cuts.setdefault(cell, set()).add(tree)
            side.unseen_cut_cells |= 1 << cell
        return taken

    def tell(
        self,
        kind: str,
        entity: Entity,
        source: Entity | None = None,
        a: int = 0,
        b: int = 0,
        value: float = 0.0,
        extra: str | None = None,
        blow: Blow = (0.0, None),
    ) -> None:
        """Send an event to each listening player who can see *entity*."""
        for side in self.players:
            if entity.shown & side.bit and kind in side.listens:
                seen = source.addrs[side.index] if source and source.shown & side.bit else None
                self.tell_side(side, kind, entity, a, b, value, extra, seen, blow=blow)

    def tell_side(
        self,
        side: Side,
        kind: str,
        entity: Entity,
        a: int = 0,
        b: int = 0,
        value: float = 0.0,
        extra: str | None = None,
        source_addr: int | None = None,
        done_code: str | None = None,
        done_kind: str | None = None,
        blow: Blow = (0.0, None),
    ) -> None:
        if kind not in side.listens:
            return
        side.events_sent += 1
        addr = entity.addrs[side.index]
        fields = (
            side.events_sent, kind, self.tick / TICKS_PER_SECOND,
            addr, (addr, 0), entity.kind.code, entity.side.player, entity.x, entity.y,
            a, b, value, extra, source_addr, done_code, done_kind, blow[0], blow[1],
        )  # fmt: skip
        side.events.append(new_tuple(Event, fields))

    def tell_done(self, building: Entity, code: str, kind: str, seconds: float) -> None:
        self.tell_side(
            building.side,
            "production.done",
            building,
            value=seconds,
            done_code=code,
            done_kind=kind,
        )

    def announce(self, side: Side, kind: str, extra: str | None = None) -> None:
        """Send an event that is about the match, and no unit."""
        if kind in side.listens:
            side.events_sent += 1
            clock = self.tick / TICKS_PER_SECOND
            side.events.append(Event(side.events_sent, kind, clock, extra=extra))
