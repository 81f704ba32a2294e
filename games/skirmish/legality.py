"""Whether one order is allowed, and what it takes out of the turn. No dice are rolled here."""

from .attacks import MAX_INCREMENTS
from .grid import FEET, SQUARES, distance
from .orders import CASTS, KINDS, MOVES, READY_ACTIONS, STRIKES, TRIGGERS, Order, Reason
from .position import SPENT, WHOLE_TURN, Fighter, Position, TurnBudget
from .spells import aim_refusal

_FULL_ROUND = ("run", "withdraw", "charge", "full_attack")
_ON_FOOT = (*MOVES, "charge")


def refusal(position: Position, order: Order) -> Reason | None:
    """Why the actor may not do this now, or None if it may."""
    kind, actor = order.kind, position.actor
    if reason := kind_refusal(position, kind):
        return reason
    if kind in MOVES:
        return _move_refusal(position, kind, order.to)
    if kind in STRIKES:
        target = position.named(order.target)
        return strike_refusal(position, actor, kind, target) if target else Reason.UNKNOWN_TARGET
    if kind in CASTS:
        if not actor.spells.get(order.spell):
            return Reason.NO_SPELL
        return aim_refusal(position, actor, order.spell, order.target)
    if kind == "ready":
        return _ready_refusal(actor, order)
    if kind == "delay":
        later = position.fighters[position.turn + 1 :]
        if not any(other.name == order.after and other.conscious for other in later):
            return Reason.CANNOT_DELAY
    return None


def kind_refusal(position: Position, kind: str) -> Reason | None:
    """What rules out a kind of order, whatever it is aimed at."""
    actor = position.actor
    if kind not in KINDS:
        return Reason.UNKNOWN_ACTION
    if kind == "end_turn":
        return None
    if not actor.active:
        return Reason.INCAPACITATED
    if kind == "delay" and (actor.delayed or position.budget != WHOLE_TURN):
        return Reason.CANNOT_DELAY
    if not _affordable(position.budget, kind) or (kind in _FULL_ROUND and actor.hp == 0):
        return Reason.NO_ACTION_LEFT
    if actor.prone and (kind in _ON_FOOT or kind == "shoot"):
        return Reason.PRONE
    if kind == "stand" and not actor.prone:
        return Reason.NOT_PRONE
    if kind == "full_attack" and actor.sheet.attacks == 1:
        return Reason.SINGLE_ATTACK
    if kind in ("withdraw", "cast_defensively") and not position.threats(actor, actor.at):
        return Reason.NOT_THREATENED
    return None


def _affordable(budget: TurnBudget, kind: str) -> bool:
    if kind == "step":
        return budget.step
    if budget.stepped and kind in _ON_FOOT:
        return False
    if kind in _FULL_ROUND:
        return budget.standard and budget.move
    if kind in ("move", "stand"):
        return budget.move or budget.standard
    return budget.standard or (kind in ("attack", "shoot") and budget.swings > 0)


def spend(position: Position, kind: str) -> TurnBudget:
    """What is left after an order that is allowed."""
    budget, actor = position.budget, position.actor
    if actor.hp == 0 or kind in ("run", "withdraw", "charge", "ready", "delay", "end_turn"):
        return SPENT
    if kind == "step":
        return TurnBudget(budget.standard, budget.move, False, True, budget.swings)
    if kind in ("move", "stand"):
        step = budget.step and kind == "stand"
        return TurnBudget(budget.standard and budget.move, False, step, budget.stepped)
    if kind == "full_attack":
        return TurnBudget(False, False, budget.step, budget.stepped)
    if not budget.standard:
        return TurnBudget(False, False, budget.step, budget.stepped, budget.swings - 1)
    swings = actor.sheet.attacks - 1 if budget.move and kind in ("attack", "shoot") else 0
    return TurnBudget(False, budget.move, budget.step, budget.stepped, swings)


def foresee(position: Position, order: Order) -> Position:
    """The position after an allowed order, if the dice change nothing."""
    square = position.actor.at
    if order.kind in MOVES:
        square = SQUARES[order.to]
    elif order.kind == "charge" and (target := position.named(order.target)):
        square = position.charge_lane(target)[-1]
    after = position.with_actor_at(square, spend(position, order.kind))
    if order.kind == "stand":
        after.actor.prone = False
    return after


def allowance(actor: Fighter, kind: str) -> int:
    """Squares of movement."""
    return actor.speed if kind == "move" else 2 * actor.speed


def _move_refusal(position: Position, kind: str, to: str) -> Reason | None:
    square, actor = SQUARES.get(to, -1), position.actor
    if square not in position.ground.cells:
        return Reason.UNKNOWN_SQUARE
    if square in position.taken():
        return Reason.OCCUPIED
    if kind == "step":
        return None if position.ground.is_easy(actor.at, square) else Reason.UNREACHABLE
    halves = position.routes().halves.get(square)
    return Reason.UNREACHABLE if halves is None or halves // 2 > allowance(actor, kind) else None


def is_melee(position: Position, attacker: Fighter, kind: str, target: Fighter) -> bool:
    """A full attack uses the melee weapon if that reaches, and otherwise the ranged one."""
    if kind == "full_attack" and attacker.sheet.ranged is not None:
        return position.reaches(attacker, attacker.at, target.at)
    return kind != "shoot"


def strike_refusal(
    position: Position, attacker: Fighter, kind: str, target: Fighter
) -> Reason | None:
    if target.side == attacker.side or not target.conscious:
        return Reason.WRONG_TARGET
    if not is_melee(position, attacker, kind, target):
        return _shot_refusal(position, attacker, target)
    if attacker.sheet.melee is None:
        return Reason.NO_WEAPON
    if kind == "charge":
        return None if position.charge_lane(target) else Reason.NO_CHARGE_LANE
    return None if position.reaches(attacker, attacker.at, target.at) else Reason.OUT_OF_RANGE


def _shot_refusal(position: Position, shooter: Fighter, target: Fighter) -> Reason | None:
    weapon = shooter.sheet.ranged
    if weapon is None:
        return Reason.NO_WEAPON
    if shooter.prone:
        return Reason.PRONE
    if distance(shooter.at, target.at) * FEET > weapon.increment * MAX_INCREMENTS:
        return Reason.OUT_OF_RANGE
    return None if position.ground.has_line(shooter.at, target.at) else Reason.NO_LINE


def _ready_refusal(actor: Fighter, order: Order) -> Reason | None:
    if order.action not in READY_ACTIONS:
        return Reason.UNKNOWN_ACTION
    if order.trigger not in TRIGGERS:
        return Reason.UNKNOWN_TRIGGER
    if order.action == "magic_missile":
        return None if actor.spells.get("magic_missile") else Reason.NO_SPELL
    weapon = actor.sheet.melee if order.action == "attack" else actor.sheet.ranged
    return None if weapon else Reason.NO_WEAPON
