"""How a unit comes into play and takes orders, and the orders to stand, walk and fight."""

from ..api.order_ids import ORDER
from ..ground import distance
from ..tables import UnitType
from .condition import recount, refresh
from .entity import CREEPS, Entity, Order, Side
from .fighting import engage, find_foe
from .motion import claim_spot, halt, head_for, reached, stride, walks
from .world import World

MAX_QUEUED_ORDERS = 35
_IDLE_TICKS = 5  # how often a unit with nothing to do looks around
_LEASH = 900  # how far an idle unit follows a foe
_SETTLE_RINGS = 6


def spawn(
    world: World, kind: UnitType, side: Side, x: float, y: float, finished: bool = True
) -> Entity:
    entity = world.create(kind, side, x, y)
    entity.finished = finished
    refresh(world, entity)
    entity.mana = min(entity.mana_max, kind.mana_start)
    if kind.is_hero:
        side.heroes.append(entity)
    elif kind.mana:
        entity.skills = dict.fromkeys(kind.spells, 1)
        world.casters[entity] = None
    enter_play(world, entity)
    return entity


def enter_play(world: World, entity: Entity) -> None:
    side = entity.side
    side.groups[entity.kind.group][entity] = None
    side.food_used += entity.kind.food
    if entity.mana_max:
        world.recovering[entity] = None
    if entity.kind.is_building:
        recount(side)
    world.show(entity)
    rest(world, entity)


def give(world: World, unit: Entity, order: Order, after: bool = False) -> None:
    """Replace the unit's orders, or put this one right behind the current one."""
    if not after or not unit.order.id:
        unit.queued.clear()
        if order != unit.order or order.act not in _STEADY:
            begin(world, unit, order)
    elif len(unit.queued) < MAX_QUEUED_ORDERS:
        unit.queued.append(order)


def begin(world: World, unit: Entity, order: Order) -> None:
    halt(world, unit)
    leave_post(world, unit)
    unit.order, unit.act, unit.foe, unit.snapshot = order, order.act, None, None
    show_order(world, unit, order.id)
    world.rouse(unit)


def show_order(world: World, unit: Entity, order_id: int) -> None:
    if order_id != unit.order_id:
        if unit.side.index < CREEPS:
            world.tell_side(unit.side, "order.changed", unit, unit.order_id, order_id)
        unit.order_id = order_id


def rest(world: World, unit: Entity) -> None:
    halt(world, unit)
    begin(world, unit, Order(idle if unit.speed else hold, 0, unit.x, unit.y))


def finish(world: World, unit: Entity) -> None:
    """The current order is done, or cannot be done."""
    if unit.queued:
        begin(world, unit, unit.queued.pop())
    else:
        rest(world, unit)


def join(unit: Entity, building: Entity) -> None:
    unit.post = building
    building.crew.append(unit)


def leave_post(world: World, unit: Entity) -> None:
    if (building := unit.post) is not None:
        unit.post = None
        building.crew.remove(unit)
        if building.reach:
            refresh(world, building)
    if unit.hidden and unit.alive:
        world.show(unit)


def retaliate(world: World, unit: Entity, attacker: Entity) -> None:
    """An idle soldier goes for whoever hurt it, even from beyond its usual range."""
    if unit.act is idle and unit.foe is None and unit.reach and not unit.kind.is_worker:
        begin(world, unit, Order(attack_move, 0, attacker.x, attacker.y))


def idle(world: World, unit: Entity) -> None:
    on_guard = unit.reach and not unit.kind.is_worker and "windwalk" not in unit.buffs
    if on_guard and (foe := find_foe(world, unit, unit.acquire, False)):
        if distance(unit.x, unit.y, unit.order.x, unit.order.y) < _LEASH:
            engage(world, unit, foe)
        else:
            begin(world, unit, unit.order._replace(act=move))
        return
    if not unit.spot:
        claim_spot(world, unit, _SETTLE_RINGS)
    if unit.path:
        stride(world, unit)
    elif on_guard:
        world.sleep(unit, _IDLE_TICKS if unit.spot else 2 * _IDLE_TICKS)


def hold(world: World, unit: Entity) -> None:
    """Fight whatever comes into range, without a step. Buildings never do anything else."""
    if not unit.reach:
        return
    if (foe := find_foe(world, unit, unit.reach, False)) is None:
        world.sleep(unit, _IDLE_TICKS)
    elif distance(unit.x, unit.y, foe.x, foe.y) > unit.reach + foe.radius:
        unit.foe = None
        world.sleep(unit, 1)
    else:
        engage(world, unit, foe, stand=not unit.speed)


@walks
def move(world: World, unit: Entity) -> None:
    if reached(world, unit, unit.order.x, unit.order.y):
        finish(world, unit)


def attack_move(world: World, unit: Entity) -> None:
    order = unit.order
    if unit.reach:
        had_foe = unit.foe
        if foe := find_foe(world, unit, unit.acquire, order.id != 0):
            engage(world, unit, foe)
            return
        if had_foe is not None:
            unit.path = []
    if unit.path:
        prey = unit.side.prey
        stride(world, unit, 3 if prey and world.alarm[unit.cell] & prey else 5)
    elif distance(unit.x, unit.y, order.x, order.y) > 1:
        head_for(world, unit, order.x, order.y)
        stride(world, unit, 3)
    elif order.id == ORDER["patrol"] and not unit.queued:
        unit.order = order._replace(x=unit.patrols_to[0], y=unit.patrols_to[1])
        unit.patrols_to, unit.snapshot = (order.x, order.y), None
        world.sleep(unit, 1)
    else:
        finish(world, unit)


def patrol(world: World, unit: Entity) -> None:
    unit.patrols_to, unit.act = (unit.x, unit.y), attack_move
    attack_move(world, unit)


def attack(world: World, unit: Entity) -> None:
    foe = unit.order.target
    assert foe is not None
    out_of_range = (
        not unit.speed and distance(unit.x, unit.y, foe.x, foe.y) > unit.reach + foe.radius
    )
    if not foe.shown & unit.side.bit or not unit.reach or out_of_range:
        finish(world, unit)
        return
    unit.foe = foe
    if engage(world, unit, foe, stand=not unit.speed):
        show_order(world, unit, 0)  # as in the real game; `current_target` still knows


# These clear a unit's snapshot themselves, unless all that changes is its foe.
LOOKOUTS = frozenset({idle, hold, attack_move})
_STEADY = (move, attack_move, attack, hold)  # giving one of these again changes nothing
