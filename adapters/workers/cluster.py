"""Run tasks on a Dask cluster. Its workers need warcoach installed, and nothing else of ours."""

import logging
import pickle
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import attrs
import distributed

from ...domain.errors import ServerBlocked, SetupError
from ...domain.text import describe_error
from ...ports.runner import Task, TaskFailure
from .broker import RequestBroker
from .local import Worker
from .worker import RelayedReply, RelayedRequest, WorkerConfig

T = TypeVar("T")
log = logging.getLogger("warcoach")

_CONNECT_SECONDS = 10
_CHECK_SECONDS = 2.0
_FETCH_SECONDS = 30.0
_WORKER = Worker()  # of this process, if it is one of Dask's
# Dask's API is only partly annotated.
dask: Any = distributed


@attrs.frozen
class ClusterRunner:
    """Dask plays a game again if its worker dies. A game runs in a child of that worker."""

    config: WorkerConfig
    broker: RequestBroker
    address: str

    def run(self, tasks: Iterable[tuple[int, Task[T]]]) -> Generator[tuple[int, T | TaskFailure]]:
        # Our own message says when the scheduler is gone. Dask's is a page of tracebacks.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        with self._connect() as client:
            requests = dask.Queue(f"warcoach-{uuid.uuid4().hex}", client=client)
            threading.Thread(
                target=self._relay_requests, args=(client, requests), daemon=True
            ).start()
            remote = partial(_perform, self.config, requests.name, version("warcoach"))
            yield from self._results(client, remote, iter(tasks))

    def _results(
        self, client: Any, remote: Any, jobs: Iterator[tuple[int, Task[T]]]
    ) -> Iterator[tuple[int, Any]]:
        in_hand: dict[Any, int] = {}
        done: SimpleQueue[Any] = SimpleQueue()
        threads = None
        while True:
            before, threads = threads, self._threads(client)
            if threads == 0 and before != 0:
                log.warning("%s has no workers. Waiting for one.", self.address)
            for number, task in islice(jobs, max(0, self._capacity(threads) - len(in_hand))):
                # As bytes, or Dask would search the task for its own kinds of value.
                key = f"warcoach-{uuid.uuid4().hex}"
                future = client.submit(remote, pickle.dumps(task), key=key)
                in_hand[future] = number
                future.add_done_callback(done.put)
            if not in_hand:
                return
            try:
                future = done.get(timeout=_CHECK_SECONDS)
                result = self._result(future)
            except Empty:
                continue
            except TimeoutError:  # Its worker died before the result was fetched.
                done.put(future)
                continue
            yield in_hand.pop(future), result

    def _connect(self) -> Any:
        try:
            return dask.Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"no Dask scheduler answers at {self.address} ({describe_error(error)}). "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from None

    def _threads(self, client: Any) -> int:
        try:
            return int(sum(client.nthreads().values()))
        except Exception:
            raise self._gone() from None

    def _capacity(self, threads: int) -> int:
        """Games that queue for a model are not begun far ahead of it."""
        capacity = 2 * max(1, threads)
        return min(capacity, 2 * self.broker.in_flight) if self.broker.clients else capacity

    def _result(self, future: Any) -> Any:
        try:
            result = future.result(timeout=_FETCH_SECONDS)
        except TimeoutError:
            raise
        except dask.KilledWorker:
            return TaskFailure("one worker after another died while it held this game")
        except (CancelledError, OSError):
            raise self._gone() from None
        except Exception as error:
            raise SetupError(
                f"a worker could not run the task ({describe_error(error)}). "
                "Install the same warcoach, and the same games, on every worker."
            ) from None
        if isinstance(result, SetupError):
            raise result
        return result

    def _gone(self) -> SetupError:
        return SetupError(f"the scheduler at {self.address} is gone. The finished games are kept.")

    def _relay_requests(self, client: Any, requests: Any) -> None:
        """Pass the workers' requests to the broker, until the client closes."""

        def deliver(inbox: str, answer: RelayedReply) -> None:
            with suppress(Exception, CancelledError):
                dask.Queue(inbox, client=client).put(pickle.dumps(answer))

        with suppress(Exception, CancelledError):
            while True:
                inbox, request = pickle.loads(requests.get())
                self.broker.ask(request, partial(deliver, inbox))


def _perform(config: WorkerConfig, requests: str, wanted_version: str, task: bytes) -> object:
    """Runs in a worker. Each try has an inbox of its own, so it gets no earlier try's reply."""
    if version("warcoach") != wanted_version:
        return SetupError(
            f"a worker has warcoach {version('warcoach')}, and this is {wanted_version}. "
            "Install the same one everywhere."
        )
    worker = dask.get_worker()
    key, queues = worker.get_current_task(), list[Any]()

    def relay(request: RelayedRequest) -> RelayedReply:
        if not queues:
            names = (requests, f"{requests}-{uuid.uuid4().hex}")
            queues.extend(dask.Queue(name, client=dask.get_client()) for name in names)
        outbox, inbox = queues
        outbox.put(pickle.dumps((inbox.name, request)))
        while worker.state.tasks[key].state == "executing":
            with suppress(TimeoutError):
                answer: RelayedReply = pickle.loads(inbox.get(timeout=_CHECK_SECONDS))
                return answer
        return ServerBlocked("the run that wanted this task is over")

    try:
        return _WORKER.perform(pickle.loads(task), config, relay)
    finally:
        for queue in queues:
            queue.close()
