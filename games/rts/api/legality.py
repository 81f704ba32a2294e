"""Whether a command is legal, judged only by what its side knows.

Each rule takes the side's books, one of its own units and a well-formed command. It returns a
refusal, or None after entering in the books whatever the command commits.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache

from ..ground import distance
from ..placement import ENTANGLE_RANGE, plot_at, site_fault
from ..tables import (
    ARMY,
    MAX_RANK,
    MINE_CODES,
    QUEUE_LIMIT,
    RACES,
    RESEARCH,
    SPELL_BY_ORDER,
    SPELLS,
    UNITS,
    Spell,
    UnitType,
    price,
    revival_cost,
    ticks,
)
from .knowledge import Command, PendingOrders
from .values import TREE_ADDR, Receipt, Status, Unit, Verdict, is_finished

Rule = Callable[[PendingOrders, Unit, Command], Receipt | None]
REVIVAL_WAIT = ticks(3)

_REFUSALS: Mapping[int, Receipt] = {
    verdict: Receipt(Status.REJECTED, note, verdict)
    for verdict, note in {
        Verdict.FOOD: "not enough food",
        Verdict.GOLD: "not enough gold",
        Verdict.LUMBER: "not enough lumber",
        Verdict.QUEUE_FULL: "the queue is full",
        Verdict.PREREQUISITE: "a prerequisite is missing",
        Verdict.BUSY: "it is busy",
        Verdict.NOT_OFFERED: "this unit does not offer that now",
        Verdict.TARGET_UNSEEN: "the target is not in sight",
    }.items()
}
_NOT_OFFERED, _UNSEEN = _REFUSALS[Verdict.NOT_OFFERED], _REFUSALS[Verdict.TARGET_UNSEEN]


@lru_cache(maxsize=256)
def refusal(note: str, status: Status = Status.REJECTED) -> Receipt:
    return Receipt(status, note)


def not_simulated(what: str) -> Receipt:
    return refusal(f"{what} is not simulated", Status.UNSUPPORTED)


def _bad_target(note: str) -> Receipt:
    return refusal(note, Status.BAD_TARGET)


def can_make(pending: PendingOrders, building: Unit, code: str) -> Verdict:
    """Whether *building* may train, research or become *code* now."""
    item = UNITS.get(code) or RESEARCH.get(code)
    if item is None or not is_finished(building) or not UNITS[building.type].is_building:
        return Verdict.NOT_OFFERED
    kind = item if isinstance(item, UnitType) else None
    upgrade = kind is not None and kind.is_building
    if building.type not in ((kind.upgrades_from,) if kind and upgrade else item.made_by):
        return Verdict.NOT_OFFERED
    requires = _requirements(pending, code)
    if requires is None:
        return Verdict.NOT_OFFERED
    work = pending.production(building.addr)
    if work and (upgrade or work.kind != "queue"):
        return Verdict.BUSY
    if work and len(work.queue) >= QUEUE_LIMIT:
        return Verdict.QUEUE_FULL
    tech = pending.know.tech()
    if not all(map(tech.get, requires)):
        return Verdict.PREREQUISITE
    gold, lumber, _ = _price(pending, code)
    return _can_pay(pending, gold, lumber, kind.food if kind else 0)


def _requirements(pending: PendingOrders, code: str) -> tuple[str, ...] | None:
    """What the side must own to make *code*; None if there is no more of it to be had."""
    if research := RESEARCH.get(code):
        level = pending.know.tech().get(code, 0)
        done = level == len(research.requires) or code in pending.queued_at(research.made_by)
        return None if done else research.requires[level]
    kind = UNITS[code]
    if not kind.is_hero:
        return kind.requires
    heroes, halls = _heroes(pending, kind), RACES[kind.race].halls
    if code in heroes or len(heroes) == len(halls):
        return None
    return (halls[len(heroes)],) if heroes else ()


def _heroes(pending: PendingOrders, hero: UnitType) -> set[str]:
    alive = [unit.type for unit in pending.know.own(ARMY) if unit.is_hero]
    return {*alive, *[one.code for one in pending.know.fallen()], *pending.queued_at(hero.made_by)}


def _price(pending: PendingOrders, code: str) -> tuple[int, int, int]:
    kind = UNITS.get(code)
    heroes = len(_heroes(pending, kind)) if kind and kind.is_hero else 0
    return price(code, pending.know.tech(), heroes)


def _can_pay(pending: PendingOrders, gold: int, lumber: int, food: int) -> Verdict:
    stock = pending.stock()
    if stock.gold < gold:
        return Verdict.GOLD
    if stock.lumber < lumber:
        return Verdict.LUMBER
    if food and stock.food_used + food > stock.food_cap:
        return Verdict.FOOD
    return Verdict.ALLOWED


def can_build(pending: PendingOrders, worker: Unit, code: str) -> Receipt | None:
    """Why *worker* cannot build *code* anywhere now, or None."""
    kind = UNITS.get(code)
    if kind is None:
        return _NOT_OFFERED if code in RESEARCH else not_simulated(f"the building {code!r}")
    if not UNITS[worker.type].is_worker or worker.type not in kind.made_by:
        return _NOT_OFFERED
    if not all(map(pending.know.tech().get, kind.requires)):
        return _REFUSALS[Verdict.PREREQUISITE]
    return _REFUSALS.get(_can_pay(pending, kind.gold, kind.lumber, 0))


def _target(pending: PendingOrders, command: Command) -> Unit | None:
    return None if command.target is None else pending.know.find(command.target)


def _known_target(pending: PendingOrders, addr: int) -> Unit | None:
    memory = pending.know.remembered().get(addr)
    return memory[0] if memory else pending.know.find(addr)


def _is_tree(pending: PendingOrders, addr: int) -> bool:
    cell = addr - TREE_ADDR
    return cell in pending.ground.trees and pending.know.tree_life().get(cell) != 0


def _always(pending: PendingOrders, unit: Unit, command: Command) -> None:
    return None


def _walk(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    kind = UNITS[unit.type]
    if kind.speed:
        return None
    return not_simulated("uprooting") if kind.ancient else refusal("it cannot move")


def _attack(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    target = _target(pending, command)
    if target is None:
        return _UNSEEN
    if not UNITS[unit.type].weapon or not is_finished(unit):
        return refusal("it has no weapon")
    if target.type == "ngol" or target.addr == unit.addr:
        return _bad_target("that cannot be attacked")
    if target.owner == unit.owner and not command.force:
        return _bad_target("attacking one's own unit needs force=True")
    return None


def _gather(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    kind, addr = UNITS[unit.type], command.target or 0
    if _is_tree(pending, addr):
        return None if kind.chops else refusal("it cannot gather lumber")
    mine = _known_target(pending, addr)
    if mine is None or mine.type not in MINE_CODES:
        return _bad_target("that is no gold mine or living tree")
    if not kind.is_worker:
        return refusal("it cannot gather gold")
    wanted = UNITS[RACES[kind.race].mine or "ngol"]
    if mine.type != wanted.code or (wanted.is_building and mine.owner != unit.owner):
        return _bad_target(f"a {kind.name} needs its own kind of mine: {wanted.name}")
    return None


def _repair(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    if not UNITS[unit.type].is_worker:
        return refusal("only workers repair")
    target = _target(pending, command)
    if target is None or target.owner != unit.owner:
        return _bad_target("that is not one of your buildings")
    kind = UNITS[target.type]
    if kind.role == "siege":
        return not_simulated("repairing machines")
    if not kind.is_building:
        return _bad_target("that is not a building")
    if not target.finished:
        return None if kind.race == "human" else _bad_target("it is already being built")
    return None if target.hp < target.hp_max else _bad_target("it is not damaged")


def _build(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    code = command.code or ""
    if (refused := can_build(pending, unit, code)) is not None:
        return refused
    plot = plot_at(pending.know.game_map, UNITS[code], command.x or 0, command.y or 0)
    if fault := site_fault(pending.ground, plot, pending.standing(), pending.finished()):
        return _bad_target(fault)
    pending.sites.append(plot)
    return None


def _train(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    code = command.code or ""
    if code not in UNITS and code not in RESEARCH:
        return not_simulated(f"the unit or research {code!r}")
    if verdict := can_make(pending, unit, code):
        return _REFUSALS[verdict]
    pending.promise(unit, code, *_price(pending, code))
    return None


def _cancel(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    return None if pending.production(unit.addr) else refusal("there is nothing to cancel")


def _rally(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    if not UNITS[unit.type].is_building:
        return refusal("only buildings have a rally point")
    if command.target is None:
        has_point = command.x is not None and command.y is not None
        return None if has_point else refusal("rally needs a point or a target", Status.BAD_ARGS)
    known = _is_tree(pending, command.target) or _known_target(pending, command.target)
    return None if known else _UNSEEN


def _learn(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    code = command.code or ""
    if code not in SPELLS:
        return not_simulated(f"the ability {code!r}")
    if not unit.is_hero or code not in UNITS[unit.type].spells:
        return _NOT_OFFERED
    just_learned = [skill for hero, skill in pending.learned if hero == unit.addr]
    rank = just_learned.count(code) + sum(rank for skill, rank, _ in unit.skills if skill == code)
    if (unit.skill_points or 0) <= len(just_learned):
        return refusal("the hero has no skill point")
    if rank == MAX_RANK:
        return _NOT_OFFERED
    if unit.level <= 2 * rank:
        return _REFUSALS[Verdict.PREREQUISITE]
    pending.learned.append((unit.addr, code))
    return None


def _revive(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    if UNITS[unit.type].role != "altar" or not is_finished(unit):
        return _NOT_OFFERED
    dead = [hero for hero in pending.know.fallen() if command.target in (None, hero.addr)]
    if not dead:
        return refusal("no such hero is dead")
    waiting = [hero for hero in dead if not hero.reviving and hero.addr not in pending.revived]
    if not waiting:
        return _REFUSALS[Verdict.BUSY]
    hero, work = waiting[0], pending.production(unit.addr)
    if pending.know.tick() < hero.died + REVIVAL_WAIT:
        return _REFUSALS[Verdict.BUSY]
    if work and len(work.queue) >= QUEUE_LIMIT:
        return _REFUSALS[Verdict.QUEUE_FULL]
    gold, seconds = revival_cost(UNITS[hero.code], hero.level)
    if verdict := _can_pay(pending, gold, 0, UNITS[hero.code].food):
        return _REFUSALS[verdict]
    pending.revived.append(hero.addr)
    pending.promise(unit, hero.code, gold, 0, seconds)
    return None


def _call_to_arms(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    kind = UNITS[unit.type]
    if kind.race == "human":
        first_hall = kind.tier == 1 and (unit.x, unit.y) in pending.know.game_map.starts
        offered = first_hall or kind.tier > 1
    else:
        offered = kind.race == "orc" and kind.role in ("hall", "food")
    return None if offered and unit.finished else _NOT_OFFERED


def _cast(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    if command.code == "entangle":
        return _entangle(pending, unit, command)
    if command.code == "unload":
        return None if unit.type in ("egol", "otrb") else _NOT_OFFERED
    spell = SPELL_BY_ORDER.get(command.code or "")
    if spell is None:
        return not_simulated(f"the spell {command.code!r}")
    for code, rank, ready in unit.skills:
        if code == spell.code:
            if pending.know.tick() < ready:
                return refusal("the spell is cooling down")
            if unit.mana < spell.mana[rank - 1]:
                return refusal("not enough mana")
            return _aim(pending, unit, spell, command)
    return _NOT_OFFERED


def _aim(pending: PendingOrders, caster: Unit, spell: Spell, command: Command) -> Receipt | None:
    if spell.target == "none":
        return None
    if command.target is None:
        if spell.target == "point" and command.x is not None and command.y is not None:
            return None
        return refusal(f"{spell.name} needs a target", Status.BAD_ARGS)
    target = _target(pending, command)
    if target is None:
        return _UNSEEN
    fits = spell.target == "point" or _affects(spell, caster, target)
    return None if fits else _bad_target(f"{spell.name} does not work on that")


def _affects(spell: Spell, caster: Unit, target: Unit) -> bool:
    kind, friend = UNITS[target.type], target.owner == caster.owner
    if not kind.speed or (spell.code == "AEmb" and not target.mana_max):
        return False
    if spell.code in ("AUdc", "AHhb"):
        # Each heals friends of its own sort, living or undead, and hurts foes of the other.
        same_sort = (kind.race == "undead") == (spell.code == "AUdc")
        return friend == same_sort and target.addr != caster.addr
    return spell.target == "unit" or friend == (spell.target == "ally")


def _entangle(pending: PendingOrders, unit: Unit, command: Command) -> Receipt | None:
    if unit.type not in UNITS["egol"].made_by or not unit.finished:
        return _NOT_OFFERED
    mine = _target(pending, command)
    if mine is None:
        return _UNSEEN
    if mine.type != "ngol" or distance(unit.x, unit.y, mine.x, mine.y) > ENTANGLE_RANGE:
        return _bad_target(f"that is no free gold mine within {ENTANGLE_RANGE}")
    return None


# Each command's rule, and the fields that it cannot do without.
RULES: Mapping[str, tuple[Rule, tuple[str, ...]]] = {
    "move": (_walk, ("x", "y")),
    "attack_move": (_walk, ("x", "y")),
    "patrol": (_walk, ("x", "y")),
    "hold": (_walk, ()),
    "stop": (_always, ()),
    "attack": (_attack, ("target",)),
    "gather": (_gather, ("target",)),
    "repair": (_repair, ("target",)),
    "build": (_build, ("code", "x", "y")),
    "train": (_train, ("code",)),
    "cancel": (_cancel, ()),
    "rally": (_rally, ()),
    "learn": (_learn, ("code",)),
    "revive": (_revive, ()),
    "cast": (_cast, ("code",)),
    "call_to_arms": (_call_to_arms, ()),
}
