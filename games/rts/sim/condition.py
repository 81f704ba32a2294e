"""A unit's current figures, and what changes them: buffs, healing and regeneration."""

from collections import Counter

from ..placement import Plot, on_blight
from ..stats import armor_factor, stats_of
from ..tables import BUILDINGS, FOOD_LIMIT, TICK_SECONDS, TICKS_PER_SECOND
from .entity import EXPOSED, Entity, Side
from .motion import catch_up, halt
from .world import World

ACQUIRE_RANGE = 600
MIN_SPEED, MAX_SPEED = 150, 400
_BURROW_COOLDOWNS = (0, 2, 1.33, 1, 0.8)  # by the peons inside
_SCAN_MARGIN = 500  # covers the coarseness of the fog grid and the bulk of a hall
_NO_BUFF = (0, 0.0)


def refresh(world: World, entity: Entity) -> None:
    """Work out *entity*'s figures again. A rise in maximum hp or mana is also gained at once."""
    if entity.path:
        catch_up(world, entity)
    kind = entity.kind
    stats = stats_of(kind, entity.level, entity.side.research)
    buffs = entity.buffs

    def strength(name: str) -> float:
        return buffs.get(name, _NO_BUFF)[1]

    entity.hp += stats.hp - entity.hp_max
    entity.mana += stats.mana - entity.mana_max
    entity.hp_max, entity.mana_max = stats.hp, stats.mana
    entity.regen, entity.mana_regen = stats.regen, stats.mana_regen
    entity.radius = kind.size / 2
    entity.soak = armor_factor(stats.armor + strength("frostarmor") + strength("devotion"))
    entity.might = 1 + strength("roar")
    if kind.role == "image":
        entity.soak, entity.might = 2 * entity.soak, 0.0
    if kind.speed:
        pace = (1 + strength("windwalk") + strength("unholy")) * (1 - strength("slowed"))
        entity.speed = max(MIN_SPEED, min(MAX_SPEED, kind.speed * pace)) * TICK_SECONDS
    entity.reach = 0.0
    if stats.weapons and entity.finished and (entity.crew or kind.code != "otrb"):
        weapon = stats.weapons[0]
        cooldown = _BURROW_COOLDOWNS[len(entity.crew)] if kind.code == "otrb" else weapon.cooldown
        entity.reach = weapon.range + entity.radius
        entity.acquire = max(ACQUIRE_RANGE, entity.reach)
        entity.damage, entity.dice = weapon.base, weapon.dice
        entity.period = cooldown * TICKS_PER_SECOND / (1 - strength("numbed"))
        entity.scan = world.fog.discs(max(ACQUIRE_RANGE, weapon.range) + _SCAN_MARGIN)
    if kind.is_building:
        entity.lure = 250 if entity.reach > ACQUIRE_RANGE else 1000
    else:
        entity.lure = 300 if kind.is_worker else 0
    entity.eye = world.fog.discs(kind.sight[world.night])
    entity.snapshot = None


def recount(side: Side) -> None:
    """Work out again all that follows from which buildings a side has."""
    finished = [building for building in side.groups[BUILDINGS] if building.finished]
    side.finished = [Plot(building.kind, building.x, building.y) for building in finished]
    side.food_cap = min(FOOD_LIMIT, sum(building.kind.food_made for building in finished))
    side.tech = {**Counter(c for b in finished for c in b.kind.counts_as), **side.research}
    side.depots = {
        resource: [building for building in finished if resource in building.kind.accepts]
        for resource in ("gold", "lumber")
    }
    side.building_sight = None


def buff(world: World, unit: Entity, name: str, ticks: int, strength: float) -> None:
    if not unit.alive:
        return
    before = unit.buffs.get(name)
    unit.buffs[name] = world.tick + ticks, strength
    if before is None:
        world.later(ticks, _expire, world, unit, name)
    if before is None or before[1] != strength:
        refresh(world, unit)


def dispel(world: World, unit: Entity, name: str) -> None:
    if unit.buffs.pop(name, None) is None:
        return
    refresh(world, unit)
    if name == "windwalk" and not unit.hidden:
        unit.shown |= EXPOSED
        if not unit.order.id:
            world.rouse(unit)


def _expire(world: World, unit: Entity, name: str) -> None:
    left = unit.buffs.get(name, _NO_BUFF)[0] - world.tick
    if left > 0:
        world.later(left, _expire, world, unit, name)
    else:
        dispel(world, unit, name)


def stun(world: World, unit: Entity, ticks: int) -> None:
    unit.held_until = max(unit.held_until, world.tick + ticks)
    if unit.path:
        halt(world, unit)


def heal(unit: Entity, hp: float, mana: float = 0.0) -> None:
    hp, mana = unit.hp + hp, unit.mana + mana
    unit.hp = hp if hp < unit.hp_max else unit.hp_max
    unit.mana = mana if mana < unit.mana_max else unit.mana_max
    unit.snapshot = None


def drain(world: World, unit: Entity, mana: float) -> None:
    unit.mana -= mana
    unit.snapshot = None
    world.recovering[unit] = None


def regenerate(world: World) -> None:
    """One second of regeneration, for those who lack anything."""
    night = world.night
    for unit in list(world.recovering):
        hp = unit.regen if unit.hp < unit.hp_max else 0.0
        mana = unit.mana_regen if unit.mana < unit.mana_max else 0.0
        if not (hp or mana):
            del world.recovering[unit]
            continue
        when = unit.kind.regen_when
        if when == "night":
            hp *= night
        elif when == "blight" and hp:
            hp *= on_blight(unit.x, unit.y, unit.side.finished)
        if unit.kind.code == "emow":
            mana *= night
        if (hp or mana) and unit.finished:
            heal(unit, hp, mana)


def turn_day(world: World, night: bool) -> None:
    world.night = night
    for side in world.players:
        side.building_sight = None
        for group in side.groups:
            for entity in group:
                entity.eye = world.fog.discs(entity.kind.sight[night])
