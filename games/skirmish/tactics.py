"""Standing orders that narrow what a side may do, whoever chooses its actions."""

from collections.abc import Collection, Iterable

import attrs

from .grid import SQUARES, Square, distance
from .legality import foresee, is_melee, refusal
from .orders import CASTS, MOVES, STRIKES, Order, Reason
from .position import Fighter, Position
from .spells import AT_ENEMIES

AGGRESSIONS = ("defensive", "balanced", "aggressive")
TARGETS = ("nearest", "weakest", "strongest", "caster", "archer")
LEASH = 3

_RULED_OUT = {"defensive": ("charge",), "aggressive": ("defend", "ready", "delay", "withdraw")}


@attrs.frozen(kw_only=True)
class Tactics:
    """A strategy's levers, as the rules of the skirmish apply them."""

    aggression: str = "balanced"
    target: str | None = None
    retreat_below: float = 0.0
    forbidden: Collection[str] = ()

    def retreats(self, position: Position) -> bool:
        """A wounded fighter falls back, but only while an ally is fit to cover it."""
        actor = position.actor
        return self._is_wounded(actor) and not all(map(self._is_wounded, position.allies(actor)))

    def _is_wounded(self, fighter: Fighter) -> bool:
        return fighter.hp < self.retreat_below * fighter.sheet.hp

    def rank(self, actor: Fighter, enemy: Fighter) -> int:
        """Lower is preferred."""
        match self.target:
            case "nearest":
                return distance(actor.at, enemy.at)
            case "weakest":
                return enemy.hp
            case "strongest":
                return -enemy.hp
            case "caster":
                return enemy.sheet.magic is None
            case "archer":
                return enemy.sheet.ranged is None or enemy.sheet.magic is not None
        return 0

    def objection(self, position: Position, order: Order) -> Reason | None:
        """Why these tactics rule out an order that the rules allow."""
        if order.kind == "end_turn":
            return None
        target = position.named(order.target)
        uses = {order.kind, order.spell, order.action}
        if order.kind in CASTS or order.action in AT_ENEMIES:
            uses.add("cast")
        elif target is not None:
            melee = is_melee(position, position.actor, order.kind, target)
            uses.add("attack" if melee else "shoot")
        if not uses.isdisjoint(self.forbidden):
            return Reason.FORBIDDEN
        if self.retreats(position):
            if "attack" in uses:
                return Reason.RETREATING
        elif order.kind in _RULED_OUT.get(self.aggression, ()):
            return Reason.AGGRESSION
        if order.kind in MOVES and not self.open_squares(position, [SQUARES[order.to]]):
            return Reason.RETREATING if self.retreats(position) else Reason.AGGRESSION
        if target is not None and self._passes_over_better(position, order, target):
            return Reason.TARGET_PREFERENCE
        return None

    def open_squares(self, position: Position, squares: Iterable[Square]) -> list[Square]:
        """Those of *squares* on which the actor may end a move."""
        actor = position.actor
        if self.retreats(position):
            gap = position.gap(actor.at)
            return [square for square in squares if position.gap(square) >= gap]
        if self.aggression == "defensive":
            leash = max(LEASH, distance(actor.at, actor.post) - 1)
            return [square for square in squares if distance(square, actor.post) <= leash]
        if self.aggression == "aggressive":
            enemies, walk = position.enemies(actor), position.ground.walk
            limits = [(enemy.at, max(walk(actor.at, enemy.at), 3)) for enemy in enemies]
            nearest = min(limit for _, limit in limits)
            return [s for s in squares if any(walk(s, at) <= nearest for at, _ in limits)]
        return list(squares)

    def _passes_over_better(self, position: Position, order: Order, target: Fighter) -> bool:
        if self.target is None or not (order.kind in STRIKES or order.spell in AT_ENEMIES):
            return False
        actor, others = position.actor, attrs.evolve(self, target=None)
        kinds = {order.kind, "attack", "shoot"} if order.kind in STRIKES else {order.kind}
        return any(
            not others.refusal(position, Order(kind, spell=order.spell, target=enemy.name))
            for enemy in position.enemies(actor)
            if self.rank(actor, enemy) < self.rank(actor, target)
            for kind in kinds
        )

    def refusal(self, position: Position, order: Order) -> Reason | None:
        """By the rules first, then by these tactics."""
        return refusal(position, order) or self.objection(position, order)

    def permits(self, position: Position, orders: Iterable[Order]) -> bool:
        for order in orders:
            if self.refusal(position, order):
                return False
            position = foresee(position, order)
        return True
