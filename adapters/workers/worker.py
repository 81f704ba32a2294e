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
from ...ports.runner import Lost, Task
from ..llm import connect

T = TypeVar("T")
OpenGame: TypeAlias = Callable[[str], GameFacade]

# A process plays one game at a time, and turns to another only while that one waits for a model.
# So no game, and no user's bot, has to be safe for threads.
_BATON = threading.Lock()


@attrs.frozen
class Request:
    adviser: str
    prompt: Prompt
    timeout: float


Answer: TypeAlias = Completion | ProviderError
Relay: TypeAlias = Callable[[Request], Answer]


@attrs.frozen
class Kit:
    """What a worker is sent. It holds no key and no address.

    *offline* gives the --llm name of each adviser that needs no server. The others are asked
    through the process that runs the study.
    """

    open_game: OpenGame
    offline: Mapping[str, str]


@attrs.frozen
class Job:
    """A *suspect* was in a worker that died. It runs alone, so that blame falls where it is due."""

    number: int
    task: Task[Any]
    suspect: bool = False


def perform(task: Task[T], kit: Kit, relay: Relay) -> T | Lost | SetupError:
    # Failures are counted in the results. Logged, they would come once for every game.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    with _BATON:
        try:
            return task(_Workshop(kit, relay))
        except SetupError as error:
            return SetupError(str(error))
        except BaseException as error:  # Nobody else is there to catch it.
            return Lost(describe_error(error))


@attrs.frozen
class _Workshop:
    kit: Kit
    relay: Relay

    def game(self, name: str) -> GameFacade:
        return _game(self.kit.open_game, name)

    def client(self, adviser: str) -> LLMClient | None:
        if adviser in self.kit.offline:
            return connect(self.kit.offline[adviser])
        return _Relayed(adviser, self.relay)


@cache
def _game(open_game: OpenGame, name: str) -> GameFacade:
    return open_game(name)


@attrs.frozen
class _Relayed:
    adviser: str
    relay: Relay

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        _BATON.release()
        try:
            answer = self.relay(Request(self.adviser, prompt, timeout))
        finally:
            _BATON.acquire()
        if isinstance(answer, ProviderError):
            raise answer
        return answer

    def close(self) -> None:
        pass
