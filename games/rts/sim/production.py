"""Queues: training, research, upgrades in place and revival."""

from ..api.order_ids import ORDER
from ..ground import distance
from ..tables import (
    BUILDINGS,
    QUEUE_LIMIT,
    RACES,
    RESEARCH,
    TICK_SECONDS,
    UNITS,
    price,
    revival_cost,
    ticks,
)
from .condition import recount, refresh
from .construction import CANCEL_REFUND
from .entity import Entity, Job, Order, Side
from .motion import open_point
from .orders import enter_play, give, move, spawn
from .world import World

_RETRY = ticks(1)  # how often a queue that waits for food tries again
_DOORSTEP = 40


def queued_jobs(side: Side) -> list[Job]:
    return [job for building in side.groups[BUILDINGS] for job in building.jobs]


def is_upgrade(job: Job) -> bool:
    return job.code in UNITS and UNITS[job.code].is_building


def train(world: World, building: Entity, code: str) -> None:
    side, kind = building.side, UNITS.get(code)
    heroes = 0
    if kind and kind.is_hero:
        coming = [job for job in queued_jobs(side) if job.code in RACES[kind.race].heroes]
        heroes = len(side.heroes) + len(coming)
    gold, lumber, seconds = price(code, side.research, heroes)
    _enqueue(world, building, Job(code, gold, lumber, ticks(seconds), kind.food if kind else 0))


def revive(world: World, altar: Entity, hero: Entity) -> None:
    gold, seconds = revival_cost(hero.kind, hero.level)
    _enqueue(world, altar, Job(hero.kind.code, gold, 0, ticks(seconds), hero.kind.food, hero))


def _enqueue(world: World, building: Entity, job: Job) -> None:
    if len(building.jobs) < QUEUE_LIMIT and building.side.pay(job.gold, job.lumber):
        building.jobs.append(job)
        building.side.bought.append((world.tick, job.code))
        _start(world, building, job)


def _is_first(building: Entity, job: Job) -> bool:
    return bool(building.jobs) and building.jobs[0] is job


def _start(world: World, building: Entity, job: Job) -> None:
    side = building.side
    if not _is_first(building, job):
        return
    if job.food and side.food_used + job.food > side.food_cap:
        world.later(_RETRY, _start, world, building, job)
    else:
        side.food_used += job.food
        job.started = world.tick
        world.later(job.ticks, _complete, world, building, job)


def cancel_last(building: Entity) -> None:
    job = building.jobs.pop()
    share = CANCEL_REFUND if is_upgrade(job) else 1
    building.side.refund(int(job.gold * share), int(job.lumber * share))
    if job.started is not None:
        building.side.food_used -= job.food


def _complete(world: World, building: Entity, job: Job) -> None:
    if not _is_first(building, job):
        return
    side = building.side
    del building.jobs[0]
    side.food_used -= job.food
    if job.code in RESEARCH:
        done_kind = "research"
        _learn_research(world, side, job.code)
    elif is_upgrade(job):
        done_kind = "upgrade"
        building.kind = UNITS[job.code]
        refresh(world, building)
        recount(side)
        world.rouse(building)
    else:
        done_kind = "training"
        _turn_out(world, building, job)
    world.tell_done(building, job.code, done_kind, job.ticks * TICK_SECONDS)
    if building.jobs:
        _start(world, building, building.jobs[0])


def _learn_research(world: World, side: Side, code: str) -> None:
    side.research[code] = side.research.get(code, 0) + 1
    recount(side)
    for group in side.groups:
        for unit in group:
            if unit.kind.code in RESEARCH[code].applies_to:
                refresh(world, unit)


def _turn_out(world: World, building: Entity, job: Job) -> None:
    rally = building.rally
    to_x, to_y = (rally.x, rally.y) if rally else (0.0, 0.0)
    share = (building.radius + _DOORSTEP) / (distance(building.x, building.y, to_x, to_y) or 1)
    x, y = building.x + (to_x - building.x) * share, building.y + (to_y - building.y) * share
    x, y = open_point(world, x, y)
    if (unit := job.hero) is None:
        unit = spawn(world, UNITS[job.code], building.side, x, y)
    else:
        unit.alive, unit.x, unit.y = True, x, y
        refresh(world, unit)
        unit.hp, unit.mana = unit.hp_max, unit.kind.mana_start
        world.casters[unit] = None
        enter_play(world, unit)
    if rally is not None:
        give(world, unit, _rally_order(world, unit, rally))


def _rally_order(world: World, unit: Entity, rally: Order) -> Order:
    """Gather at the rally point if this unit can, and otherwise walk there."""
    target, x, y = rally.target, rally.x, rally.y
    if rally.id == ORDER["harvest"]:
        if target is None and unit.kind.chops:
            return rally
        wanted = RACES[unit.kind.race].mine or "ngol"
        if target and unit.kind.is_worker and target.kind.code == wanted:
            return rally
    elif target is not None and target.shown & unit.side.bit:
        x, y = target.x, target.y
    return Order(move, ORDER["move"], *open_point(world, x, y))
