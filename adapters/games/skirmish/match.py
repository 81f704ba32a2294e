"""A battle behind the turn-based port."""

from collections.abc import Mapping, Sequence

import attrs

from ....domain.frozen import digest
from ....domain.game import Board, Outcome, Piece, Scene, Step
from ....domain.observation import Observation
from ....domain.policy.actions import Action, ActionResult, Played
from ....games.skirmish.battle import ROUND_SECONDS, Battle
from ....games.skirmish.dice import SeededDice
from ....games.skirmish.grid import STRIDE
from ....games.skirmish.orders import Order, Reason, Result
from ....games.skirmish.planner import plan_turn
from ....games.skirmish.position import Fighter
from ....games.skirmish.tactics import Tactics
from .turn import order_of, rulebook
from .view import changing_facts, fixed_facts
from .words import drawing


class SkirmishMatch:
    """A battle as a `TurnMatch`, in which *side* is served and the other plays by *opponent*."""

    def __init__(
        self,
        battle: Battle,
        roster: Sequence[Fighter],
        places: Mapping[str, str],
        side: int,
        opponent: Tactics,
    ) -> None:
        self.battle, self.rulebook = battle, rulebook()
        self._roster = roster
        self._side = side
        self._opponent = opponent
        self._fixed = fixed_facts(battle.position.ground, places, roster)
        self._events: list[str] = []
        self._last_turns: dict[str, tuple[Sequence[str], int]] = {}

    @property
    def game_seconds(self) -> float:
        position = self.battle.position
        return round(ROUND_SECONDS * (position.round - 1 + position.turn / len(self._roster)), 2)

    @property
    def outcome(self) -> Outcome | None:
        battle = self.battle
        if not battle.over:
            return None
        lead = round(battle.health(self._side) - battle.health(1 - self._side), 4)
        if battle.winner is not None:
            won = battle.winner == self._side
            return Outcome("win" if won else "loss", "victory", (lead + (1 if won else -1)) / 2)
        return Outcome("draw", "time" if battle.sides_standing else "victory", lead / 2)

    @property
    def awaits_actions(self) -> bool:
        return not self.battle.over and self.battle.position.actor.side == self._side

    def observe(self) -> Observation:
        position = self.battle.position
        last_turn, heard = self._last_turns.get(position.actor.name, ((), 0))
        return Observation(
            {**self._fixed, **changing_facts(position, last_turn, self._events[heard:])}
        )

    def play(self, actions: Sequence[Action]) -> Played:
        orders = [order_of(action) or Order("") for action in actions] or [Order("end_turn")]
        actor = self.battle.position.actor
        out_of_turn = None if actor.side == self._side else Reason.NO_ACTION_LEFT
        if reason := self.battle.refusal(orders[0]) or out_of_turn:
            return Played([ActionResult(reason.value, refused=True)] * len(orders))
        results = self.battle.perform_all(orders)
        told = self._keep_events(results)
        self._last_turns[actor.name] = [_summary(result) for result in results], len(self._events)
        return Played(
            [ActionResult(r.reason.value, r.refused) for r in results], told + self._end_turn()
        )

    def advance(self) -> Step:
        results = self.battle.perform_all(plan_turn(self.battle.position, self._opponent))
        return Step(events=self._keep_events(results) + self._end_turn())

    def _keep_events(self, results: Sequence[Result]) -> list[str]:
        events = [event for result in results for event in result.events]
        self._events += events
        return [" ".join(events)] if events else []

    def _end_turn(self) -> list[str]:
        events = self.battle.finish_turn()
        self._events += events
        return events

    def state_hash(self) -> str:
        position = self.battle.position
        fighters = [
            attrs.astuple(f, filter=attrs.filters.exclude("sheet")) for f in position.fighters
        ]
        return digest([position.ground.rows, position.round, position.turn, fighters])[:16]

    def reseed(self, seed: int) -> None:
        self.battle.dice = SeededDice(seed)

    def board(self) -> Board:
        return Board([row.replace("w", "#") for row in self.battle.position.ground.rows])

    def scene(self) -> Scene:
        pieces = [
            Piece(
                id=number,
                label=fighter.name,
                kind="hero" if fighter.sheet.magic else "unit",
                side=int(fighter.side != self._side),
                x=fighter.at % STRIDE + 0.5,
                y=fighter.at // STRIDE + 0.5,
                radius=0.4,
                health=max(0, fighter.hp) / fighter.sheet.hp,
            )
            for number, fighter in enumerate(self._roster, 1)
            if not fighter.dead
        ]
        sides = (self._side, 1 - self._side)
        hit_points = [sum(max(0, f.hp) for f in self._roster if f.side == side) for side in sides]
        text = drawing(self.battle.position, self._roster, self._side)
        return Scene(pieces, {"hit points": hit_points}, text)


def _summary(result: Result) -> str:
    outcome = [] if result.reason is Reason.DONE else [result.reason.value]
    return " ".join([result.order.kind, *result.order.params.values(), *outcome])
