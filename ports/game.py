"""The way to a game. Play, replay, fork, sweep and console know nothing more of one."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from ..domain.advisor.contract import Contract
from ..domain.advisor.plan import Plan
from ..domain.frozen import Json
from ..domain.game import Board, GameInfo, Outcome, Scene, Setup, Step
from ..domain.model.options import ModelOptions
from ..domain.observation import Observation


class Match(Protocol):
    """One match in progress. Reading it never changes how it goes on."""

    @property
    def game_seconds(self) -> float: ...

    @property
    def outcome(self) -> Outcome | None:
        """None until the match is over. Every match ends, at its time limit if not before."""
        ...

    def observe(self) -> Observation:
        """What the served player knows now, and nothing that it cannot see."""
        ...

    def state_hash(self) -> str:
        """Of the game alone, and the same in any process."""
        ...

    def reseed(self, seed: int) -> None:
        """Change all future chance, and nothing of the present."""
        ...

    def board(self) -> Board | None:
        """The ground, or None for a game that is drawn as text."""
        ...

    def scene(self) -> Scene: ...

    def close(self) -> None: ...


@runtime_checkable
class CoachedMatch(Match, Protocol):
    """A match in which rules give every order, and a plan may bias them."""

    @property
    def contract(self) -> Contract | None:
        """What the served player takes advice on, or None if it takes none."""
        ...

    def step(self, plan: Plan | None) -> Step:
        """Play one tick under *plan*, which stays the same object for as long as it is in force."""
        ...


@runtime_checkable
class BotMatch(Protocol):
    """An optional part of a `CoachedMatch`, for a bot that brings settings for its own coach."""

    @property
    def coach_options(self) -> ModelOptions | None:
        """The bot's strategy and interval. They apply wherever the user gives none."""
        ...

    def attach(self, advisor: Any) -> None:
        """Called before the first step, with the match's `Advisor`, for the bot to use."""
        ...


class GameFacade(Protocol):
    """A game's fixed rules."""

    @property
    def info(self) -> GameInfo: ...

    def resolve(self, setup: Setup) -> Setup:
        """Check *setup*, fill in its defaults and read the files that it names.

        Raises SetupError. Resolving a resolved setup changes nothing and reads no file.
        """
        ...

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> Match:
        """Begin a match from a resolved setup. The same setup and advice give the same match.

        With *inputs* (each `Step.inputs` of an earlier match, by step from 0), take them from
        there, and run no code that the setup names.
        """
        ...
