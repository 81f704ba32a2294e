"""Run tasks in processes on this machine.

The standard pools do not fit: one dead worker breaks every task in a ProcessPoolExecutor, and
their workers outlive a parent that is killed.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import wait
from queue import SimpleQueue
from types import ModuleType
from typing import Any, TypeVar

import attrs

from ...domain.errors import SetupError
from ...ports.runner import Task, TaskFailure
from ..spawning import spawn_context
from .broker import RequestBroker
from .worker import PendingTask, RelayedReply, RelayedRequest, WorkerConfig, perform

T = TypeVar("T")

# Windows cannot wait on more pipes than this.
MAX_WORKERS = 60 if sys.platform == "win32" else 1024
_STARTING = threading.Lock()


class _Pipe:
    """One end of a pipe, which any thread may send on. A dead peer shows on receiving."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._sending = threading.Lock()

    def send(self, number: int, message: object) -> None:
        with self._sending, suppress(OSError):
            self.connection.send((number, message))

    def close(self) -> None:
        with self._sending:
            self.connection.close()


class _Worker:
    def __init__(self, config: WorkerConfig) -> None:
        context = spawn_context()
        ours, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, config), daemon=True)
        with _ignoring_interrupts(), _without_main():
            self.process.start()
        theirs.close()
        self.pipe = _Pipe(ours)
        self.ready = False
        self.jobs: dict[int, PendingTask] = {}

    def take(self, job: PendingTask) -> None:
        self.jobs[job.number] = job
        self.pipe.send(job.number, job.task)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


@attrs.frozen
class LocalRunner:
    """A `Runner` with *workers* processes, which live as long as one run."""

    config: WorkerConfig
    broker: RequestBroker
    workers: int

    def run(self, tasks: Iterable[tuple[int, Task[T]]]) -> Generator[tuple[int, T | TaskFailure]]:
        # A game has one request out at a time, so it takes this many to fill the limit.
        slots = -(-self.broker.in_flight // self.workers) if self.broker.clients else 1
        pool = WorkerPool(self.config, self.broker, slots, (PendingTask(*task) for task in tasks))
        try:
            for _ in range(self.workers):
                pool.add_worker()
            while pool.assign_tasks():
                yield from pool.listen()
        finally:
            for worker in pool.workers.values():
                worker.stop()

    def close(self) -> None:
        """Each run has ended its own workers."""


class WorkerPool:
    """The processes of one run, each with up to *slots* of the *jobs* in hand."""

    def __init__(
        self, config: WorkerConfig, broker: RequestBroker, slots: int, jobs: Iterator[PendingTask]
    ) -> None:
        self.workers: dict[Any, _Worker] = {}
        self._config = config
        self._broker = broker
        self._slots = slots
        self._jobs = jobs
        self._suspects: deque[PendingTask] = deque()
        self._exhausted = False

    def add_worker(self) -> None:
        worker = _Worker(self._config)
        self.workers[worker.pipe.connection] = worker

    def assign_tasks(self) -> bool:
        """Fill the free slots, and say whether any work is left."""
        for worker in self.workers.values():
            if not worker.ready or any(job.suspect for job in worker.jobs.values()):
                continue
            if self._suspects:
                if not worker.jobs:
                    worker.take(self._suspects.popleft())
                continue
            while len(worker.jobs) < self._slots and not self._exhausted:
                if job := next(self._jobs, None):
                    worker.take(job)
                self._exhausted = job is None
        busy = any(worker.jobs for worker in self.workers.values())
        return busy or bool(self._suspects) or not self._exhausted

    def listen(self) -> Iterator[tuple[int, Any]]:
        # On Windows, Ctrl-C is noticed only when a wait ends.
        for connection in wait(list(self.workers), timeout=0.5):
            worker = self.workers[connection]
            try:
                number, message = worker.pipe.connection.recv()
            except (EOFError, OSError):
                yield from self._replace_dead(worker)
                continue
            if not worker.ready:
                worker.ready = True
            elif isinstance(message, RelayedRequest):
                self._broker.ask(message, partial(worker.pipe.send, number))
            elif isinstance(message, SetupError):
                raise message
            else:
                del worker.jobs[number]
                yield number, message

    def _replace_dead(self, worker: _Worker) -> Iterator[tuple[int, TaskFailure]]:
        del self.workers[worker.pipe.connection]
        worker.process.join(1.0)
        worker.stop()
        code = worker.process.exitcode
        if not worker.ready:
            raise SetupError(f"a worker process could not start (exit code {code}).")
        self.add_worker()
        for job in worker.jobs.values():
            if job.suspect:
                yield job.number, TaskFailure(f"its process died twice (exit code {code})")
            else:
                self._suspects.append(attrs.evolve(job, suspect=True))


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A process started in here ignores Ctrl-C from its first instruction, on POSIX."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _without_main() -> Iterator[None]:
    """A process started in here does not run the caller's script again, so that needs no guard."""
    with _STARTING:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _serve(connection: Any, config: WorkerConfig) -> None:
    """A worker's main thread only listens, so it sees at once when the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What many games print at once does not belong among the results.
    pipe = _Pipe(connection)
    inboxes: dict[int, SimpleQueue[RelayedReply]] = {}

    def work(number: int, task: Task[Any]) -> None:
        def relay(request: RelayedRequest) -> RelayedReply:
            pipe.send(number, request)
            return inboxes[number].get()

        result = perform(task, config, relay)
        del inboxes[number]
        pipe.send(number, result)

    pipe.send(0, "ready")
    try:
        while True:
            number, message = connection.recv()
            if number in inboxes:
                inboxes[number].put(message)
            else:
                inboxes[number] = SimpleQueue()
                threading.Thread(target=work, args=(number, message), daemon=True).start()
    except (EOFError, OSError):
        os._exit(0)
