"""The drivers of an advisor's schedule: each carries a request, and decides when it lands."""

import math
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Protocol, TypeAlias

from ..domain.model.exchange import Prompt, Reply
from ..ports.llm import LLMClient
from .consult import request_reply

Deliver: TypeAlias = Callable[[Reply], None]

# A client that keeps its deadline gives a better reason than ours, so it gets to speak first.
_GRACE_SECONDS = 0.2


class Courier(Protocol):
    def send(self, prompt: Prompt, now: float, deliver: Deliver) -> None:
        """Start a request. *deliver* is called once, from any thread."""
        ...

    def poll(self, now: float) -> float:
        """Deliver what is due by game time *now*, and return when to poll again."""
        ...

    def close(self) -> None: ...


class LiveCourier:
    """Asks in the background, and keeps the deadline even for a client that does not."""

    def __init__(self, llm: LLMClient, timeout: float) -> None:
        self._llm = llm
        self._timeout = timeout
        self._inbox: queue.SimpleQueue[tuple[Prompt, Deliver] | None] = queue.SimpleQueue()
        self._call: threading.Thread | None = None
        self._returned = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="warcoach-advisor", daemon=True)
        self._thread.start()

    def send(self, prompt: Prompt, now: float, deliver: Deliver) -> None:
        self._inbox.put((prompt, deliver))

    def poll(self, now: float) -> float:
        return math.inf

    def close(self) -> None:
        self._closed = True
        self._inbox.put(None)
        self._returned.set()
        self._thread.join(_GRACE_SECONDS)

    def _serve(self) -> None:
        while (request := self._inbox.get()) is not None:
            prompt, deliver = request
            reply = self._ask(prompt)
            if not self._closed:
                deliver(reply)

    def _ask(self, prompt: Prompt) -> Reply:
        if self._call is not None and not self._returned.is_set():
            failure = "the client is still stuck in an earlier request; make it keep its timeout"
            return Reply(failure=failure, timed_out=True)
        replies: list[Reply] = []

        def call() -> None:
            try:
                replies.append(request_reply(self._llm, prompt, self._timeout))
            finally:
                self._returned.set()

        self._returned.clear()
        if not self._closed:
            self._call = threading.Thread(target=call, name="warcoach-request", daemon=True)
            self._call.start()
            self._returned.wait(self._timeout + _GRACE_SECONDS)
        if replies:
            return replies[0]
        failure = f"no reply within {self._timeout:g} s; raise the timeout, or use a faster model"
        return Reply(failure=failure, timed_out=True, seconds=self._timeout)


class _TimedCourier:
    """Holds a reply until a set game time, so that a match repeats exactly."""

    def __init__(self) -> None:
        self._held: tuple[float, Reply, Deliver] | None = None

    def send(self, prompt: Prompt, now: float, deliver: Deliver) -> None:
        self._held = (*self._fetch(prompt, now), deliver)

    def _fetch(self, prompt: Prompt, now: float) -> tuple[float, Reply]:
        raise NotImplementedError

    def poll(self, now: float) -> float:
        if self._held is None:
            return math.inf
        lands_at, reply, deliver = self._held
        if now < lands_at:
            return lands_at
        self._held = None
        deliver(reply)
        return math.inf

    def close(self) -> None:
        self._held = None


class HeadlessCourier(_TimedCourier):
    """Waits for the model, then lands its reply *latency* game seconds after the question."""

    def __init__(self, llm: LLMClient, timeout: float, latency: float) -> None:
        super().__init__()
        self._llm = llm
        self._timeout = timeout
        self._latency = latency

    def _fetch(self, prompt: Prompt, now: float) -> tuple[float, Reply]:
        return now + self._latency, request_reply(self._llm, prompt, self._timeout)


class RecordedCourier(_TimedCourier):
    """Lands recorded replies, in order, each at the game time that comes with it."""

    def __init__(self, arrivals: Iterable[tuple[float, Reply]]) -> None:
        super().__init__()
        self._arrivals = iter(arrivals)

    def _fetch(self, prompt: Prompt, now: float) -> tuple[float, Reply]:
        return next(self._arrivals, (math.inf, Reply(failure="no reply was recorded")))
