"""The port to a game. Play, replay, fork, sweep and console know nothing more of one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeGuard, TypeVar, runtime_checkable

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.plan import Plan
from ..domain.draws import drawn
from ..domain.errors import SetupError, unknown_name
from ..domain.frozen import Json
from ..domain.game import Board, GameInfo, Outcome, Scene, Setup, Step
from ..domain.llm.options import ModelOptions
from ..domain.observation import Observation
from ..domain.review.match import Details, Finding

M = TypeVar("M")


class Match(Protocol):
    """What every match in progress has. Reading it never changes how it goes on.

    It may also have `OptionalParts`, which the functions at the end of this module use.
    """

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


class Reviewer(Protocol):
    """Follows one match as it is played, for `warcoach review`. It only reads."""

    def watch(self) -> None:
        """Called once a game second or once a turn, from the start to the end."""
        ...

    def lead(self) -> float:
        """How far the served player is ahead now, from -1 to 1."""
        ...

    def findings(self) -> Iterable[Finding]:
        """Called once, at the end."""
        ...


@runtime_checkable
class HasDetails(Protocol):
    """An optional part of a `Reviewer`. Without it, a review has the gauges of the scenes."""

    def details(self) -> Details:
        """Called once, at the end."""
        ...


class OptionalParts(Protocol):
    """What a match may have besides. It may have any of them, and `has` says which."""

    def reseed(self, seed: int) -> None:
        """For a fork: change all future chance, and nothing of the present."""
        ...

    def scene(self) -> Scene:
        """What the console and the timeline show of it."""
        ...

    def board(self) -> Board | None:
        """The ground on which the pieces of its scenes stand."""
        ...

    def reviewer(self) -> Reviewer:
        """What adds the game's own findings to a review."""
        ...

    def import_path(self, role: str) -> Sequence[str]:
        """The `sys.path` of one of its setup's `scripts`, once that has been loaded."""
        ...

    def close(self) -> None:
        """Release the process, file or connection that it holds."""
        ...


@runtime_checkable
class CoachedMatch(Match, Protocol):
    """A match in which rules give every order, and a plan may bias them.

    Any class with these members is one; there is no need to inherit. It needs `contract` and
    `step`, and `game_seconds`, `outcome`, `observe` and `state_hash`. It may also have `reseed`,
    `scene`, `board`, `reviewer` and `close`.
    """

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
    """A game as every command sees it: it checks setups, and starts matches from them.

    Any class with these members is one. Its matches are `CoachedMatch`es or `TurnMatch`es, and
    `warcoach.testing.check_game` tests it.
    """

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


def resolve(game: GameFacade, setup: Setup) -> Setup:
    """`game.resolve`, after drawing what is "random" and checking the opponent's name."""
    setup = drawn(setup, game.info.draws)
    if (known := game.info.opponents) and setup.opponent and setup.opponent not in known:
        try:
            game.resolve(attrs.evolve(setup, opponent="no such opponent"))
        except SetupError:  # It knows best what else it takes, such as a file.
            return game.resolve(setup)
        except Exception:
            pass
        raise SetupError(unknown_name("opponent", setup.opponent, known))
    return game.resolve(setup)


def has(match: object, part: str) -> TypeGuard[OptionalParts]:
    """A game may well have data that it calls `board`, and that is no such part."""
    return callable(getattr(match, part, None))


def board_of(match: object) -> Board | None:
    return match.board() if has(match, "board") else None


def scene_of(match: object) -> Scene:
    return match.scene() if has(match, "scene") else Scene()


def reseed(match: Match, seed: int) -> None:
    """Does nothing to a match that has no `reseed`."""
    if has(match, "reseed"):
        match.reseed(seed)


@contextmanager
def opened_match(match: M) -> Iterator[M]:
    """Closes *match* at the end, if it has a `close`."""
    try:
        yield match
    finally:
        if has(match, "close"):
            match.close()
