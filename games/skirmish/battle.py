"""A whole fight: initiative, the passing of turns, and its end."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from .dice import Dice, beats
from .grid import Square
from .ground import Ground
from .legality import refusal
from .orders import Order, Reason, Result
from .position import WHOLE_TURN, Fighter, Position
from .resolution import Resolution
from .scenario import Character, Deployment, Party

ROUND_SECONDS = 6
DEFAULT_ROUNDS = 30


def deploy(ground: Ground, parties: Sequence[Party], deployment: Deployment) -> list[Fighter]:
    """Both parties on their squares. A name that the first has taken gets a number."""
    fighters: list[Fighter] = []
    for side, (party, squares) in enumerate(zip(parties, deployment.squares(ground), strict=True)):
        if len(squares) < len(party.characters):
            raise ValueError(
                f"the deployment has {len(squares)} squares for the {('first', 'second')[side]} "
                f"party, which has {len(party.characters)} characters"
            )
        for character, square in zip(party.characters, squares, strict=False):
            fighter = make_fighter(character, side, square)
            while any(other.name == fighter.name for other in fighters):
                fighter.name += " 2"
            fighters.append(fighter)
    return fighters


def make_fighter(character: Character, side: int, square: Square) -> Fighter:
    uses = sorted(character.magic.spells.items()) if character.magic else []
    return Fighter(character.name, character, side, square, square, character.hp, dict(uses))


def roll_initiative(fighters: Sequence[Fighter], dice: Dice) -> list[Fighter]:
    """Highest first. A tie goes to the higher modifier, then to another roll."""
    if len(fighters) == 1:
        return list(fighters)
    score = {f: (dice.roll(20) + f.sheet.dexterity, f.sheet.dexterity) for f in fighters}
    ranked = sorted(fighters, key=score.__getitem__, reverse=True)
    ties = [list(tied) for _, tied in groupby(ranked, score.__getitem__)]
    return [fighter for tied in ties for fighter in roll_initiative(tied, dice)]


class Battle:
    """One fight, from initiative to its end.

    Until it is `over`, the actor of `position` is able to act and has a turn in hand.
    """

    def __init__(self, position: Position, dice: Dice, rounds: int = DEFAULT_ROUNDS) -> None:
        self.position = position
        self.dice = dice
        self.rounds = rounds
        self._waits_for: Fighter | None = None

    @classmethod
    def begin(
        cls, ground: Ground, fighters: Sequence[Fighter], dice: Dice, rounds: int = DEFAULT_ROUNDS
    ) -> "Battle":
        order = roll_initiative(fighters, dice)
        for fighter in order[1:]:
            fighter.flat_footed = True
        return cls(Position(ground, order), dice, rounds)

    @property
    def sides_standing(self) -> set[int]:
        return {fighter.side for fighter in self.position.fighters if fighter.conscious}

    @property
    def over(self) -> bool:
        return self.position.round > self.rounds or len(self.sides_standing) < 2

    @property
    def winner(self) -> int | None:
        standing = self.sides_standing
        return standing.pop() if len(standing) == 1 else None

    def health(self, side: int) -> float:
        """The share of its hit points that a side has left."""
        party = [fighter for fighter in self.position.fighters if fighter.side == side]
        return sum(max(0, f.hp) for f in party) / sum(f.sheet.hp for f in party)

    def refusal(self, order: Order) -> Reason | None:
        return Reason.BATTLE_OVER if self.over else refusal(self.position, order)

    def perform(self, order: Order) -> Result:
        """Carry out one order for the actor. One that is refused changes nothing."""
        if reason := self.refusal(order):
            return Result(order, reason)
        resolution = Resolution(self.position, self.dice)
        reason = resolution.perform(order)
        if order.kind == "delay":
            self._waits_for = self.position.named(order.after)
        return Result(order, reason, resolution.events)

    def perform_all(self, orders: Sequence[Order]) -> list[Result]:
        """Carry out a plan. Once the dice have upset it, what no longer fits is left undone."""
        before, results = self._able(), []
        for order in orders:
            overtaken = self._able() != before and self.refusal(order)
            results.append(Result(order, Reason.INTERRUPTED) if overtaken else self.perform(order))
        return results

    def _able(self) -> set[tuple[str, bool]]:
        return {(f.name, f.hp > 0) for f in self.position.fighters if f.active}

    def finish_turn(self) -> list[str]:
        """Pass on to the next fighter that can act, and tell what happened on the way."""
        position, events = self.position, list[str]()
        while not self.over:
            if self._waits_for is None:
                position.actor.blessed = max(0, position.actor.blessed - 1)
                position.turn += 1
            else:
                actor = position.fighters.pop(position.turn)
                position.fighters.insert(position.fighters.index(self._waits_for) + 1, actor)
                actor.delayed, self._waits_for = True, None
            if position.turn == len(position.fighters):
                position.turn, position.round = 0, position.round + 1
                for fighter in position.fighters:
                    fighter.delayed = False
            if self.over:
                break
            can_act = position.actor.active
            events.extend(self._open_turn(position.actor))
            if can_act:
                break
        return events

    def _open_turn(self, fighter: Fighter) -> Iterator[str]:
        self.position.budget = WHOLE_TURN
        fighter.reacted = fighter.reacted and fighter.delayed
        fighter.flat_footed = fighter.defending = fighter.charged = False
        fighter.readied = fighter.trigger = ""
        if fighter.held:
            saved = beats(self.dice.roll(20), fighter.sheet.will, fighter.hold_dc)
            fighter.held = 0 if saved else fighter.held - 1
            yield f"{fighter.name} {'is still held' if fighter.held else 'breaks free'}."
        elif not (fighter.conscious or fighter.stable or fighter.dead):
            if self.dice.roll(10) == 1:
                fighter.stable = True
                yield f"{fighter.name} stops bleeding."
            else:
                fighter.hp -= 1
                if fighter.dead:
                    yield f"{fighter.name} dies."
