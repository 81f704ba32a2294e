"""Raising buildings in each race's way, and repairing them."""

from math import ceil

from ..api.order_ids import ORDER
from ..api.values import rawcode
from ..ground import distance
from ..placement import ENTANGLE_RANGE, Plot, site_fault
from ..tables import ARMY, BUILDINGS, TICK_SECONDS, UNITS, UnitType, ticks
from .condition import heal, recount, refresh
from .entity import NEUTRAL, Entity, Order, Side, do_nothing
from .harvest import ARM
from .motion import reached
from .orders import finish, join, leave_post, show_order, spawn
from .world import World

POWER_RATE, POWER_COST = 0.6, 0.15  # what each extra peasant adds, as shares of the usual
REPAIR_TIME, REPAIR_COST = 1.5, 0.35  # of a whole building, as shares of making it
FOUNDATION_HP = 0.1
CANCEL_REFUND = 0.75
_ROUNDING = 1e-9  # so that the last share brings hp to exactly its maximum
_SHIFT = ticks(1)  # work is reckoned this often


def build_order(plot: Plot) -> Order:
    return Order(_to_site, rawcode(plot.kind.code), plot.x, plot.y, code=plot.kind.code)


def repair_order(building: Entity) -> Order:
    return Order(_to_building, ORDER["repair"], building.x, building.y, building)


def _to_site(world: World, worker: Entity) -> None:
    side, order = worker.side, worker.order
    kind = UNITS[order.code]
    if not reached(world, worker, order.x, order.y, kind.size / 2 + ARM):
        return
    standing = [Plot(e.kind, e.x, e.y) for s in world.players for e in s.groups[BUILDINGS]]
    standing += [Plot(e.kind, e.x, e.y) for e in world.sides[NEUTRAL].groups[ARMY]]
    if (
        site_fault(world.ground, Plot(kind, order.x, order.y), standing, side.finished)
        or not all(map(side.tech.get, kind.requires))
        or not side.pay(kind.gold, kind.lumber)
    ):
        finish(world, worker)
        return
    side.bought.append((world.tick, kind.code))
    building = lay_foundation(world, kind, side, order.x, order.y)
    if kind.race == "undead":
        finish(world, worker)
        return
    join(worker, building)
    worker.order = order._replace(target=building)
    show_order(world, worker, ORDER["build"])
    worker.act = do_nothing  # the foundation counts its crew, and lets it go when done
    if kind.race != "human":
        world.hide(worker)


def lay_foundation(world: World, kind: UnitType, side: Side, x: float, y: float) -> Entity:
    building = spawn(world, kind, side, x, y, finished=False)
    building.hp = building.hp_max * FOUNDATION_HP
    if kind.role == "mine":
        cover_mine(world, building)
    world.later(_SHIFT, _advance, world, building, _SHIFT)
    return building


def cover_mine(world: World, building: Entity) -> None:
    (mine,) = world.near([world.sides[NEUTRAL]], building.x, building.y, 1)
    mine.partner, building.partner, building.snapshot = building, mine, None
    world.hide(mine)


def entangle(world: World, tree: Entity, mine: Entity) -> None:
    if mine.alive and mine.partner is None:
        lay_foundation(world, UNITS["egol"], tree.side, mine.x, mine.y)


def free_mine_near(world: World, x: float, y: float) -> Entity | None:
    mines = world.near([world.sides[NEUTRAL]], x, y, ENTANGLE_RANGE)
    return min(mines, key=lambda mine: distance(x, y, mine.x, mine.y), default=None)


def _advance(world: World, building: Entity, elapsed: int) -> None:
    if not building.alive:
        return
    kind, rate = building.kind, 1.0
    whole = ticks(kind.seconds)
    if kind.race == "human":
        extra = len(building.crew) - 1
        rate = 0.0 if extra < 0 else 1 + POWER_RATE * extra
        share = min(rate * elapsed, whole - building.progress) / whole
        if extra > 0 and not _charge(building, POWER_COST * extra * share):
            rate = 1.0
    done = min(rate * elapsed, whole - building.progress)
    building.progress += done
    if done:
        heal(building, building.hp_max * (1 - FOUNDATION_HP) * done / whole + _ROUNDING)
    left = whole - building.progress
    if left < 1e-6:
        _complete(world, building)
    else:
        wait = min(_SHIFT, ceil(left / (rate or 1) - 1e-6))
        world.later(wait, _advance, world, building, wait)


def _charge(building: Entity, share: float) -> bool:
    """Pay this *share* of the building's price, carrying fractions over."""
    gold = building.debt[0] + share * building.kind.total_gold
    lumber = building.debt[1] + share * building.kind.total_lumber
    paid = building.side.pay(int(gold), int(lumber))
    if paid:
        building.debt = gold % 1, lumber % 1
    return paid


def _complete(world: World, building: Entity) -> None:
    kind = building.kind
    for builder in list(building.crew):
        if kind.ancient:
            world.doomed.append(builder)
        else:
            leave_post(world, builder)
            finish(world, builder)
    building.finished = True
    refresh(world, building)
    recount(building.side)
    world.rouse(building)
    seconds = (world.tick - building.born_at) * TICK_SECONDS
    world.tell_done(building, kind.code, "construction", seconds)
    if kind.code == "etol" and (mine := free_mine_near(world, building.x, building.y)):
        entangle(world, building, mine)


def cancel_foundation(world: World, building: Entity) -> None:
    if building not in world.doomed:
        kind = building.kind
        building.side.refund(int(kind.gold * CANCEL_REFUND), int(kind.lumber * CANCEL_REFUND))
        world.doomed.append(building)


def _to_building(world: World, worker: Entity) -> None:
    building = worker.order.target
    assert building is not None
    if not building.alive:
        finish(world, worker)
    elif reached(world, worker, building.x, building.y, building.radius + ARM):
        if building.finished:
            worker.act = _mend
            world.sleep(worker, _SHIFT)
        else:
            join(worker, building)
            worker.act = do_nothing


def _mend(world: World, worker: Entity) -> None:
    building = worker.order.target
    assert building is not None
    lacking = 1 - building.hp / building.hp_max
    share = min(lacking, _SHIFT / ticks(building.kind.seconds * REPAIR_TIME))
    if building.alive and lacking and _charge(building, REPAIR_COST * share):
        heal(building, building.hp_max * share + _ROUNDING)
        world.sleep(worker, _SHIFT)
    else:
        finish(world, worker)
