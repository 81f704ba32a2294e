"""When each spell is worth its mana. The game refuses one that is not ready, so we just try."""

from collections.abc import Callable, Mapping

from .....games.rts import SPELLS, UNITS, Game, Unit
from .measures import closest, within

Aim = Callable[[Unit, list[Unit], list[Unit]], Unit | None]


def _nearest_foe(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    near = within(foes, caster, 750)
    return closest(near, caster) if len(near) > 1 or (near and near[0].is_hero) else None


def _weakest_foe(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    worth_it = [u for u in within(foes, caster, 650) if UNITS[u.type].food]
    return min(worth_it, key=lambda u: u.hp / (3 if u.is_hero else 1), default=None)


def _crowd(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    near = within(foes, caster, 750)[:8]
    return max(near, key=lambda u: len(within(near, u, 220))) if len(near) > 2 else None


def _distant_crowd(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    target = _crowd(caster, friends, foes)
    clean = target and len(within(foes, target, 220)) > 2 and not within(friends, target, 300)
    return target if clean else None


def _surrounded(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    return caster if len(within(foes, caster, 280)) > 2 else None


def _wounded_friend(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    hurt = [
        u
        for u in within(friends, caster, 750)
        if u.hp_max - u.hp > 190 and u.handle != caster.handle and UNITS[u.type].food
    ]
    return min(hurt, key=lambda u: u.hp / (3 if u.is_hero else 1), default=None)


def _hero_with_mana(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    return next((u for u in within(foes, caster, 350) if u.is_hero and u.mana >= 50), None)


def _summoned_foe(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    return next((u for u in within(foes, caster, 700) if UNITS[u.type].kind == "summon"), None)


def _in_danger(caster: Unit, friends: list[Unit], foes: list[Unit]) -> Unit | None:
    return caster if caster.hp < 0.3 * caster.hp_max else None


_AIMS: Mapping[str, Aim] = {
    "AHwe": _nearest_foe,
    "AHbz": _distant_crowd,
    "AHtb": _weakest_foe,
    "AHtc": _surrounded,
    "AHhb": _wounded_friend,
    "AOwk": _in_danger,
    "AOmi": _nearest_foe,
    "AOsf": _nearest_foe,
    "AOcl": _crowd,
    "AUdc": _wounded_friend,
    "AUfn": _crowd,
    "AEmb": _hero_with_mana,
    "AEfn": _nearest_foe,
    "AEer": _weakest_foe,
    "Apg2": _summoned_foe,
    "Aroa": _surrounded,
}


def cast_something(g: Game, caster: Unit, friends: list[Unit], foes: list[Unit]) -> bool:
    for code in UNITS[caster.type].spells:
        spell, aim = SPELLS[code], _AIMS.get(code)
        if aim is None or spell.order is None or caster.mana < spell.mana[0]:
            continue
        if (target := aim(caster, friends, foes)) is None:
            continue
        if code == "AEfn":  # treants rise from a tree
            trees = g.trees(round(caster.x, -3), round(caster.y, -3), limit=12)
            tree = g.nearest(trees, caster)
            receipt = tree and g.dist(tree, caster) < 800 and g.cast(caster, spell.order, tree)
        elif spell.target == "point":
            receipt = g.cast(caster, spell.order, x=target.x, y=target.y)
        else:
            receipt = g.cast(caster, spell.order, None if spell.target == "none" else target)
        if receipt:
            return True
    return False
