"""Who stands where and in what state, and the questions of geometry that follow from it."""

from collections.abc import Mapping, Sequence

import attrs

from .grid import (
    FEET,
    STRIDE,
    Square,
    bits,
    distance,
    on_opposite_sides,
    steps_apart,
    straight_path,
)
from .ground import Ground, Routes
from .scenario import Character

DEAD_AT = -10

_REACH = {"normal": (1,), "long": (2,), "natural": (1, 2)}
_RINGS = {
    reach: [
        across + down * STRIDE
        for down in range(-2, 3)
        for across in range(-2, 3)
        if max(abs(across), abs(down)) in steps
    ]
    for reach, steps in _REACH.items()
}


@attrs.define(eq=False)
class Fighter:
    """A character in a battle. *post* is where it started; *held* and *blessed* count rounds."""

    name: str
    sheet: Character
    side: int
    at: Square
    post: Square
    hp: int
    spells: Mapping[str, int] = attrs.field(factory=dict)
    flat_footed: bool = False
    prone: bool = False
    stable: bool = False
    defending: bool = False
    charged: bool = False
    reacted: bool = False
    delayed: bool = False
    held: int = 0
    hold_dc: int = 0
    blessed: int = 0
    readied: str = ""
    trigger: str = ""

    @property
    def conscious(self) -> bool:
        return self.hp >= 0

    @property
    def active(self) -> bool:
        return self.hp >= 0 and not self.held

    @property
    def dead(self) -> bool:
        return self.hp <= DEAD_AT

    @property
    def speed(self) -> int:
        return self.sheet.speed // FEET

    @property
    def can_react(self) -> bool:
        """Whether it has an attack of opportunity to make."""
        return self.active and not (self.reacted or self.flat_footed or self.defending)


@attrs.frozen
class TurnBudget:
    """What is left of a turn. *swings* are the attacks that would make it a full attack."""

    standard: bool = True
    move: bool = True
    step: bool = True
    stepped: bool = False
    swings: int = 0


WHOLE_TURN = TurnBudget()
SPENT = TurnBudget(standard=False, move=False, step=False)


@attrs.define(eq=False)
class Position:
    """The whole state of a battle at one moment.

    *fighters* are in initiative order, and *turn* is the index of the one to act.
    """

    ground: Ground
    fighters: list[Fighter]
    turn: int = 0
    round: int = 1
    budget: TurnBudget = WHOLE_TURN
    _routes: tuple[object, Routes] | None = attrs.field(default=None, init=False)

    @property
    def actor(self) -> Fighter:
        return self.fighters[self.turn]

    def named(self, name: str) -> Fighter | None:
        return next((fighter for fighter in self.fighters if fighter.name == name), None)

    def enemies(self, of: Fighter) -> list[Fighter]:
        """Those still in the fight."""
        return [other for other in self.fighters if other.side != of.side and other.hp >= 0]

    def allies(self, of: Fighter) -> list[Fighter]:
        """Those still in the fight, without *of*."""
        return [f for f in self.fighters if f.side == of.side and f.hp >= 0 and f is not of]

    def taken(self) -> set[Square]:
        """Where no move may end."""
        return {fighter.at for fighter in self.fighters if fighter.hp >= 0}

    def with_actor_at(self, square: Square, budget: TurnBudget) -> "Position":
        """A copy in which only the actor may be changed safely."""
        fighters = list(self.fighters)
        fighters[self.turn] = attrs.evolve(self.actor, at=square)
        return Position(self.ground, fighters, self.turn, self.round, budget)

    def reaches(self, fighter: Fighter, start: Square, end: Square) -> bool:
        """Whether the melee weapon of *fighter* would reach from *start* to *end*."""
        melee = fighter.sheet.melee
        return (
            melee is not None
            and steps_apart(start, end) in _REACH[melee.reach]
            and self.ground.has_line(start, end)
        )

    def in_reach_of(self, fighter: Fighter, centre: Square) -> list[Square]:
        """The squares that *fighter* would threaten from *centre*, or could attack it from."""
        if fighter.sheet.melee is None:
            return []
        ring = (centre + step for step in _RINGS[fighter.sheet.melee.reach])
        return [s for s in ring if s in self.ground.passable and self.ground.has_line(s, centre)]

    def threats(self, to: Fighter, square: Square) -> list[Fighter]:
        return [e for e in self.enemies(to) if not e.held and self.reaches(e, e.at, square)]

    def flanks(self, attacker: Fighter, target: Fighter) -> bool:
        return any(
            ally.active
            and self.reaches(ally, ally.at, target.at)
            and on_opposite_sides(attacker.at, ally.at, target.at)
            for ally in self.allies(attacker)
        )

    def in_melee_with_ally(self, shooter: Fighter, target: Fighter) -> bool:
        return any(
            (ally.active and self.reaches(ally, ally.at, target.at))
            or (target.active and self.reaches(target, target.at, ally.at))
            for ally in self.allies(shooter)
        )

    def has_cover(self, attacker: Fighter, target: Fighter, *, melee: bool) -> bool:
        if melee and steps_apart(attacker.at, target.at) <= 1:
            return self.ground.round_a_corner(attacker.at, target.at)
        return self.ground.gives_cover(attacker.at, target.at, bits(self.taken()))

    def gap(self, square: Square) -> int:
        """Squares from *square* to the actor's nearest enemy."""
        return min(distance(square, enemy.at) for enemy in self.enemies(self.actor))

    def routes(self) -> Routes:
        """Where the actor could get at double speed."""
        actor = self.actor
        blocked = {enemy.at for enemy in self.enemies(actor) if not enemy.held}
        key = (actor.at, actor.speed, blocked)
        if self._routes is None or self._routes[0] != key:
            self._routes = key, self.ground.routes(actor.at, 2 * actor.speed, blocked)
        return self._routes[1]

    def path(self, end: Square, squares: int) -> Sequence[Square]:
        """The actor's way to *end*: round threatened squares if *squares* allow, else shortest."""
        actor, shortest = self.actor, self.routes().path(end)
        enemies = [enemy for enemy in self.enemies(actor) if not enemy.held]
        watched = {s for e in enemies if e.can_react for s in self.in_reach_of(e, e.at)}
        if watched.isdisjoint(shortest[:-1]):
            return shortest
        blocked = {enemy.at for enemy in enemies}
        return self.ground.routes(actor.at, squares, blocked, watched).path(end) or shortest

    def charge_lane(self, target: Fighter) -> Sequence[Square]:
        """The squares of the actor's charge, or none if it cannot charge."""
        actor = self.actor
        if distance(actor.at, target.at) > 2 * actor.speed + 3:
            return ()
        ends = self.in_reach_of(actor, target.at)
        nearest = min((distance(actor.at, end) for end in ends), default=0)
        if not 2 <= nearest <= 2 * actor.speed or not self.ground.has_line(actor.at, target.at):
            return ()
        active, taken = {f.at for f in self.fighters if f.active}, self.taken()
        for end in ends:
            if distance(actor.at, end) == nearest and end not in taken:
                lane = straight_path(actor.at, end)
                easy = map(self.ground.is_easy, [actor.at, *lane], lane)
                if active.isdisjoint(lane) and all(easy):
                    return lane
        return ()
