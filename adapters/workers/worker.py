"""The inside of a worker, on this machine or in a cluster."""

import logging
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias, TypeVar

import attrs

from ...domain.errors import ProviderError, SetupError
from ...domain.llm.exchange import Completion, Prompt
from ...domain.text import describe_error
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Task, TaskFailure
from ..llm import connect

T = TypeVar("T")
OpenGame: TypeAlias = Callable[[str], GameFacade]

# A process plays one game at a time, and turns to another only while that one waits for a model.
# So no game, and no user's bot, has to be safe for threads.
_RUNNING_GAME = threading.Lock()


@attrs.frozen
class RelayedRequest:
    """A worker's question for the model of the named *advisor*."""

    advisor: str
    prompt: Prompt
    timeout: float


RelayedReply: TypeAlias = Completion | ProviderError
Relay: TypeAlias = Callable[[RelayedRequest], RelayedReply]


@attrs.frozen
class WorkerConfig:
    """What a worker is sent. It holds no key and no address.

    *offline* gives the --llm name of each advisor that needs no server. The others are asked
    through the process that runs the study. *pickled_games* has the games that were given as
    objects, by name.
    """

    open_game: OpenGame
    offline: Mapping[str, str]
    pickled_games: Mapping[str, bytes] = attrs.field(factory=dict)


@attrs.frozen
class PendingTask:
    """A task without a result. A *suspect* was in a worker that died, so it now runs alone."""

    number: int
    task: Task[Any]
    suspect: bool = False


def perform(task: Task[T], config: WorkerConfig, relay: Relay) -> T | TaskFailure | SetupError:
    """Do *task*, and return what can be sent back of how it ended."""
    # Failures are counted in the results. Logged, they would come once for every game.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    with _RUNNING_GAME:
        try:
            return task(_Context(config, relay))
        except SetupError as error:
            return SetupError(str(error))
        except BaseException as error:  # Nobody else is there to catch it.
            return TaskFailure(describe_error(error))


@attrs.frozen
class _Context:
    config: WorkerConfig
    relay: Relay

    def game(self, name: str) -> GameFacade:
        return _game(self.config.open_game, name, self.config.pickled_games.get(name))

    def client(self, advisor: str) -> LLMClient | None:
        if advisor in self.config.offline:
            return connect(self.config.offline[advisor])
        return _Relayed(advisor, self.relay)


@cache
def _game(open_game: OpenGame, name: str, pickled: bytes | None) -> GameFacade:
    if pickled is None:
        return open_game(name)
    try:
        game: GameFacade = pickle.loads(pickled)
    except Exception as error:
        raise SetupError(f"a worker cannot load the game: {describe_error(error)}") from None
    return game


@contextmanager
def _others_may_play() -> Iterator[None]:
    """The global random generators are as this game left them when it goes on."""
    generators = [(random.getstate, random.setstate)]
    if numpy := sys.modules.get("numpy.random"):
        generators.append((numpy.get_state, numpy.set_state))
    states = [(restore, read()) for read, restore in generators]
    _RUNNING_GAME.release()
    try:
        yield
    finally:
        _RUNNING_GAME.acquire()
        for restore, state in states:
            restore(state)


@attrs.frozen
class _Relayed:
    advisor: str
    relay: Relay

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        with _others_may_play():
            answer = self.relay(RelayedRequest(self.advisor, prompt, timeout))
        if isinstance(answer, ProviderError):
            raise answer
        return answer

    def close(self) -> None:
        pass
