"""Spells: those that are cast, those that cast themselves, and auras."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import attrs

from ..api.order_ids import ORDER
from ..ground import distance
from ..tables import ARMY, DAMAGE, SPELLS, UNITS, Spell, UnitType, ticks
from .condition import buff, dispel, drain, heal, refresh, stun
from .entity import CREEPS, EXPOSED, Entity, Order, do_nothing
from .fighting import chill
from .motion import head_for, open_point, stride
from .orders import finish, spawn
from .world import World

CORPSE_TICKS = ticks(88)
AURA_SECONDS = 2  # auras are renewed this often
_AUTOCAST_RANGE = 600  # stands for the few steps that a priest would take
_WELL_RANGE, _WELL_COST_OF_HP, _WELL_COST_OF_MANA = 400, 0.5, 2
_IMAGE = attrs.evolve(UNITS["Obla"], kind="summon", role="image", is_hero=False, food=0, spells=())


class Casting(NamedTuple):
    world: World
    caster: Entity
    spell: Spell
    rank: int  # from 0
    target: Entity  # the caster, for a spell that needs none
    x: float
    y: float

    def figure(self, name: str) -> float:
        return self.spell.effect[name][self.rank]

    def duration(self, on: Entity) -> int:
        seconds = (on.kind.is_hero and self.spell.hero_duration) or self.spell.duration
        return ticks(seconds[self.rank])

    def hurt(self, victim: Entity, amount: float) -> None:
        share = DAMAGE["spells"][victim.kind.armor_type] * (2 if victim.kind is _IMAGE else 1)
        self.world.hits.append((self.caster, victim, amount * share, (amount, "spell")))

    def hostiles_around(self, centre: Entity) -> list[Entity]:
        sides = self.world.hostile_to(self.caster.side)
        near = self.world.near(sides, centre.x, centre.y, self.spell.area[self.rank])
        return [unit for unit in near if unit.speed]


def cast_order(spell: Spell, x: float, y: float, target: Entity | None) -> Order:
    return Order(_approach, ORDER["smart"], x, y, target, spell.code)


def _can_cast(world: World, caster: Entity, spell: Spell) -> bool:
    return (
        caster.mana >= spell.mana[caster.skills[spell.code] - 1]
        and world.tick >= caster.castable_at.get(spell.code, 0)
        and world.tick >= caster.held_until
    )


def _approach(world: World, caster: Entity) -> None:
    order = caster.order
    spell, target = SPELLS[order.code], order.target
    if not _can_cast(world, caster, spell) or (target and not target.shown & caster.side.bit):
        finish(world, caster)
        return
    x, y = (target.x, target.y) if target else (order.x, order.y)
    reach = spell.range[caster.skills[spell.code] - 1] + 2 * caster.radius
    if spell.target != "none" and distance(caster.x, caster.y, x, y) > reach:
        head_for(world, caster, x, y, reach - 80)
        stride(world, caster, 2)
        return
    caster.path = []
    cast(world, caster, spell, target or caster, x, y)
    if spell.code == "AHbz":
        caster.act = do_nothing  # until its last wave, a stun or a new order
    else:
        finish(world, caster)


def cast(world: World, caster: Entity, spell: Spell, target: Entity, x: float, y: float) -> None:
    """Pay for the spell now if that is possible. It takes effect once everyone has acted."""
    if not _can_cast(world, caster, spell):
        return
    rank = caster.skills[spell.code] - 1
    drain(world, caster, spell.mana[rank])
    caster.castable_at[spell.code] = world.tick + ticks(spell.cooldown[rank])
    dispel(world, caster, "windwalk")
    world.tell("spell.cast", caster, extra=spell.code)
    casting = Casting(world, caster, spell, rank, target, x, y)
    world.spells.append(partial(_EFFECTS[spell.code], casting))


def _call_up(c: Casting, kind: UnitType, x: float, y: float) -> list[Entity]:
    world, point = c.world, open_point(c.world, x, y)
    called = [spawn(world, kind, c.caster.side, *point) for _ in range(int(c.figure("count")))]
    for unit in called:
        world.later(c.duration(unit), world.doomed.append, unit)
    return called


def _summon(c: Casting) -> None:
    _call_up(c, UNITS[c.spell.summons[c.rank]], c.caster.x, c.caster.y)


def _force_of_nature(c: Casting) -> None:
    world, radius = c.world, c.spell.area[c.rank]
    trees = [t for t in world.ground.trees_by_distance(c.x, c.y)[:30] if world.lumber_in(t)]
    if trees and distance(c.x, c.y, *world.ground.trees[trees[0]]) <= radius:
        _call_up(c, UNITS[c.spell.summons[c.rank]], c.x, c.y)
        for tree in trees[: int(c.figure("count"))]:
            world.cut(tree, world.lumber_in(tree))


def _corpse_near(world: World, unit: Entity) -> tuple[float, float, int] | None:
    for corpse in reversed(world.corpses):
        x, y, died = corpse
        if world.tick - died > CORPSE_TICKS:
            break
        if distance(x, y, unit.x, unit.y) <= SPELLS["Arai"].area[0]:
            return corpse
    return None


def _raise_dead(c: Casting) -> None:
    if corpse := _corpse_near(c.world, c.caster):
        c.world.corpses.remove(corpse)
        _call_up(c, UNITS[c.spell.summons[c.rank]], corpse[0], corpse[1])


def _mirror_image(c: Casting) -> None:
    hero = c.caster
    c.world.doomed += [unit for unit in hero.side.groups[ARMY] if unit.kind is _IMAGE]
    for image in _call_up(c, _IMAGE, hero.x, hero.y):
        image.level = hero.level
        refresh(c.world, image)
        image.hp, image.mana = hero.hp, hero.mana


def _blizzard(c: Casting) -> None:
    c.world.later(ticks(1), _blizzard_wave, c, c.caster.order, int(c.figure("waves")))


def _blizzard_wave(c: Casting, order: Order, waves_left: int) -> None:
    world, caster = c.world, c.caster
    if caster.order is not order or not caster.alive:
        return
    if world.tick < caster.held_until:
        finish(world, caster)
        return
    under = world.near(world.sides[: CREEPS + 1], c.x, c.y, c.spell.area[c.rank] + caster.radius)
    for victim in under:
        amount = min(c.figure("damage_per_wave"), c.figure("max_damage_per_wave") / len(under))
        c.hurt(victim, amount * (1 if victim.speed else c.figure("building_factor")))
    if waves_left > 1:
        world.later(ticks(1), _blizzard_wave, c, order, waves_left - 1)
    else:
        finish(world, caster)


def _storm_bolt(c: Casting) -> None:
    c.hurt(c.target, c.figure("damage"))
    stun(c.world, c.target, c.duration(c.target))


def _thunder_clap(c: Casting) -> None:
    for victim in c.hostiles_around(c.caster):
        c.hurt(victim, c.figure("damage"))
        buff(c.world, victim, "slowed", c.duration(victim), c.figure("move_slow"))
        buff(c.world, victim, "numbed", c.duration(victim), c.figure("attack_slow"))


def _wind_walk(c: Casting) -> None:
    buff(c.world, c.caster, "windwalk", c.duration(c.caster), c.figure("speed_bonus"))
    c.world.conceal(c.caster)


def _chain_lightning(c: Casting) -> None:
    struck, amount = [c.target], c.figure("damage")
    while True:
        last = struck[-1]
        c.hurt(last, amount)
        others = [u for u in c.hostiles_around(last) if u not in struck and u.shown & EXPOSED]
        if not others or len(struck) == c.figure("targets"):
            return
        struck.append(min(others, key=lambda u: distance(last.x, last.y, u.x, u.y)))
        amount *= 1 - c.figure("loss_per_jump")


def _heal_or_hurt(c: Casting) -> None:
    if c.target.side is c.caster.side:
        heal(c.target, c.figure("heal"))
    else:
        c.hurt(c.target, c.figure("damage"))


def _frost_nova(c: Casting) -> None:
    c.hurt(c.target, c.figure("target_damage"))
    for victim in c.hostiles_around(c.target):
        c.hurt(victim, c.figure("area_damage"))
        chill(c.world, victim, c.duration(victim))


def _frost_armor(c: Casting) -> None:
    buff(c.world, c.target, "frostarmor", ticks(c.figure("armor_seconds")), c.figure("armor_bonus"))


def _mana_burn(c: Casting) -> None:
    burned = min(c.target.mana, c.figure("mana_burned"))
    drain(c.world, c.target, burned)
    c.hurt(c.target, burned)


def _entangling_roots(c: Casting) -> None:
    duration = c.duration(c.target)
    stun(c.world, c.target, duration)
    for delay in range(ticks(1), duration + 1, ticks(1)):
        c.world.later(delay, _squeeze, c, c.target.died_at)


def _squeeze(c: Casting, died_at: int) -> None:
    if c.target.died_at == died_at:  # a hero's next life is not rooted
        c.hurt(c.target, c.figure("damage_per_second"))


def _purge(c: Casting) -> None:
    for name in list(c.target.buffs):
        dispel(c.world, c.target, name)
    if c.target.side is not c.caster.side:
        buff(c.world, c.target, "slowed", c.duration(c.target), c.figure("move_slow"))
        if c.target.kind.kind == "summon":
            c.hurt(c.target, c.figure("damage_to_summons"))


def _roar(c: Casting) -> None:
    for friend in _friends_within(c.world, c.caster, c.spell.area[c.rank]):
        buff(c.world, friend, "roar", c.duration(friend), c.figure("damage_bonus"))


_EFFECTS: dict[str, Callable[[Casting], None]] = {
    "AHwe": _summon,
    "AHbz": _blizzard,
    "AHtb": _storm_bolt,
    "AHtc": _thunder_clap,
    "AHhb": _heal_or_hurt,
    "Ahea": _heal_or_hurt,
    "AOwk": _wind_walk,
    "AOmi": _mirror_image,
    "AOcl": _chain_lightning,
    "AOsf": _summon,
    "Apg2": _purge,
    "AUdc": _heal_or_hurt,
    "AUfn": _frost_nova,
    "AUfu": _frost_armor,
    "Arai": _raise_dead,
    "AEmb": _mana_burn,
    "AEer": _entangling_roots,
    "AEfn": _force_of_nature,
    "Aroa": _roar,
}


def _friends_within(world: World, unit: Entity, radius: float) -> list[Entity]:
    return [friend for friend in world.near([unit.side], unit.x, unit.y, radius) if friend.speed]


def pulse(world: World) -> None:
    """One second of auras, moon wells, and the spells that cast themselves."""
    if priests := [caster for caster in world.casters if caster.kind.code == "hmpr"]:
        _tend_wounded(world, priests)
    if world.tick % ticks(AURA_SECONDS):
        return
    for caster in list(world.casters):
        code = caster.kind.code
        if caster.kind.is_hero:
            _spread_auras(world, caster)
        elif code == "emow" and caster.finished and caster.mana >= 10:
            _replenish(world, caster)
        elif code == "unec" and caster.foe is not None and _corpse_near(world, caster):
            cast(world, caster, SPELLS["Arai"], caster, caster.x, caster.y)


def _tend_wounded(world: World, priests: list[Entity]) -> None:
    """Each priest heals the most badly hurt friend within its reach."""
    spell = SPELLS["Ahea"]
    least = spell.effect["heal"][0]
    wounded = [u for u in world.recovering if u.hp_max - u.hp >= least and u.speed and u.shown]
    wounded.sort(key=lambda unit: unit.hp - unit.hp_max)
    for priest in priests:
        if priest.order.id != ORDER["move"] and _can_cast(world, priest, spell):
            for unit in wounded:
                friend = unit.side is priest.side
                if friend and distance(priest.x, priest.y, unit.x, unit.y) <= _AUTOCAST_RANGE:
                    cast(world, priest, spell, unit, unit.x, unit.y)
                    break


def _replenish(world: World, well: Entity) -> None:
    for friend in _friends_within(world, well, _WELL_RANGE):
        hp = min(friend.hp_max - friend.hp, well.mana / _WELL_COST_OF_HP)
        spare = well.mana - hp * _WELL_COST_OF_HP
        mana = min(friend.mana_max - friend.mana, spare / _WELL_COST_OF_MANA)
        if hp or mana:
            heal(friend, hp, mana)
            drain(world, well, min(well.mana, hp * _WELL_COST_OF_HP + mana * _WELL_COST_OF_MANA))


def _spread_auras(world: World, hero: Entity) -> None:
    lasts = ticks(2 * AURA_SECONDS)
    for code in ("AHab", "AHad", "AUau"):
        if rank := hero.skills.get(code):
            spell = SPELLS[code]
            figure = {name: by_rank[rank - 1] for name, by_rank in spell.effect.items()}
            for friend in _friends_within(world, hero, spell.area[rank - 1]):
                if code == "AHad":
                    buff(world, friend, "devotion", lasts, figure["armor_bonus"])
                elif code == "AUau":
                    buff(world, friend, "unholy", lasts, figure["speed_bonus"])
                    heal(friend, figure["hp_regen_bonus"] * AURA_SECONDS)
                elif friend.mana_max:
                    heal(friend, 0, figure["mana_regen_bonus"] * AURA_SECONDS)
