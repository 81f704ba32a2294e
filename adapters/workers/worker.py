"""The inside of a process that does tasks, for a worker on this machine or in a cluster."""

import logging
import pickle
import random
import sys
import threading
from collections.abc import Callable, Mapping
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

import attrs

from ...application.study.games import PlayGame
from ...domain.errors import ProviderError, SetupError
from ...domain.game import Setup
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.options import ModelOptions
from ...domain.replay.records import InputsRecord, to_json
from ...domain.text import describe_error
from ...ports import ClosesOnExit
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Task, TaskFailure
from ..llm import connect
from ..wiring import is_shipped, open_game

T = TypeVar("T")

_WARM_UP_MINUTES = 6.0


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

    offline: Mapping[str, str]
    pickled_games: Mapping[str, bytes] = attrs.field(factory=dict)


def serve_one(connection: Any) -> None:
    """Do one task, on the main thread, where a bot expects to be."""

    def exchange(message: object) -> Any:
        connection.send(message)
        return connection.recv()[1]

    _, (task, config) = connection.recv()
    exchange(perform(task, config, exchange))


def serve_many(connection: Any) -> None:
    """Do each task on a thread of its own.

    A message lets one task go on, and no other comes until that task has answered. So one game
    runs at a time, and no game has to be safe for threads.
    """
    inboxes: dict[int, SimpleQueue[RelayedReply]] = {}

    def work(number: int, task: Task[Any], config: WorkerConfig) -> None:
        def relay(request: RelayedRequest) -> RelayedReply:
            # Other games run meanwhile, and a user's own may draw from the global generators.
            numpy: Any = sys.modules.get("numpy.random")
            states = random.getstate(), numpy and numpy.get_state()
            connection.send(request)
            reply = inboxes[number].get()
            random.setstate(states[0])
            if numpy:
                numpy.set_state(states[1])
            return reply

        result = perform(task, config, relay)
        del inboxes[number]
        connection.send(result)

    while True:
        number, message = connection.recv()
        if number in inboxes:
            inboxes[number].put(message)
        else:
            inboxes[number] = SimpleQueue()
            threading.Thread(target=work, args=(number, *message), daemon=True).start()


def preload(name: str | None) -> None:
    """Load this module and, unless it is a user's code, the game of that *name*."""
    if name and is_shipped(name):
        _game(name, None)


def warm_up(name: str, map_name: str | None) -> None:
    """Play a short match of the game's own bots, to load and cache what every match needs."""
    game = _game(name, None)
    known_map = map_name if map_name in game.info.maps else None
    task = PlayGame(
        setup=game.resolve(Setup(game=name, map=known_map, minutes=_WARM_UP_MINUTES)),
        model_options=ModelOptions(),
        advisor="heuristic",
        game_version=game.info.version,
    )
    task(_Context(WorkerConfig({"heuristic": "heuristic"}), lambda _: ProviderError()))
    to_json(InputsRecord(inputs={}))  # Its converter is made on first use.


def perform(task: Task[T], config: WorkerConfig, relay: Relay) -> T | TaskFailure | SetupError:
    """Do *task*, and return what can be sent back of how it ended."""
    # Failures are counted in the results. Logged, they would come once for every game.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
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
        return _game(name, self.config.pickled_games.get(name))

    def client(self, advisor: str) -> LLMClient | None:
        if advisor in self.config.offline:
            return connect(self.config.offline[advisor])
        return _Relayed(advisor, self.relay)


@cache
def _game(name: str, pickled: bytes | None) -> GameFacade:
    if pickled is None:
        return open_game(name)
    try:
        game: GameFacade = pickle.loads(pickled)
    except Exception as error:
        raise SetupError(f"a worker cannot load the game: {describe_error(error)}") from None
    return game


@attrs.frozen
class _Relayed(ClosesOnExit):
    advisor: str
    relay: Relay

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        answer = self.relay(RelayedRequest(self.advisor, prompt, timeout))
        if isinstance(answer, ProviderError):
            raise answer
        return answer
