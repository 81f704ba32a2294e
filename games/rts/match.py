"""`Match`: one game between two players, advanced a tick at a time."""

from collections.abc import Iterable
from typing import Any

import attrs

from .api.desk import Desk
from .api.game import Game
from .api.knowledge import Command
from .api.values import Receipt, Status
from .maps import GameMap
from .sim import report
from .sim.tick import new_world, run_tick
from .sim.view import SideView
from .tables import BUILDINGS, RACES, TICKS_PER_SECOND, ticks

MAX_MINUTES = 600


@attrs.frozen
class Outcome:
    winner: int | None
    ended_by: str  # "victory" or "time"

    def result(self, player: int) -> str:
        return "draw" if self.winner is None else "win" if self.winner == player else "loss"


class Match:
    """Between steps both players read the same moment; what they order takes effect in `step`."""

    def __init__(
        self,
        game_map: GameMap,
        races: tuple[str, str] = ("human", "orc"),
        seed: int = 0,
        swap: bool = False,
        minutes: float = 30.0,
        full_sight: tuple[bool, bool] = (False, False),
    ) -> None:
        if len(races) != 2 or not all(race in RACES for race in races):
            raise ValueError(f"races is {races!r}; give two of: {', '.join(RACES)}.")
        if not 0 < minutes <= MAX_MINUTES:
            raise ValueError(f"minutes is {minutes!r}; give more than 0, at most {MAX_MINUTES}.")
        self.races = races
        self.outcome: Outcome | None = None
        self._last_tick = ticks(minutes * 60)
        # The whole truth, for a referee to read. Never hand it to a bot.
        self.world = new_world(game_map, races, seed, swap, full_sight)
        self._views = [SideView(self.world, side) for side in self.world.players]
        self._desks = [Desk(view) for view in self._views]
        self._games = [Game(desk) for desk in self._desks]

    @property
    def tick(self) -> int:
        return self.world.tick

    @property
    def seconds(self) -> float:
        return self.world.tick / TICKS_PER_SECOND

    def game(self, player: int) -> Game:
        return self._games[player]

    def desk(self, player: int) -> Desk:
        """The seam under `game`: its `submit` takes plain commands."""
        return self._desks[player]

    def commands(self, player: int) -> list[dict[str, Any]]:
        """What *player* has ordered for the coming step, as JSON values that `submit` takes."""
        return [command.to_json() for command in self._desks[player].accepted]

    def submit(self, player: int, actions: Iterable[object]) -> list[list[Receipt]]:
        """Judge JSON *actions* as *player*'s. Each gets a receipt for each of its units."""
        receipts = []
        for action in actions:
            try:
                command = Command.from_json(action)
            except ValueError as error:
                receipts.append([Receipt(Status.BAD_ARGS, str(error))])
            else:
                receipts.append(self._desks[player].submit(command))
        return receipts

    def step(self) -> None:
        """Advance by one tick. Does nothing once the match is over."""
        if self.outcome is not None:
            return
        world = self.world
        run_tick(world, (self._desks[0].take(), self._desks[1].take()))
        for view in self._views:
            view.forget()
        first, second = world.players
        if not first.groups[BUILDINGS]:
            self._end(Outcome(1 if second.groups[BUILDINGS] else None, "victory"))
        elif not second.groups[BUILDINGS]:
            self._end(Outcome(0, "victory"))
        elif world.tick >= self._last_tick:
            self._end(Outcome(None, "time"))

    def _end(self, outcome: Outcome) -> None:
        self.outcome = outcome
        for side, view in zip(self.world.players, self._views, strict=True):
            view.final_result = outcome.result(side.index)
            self.world.announce(side, "game.ended", view.final_result)

    def reseed(self, seed: int) -> None:
        """Change all chance from now on, and nothing that has already happened."""
        self.world.seed(seed)

    def state_hash(self) -> str:
        return report.state_hash(self.world)

    def army_value(self, player: int) -> int:
        return report.army_value(self.world.players[player])

    def margin(self, player: int) -> float:
        """From -1 to 1: a victory, or else the lead in the value of units and buildings."""
        if self.outcome is not None and self.outcome.ended_by == "victory":
            return {"win": 1.0, "loss": -1.0, "draw": 0.0}[self.outcome.result(player)]
        own, other = (report.total_value(self.world.players[p]) for p in (player, 1 - player))
        return (own - other) / (own + other or 1)

    def leader(self) -> int | None:
        """Who has the stronger army, or failing that more resources; None if neither."""
        first, second = ((report.army_value(s), s.gold + s.lumber) for s in self.world.players)
        return None if first == second else int(second > first)

    def board(self) -> dict[str, Any]:
        """What never changes, as JSON values. `terrain` has rows from the lowest y up."""
        return {**report.board(self.world), "races": list(self.races)}

    def frame(self) -> dict[str, Any]:
        """This moment with no fog, as JSON values. Bit N of `seen_by` is set if player N sees."""
        return report.frame(self.world)
