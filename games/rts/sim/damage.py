"""The end of a tick: spells and blows land together, and then the dead are removed."""

from bisect import bisect_right

from ..ground import distance
from .condition import recount, refresh
from .creeps import calm, rouse_camp
from .entity import CREEPS, NO_ORDER, Entity
from .militia import unload
from .orders import leave_post, retaliate
from .production import cancel_last
from .world import Blow, World

XP_RANGE = 1200
XP_FOR_LEVEL = (0, 200, 500, 900, 1400, 2000, 2700, 3500, 4400, 5400)
_XP_FROM_UNIT = (25, 40, 60, 85, 115, 150)  # by the victim's level
_XP_FROM_HERO = (100, 120, 160, 220, 300, 400, 500, 600, 700, 800)
_CREEP_XP_PERCENT = (80, 70, 60, 50, 0, 0, 0, 0, 0, 0)  # by the hero's level


def resolve(world: World) -> None:
    for effect in world.spells:
        effect()
    world.spells.clear()
    slain = [
        (victim, attacker, blow)
        for attacker, victim, lost, blow in world.hits
        if not victim.hidden and victim.hp > 0 and _wound(world, attacker, victim, lost, blow)
    ]
    world.hits.clear()
    for victim, killer, blow in slain:
        world.tell("killed", victim, killer, blow=blow)
    for victim, _, _ in slain:
        _remove(world, victim)
    for victim, killer, _ in slain:
        if killer.side is not victim.side and killer.side.index < CREEPS:
            _reward(world, killer, victim)
    for entity in world.doomed:
        if entity.alive:
            _remove(world, entity)
    world.doomed.clear()


def _wound(world: World, attacker: Entity, victim: Entity, lost: float, blow: Blow) -> bool:
    """True if the blow kills."""
    lost = min(lost, victim.hp)
    victim.hp -= lost
    victim.snapshot = None
    if world.wounds is not None:
        world.wounds.append((attacker, victim, lost, victim.hp <= 0))
    world.recovering[victim] = None
    world.tell("damage", victim, attacker, value=lost, blow=blow)
    world.tell("unit.damaged", victim, value=lost)
    if attacker.side is not victim.side and attacker.alive:
        if victim.camp is not None:
            rouse_camp(world, victim.camp, attacker)
        else:
            victim.side.revealed |= world.fog.bits[attacker.cell]
            retaliate(world, victim, attacker)
    return victim.hp <= 0


def _remove(world: World, entity: Entity) -> None:
    side, kind = entity.side, entity.kind
    world.tell("unit.died", entity)
    entity.alive, entity.died_at = False, world.tick
    world.hide(entity)
    leave_post(world, entity)
    entity.wake, entity.held_until, entity.path, entity.order = -1, 0, [], NO_ORDER
    entity.queued.clear()
    entity.buffs.clear()
    del side.groups[kind.group][entity]
    side.food_used -= kind.food
    world.recovering.pop(entity, None)
    world.casters.pop(entity, None)
    if entity.camp is not None:
        entity.camp.members.remove(entity)
        calm(entity.camp)
    if not kind.speed:
        _clear_ruins(world, entity)
    elif entity.hp <= 0 and kind.kind in ("unit", "worker", "creep") and kind.role != "siege":
        world.corpses.append((entity.x, entity.y, world.tick))


def _clear_ruins(world: World, building: Entity) -> None:
    unload(world, building)
    while building.jobs:
        cancel_last(building)
    if building.kind.is_building:
        recount(building.side)
        if (mine := building.partner) is not None:
            mine.partner = None
            if mine.gold:
                world.show(mine)
    for side in world.players:
        if building.addrs[side.index] in side.memory:
            side.ghosts.append(building)


def _reward(world: World, killer: Entity, victim: Entity) -> None:
    side, kind = killer.side, victim.kind
    if kind.bounty is not None:
        base, dice, sides = kind.bounty
        side.gold += base + sum(1 + int(side.loot.random() * sides) for _ in range(dice))
    if not kind.speed or kind.role == "image":
        return
    xp = (_XP_FROM_HERO if kind.is_hero else _XP_FROM_UNIT)[victim.level - 1]
    living = [hero for hero in side.heroes if hero.alive]
    near = [hero for hero in living if distance(hero.x, hero.y, victim.x, victim.y) <= XP_RANGE]
    for hero in near or living:
        percent = _CREEP_XP_PERCENT[hero.level - 1] if kind.bounty else 100
        halves = 1 if kind.kind == "summon" else 2
        _gain_xp(world, hero, xp * percent * halves // (200 * len(near or living)))


def _gain_xp(world: World, hero: Entity, xp: int) -> None:
    hero.xp, hero.snapshot = min(XP_FOR_LEVEL[-1], hero.xp + xp), None
    before, hero.level = hero.level, bisect_right(XP_FOR_LEVEL, hero.xp)
    if hero.level > before:
        refresh(world, hero)
        world.tell("hero.levelup", hero, a=before, b=hero.level)
