"""The default policy: weigh a few dozen whole turns in expected hit points, and take the best."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add

from . import spells
from .attacks import CHARGE_BONUS, NEXT_ATTACK, blow
from .dice import chance
from .grid import NAMES, Square, distance, in_cone
from .legality import allowance, foresee, is_melee, kind_refusal, strike_refusal
from .orders import Order
from .position import Fighter, Position
from .tactics import Tactics

Plan = tuple[Order, ...]
Scored = Iterator[tuple[float, Plan]]

_CAUTION = {"defensive": 1.3, "balanced": 1.0, "aggressive": 0.0}
_PREFERRED = 2.0
_HOLD_VALUE, _REVIVE_VALUE, _BLESS_VALUE = 16.0, 14.0, 1.2
_FIRING_SPOTS = 3


def plan_turn(position: Position, tactics: Tactics) -> Plan:
    """Orders for the actor's whole turn, within the rules and *tactics*. It rolls no dice."""
    stand = Order("stand")
    if tactics.permits(position, [stand]):
        return (stand, *plan_turn(foresee(position, stand), tactics))
    ranked = sorted(Planner(position, tactics).plans(), key=lambda scored: -scored[0])
    return next(plan for _, plan in ranked if tactics.permits(position, plan))


def destinations(position: Position, kind: str) -> list[Square]:
    """Every square on which the actor may end this kind of move."""
    if kind_refusal(position, kind):
        return []
    actor, taken = position.actor, position.taken()
    if kind == "step":
        exits = position.ground.exits[actor.at]
        return [s for s in exits if s not in taken and position.ground.is_easy(actor.at, s)]
    limit = 2 * allowance(actor, kind) + 1
    return [
        s for s, halves in position.routes().halves.items() if halves <= limit and s not in taken
    ]


def area_aims(position: Position, spell: str) -> list[Square]:
    """Every square that the actor may aim an area at: the most enemies and fewest friends first."""
    actor, ground = position.actor, position.ground
    squares = ground.in_sight(actor.at, spells.spell_range(spell, spells.magic_of(actor)))
    gain = Counter[Square]()
    for fighter in position.fighters:
        worth = -3 * (not fighter.dead) if fighter.side == actor.side else 2 * fighter.conscious
        if spell == "fireball":
            for square in ground.in_sight(fighter.at, spells.FIREBALL_RADIUS):
                gain[square] += worth
        elif fighter.at in squares:
            gain.update({s: worth for s in squares if in_cone(actor.at, s, fighter.at)})
    aims = [square for square in squares if spell == "fireball" or square != actor.at]
    return sorted(aims, key=lambda square: -gain.get(square, 0))


