"""What the enemy can do to the actor: during an order, and before the actor's next turn."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import lru_cache, partial
from math import fsum

import attrs

from ....games.skirmish import spells
from ....games.skirmish.attacks import MAX_INCREMENTS, NEXT_ATTACK, Blow, armour_class
from ....games.skirmish.grid import FEET, Square
from ....games.skirmish.ground import Ground
from ....games.skirmish.orders import Order
from ....games.skirmish.position import Fighter, Position
from ....games.skirmish.resolution import Resolution
from ....games.skirmish.scenario import Melee, Weapon

_LONGEST_REACH = 3  # two diagonal steps


class _LowestRolls:
    """Dice with which every attack misses."""

    def roll(self, sides: int, count: int = 1) -> int:
        return count


def free_attackers(position: Position, order: Order) -> list[Fighter]:
    """The enemies who get an attack of opportunity, or a readied one, during an allowed order."""
    copies = [attrs.evolve(fighter) for fighter in position.fighters]
    trial = copy(position)  # which keeps the routes that it has worked out
    trial.fighters = list(copies)
    trial.actor.hp += 1000  # to last through a readied spell, which never misses
    Resolution(trial, _LowestRolls()).perform(order)
    return [
        before
        for before, after in zip(position.fighters, copies, strict=True)
        if (before.reacted, before.readied) != (after.reacted, after.readied)
    ]


class Danger:
    """Which enemies could harm the actor on a square, with their next turn.

    Nobody is taken to be in their way, since the others move too. So a square that is safe here is
    safe whatever anyone does.
    """

    def __init__(self, position: Position) -> None:
        self._position = position
        enemies = [f for f in position.fighters if f.side != position.actor.side and not f.dead]
        healed = any(f.active and f.spells.get("cure_light_wounds") for f in enemies)
        # A held fighter spends its turn on breaking free.
        able = [enemy for enemy in enemies if enemy.active or (healed and not enemy.conscious)]
        self._attacks = {e.name: sorted(self._attacks_of(e), key=lambda a: -a[0]) for e in able}

    def at(self, square: Square) -> dict[str, float]:
        """Each such enemy's name, with the damage to expect from its worst turn."""
        worst = {
            name: next((damage for damage, lands_on in attacks if lands_on(square)), 0.0)
            for name, attacks in self._attacks.items()
        }
        return {name: damage for name, damage in worst.items() if damage}

    def during(self, order: Order) -> float:
        """The damage to expect from the free attacks that *order* draws."""
        enemies = free_attackers(self._position, order)
        return fsum(self._damage(enemy.sheet.melee or enemy.sheet.ranged) for enemy in enemies)

    def _attacks_of(self, enemy: Fighter) -> Iterator[tuple[float, Callable[[Square], bool]]]:
        """Each way in which *enemy* can do damage: how much, and whether it lands on a square."""
        ground, sheet = self._position.ground, enemy.sheet
        stepped = _within(ground, enemy.at, 1)
        moved = stepped if enemy.prone else _within(ground, enemy.at, max(1, enemy.speed))
        for starts, count in ((stepped, 1 if enemy.prone else sheet.attacks), (moved, 1)):
            if sheet.melee:
                yield self._damage(sheet.melee, count), partial(self._reaches, enemy, starts)
            if sheet.ranged:
                squares = _in_sight(ground, starts, sheet.ranged.increment * MAX_INCREMENTS // FEET)
                yield self._damage(sheet.ranged, count), squares.__contains__
        if sheet.melee and not enemy.prone:
            yield self._damage(sheet.melee), partial(self._charges, enemy)
        for spell in filter(enemy.spells.get, (*spells.AT_ENEMIES, *spells.AREAS)):
            if spell == "hold_person" and not self._position.actor.sheet.humanoid:
                continue
            magic = spells.magic_of(enemy)
            squares = _in_sight(ground, moved, spells.spell_range(spell, magic))
            if spell == "fireball":
                squares = _in_sight(ground, squares, spells.FIREBALL_RADIUS)
            yield spells.amount(spell, magic).mean, squares.__contains__

    def _damage(self, weapon: Weapon | None, count: int = 1) -> float:
        if weapon is None:  # a readied spell
            return 1.0
        melee = isinstance(weapon, Melee)
        needed = armour_class(self._position.actor, melee=melee, touch=weapon.touch)
        return fsum(Blow(weapon, weapon.bonus + NEXT_ATTACK * n, needed).mean for n in range(count))

    def _reaches(self, enemy: Fighter, starts: frozenset[Square], square: Square) -> bool:
        near = starts.intersection(self._position.ground.in_sight(square, _LONGEST_REACH))
        return any(self._position.reaches(enemy, start, square) for start in near)

    def _charges(self, enemy: Fighter, square: Square) -> bool:
        target = attrs.evolve(self._position.actor, at=square)
        return bool(Position(self._position.ground, [enemy, target]).charge_lane(target))


@lru_cache(maxsize=256)
def _within(ground: Ground, start: Square, squares: int) -> frozenset[Square]:
    return frozenset(ground.routes(start, squares).halves)


@lru_cache(maxsize=256)
def _in_sight(ground: Ground, starts: frozenset[Square], radius: int) -> frozenset[Square]:
    radius = min(radius, len(ground.rows) + len(ground.rows[0]))  # so that long ranges share work
    return frozenset().union(*(ground.in_sight(start, radius) for start in starts))
