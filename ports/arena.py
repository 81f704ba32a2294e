"""The port from the referee to a game. The simulated one fills it, and a real one could."""

from collections.abc import Sequence
from typing import Protocol

from ..domain.arena.messages import BotAction, MapObject
from ..domain.arena.orders import ActionStatus
from ..domain.arena.rules import ArenaResult
from ..domain.frozen import JsonObject
from ..domain.game import Board, GameInfo, Scene, Setup


class Field(Protocol):
    """One match between slots 0 and 1. It stands still between steps, and keeps no time limit."""

    def briefing(self, slot: int) -> JsonObject:
        """What *slot* may know before the match: its faction and the map, but never the seed."""
        ...

    def objects(self) -> Sequence[MapObject]:
        """All that is on the map, unfiltered. What nobody sees or owns may be left out."""
        ...

    def report(self, slot: int) -> JsonObject:
        """The rest of an observation: `res`, and all else that *slot* alone knows.

        Called at most once between steps, so it may hand over the events since the last call.
        """
        ...

    def lane(self, action: BotAction) -> str:
        """Of a unit's actions in one tick that share a lane, only the last counts."""
        ...

    def command(self, slot: int, action: BotAction) -> ActionStatus:
        """Judge an action for units that *slot* owns, by what it knows, for the coming step.

        Never raises, whatever the parameters hold.
        """
        ...

    def step(self) -> None: ...

    def result(self, *, time_is_up: bool) -> ArenaResult | None:
        """Who has won, or None if the match goes on. Once *time_is_up*, there must be a result."""
        ...

    def state_hash(self) -> str:
        """Of the game alone, and the same in any process."""
        ...

    def board(self) -> Board | None: ...

    def scene(self) -> Scene:
        """Side 0 is slot 0."""
        ...

    def close(self) -> None: ...


class ArenaBackend(Protocol):
    """A game as the referee sees it: it checks setups, and starts a `Field` from each."""

    info: GameInfo
    factions: Sequence[str]  # what a slot may play as
    faction_options: Sequence[str]  # for each slot, the option of a resolved setup that has it
    step_ms: int  # the game time of one `Field.step`; a tick is a whole number of them
    bot_runner: str  # the module that `python -m` runs to play `rules` or a bot file

    def resolve(self, setup: Setup) -> Setup:
        """As `GameFacade.resolve`. The result has a time limit."""
        ...

    def start(self, setup: Setup) -> Field:
        """The same setup and commands give the same match."""
        ...