class Planner:
    def __init__(self, position: Position, tactics: Tactics) -> None:
        self.position = position
        self.tactics = tactics
        self.actor = actor = position.actor
        self.enemies = position.enemies(actor)
        self.retreating = tactics.retreats(position)
        self.caution = 2.0 if self.retreating else _CAUTION[tactics.aggression]
        best = min(tactics.rank(actor, enemy) for enemy in self.enemies)
        self.preferred = [e for e in self.enemies if tactics.rank(actor, e) == best]

    def plans(self) -> Scored:
        yield 0.0, (Order("end_turn"),)
        yield from self._deeds(self.position)
        for move in self.approaches():
            there = foresee(self.position, move)
            cost = self._risk(move, there.actor.at) + 0.05
            for value, plan in self._deeds(there):
                yield value - cost, (move, *plan)
        yield from self._retreats() if self.retreating else self._advances()

    def _open(self, kind: str) -> list[Square]:
        return self.tactics.open_squares(self.position, destinations(self.position, kind))

    def approaches(self) -> list[Order]:
        """The few moves and steps after which the actor could do something that it cannot now."""
        position, actor = self.position, self.actor
        steps, moves = self._open("step"), self._open("move")
        wanted = [
            square for enemy in self.enemies for square in self._melee_spots(enemy, steps, moves)
        ]
        if actor.sheet.ranged or any(actor.spells.values()):
            if position.threats(actor, actor.at):
                clear = [square for square in steps if not position.threats(actor, square)]
                wanted += sorted(clear, key=lambda square: -position.gap(square))[:2]
            else:
                wanted += self._firing_spots(moves)
        if actor.spells.get("cure_light_wounds"):
            for ally in position.fighters:
                if ally.side == actor.side and ally is not actor and self._cure_value(ally):
                    beside = [s for s in moves if distance(s, ally.at) == 1]
                    wanted += sorted(beside, key=lambda square: -position.gap(square))[:1]
        return [Order("step" if s in steps else "move", to=NAMES[s]) for s in dict.fromkeys(wanted)]

    def _melee_spots(
        self, enemy: Fighter, steps: Sequence[Square], moves: Sequence[Square]
    ) -> list[Square]:
        position, actor = self.position, self.actor
        if distance(actor.at, enemy.at) > actor.speed + 3:
            return []
        spots = [s for s in position.in_reach_of(actor, enemy.at) if s in steps or s in moves]

        def merit(square: Square) -> tuple[float, int]:
            there = position.with_actor_at(square, position.budget)
            mean = blow(there, there.actor, enemy, melee=True).mean
            return mean * (2 if square in steps else 1), -distance(actor.at, square)

        return [max(spots, key=merit)] if spots else []

    def _firing_spots(self, moves: Sequence[Square]) -> list[Square]:
        """The nearest squares with a line to a preferred enemy, a clear one if possible."""
        ground, here = self.position.ground, self.actor.at
        mark = min(self.preferred, key=lambda enemy: distance(here, enemy.at)).at
        if not ground.gives_cover(here, mark):
            return []
        spots = [s for s in moves if distance(s, mark) > 2 and ground.has_line(s, mark)]
        spots.sort(key=lambda s: (ground.gives_cover(s, mark), distance(here, s)))
        return spots[:_FIRING_SPOTS]

    def _exposure(self, position: Position, squares: Sequence[Square]) -> float:
        """The damage to expect from provoking on *squares*, weighed by caution."""
        actor = position.actor
        enemies = dict.fromkeys(
            e for s in squares for e in position.threats(actor, s) if e.can_react
        )
        return self.caution * _total(blow(position, e, actor, melee=True).mean for e in enemies)

    def _risk(self, move: Order, end: Square) -> float:
        if move.kind == "step":
            return 0.0
        path = self.position.path(end, allowance(self.actor, move.kind))
        return self._exposure(self.position, [self.actor.at, *path[:-1]])

    def _worth(self, enemy: Fighter, damage: float) -> float:
        """Damage counts for more the nearer it comes to a kill."""
        worth = min(damage, enemy.hp + 1) + 6 * min(1.0, damage / (enemy.hp + 1))
        return worth * (_PREFERRED if self.tactics.target and enemy in self.preferred else 1.0)

    def _deeds(self, position: Position) -> Scored:
        """What the actor could do from where it stands in *position*."""
        exposure = self._exposure(position, [position.actor.at])
        for kind in ("attack", "shoot", "full_attack", "charge"):
            if not kind_refusal(position, kind):
                for enemy in self.enemies:
                    if not strike_refusal(position, position.actor, kind, enemy):
                        order = Order(kind, target=enemy.name)
                        yield self._strike_value(position, order, enemy, exposure), (order,)
        for spell, uses in self.actor.spells.items():
            if uses and position.budget.standard:
                magic = spells.magic_of(self.actor)
                keeps = min(1.0, (6 + magic.concentration - spells.level(spell, magic)) / 20)
                for value, target in self._spell_values(position, spell):
                    yield value - 1.5 * exposure, (Order("cast", spell=spell, target=target),)
                    if exposure:
                        careful = Order("cast_defensively", spell=spell, target=target)
                        yield value * keeps, (careful,)

    def _strike_value(
        self, position: Position, order: Order, enemy: Fighter, exposure: float
    ) -> float:
        melee = is_melee(position, position.actor, order.kind, enemy)
        cost = 0.0 if melee else exposure
        modifiers = [0]
        if order.kind == "full_attack":
            modifiers = [NEXT_ATTACK * number for number in range(self.actor.sheet.attacks)]
        elif order.kind == "charge":
            lane = position.charge_lane(enemy)
            cost = self._exposure(position, [position.actor.at, *lane[:-1]]) + self.caution
            position, modifiers = position.with_actor_at(lane[-1], position.budget), [CHARGE_BONUS]
        first = blow(position, position.actor, enemy, melee=melee)
        damage = _total(first._replace(bonus=first.bonus + modifier).mean for modifier in modifiers)
        eager = 1.5 if melee and self.tactics.aggression == "aggressive" else 1.0
        return eager * self._worth(enemy, damage) - cost

    def _spell_values(self, position: Position, spell: str) -> Iterator[tuple[float, str]]:
        caster, magic = position.actor, spells.magic_of(self.actor)
        mean = spells.amount(spell, magic).mean
        if spell in spells.AREAS:
            if spell == "fireball" or position.gap(caster.at) <= spells.CONE:
                for square in area_aims(position, spell)[:2]:
                    victims = spells.caught(position, caster, spell, square)
                    value = _total(self._burn_value(victim, 0.75 * mean) for victim in victims)
                    yield value, NAMES[square]
            return
        for other in position.fighters:
            if spells.aim_refusal(position, caster, spell, other.name):
                continue
            if spell == "magic_missile":
                yield self._worth(other, mean), other.name
            elif spell == "hold_person" and not other.held:
                fails = 1 - chance(other.sheet.will, spells.save_dc(spell, magic))
                yield fails * _HOLD_VALUE * min(1.0, other.hp / 20), other.name
            elif spell == "cure_light_wounds" and self._cure_value(other):
                yield self._cure_value(other), other.name
            elif spell == "bless" and not caster.blessed:
                yield _BLESS_VALUE * (1 + len(position.allies(caster))), other.name

    def _burn_value(self, victim: Fighter, damage: float) -> float:
        if victim.side == self.actor.side:
            return -1.5 * damage
        return self._worth(victim, damage) if victim.conscious else 0.0

    def _cure_value(self, ally: Fighter) -> float:
        mean = spells.amount("cure_light_wounds", spells.magic_of(self.actor)).mean
        if ally.hp <= 0:
            return _REVIVE_VALUE if ally.hp + mean > 0 else 0.0
        return mean if 2 * ally.hp < ally.sheet.hp else 0.0

    def _advances(self) -> Scored:
        """For when there is nothing to hit: close in, or hold the line and wait."""
        position, actor = self.position, self.actor
        stances = [Order("ready", action=a, trigger="moves") for a in ("shoot", "attack")]
        for stance in [*stances, Order("defend")]:
            yield 0.1, (stance,)
        marks = [enemy.at for enemy in self.preferred]

        def remoteness(square: Square) -> int:
            return min(position.ground.walk(square, mark) for mark in marks)

        for kind in ("move", "run"):
            square = min(self._open(kind), key=remoteness, default=actor.at)
            if remoteness(square) < remoteness(actor.at):
                move = Order(kind, to=NAMES[square])
                value = 0.2 + 0.01 * (remoteness(actor.at) - remoteness(square))
                value -= 0.1 * self._risk(move, square)
                if kind == "move":
                    for stance in stances:
                        yield value + 0.01, (move, stance)
                yield value, (move,)

    def _retreats(self) -> Scored:
        position, actor = self.position, self.actor
        yield 0.1, (Order("defend"),)
        pressed = position.gap(actor.at) <= max(enemy.speed for enemy in self.enemies)
        for kind in ("withdraw", "move", "run"):
            square = max(self._open(kind), key=position.gap, default=actor.at)
            if pressed and position.gap(square) > position.gap(actor.at):
                move = Order(kind, to=NAMES[square])
                value = 8.0 + 0.1 * position.gap(square)
                if kind != "withdraw":
                    value -= self._risk(move, square)
                yield value, (move,)
                for gain, plan in self._deeds(foresee(position, move)):
                    yield value + gain, (move, *plan)


def _total(values: Iterable[float]) -> float:
    """Not sum(), whose rounding changed in Python 3.12: a tie must break alike on every version."""
    return reduce(add, values, 0.0)
