"""Carrying out commands that a side's desk has accepted."""

from ..api.knowledge import Command
from ..api.order_ids import ORDER
from ..api.values import TREE_ADDR
from ..placement import plot_at
from ..tables import SPELL_BY_ORDER, UNITS
from . import orders
from .construction import build_order, cancel_foundation, entangle, repair_order
from .entity import Entity, Order, Side, do_nothing
from .harvest import gold_order, lumber_order
from .magic import cast, cast_order
from .militia import call_to_arms, unload
from .motion import open_point
from .production import cancel_last, queued_jobs, revive, train
from .world import World

_WALKS = {
    "move": (orders.move, ORDER["move"]),
    "attack_move": (orders.attack_move, ORDER["attack"]),
    "patrol": (orders.patrol, ORDER["patrol"]),
}


def obey(world: World, side: Side, command: Command) -> None:
    addr = command.target
    target = side.by_addr[addr] if addr is not None and 0 < addr < len(side.by_addr) else None
    order = _order_for(world, command, target)
    for addr in command.units:
        unit = side.by_addr[addr]
        assert unit is not None
        if order is None:
            _act_at_once(world, unit, command, target)
        else:
            orders.give(world, unit, order, after=command.queue is not None)


def _order_for(world: World, command: Command, target: Entity | None) -> Order | None:
    """The order that the command gives to each of its units, if it is that kind of command."""
    do, x, y = command.do, float(command.x or 0), float(command.y or 0)
    if do in _WALKS:
        return Order(*_WALKS[do], *open_point(world, x, y))
    if do == "attack":
        return Order(orders.attack, ORDER["attack"], target=target)
    if do == "hold":
        return Order(orders.hold, ORDER["hold"])
    if do == "gather":
        return _harvest_order(world, command, target)
    if do == "repair" and target is not None:
        return repair_order(target)
    if do == "build":
        return build_order(plot_at(world.game_map, UNITS[command.code or ""], x, y))
    spell = SPELL_BY_ORDER.get(command.code or "")
    if do == "cast" and spell is not None and spell.code != "AOwk":
        return cast_order(
            spell, *world.ground.clamp(x, y), None if spell.target == "none" else target
        )
    return None


def _harvest_order(world: World, command: Command, mine: Entity | None) -> Order:
    if mine is not None:
        return gold_order(mine)
    return lumber_order(*world.ground.trees[(command.target or 0) - TREE_ADDR])


def _act_at_once(world: World, unit: Entity, command: Command, target: Entity | None) -> None:
    code = command.code or ""
    match command.do:
        case "train":
            train(world, unit, code)
        case "stop":
            if unit.kind.code in ("egol", "otrb") and unit.finished:
                unload(world, unit)
            unit.queued.clear()
            orders.rest(world, unit)
        case "cancel" if not unit.finished:
            cancel_foundation(world, unit)
        case "cancel" if unit.jobs:
            cancel_last(unit)
        case "rally":
            unit.rally = _rally(world, unit, command, target)
        case "learn":
            unit.skills[code] = unit.skills.get(code, 0) + 1
            unit.snapshot = None
            world.casters[unit] = None
        case "revive":
            reviving = [job.hero for job in queued_jobs(unit.side)]
            dead = [hero for hero in unit.side.heroes if not hero.alive and hero not in reviving]
            revive(world, unit, target or dead[0])
        case "call_to_arms":
            call_to_arms(world, unit, command.on)
        case "cast" if code == "unload":
            unload(world, unit)
        case "cast" if code == "entangle" and target is not None:
            entangle(world, unit, target)
        case "cast":  # Wind Walk, which leaves the hero's orders as they are
            cast(world, unit, SPELL_BY_ORDER[code], unit, unit.x, unit.y)


def _rally(world: World, building: Entity, command: Command, target: Entity | None) -> Order:
    if command.target is None:
        return Order(do_nothing, 0, *open_point(world, command.x or 0.0, command.y or 0.0))
    if (
        target is None
        or target.kind.code == "ngol"
        or (target.partner is not None and target.side is building.side)
    ):
        return _harvest_order(world, command, target)
    memory = building.side.memory.get(command.target)
    seen = memory[0] if memory else target
    return Order(do_nothing, 0, seen.x, seen.y, target)
