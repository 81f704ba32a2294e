"""What a player may read of a unit: all of its own, and the outside of anyone else's."""

from ..api.values import TREE_ADDR, Skills, Unit, cooldowns_at, new_tuple
from .entity import Entity, Side


def own_unit(entity: Entity, tick: int) -> Unit:
    kind, order, index = entity.kind, entity.order, entity.side.index
    addr, foe = entity.addrs[index], entity.foe
    task = None
    if order.target is not None:
        task = order.target.addrs[index], 0
    elif order.code == "lumber":
        task = TREE_ADDR + entity.tree, 0
    skills: Skills = ()
    cooldowns: tuple[float, ...] = ()
    points = 0
    if kind.spells:
        ranks, times = entity.skills, entity.castable_at
        skills = tuple([(code, rank, times.get(code, 0)) for code, rank in ranks.items()])
        cooldowns = cooldowns_at(tick, skills)
        points = entity.level - sum(ranks.values()) if kind.is_hero else 0
    fields = (
        addr, (addr, 0), kind.code, index, entity.x, entity.y,
        entity.hp, entity.hp_max, entity.mana, entity.mana_max, True,
        kind.is_hero, entity.level, entity.xp, points,
        entity.order_id, task, task, order.id != 0, entity.born_at, index, entity.finished,
        entity.partner and entity.partner.gold, foe and foe.addrs[index],
        (order.x, order.y), skills, tuple(entity.buffs) if entity.buffs else (), cooldowns,
    )  # fmt: skip
    unit = new_tuple(Unit, fields)
    if not (cooldowns and any(cooldowns)):  # which change with every tick
        entity.snapshot = unit
    return unit


def foreign_unit(entity: Entity, side: Side, in_sight: bool) -> Unit:
    addr, code = entity.addrs[side.index], entity.kind.code
    fields = (
        addr, (addr, 0), code, entity.side.player, entity.x, entity.y,
        entity.hp, entity.hp_max, entity.mana, entity.mana_max, True,
        code[0].isupper(), entity.level, None, None,  # a mirror image passes for its hero
        None, None, None, None, None, side.index if in_sight else None, entity.finished,
        (entity.partner or entity).gold if in_sight and entity.kind.role == "mine" else None, None,
        (0.0, 0.0), (), tuple(entity.buffs) if entity.buffs else (), (),
    )  # fmt: skip
    return new_tuple(Unit, fields)
