"""Choosing a foe, closing with it and striking. The blows land later, in `damage`."""

from math import ceil, sqrt

from ..ground import distance
from ..tables import DAMAGE, SPELLS, Weapon, ticks
from .condition import buff, dispel
from .entity import CREEPS, Entity
from .motion import claim_spot, head_for, stride
from .world import World

_CROWD = 6  # having weighed this many, take the best rather than look further
_BODY = 48
_FROST_SLOW, _FROST_NUMB = 0.5, 0.25


def find_foe(world: World, unit: Entity, radius: float, provoke: bool) -> Entity | None:
    """The most pressing visible hostile within *radius*. Quiet creeps count only to *provoke*."""
    side, cell = unit.side, unit.cell
    foe = unit.foe
    if foe is not None and foe.shown & side.bit:
        dx, dy = unit.x - foe.x, unit.y - foe.y
        kept = sqrt(dx * dx + dy * dy) - foe.radius <= radius + 1.5 * unit.speed
        if kept and not (foe.lure and unit.scan[cell] & side.threats):
            return foe
    unit.foe = None
    if not (side.prey and unit.scan[cell] & side.prey):
        return None
    x, y, targets, bit, shunned = unit.x, unit.y, side.targets, side.bit, unit.shunned
    closest = unit.kind.weapon.min_range if unit.kind.weapon else 0
    best, least, weighed = None, 1e9, 0
    ring = -1e9
    for nearest_possible, near in world.fog.by_nearness(targets, cell):
        if nearest_possible != ring:
            good_enough = weighed >= _CROWD and least <= radius
            if good_enough or nearest_possible > radius or nearest_possible > least:
                break
            ring = nearest_possible
        for other in targets[near]:
            dx, dy = other.x - x, other.y - y
            apart = sqrt(dx * dx + dy * dy)
            gap = apart - other.radius
            if gap <= radius and apart >= closest and other.shown & bit:
                weighed += 1
                score = gap + other.lure + (500 if other is shunned else 0)
                if score < least and (provoke or other.camp is None or other.camp.roused):
                    best, least = other, score
    unit.foe = best
    return best


def engage(world: World, unit: Entity, foe: Entity, stand: bool = False) -> bool:
    """Take one step in fighting *foe*, from where it is if it must *stand*. True if it struck."""
    now = world.tick
    dx, dy = foe.x - unit.x, foe.y - unit.y
    apart, reach = sqrt(dx * dx + dy * dy), unit.reach + foe.radius
    fleeing = now - foe.stepped_at < 3
    if apart > reach:
        # Aim well inside the range of a foe that will have moved on by then.
        head_for(world, unit, foe.x, foe.y, reach - (80 if fleeing else 20))
        stride(world, unit, 2 if apart < reach + 400 else 4)
        return False
    weapon = unit.kind.weapon
    assert weapon is not None
    if apart < weapon.min_range:
        unit.foe, unit.path = None, []
        world.sleep(unit, 3)
        return False
    if stand or (fleeing and not unit.spot):
        unit.path = []
    elif not unit.spot and not claim_spot(world, unit, 2 if reach < 300 else 4, foe, reach):
        # It tries another foe at once, but in the back ranks of a crowd it waits for a gap.
        world.sleep(unit, 2 if unit.shunned is None else 8)
        unit.foe, unit.shunned = None, foe
        return False
    if unit.path:
        stride(world, unit, 3)
        return False
    struck = unit.ready_at <= now + 1e-9
    if struck:
        unit.shunned = None
        _strike(world, unit, foe, weapon)
        # Carry the fraction of a tick over, so that the rate of fire is exact.
        unit.ready_at = (unit.ready_at if unit.ready_at > now - 1 else now) + unit.period
    wait = ceil(unit.ready_at - now - 1e-9)
    world.sleep(unit, 3 if fleeing and wait > 4 else wait)
    return struck


def _strike(world: World, unit: Entity, foe: Entity, weapon: Weapon) -> None:
    roll = unit.side.dice.random
    blow: float = unit.damage + unit.dice
    for _ in range(unit.dice):
        blow += int(roll() * weapon.sides)
    blow *= unit.might
    if unit.skills:
        blow = _with_skills(world, unit, blow)
    if foe.buffs and "frostarmor" in foe.buffs and unit.speed and weapon.range < 200:
        chill(world, unit, ticks(SPELLS["AUfu"].duration[0]))
    if foe.skills and (rank := foe.skills.get("AEev")):
        dodge = SPELLS["AEev"].effect["evade_chance"][rank - 1]
        if unit.side.luck.random() < dodge:
            return
    by_armor = DAMAGE[weapon.type]
    lost = blow * by_armor[foe.kind.armor_type] * foe.soak
    world.hits.append((unit, foe, lost, (blow, weapon.type)))
    if weapon.splash or weapon.bounce:
        for other, share in _also_struck(world, unit, foe, weapon):
            lost = blow * share * by_armor[other.kind.armor_type] * other.soak
            world.hits.append((unit, other, lost, (blow * share, weapon.type)))


def _with_skills(world: World, unit: Entity, blow: float) -> float:
    if rank := unit.skills.get("AOcr"):
        effect = SPELLS["AOcr"].effect
        if unit.side.luck.random() * 100 < effect["chance_percent"][rank - 1]:
            blow *= effect["multiplier"][rank - 1]
    if "windwalk" in unit.buffs:
        blow += SPELLS["AOwk"].effect["bonus_damage"][unit.skills["AOwk"] - 1]
        dispel(world, unit, "windwalk")
    return blow


def _also_struck(
    world: World, unit: Entity, foe: Entity, weapon: Weapon
) -> list[tuple[Entity, float]]:
    sides = world.sides[: CREEPS + 1] if weapon.type == "siege" else world.hostile_to(unit.side)
    radius = weapon.bounce or weapon.splash[-1][0]
    near = world.near([foe.side] if weapon.bounce else sides, foe.x, foe.y, radius)
    others = [other for other in near if other is not foe and other is not unit]
    others.sort(key=lambda other: distance(foe.x, foe.y, other.x, other.y))
    if weapon.bounce:
        return [(other, 0.5) for other in others[:1]]
    struck = []
    for number, other in enumerate(others):
        # Walkers overlap here, so count each as no nearer than solid bodies could stand.
        apart = max(distance(foe.x, foe.y, other.x, other.y), _BODY * sqrt(1 + number))
        if apart > radius:
            break
        struck.append((other, next(share for edge, share in weapon.splash if apart <= edge)))
    return struck


def chill(world: World, unit: Entity, duration: int) -> None:
    buff(world, unit, "slowed", duration, _FROST_SLOW)
    buff(world, unit, "numbed", duration, _FROST_NUMB)
