"""The call to arms: peasants become militia, and peons man their burrows."""

from ..api.order_ids import ORDER
from ..ground import distance
from ..tables import ARMY, BUILDINGS, UNITS, WORKERS, ticks
from .condition import refresh
from .entity import Entity, Order
from .harvest import ARM, back_to_work
from .motion import reached
from .orders import finish, give, join, leave_post, rest
from .world import World

CALL_RANGE = 2000
MILITIA_TICKS = ticks(45)
BURROW_SLOTS = 4


def _in_earshot(hall: Entity, group: int, code: str) -> list[Entity]:
    return [
        entity
        for entity in hall.side.groups[group]
        if entity.kind.code == code and entity.finished
        if distance(hall.x, hall.y, entity.x, entity.y) <= CALL_RANGE
    ]


def call_to_arms(world: World, hall: Entity, on: bool) -> None:
    if hall.kind.race == "orc":
        burrows = _in_earshot(hall, BUILDINGS, "otrb")
        if on:
            _man_burrows(world, hall, burrows)
        for burrow in () if on else burrows:
            unload(world, burrow)
    elif on:
        for peasant in _in_earshot(hall, WORKERS, "hpea"):
            _call(world, peasant, Order(_take_up_arms, ORDER["smart"], hall.x, hall.y, hall))
    else:
        for militia in _in_earshot(hall, ARMY, "hmil"):
            _lay_down_arms(world, militia, militia.serves_until)


def _call(world: World, worker: Entity, order: Order) -> None:
    if worker.order.id not in (ORDER["harvest"], ORDER["smart"]):
        worker.chore = None
    give(world, worker, order)


def _become(world: World, unit: Entity, code: str) -> None:
    groups = unit.side.groups
    del groups[unit.kind.group][unit]
    unit.kind = UNITS[code]
    groups[unit.kind.group][unit] = None
    unit.queued.clear()
    refresh(world, unit)


def _take_up_arms(world: World, peasant: Entity) -> None:
    hall = peasant.order.target
    assert hall is not None
    if not hall.alive:
        back_to_work(world, peasant)
    elif reached(world, peasant, hall.x, hall.y, hall.radius + ARM):
        _become(world, peasant, "hmil")
        peasant.serves_until = world.tick + MILITIA_TICKS
        world.later(MILITIA_TICKS, _lay_down_arms, world, peasant, peasant.serves_until)
        rest(world, peasant)


def _lay_down_arms(world: World, militia: Entity, term: int) -> None:
    if militia.alive and militia.kind.code == "hmil" and militia.serves_until == term:
        _become(world, militia, "hpea")
        back_to_work(world, militia)


def _man_burrows(world: World, hall: Entity, burrows: list[Entity]) -> None:
    room = {burrow: BURROW_SLOTS - len(burrow.crew) for burrow in burrows}
    for peon in _in_earshot(hall, WORKERS, "opeo"):
        free = [burrow for burrow in burrows if room[burrow]]
        if free and peon.post is None:
            burrow = min(free, key=lambda b: distance(peon.x, peon.y, b.x, b.y))
            room[burrow] -= 1
            _call(world, peon, Order(_enter_burrow, ORDER["smart"], burrow.x, burrow.y, burrow))


def _enter_burrow(world: World, peon: Entity) -> None:
    burrow = peon.order.target
    assert burrow is not None
    if not burrow.alive or len(burrow.crew) == BURROW_SLOTS:
        back_to_work(world, peon)
    elif reached(world, peon, burrow.x, burrow.y, burrow.radius + ARM):
        join(peon, burrow)
        world.hide(peon)
        refresh(world, burrow)
        world.rouse(burrow)


def unload(world: World, building: Entity) -> None:
    """Let out the crew of a burrow, who go back to work, or of a mine or foundation, who rest."""
    if building.kind.code == "otrb" and building.finished:
        for peon in building.side.groups[WORKERS]:
            if peon.order.act is _enter_burrow and peon.order.target is building:
                back_to_work(world, peon)
    for worker in list(building.crew):
        leave_post(world, worker)
        finish(world, worker)
