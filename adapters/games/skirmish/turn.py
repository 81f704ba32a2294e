"""One turn of a skirmish as the policy sees it: worked out from the view alone."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import attrs

from ....domain.observation import Observation
from ....domain.policy.actions import Action, Offer, OfferSequence, Refusal, Value
from ....domain.policy.rulebook import Rulebook, Turn
from ....domain.policy.strategy import StrategySpec
from ....games.skirmish import spells
from ....games.skirmish.attacks import blow
from ....games.skirmish.dice import chance
from ....games.skirmish.grid import NAMES, SQUARES, Square, distance
from ....games.skirmish.legality import foresee, is_melee, kind_refusal
from ....games.skirmish.orders import (
    CASTS,
    EXPLANATIONS,
    MOVES,
    READY_ACTIONS,
    STRIKES,
    TRIGGERS,
    Order,
    Reason,
)
from ....games.skirmish.planner import Planner, area_aims, destinations, plan_turn
from ....games.skirmish.position import Position
from ....games.skirmish.tactics import Tactics
from ...storage.strategies import load_manual
from . import words
from .view import position_in

_MOST_MOVES_SHOWN = 5
_MOST_AIMS_SHOWN = 2
# Each sequence repeats its lists in the schema, so there they are cut to the best few.
_MOST_IN_SEQUENCE = 8


@cache
def rulebook() -> Rulebook:
    return Rulebook(load_manual("skirmish"), SkirmishTurn)


def tactics_of(strategy: StrategySpec) -> Tactics:
    return Tactics(
        aggression=strategy.get("aggression", "balanced"),
        target=strategy.get("target"),
        retreat_below=strategy.get("retreat_below", 0.0),
        forbidden=strategy.forbidden,
    )


def order_of(action: Action) -> Order | None:
    kind = rulebook().manual.actions.get(action.kind)
    if kind is None or set(action.params) != set(kind.params):
        return None
    return Order(action.kind, **{name: _as_name(value) for name, value in action.params.items()})


def _as_name(value: object) -> str:
    return value if isinstance(value, str) else ""


class SkirmishTurn(Turn):
    """One fighter's turn: its legal actions, best first, narrowed by the strategy's levers."""

    def __init__(
        self, observation: Observation, strategy: StrategySpec, position: Position | None = None
    ) -> None:
        super().__init__(observation, strategy)
        self._position = position or position_in(observation.facts)
        self._tactics = tactics_of(strategy)

    def setting(self) -> str:
        return words.setting(self.observation.facts, self._position)

    def view(self) -> str:
        return words.situation(self.observation.facts, self._position)

    def default(self) -> Sequence[Action]:
        return [Action(o.kind, o.params) for o in plan_turn(self._position, self._tactics)]

    def refusal(self, action: Action) -> Refusal | None:
        order = order_of(action)
        reason = self._tactics.refusal(self._position, order) if order else Reason.UNKNOWN_ACTION
        return Refusal(reason.value, EXPLANATIONS[reason]) if reason else None

    def after(self, action: Action) -> "SkirmishTurn":
        return self._after(Order(action.kind, **action.params))

    def _after(self, order: Order) -> "SkirmishTurn":
        return SkirmishTurn(self.observation, self.strategy, foresee(self._position, order))

    def legal_actions(self) -> Sequence[Offer]:
        return [*self._attacks, *self._moves(), *self._stances(), Offer("end_turn")]

    def sequels(self) -> Sequence[OfferSequence]:
        return [sequence for sequence in self._sequences() if all(sequence)]

    def _sequences(self) -> Iterator[OfferSequence]:
        for move, there in self._approaches.items():
            yield [Offer(move.kind, {"to": [move.to]})], _best(there._attacks)
        standard = [offer for offer in self._attacks if offer.kind not in ("charge", "full_attack")]
        moves = [offer for offer in self.offers if offer.kind in ("move", "step")]
        if standard and self._position.actor.hp > 0:
            yield _best(standard), _best(moves)
        for offer in standard:
            if offer.kind in STRIKES and not self.after(offer.first).refusal(offer.first):
                yield [offer], [offer]
        if moves:
            stances = self.after(moves[0].first)._stances()
            yield _best(moves), list(stances)
        if not self._refuses(Order("stand")):
            yield [Offer("stand")], _best(self._after(Order("stand"))._attacks)

    def _refuses(self, order: Order) -> bool:
        return self._tactics.refusal(self._position, order) is not None

    @cached_property
    def _approaches(self) -> dict[Order, "SkirmishTurn"]:
        """Moves that open up something to do, each with the rest of the turn."""
        moves = Planner(self._position, self._tactics).approaches()
        return {move: self._after(move) for move in moves if not self._refuses(move)}

    @cached_property
    def _attacks(self) -> Sequence[Offer]:
        """Strikes and spells from where the actor stands."""
        actor = self._position.actor
        kinds = [kind for kind in (*STRIKES, *CASTS) if not kind_refusal(self._position, kind)]
        offers = [self._strike(kind) for kind in kinds if kind in STRIKES]
        offers += [
            self._cast(kind, spell) for kind in kinds if kind in CASTS for spell in actor.spells
        ]
        return [offer for offer in offers if offer]

    def _strike(self, kind: str) -> Offer | None:
        position, actor = self._position, self._position.actor
        odds: dict[Value, float] = {}
        for enemy in sorted(position.enemies(actor), key=lambda enemy: enemy.hp):
            if not self._refuses(Order(kind, target=enemy.name)):
                attack = blow(position, actor, enemy, melee=is_melee(position, actor, kind, enemy))
                odds[enemy.name] = chance(attack.bonus, attack.armour_class)
        targets = sorted(odds, key=lambda name: -odds[name])
        hints = {name: f"{odds[name]:.0%}" for name in odds if kind in ("attack", "shoot")}
        return Offer(kind, {"target": targets}, hints=hints) if targets else None

    def _cast(self, kind: str, spell: str) -> Offer | None:
        position = self._position
        neediest = sorted(position.fighters, key=lambda fighter: fighter.hp / fighter.sheet.hp)
        names = [
            f.name for f in neediest if not self._refuses(Order(kind, spell=spell, target=f.name))
        ]
        if spell not in spells.AREAS:
            return Offer(kind, {"spell": [spell], "target": names}) if names else None
        aims = area_aims(position, spell) if position.actor.spells[spell] else []
        if not aims or self._refuses(Order(kind, spell=spell, target=NAMES[aims[0]])):
            return None
        hints: dict[Value, str] = {
            NAMES[aim]: self._burnt(spell, aim) for aim in aims[:_MOST_AIMS_SHOWN]
        }
        shown = _MOST_AIMS_SHOWN if hints[NAMES[aims[0]]] != "burns nobody" else 1
        targets = [*(NAMES[aim] for aim in aims), *names]
        return Offer(kind, {"spell": [spell], "target": targets}, shown, hints)

    def _burnt(self, spell: str, aim: Square) -> str:
        victims = spells.caught(self._position, self._position.actor, spell, aim)
        return f"burns {', '.join(victim.name for victim in victims) or 'nobody'}"

    def _moves(self) -> Iterator[Offer]:
        position = self._position
        for kind in MOVES:
            squares = self._tactics.open_squares(position, destinations(position, kind))
            if squares and not self._refuses(Order(kind, to=NAMES[squares[0]])):
                squares.sort(key=position.gap)
                hints = self._move_hints(kind, squares)
                ordered = dict.fromkeys([*hints, *(NAMES[square] for square in squares)])
                yield Offer(
                    kind, {"to": list(ordered)}, min(len(hints), _MOST_MOVES_SHOWN) or 1, hints
                )

    def _move_hints(self, kind: str, squares: Sequence[Square]) -> dict[Value, str]:
        """The destinations worth naming, each with what it is good for."""
        position, here = self._position, self._position.actor.at
        walk = position.ground.walk
        hints: dict[Value, str] = {}
        possible = set(_aims(self._attacks))
        for move, there in self._approaches.items():
            if move.kind == kind and (aims := _aims(there._attacks)):
                hints[move.to] = "then " + next((a for a in aims if a not in possible), aims[0])
        enemy = min(position.enemies(position.actor), key=lambda enemy: distance(here, enemy.at))
        goals = {enemy.name: enemy.at} if kind in ("move", "run") else {}
        if kind == "move":
            goals |= {name: SQUARES[at] for name, at in self.observation.facts["places"].items()}
        for name, goal in goals.items():
            nearest = min(squares, key=lambda square: walk(square, goal))
            if walk(nearest, goal) < walk(here, goal):
                hints.setdefault(NAMES[nearest], f"towards {name}")
        if kind in ("move", "withdraw") and position.gap(squares[-1]) > position.gap(here):
            hints.setdefault(NAMES[squares[-1]], "away")
        return hints

    def _stances(self) -> Iterator[Offer]:
        yield from (Offer(kind) for kind in ("stand", "defend") if not self._refuses(Order(kind)))
        readied = [
            a for a in READY_ACTIONS if not self._refuses(Order("ready", action=a, trigger="moves"))
        ]
        if readied:
            yield Offer("ready", {"action": readied, "trigger": TRIGGERS})
        later = [
            f.name
            for f in self._position.fighters
            if not self._refuses(Order("delay", after=f.name))
        ]
        if later:
            yield Offer("delay", {"after": later}, shown=1)


def _aims(attacks: Sequence[Offer]) -> list[str]:
    """Such as "attack Grub" and "hold_person Pike"."""
    return [
        f"{offer.params.get('spell', [offer.kind])[0]} {target}"
        for offer in attacks
        for target in offer.params["target"][: offer.shown]
    ]


def _best(offers: Sequence[Offer]) -> list[Offer]:
    return [
        attrs.evolve(
            offer, params={k: values[:_MOST_IN_SEQUENCE] for k, values in offer.params.items()}
        )
        for offer in offers
    ]
