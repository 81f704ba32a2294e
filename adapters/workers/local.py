"""Run tasks in processes on this machine.

The standard pools do not fit: one dead worker breaks every task in a ProcessPoolExecutor, and
their workers outlive a parent that is killed.
"""

import threading
from collections.abc import Generator, Iterable
from functools import partial
from itertools import count, islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ...domain.errors import MatchCrashed, ServerBlocked, SetupError
from ...domain.game import Setup
from ...ports.runner import Task, TaskFailure
from ..processes.process import DIED, Process
from .broker import RequestBroker
from .worker import (
    Relay,
    RelayedReply,
    RelayedRequest,
    WorkerConfig,
    preload,
    serve_many,
    serve_one,
    warm_up,
)

T = TypeVar("T")

MAX_WORKERS = 1024
_OVER = "the run is over"


class Worker:
    """Plays one game at a time, and turns to another only while that one waits for a model.

    A game with a bot file gets a new process. All others share one, which lives until `close`, so
    that it imports a game once.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._shared: Process | None = None
        self._alone: set[Process] = set()
        self._numbers = count()
        self._closed = False

    def perform(
        self, task: Task[T], config: WorkerConfig, relay: Relay
    ) -> T | TaskFailure | SetupError:
        """Wait for *task*. If its process dies with no word, it gets a second try, alone."""
        with self._turn:
            try:
                return self._try(task, config, relay, alone=bool(_setup_with_bots(task)))
            except MatchCrashed as crash:
                if _setup_with_bots(task) and not str(crash).startswith(DIED):
                    return TaskFailure(str(crash).splitlines()[0])
            try:
                return self._try(task, config, relay, alone=True)
            except MatchCrashed as crash:
                return TaskFailure(str(crash).splitlines()[0].replace(DIED, f"{DIED} twice"))

    def close(self) -> None:
        self._closed = True
        for process in filter(None, (self._shared, *self._alone)):
            process.stop()

    def _try(
        self, task: Task[T], config: WorkerConfig, relay: Relay, *, alone: bool
    ) -> T | TaskFailure | SetupError:
        if self._closed:
            return TaskFailure(_OVER)
        setup = _setup_with_bots(task)
        if alone:
            # Loading a game of the user's own is not for the server that all forks come from.
            is_own = setup and ":" in setup.game
            warm = partial(warm_up, setup.game, setup.map) if setup and not is_own else None
            process = Process(serve_one, for_match=True, warm_up=warm)
            self._alone.add(process)
        elif self._shared and not self._shared.has_stopped:
            process = self._shared
        else:
            warm = partial(preload, getattr(getattr(task, "setup", None), "game", None))
            process = self._shared = Process(serve_many, for_match=False, warm_up=warm)
        try:
            number = next(self._numbers)
            message: object = task, config
            while not self._closed:
                answer = process.ask((number, message))
                if not isinstance(answer, RelayedRequest):
                    return answer  # type: ignore[no-any-return]
                self._turn.release()
                try:
                    message = relay(answer)
                finally:
                    self._turn.acquire()
            return TaskFailure(_OVER)
        finally:
            if alone or self._closed:
                process.stop()
                self._alone.discard(process)


def _setup_with_bots(task: Task[Any]) -> Setup | None:
    """The task's `setup`, if it has one that names code."""
    setup: Setup | None = getattr(task, "setup", None)
    return setup if setup and setup.scripts else None


class LocalRunner:
    """A `Runner` with this many *workers*, whose processes start on demand and end with `close`."""

    def __init__(self, config: WorkerConfig, broker: RequestBroker, workers: int) -> None:
        self._config, self._broker = config, broker
        self._workers = [Worker() for _ in range(workers)]

    def run(self, tasks: Iterable[tuple[int, Task[T]]]) -> Generator[tuple[int, T | TaskFailure]]:
        # A game has one request out at a time, so it takes this many to fill the limit.
        slots = -(-self._broker.in_flight // len(self._workers)) if self._broker.clients else 1
        waiting, in_hand = iter(tasks), dict.fromkeys(self._workers, 0)
        done: SimpleQueue[tuple[Worker, int, Any]] = SimpleQueue()
        is_over = threading.Event()

        def relay(request: RelayedRequest) -> RelayedReply:
            if is_over.is_set():
                return ServerBlocked(_OVER)
            reply: SimpleQueue[RelayedReply] = SimpleQueue()
            self._broker.ask(request, reply.put)
            return reply.get()

        def work(worker: Worker, number: int, task: Task[T]) -> None:
            try:
                done.put((worker, number, worker.perform(task, self._config, relay)))
            except Exception as error:
                done.put((worker, number, error))

        try:
            while True:
                for job in islice(waiting, slots * len(in_hand) - sum(in_hand.values())):
                    worker = min(in_hand, key=in_hand.__getitem__)
                    in_hand[worker] += 1
                    threading.Thread(target=work, args=(worker, *job), daemon=True).start()
                if not any(in_hand.values()):
                    return
                try:  # On Windows, Ctrl-C is noticed only when a wait ends.
                    worker, number, result = done.get(timeout=0.5)
                except Empty:
                    continue
                in_hand[worker] -= 1
                if isinstance(result, Exception):
                    raise result
                yield number, result
        finally:
            is_over.set()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
