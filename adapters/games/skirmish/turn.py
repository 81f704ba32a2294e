"""One turn of a skirmish as the policy sees it: worked out from the view alone."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from math import fsum

import attrs

from ....domain.observation import Observation
from ....domain.policy.actions import Action, Offer, OfferSequence, Refusal, Value
from ....domain.policy.rulebook import Rulebook, Turn
from ....domain.policy.strategy import StrategySpec
from ....games.skirmish import spells
from ....games.skirmish.attacks import CHARGE_BONUS, NEXT_ATTACK, blow
from ....games.skirmish.dice import chance
from ....games.skirmish.grid import NAMES, SQUARES, Square, distance
from ....games.skirmish.legality import foresee, is_melee, kind_refusal
from ....games.skirmish.orders import CASTS, MOVES, READY_ACTIONS, STRIKES, TRIGGERS, Order, Reason
from ....games.skirmish.planner import Planner, area_aims, destinations, plan_turn
from ....games.skirmish.position import Position
from ....games.skirmish.tactics import Tactics
from ...storage.strategies import load_manual
from . import words
from .danger import Danger, free_attackers
from .view import position_in

_MOST_MOVES_SHOWN = 5
_MOST_AIMS_SHOWN = 2
_REFUGES_TRIED = 6  # of each kind of move, for the free attacks on the way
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
    names = {key: value if isinstance(value, str) else "" for key, value in action.params.items()}
    return Order(action.kind, **names)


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
        return Refusal(reason.value, reason.explanation) if reason else None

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

    @property
    def _is_threatened(self) -> bool:
        return bool(self._position.threats(self._position.actor, self._position.actor.at))

    def _refuses(self, order: Order) -> bool:
        return self._tactics.refusal(self._position, order) is not None

    @cached_property
    def _approaches(self) -> dict[Order, "SkirmishTurn"]:
        """Moves that open up something to do, each with the rest of the turn."""
        planned = Planner(self._position, self._tactics).approaches()
        moves = {move: self._after(move) for move in planned if not self._refuses(move)}
        # The planner may prefer a flanking move to a step, which draws no free attack.
        reached = set(self._aims).union(*(moves[m]._aims for m in moves if m.kind == "step"))
        for square in self._destinations["step"]:
            there = self._after(step := Order("step", to=NAMES[square]))
            if not reached.issuperset(there._aims):
                moves[step] = there
                reached.update(there._aims)
        return moves

    @cached_property
    def _aims(self) -> list[tuple[str, str]]:
        """What the prompt offers to aim at, such as ("attack", "Grub"). An area has no name."""
        return [
            (verb, "" if verb in spells.AREAS else str(target))
            for offer in self._attacks
            for verb in map(str, offer.params.get("spell", [offer.kind]))
            for target in offer.params["target"][: offer.shown]
        ]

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
        enemies = sorted(self._position.enemies(self._position.actor), key=lambda enemy: enemy.hp)
        orders = [Order(kind, target=enemy.name) for enemy in enemies]
        odds = {order: self._odds(order) for order in orders if not self._refuses(order)}
        hints: dict[Value, str] = {
            order.target: self._hint(order, " then ".join(f"{one:.0%}" for one in odds[order]))
            for order in sorted(odds, key=lambda order: -odds[order][0])
        }
        return Offer(kind, {"target": list(hints)}, hints=hints) if hints else None

    def _odds(self, order: Order) -> list[float]:
        """The chance that each attack of a strike hits."""
        there = foresee(self._position, order)
        actor, enemy = there.actor, there.named(order.target)
        assert enemy is not None
        first = blow(there, actor, enemy, melee=is_melee(there, actor, order.kind, enemy))
        bonus = first.bonus + CHARGE_BONUS * (order.kind == "charge")
        count = actor.sheet.attacks if order.kind == "full_attack" else 1
        return [chance(bonus + NEXT_ATTACK * at, first.armour_class) for at in range(count)]

    def _cast(self, kind: str, spell: str) -> Offer | None:
        position, actor = self._position, self._position.actor
        neediest = sorted(position.fighters, key=lambda fighter: fighter.hp / fighter.sheet.hp)
        able = [f for f in neediest if not self._refuses(Order(kind, spell=spell, target=f.name))]
        targets = [fighter.name for fighter in able]
        hints: dict[Value, str] = {}
        shown = sum(spell != "cure_light_wounds" or f.hp < f.sheet.hp for f in able)
        if spell in spells.AREAS:
            aims = area_aims(position, spell) if actor.spells[spell] else []
            if not aims or self._refuses(Order(kind, spell=spell, target=NAMES[aims[0]])):
                return None
            for aim in aims[:_MOST_AIMS_SHOWN]:
                victims = spells.caught(position, actor, spell, aim)
                if any(victim.side != actor.side and victim.conscious for victim in victims):
                    hints[NAMES[aim]] = f"burns {', '.join(victim.name for victim in victims)}"
            targets = list(dict.fromkeys(map(str, [*hints, *map(NAMES.get, aims), *targets])))
            shown = len(hints)
        if shown and (risk := self._hint(Order(kind, spell=spell, target=targets[0]))):
            hints[spell] = risk
        return Offer(kind, {"spell": [spell], "target": targets}, shown, hints) if targets else None

    def _hint(self, order: Order, *parts: str) -> str:
        """*parts*, and who gets a free attack during *order*."""
        names = ", ".join(enemy.name for enemy in free_attackers(self._position, order))
        return "; ".join(filter(None, [*parts, names and f"free attack by {names}"]))

    @cached_property
    def _destinations(self) -> dict[str, list[Square]]:
        """For each kind of move, nearest to the enemy first."""
        position, found = self._position, {}
        for kind in MOVES:
            squares = self._tactics.open_squares(position, destinations(position, kind))
            allowed = squares and not self._refuses(Order(kind, to=NAMES[squares[0]]))
            found[kind] = sorted(squares, key=position.gap) if allowed else []
        return found

    def _moves(self) -> Iterator[Offer]:
        danger = Danger(self._position)
        refuges = self._refuges(danger)
        for kind, squares in self._destinations.items():
            if not squares:
                continue
            named = [move.to for move in refuges if move.kind == kind]
            purposes = self._purposes(kind, squares)
            hints: dict[Value, str] = {}
            for to in [*named, *purposes] or [NAMES[squares[0]]]:
                move, enemies = Order(kind, to=to), danger.at(SQUARES[to])
                standing = words.exposure(enemies) * (to in named or not enemies)
                safest = "safest" * (move in refuges[:1])
                hints[to] = self._hint(move, purposes.get(to, ""), safest, standing)
            ordered = dict.fromkeys([*hints, *(NAMES[square] for square in squares)])
            most = len(hints) if kind == "step" else _MOST_MOVES_SHOWN
            yield Offer(kind, {"to": list(ordered)}, min(len(hints), most), hints)

    def _refuges(self, danger: Danger) -> list[Order]:
        """The safest move, and then the safest that leaves an action, if they beat staying."""
        harm = cache(lambda square: fsum(danger.at(square).values()))
        stay, costs = harm(self._position.actor.at), {}
        for kind in ("move", "step", "withdraw", "run"):  # a tie goes to the earlier
            better = [square for square in self._destinations[kind][::-1] if harm(square) < stay]
            for square in sorted(better, key=harm)[:_REFUGES_TRIED]:
                move = Order(kind, to=NAMES[square])
                blows = danger.during(move)
                costs[move] = harm(square) + blows
                if not blows:
                    break
        ranked = sorted((move for move in costs if costs[move] < stay), key=costs.__getitem__)
        return ranked[:1] + [move for move in ranked if move.kind in ("move", "step")][:1]

    def _purposes(self, kind: str, squares: Sequence[Square]) -> dict[str, str]:
        """The destinations that are good for something, each with what that is."""
        position, here = self._position, self._position.actor.at
        walk = position.ground.walk
        found = {
            move.to: f"then {gains}"
            for move, there in self._approaches.items()
            if move.kind == kind and (gains := self._gains(there))
        }
        enemy = min(position.enemies(position.actor), key=lambda enemy: distance(here, enemy.at))
        goals = {enemy.name: enemy.at} if kind in ("move", "run") else {}
        if kind == "move":
            goals |= {name: SQUARES[at] for name, at in self.observation.facts["places"].items()}
        for name, goal in goals.items():
            nearest = min(squares, key=lambda square: walk(square, goal))
            if walk(nearest, goal) < walk(here, goal):
                found.setdefault(NAMES[nearest], f"towards {name}")
        return found

    def _gains(self, there: "SkirmishTurn") -> str:
        """All that can be done after a move, and not now or not as well."""
        aims = [aim for aim in there._aims if aim not in self._aims]
        for kind, name in there._aims:
            if kind in ("attack", "shoot") and (kind, name) in self._aims:
                order = Order(kind, target=name)
                aims += [(kind, name)] * (there._odds(order) > self._odds(order))
        gains = [
            f"{verb} {', '.join(sorted({name for one, name in aims if one == verb}))}".strip()
            for verb in dict.fromkeys(verb for verb, _ in aims)
            if verb != "full_attack"
        ]
        if self._is_threatened and not there._is_threatened:
            gains += ["shoot or cast unthreatened"] * any("attack" not in v for v, _ in there._aims)
        return " or ".join(gains)

    def _stances(self) -> Iterator[Offer]:
        if not self._refuses(Order("stand")):
            yield Offer("stand", hints={"stand": self._hint(Order("stand"))})
        if not self._refuses(Order("defend")):
            yield Offer("defend")
        orders = (Order("ready", action=action, trigger="moves") for action in READY_ACTIONS)
        if readied := [order.action for order in orders if not self._refuses(order)]:
            yield Offer("ready", {"action": readied, "trigger": TRIGGERS})
        names = (fighter.name for fighter in self._position.fighters)
        if later := [name for name in names if not self._refuses(Order("delay", after=name))]:
            yield Offer("delay", {"after": later}, shown=1)


def _best(offers: Sequence[Offer]) -> list[Offer]:
    return [
        attrs.evolve(
            offer, params={k: values[:_MOST_IN_SEQUENCE] for k, values in offer.params.items()}
        )
        for offer in offers
    ]
