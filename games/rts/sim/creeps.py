"""Creep camps: they sleep for free until a player's unit comes near or hurts one of them."""

from random import Random

from ..ground import distance
from ..maps import Camp as CampSite
from ..tables import UNITS, UnitType, ticks
from .entity import CREEPS, EXPOSED, Camp, Entity, Order
from .fighting import engage
from .motion import halt, open_point, reached
from .orders import begin, spawn
from .world import World

AGGRO_RANGE = 400
CALL_RANGE = 600
GUARD_RANGE, MAX_GUARD_RANGE = 600, 1000
PATIENCE = ticks(5)
_KINDS = [kind for kind in UNITS.values() if kind.kind == "creep"]
_PLACES = [(0, 0), (90, 40), (-90, 40), (50, -90), (-50, -90), (0, 110), (130, -50), (-130, -50)]


def draw_creeps(level: int, chance: Random) -> list[UnitType]:
    """Creeps whose levels add up to *level*: a few strong ones rather than a horde."""
    strongest = min(6, level // 3 + 1)
    creeps: list[UnitType] = []
    while level:
        top = min(level, strongest)
        fitting = [kind for kind in _KINDS if top - 2 <= kind.level <= top]
        creeps.append(fitting[int(chance.random() * len(fitting))])
        level -= creeps[-1].level
    return creeps


def settle(world: World, site: CampSite, creeps: list[UnitType]) -> None:
    camp, turn = Camp(), 1 if site[:2] < (0, 0) else -1
    watched: dict[int, None] = {}
    for number, kind in enumerate(creeps):
        dx, dy = _PLACES[number % len(_PLACES)]
        x, y = open_point(world, site.x + turn * dx, site.y + turn * dy)
        creep = spawn(world, kind, world.sides[CREEPS], x, y)
        creep.camp = camp
        camp.members.append(creep)
        begin(world, creep, Order(_guard, 0, x, y))
        watched.update(dict.fromkeys(world.fog.cells_near(x, y, AGGRO_RANGE)))
    for cell in watched:
        world.camps_by_cell.setdefault(cell, []).append(camp)
        world.camp_cells |= world.fog.bits[cell]


def watch(world: World) -> None:
    """Rouse each quiet camp that has an intruder in sight."""
    for side in world.players:
        near_camps = side.occupied & world.camp_cells
        for cell in reversed(world.fog.cells_in(near_camps)) if near_camps else ():
            for camp in world.camps_by_cell[cell]:
                if not camp.roused and camp.members:
                    intruder = _intruder(world, camp, side.cells[cell])
                    if intruder is not None:
                        rouse_camp(world, camp, intruder)


def _intruder(world: World, camp: Camp, present: list[Entity]) -> Entity | None:
    for creep in camp.members:
        if not (world.night and creep.kind.sleeps):
            for unit in present:
                near = distance(creep.x, creep.y, unit.x, unit.y) <= AGGRO_RANGE
                if near and unit.shown & EXPOSED:
                    return unit
    return None


def rouse_camp(world: World, camp: Camp, enemy: Entity) -> None:
    camp.roused, camp.harmed_at = True, world.tick
    for creep in camp.members:
        if creep.act is _guard and creep.foe is None:
            creep.foe = enemy
            world.rouse(creep)


def _guard(world: World, creep: Entity) -> None:
    camp, home = creep.camp, creep.order
    assert camp is not None
    if not camp.roused:
        return
    if creep.foe is None or not creep.foe.shown & EXPOSED:
        creep.foe = _nearest_enemy(world, creep)
    strayed = distance(creep.x, creep.y, home.x, home.y)
    bored = strayed > GUARD_RANGE and world.tick - camp.harmed_at > PATIENCE
    if (foe := creep.foe) is None or bored or strayed > MAX_GUARD_RANGE:
        halt(world, creep)
        creep.act, creep.foe = _go_home, None
        _go_home(world, creep)
    else:
        engage(world, creep, foe)


def _nearest_enemy(world: World, creep: Entity) -> Entity | None:
    near = world.near(world.players, creep.x, creep.y, CALL_RANGE)
    return min(
        (unit for unit in near if unit.shown & EXPOSED),
        key=lambda unit: distance(creep.x, creep.y, unit.x, unit.y) + unit.lure,
        default=None,
    )


def _go_home(world: World, creep: Entity) -> None:
    if reached(world, creep, creep.order.x, creep.order.y):
        creep.act = _guard
        calm(creep.camp)


def calm(camp: Camp | None) -> None:
    """A camp is quiet again once all of it is home with no foe."""
    if camp and all(c.act is _guard and c.foe is None and c.wake < 0 for c in camp.members):
        camp.roused = False
