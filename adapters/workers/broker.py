"""Every worker's requests go through one broker, in the process that runs the study.

So there is one budget, one cache and one limit on requests in flight, and no key leaves it.
No outage gets past it: a game is given a reply, the model's own failure, or an order to stop.
"""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing

import attrs

from ...application import sources
from ...domain.errors import (
    BudgetSpent,
    ProviderError,
    ProviderTimeout,
    ServerBlocked,
    ServerUnavailable,
)
from ...domain.llm.exchange import Completion, Message, Prompt
from ...ports.llm import LLMClient, forget
from .worker import RelayedReply, RelayedRequest

log = logging.getLogger("warcoach")

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0
# A server that has not answered once is more likely a wrong address than an outage.
_WAIT_FOR_FIRST_ANSWER = 15.0
_PING_TIMEOUT = 30.0


class RequestBroker:
    """Asks the *clients*, which are by advisor, on behalf of the workers.

    Args:
        in_flight: The most requests at once.
        max_wait: Seconds for which one outage is waited out. Then every game is told to stop.
    """

    def __init__(self, clients: Mapping[str, LLMClient], in_flight: int, max_wait: float) -> None:
        self.clients = clients
        self.in_flight = in_flight
        self._max_wait = max_wait
        self._slots = threading.Semaphore(in_flight)
        self._waiting = threading.Lock()
        self._have_answered: set[str] = set()
        self._replies = Counter[str]()
        self._stop: ServerBlocked | None = None
        self._closed = threading.Event()

    def ask(self, request: RelayedRequest, deliver: Callable[[RelayedReply], None]) -> None:
        """Returns at once. The request's timeout starts when its turn comes."""

        def serve() -> None:
            with self._slots:
                answer = self.answer(request)
            if not self._closed.is_set():
                deliver(answer)

        # A daemon, so that Ctrl-C does not wait for a slow server.
        threading.Thread(target=serve, name="warcoach-request", daemon=True).start()

    def forget(self, advisors: Iterable[str]) -> None:
        """Drop from the cache every reply that these gave in this run."""
        for advisor in advisors:
            forget(self.clients.get(advisor), self._replies[advisor])

    def close(self) -> None:
        """Send nothing more. The clients stay open."""
        self._stop = ServerBlocked("the run is over")
        self._closed.set()

    def answer(self, request: RelayedRequest) -> RelayedReply:
        """As `ask`, on the caller's thread."""
        answer = self._call(request)
        # A timeout is the model's own only if its server is there.
        if isinstance(answer, ProviderTimeout) and (trouble := self._ping(request)):
            answer = trouble
        elif not isinstance(answer, ServerUnavailable):
            return _plain(answer)
        # One request at a time tries a failing server, so that an outage spends little budget.
        failed_at = time.monotonic()
        with self._waiting:
            return _plain(self._wait_out(request, answer, failed_at))

    def _wait_out(
        self, request: RelayedRequest, answer: RelayedReply, failed_at: float
    ) -> RelayedReply:
        """Ask again, ever less often. A server that hangs or fails is pinged first.

        That costs less, and shows when the trouble is with this one prompt.
        """
        started, pause = time.monotonic(), _FIRST_PAUSE
        pings, own_failure = _may_be_prompt(answer), None
        while isinstance(answer, ServerUnavailable | ProviderTimeout) and not self._stop:
            asked = answer.retry_after if isinstance(answer, ServerUnavailable) else None
            wait = max(0.0, failed_at + max(asked or 0.0, pause) - time.monotonic())
            waited, known = time.monotonic() - started, request.advisor in self._have_answered
            if waited + wait > self._max_wait or (not known and waited >= _WAIT_FOR_FIRST_ANSWER):
                self._stop = ServerBlocked(f"{answer} (given up after {waited:.0f} s)")
                break
            if wait:
                log.warning("%s. Waiting %.0f s; no game is scored without it.", answer, wait)
                self._closed.wait(wait)
            pause = min(2 * pause, _LONGEST_PAUSE)
            if pings and (trouble := self._ping(request)):
                answer = trouble
            elif own_failure:  # Twice, though the server answered another prompt after each.
                return own_failure
            else:
                answer = self._call(request)
                pings = _may_be_prompt(answer)
                own_failure = answer if pings else None
            failed_at = time.monotonic()
        return self._stop if self._stop and not isinstance(answer, Completion) else answer

    def _ping(self, request: RelayedRequest) -> ProviderError | None:
        """What keeps the server from answering a tiny request that no cache can have."""
        prompt = Prompt(messages=(Message("user", f"Say OK. {uuid.uuid4()}"),), max_tokens=1)
        answer = self._call(
            RelayedRequest(request.advisor, prompt, min(request.timeout, _PING_TIMEOUT))
        )
        trouble = (ServerUnavailable, ProviderTimeout, ServerBlocked, BudgetSpent)
        return answer if isinstance(answer, trouble) else None

    def _call(self, request: RelayedRequest) -> RelayedReply:
        if self._stop:
            return self._stop
        started = time.perf_counter()
        with closing(sources.BlockingSource(self.clients[request.advisor])) as source:
            answer = source.call(sources.Request(request.prompt, request.timeout))
        if isinstance(answer, ServerBlocked):
            self._stop = self._stop or answer
        if isinstance(answer, ProviderError):
            return answer
        self._replies[request.advisor] += 1
        if not answer.cached:
            self._have_answered.add(request.advisor)
        seconds = time.perf_counter() - started if answer.seconds is None else answer.seconds
        return attrs.evolve(answer, seconds=round(seconds, 4))


def _may_be_prompt(answer: RelayedReply) -> bool:
    return isinstance(answer, ProviderTimeout) or (
        isinstance(answer, ServerUnavailable) and answer.may_be_prompt
    )


def _plain(answer: RelayedReply) -> RelayedReply:
    """A provider's own subclass of an error may not survive the trip to a worker."""
    kinds = (BudgetSpent, ServerBlocked, ProviderTimeout, ProviderError)
    return next((kind(str(answer)) for kind in kinds if isinstance(answer, kind)), answer)
