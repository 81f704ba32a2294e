"""The inside of a worker, on this machine or in a cluster."""

import logging
import threading
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

import attrs

from ...domain.errors import ProviderError, SetupError
from ...domain.model.exchange import Completion, Prompt
from ...domain.text import describe_error
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Task, TaskFailure
from ..llm import connect

T = TypeVar("T")
OpenGame: TypeAlias = Callable[[str], GameFacade]

# A process plays one game at a time, and turns to another only while that one waits for a model.
# So no game, and no user's bot, has to be safe for threads.
_BATON = threading.Lock()


@attrs.frozen
class Request:
    advisor: str
    prompt: Prompt
    timeout: float


RelayedReply: TypeAlias = Completion | ProviderError
Relay: TypeAlias = Callable[[Request], RelayedReply]


@attrs.frozen
class WorkerConfig:
    """What a worker is sent. It holds no key and no address.

    *offline* gives the --llm name of each advisor that needs no server. The others are asked
    through the process that runs the study.
    """

    open_game: OpenGame
    offline: Mapping[str, str]


@attrs.frozen
class PendingTask:
    """A *suspect* was in a worker that died. It runs alone, so that blame falls where it is due."""

    number: int
    task: Task[Any]
    suspect: bool = False


def perform(task: Task[T], config: WorkerConfig, relay: Relay) -> T | TaskFailure | SetupError:
    # Failures are counted in the results. Logged, they would come once for every game.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    with _BATON:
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
        return _game(self.config.open_game, name)

    def client(self, advisor: str) -> LLMClient | None:
        if advisor in self.config.offline:
            return connect(self.config.offline[advisor])
        return _Relayed(advisor, self.relay)


@cache
def _game(open_game: OpenGame, name: str) -> GameFacade:
    return open_game(name)


@attrs.frozen
class _Relayed:
    advisor: str
    relay: Relay

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        _BATON.release()
        try:
            answer = self.relay(Request(self.advisor, prompt, timeout))
        finally:
            _BATON.acquire()
        if isinstance(answer, ProviderError):
            raise answer
        return answer

    def close(self) -> None:
        pass
