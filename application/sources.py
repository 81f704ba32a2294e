"""Where replies come from: the one seam between an advisor or a policy and its model.

| Source | Asks | A reply lands |
|---|---|---|
| `BackgroundSource` | a client, while the game goes on | on the next tick |
| `BlockingSource` | a client, while the game waits | a set latency after the question |
| `playbook_beneath.PlaybookSource` | the contract's playbook, beneath a model | at once |
| `RecordedSource` | nobody: it reads a replay | when it did then |
| `study.fork.ForkSource` | the replay, the user or a client | when it did then, if it can |
"""

import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeAlias
from weakref import WeakValueDictionary

import attrs

from ..domain.errors import (
    BudgetSpent,
    ProviderError,
    ProviderTimeout,
    ServerUnavailable,
    SetupError,
)
from ..domain.llm.exchange import Completion, Prompt, Reply
from ..domain.llm.options import ModelOptions
from ..domain.text import describe_error, one_line
from ..ports.llm import ClientWrapper, LLMClient, describe
from .recorder import WriteRecord
from .threads import BackgroundThread, wait_for

if TYPE_CHECKING:
    from ..domain.replay.decisions import Decision

log = logging.getLogger("warcoach")

# Takes the reply, or None if there is nobody to ask, and the game time from which it may land.
Deliver: TypeAlias = Callable[[Reply | None, float], None]

# A client that keeps its deadline gives a better reason than ours, so it gets to speak first.
_GRACE_SECONDS = 0.1
# Enough for an idle thread to end. One that is in a request ends with it.
_JOIN_SECONDS = 0.02

_IN_BOT = "WARCOACH_IN_BOT"
_ADMITTED = WeakValueDictionary[int, LLMClient]()


@attrs.frozen
class Request:
    """One question for the model.

    *decision* counts the requests of an advisor, or the turns of a policy, from 1. *attempt*
    counts a policy's repairs, from 0. *timeout* is the deadline, in wall seconds.
    """

    prompt: Prompt
    timeout: float
    decision: int = 1
    attempt: int = 0
    game_seconds: float = 0.0


class ReplySource(Protocol):
    """Gets the replies of one advisor or policy, one request at a time."""

    def send(self, request: Request, deliver: Deliver) -> None:
        """Call *deliver* at most once: before returning, or later from another thread."""
        ...

    def close(self) -> None:
        """Abandon any request in flight. The client stays open."""
        return


@attrs.frozen
class Link:
    """Where an advisor or a policy gets its replies, how it asks, and where its records go."""

    source: ReplySource | None
    options: ModelOptions
    write: WriteRecord = lambda record: None


class BlockingSource:
    """Waits for *llm*, until the deadline at most, so that a match repeats exactly.

    The client runs on a thread of its own, in case it ignores the deadline. It runs on the
    caller's if it is *trusted* to keep the deadline, or is one of ours that does.
    """

    def __init__(self, llm: LLMClient, latency: float = 0.0, *, trusted: bool = False) -> None:
        self.llm = llm
        self._latency = latency
        trusted = trusted or (isinstance(llm, ClientWrapper) and llm.keeps_deadline)
        self._thread = None if trusted else BackgroundThread("warcoach-request")
        self._calls: deque[Callable[[], None]] = deque(maxlen=1)
        self._waiting: threading.Event | None = None

    def send(self, request: Request, deliver: Deliver) -> None:
        deliver(self.ask(request), request.game_seconds + self._latency)

    def ask(self, request: Request) -> Reply:
        """The reply. Every way of failing is turned into one."""
        # Not time.monotonic, which on Windows moves in steps of 16 ms before Python 3.13.
        started = time.perf_counter()
        answer = self.call(request)
        seconds = time.perf_counter() - started
        if isinstance(answer, Completion):
            seconds = seconds if answer.seconds is None else answer.seconds
            return Reply(completion=answer, seconds=round(seconds, 4))
        reply = Reply(failure=one_line(str(answer)), seconds=round(seconds, 4))
        if isinstance(answer, ServerUnavailable):
            asked = answer.retry_after
            wait = round(float(asked), 3) if isinstance(asked, int | float) else None
            return attrs.evolve(reply, skipped=bool(answer.skipped), retry_after=wait)
        timed_out, spent = isinstance(answer, ProviderTimeout), isinstance(answer, BudgetSpent)
        return attrs.evolve(reply, timed_out=timed_out, budget_spent=spent)

    def call(self, request: Request) -> Completion | ProviderError:
        """The client's completion, or the error that it failed with, which is not raised."""
        prompt = attrs.evolve(request.prompt, own_sample=not request.prompt.sample)
        llm, timeout = self.llm, request.timeout
        if timeout <= 0:
            return ProviderTimeout("the turn's time ran out; raise the timeout")
        if self._thread is None:
            return _complete(llm, prompt, timeout, Exception)
        # Each request has its own slot, so a reply that comes too late answers no other.
        replies: list[Completion | ProviderError] = []
        started = threading.Event()
        done = self._waiting = threading.Event()

        def call() -> None:
            if not done.is_set():
                started.set()
                replies.append(_complete(llm, prompt, timeout, BaseException))
                done.set()

        # Behind a stuck client only the newest request waits, so they do not pile up.
        self._calls.append(call)
        if not self._thread.backlog:
            self._thread.submit(partial(_run_newest, self._calls))
        try:
            wait_for(done, timeout + _GRACE_SECONDS)
        finally:
            done.set()
        if replies:
            return replies[0]
        return ProviderTimeout(
            f"no reply within {timeout:g} s; raise the timeout, or use a faster model"
            if started.is_set()
            else "the client is still stuck in an earlier request; make it keep its timeout"
        )

    def close(self) -> None:
        if self._waiting is not None:
            self._waiting.set()
        if self._thread is not None:
            self._thread.close()


def _run_newest(calls: deque[Callable[[], None]]) -> None:
    if calls:
        calls.pop()()


def _complete(
    llm: LLMClient, prompt: Prompt, timeout: float, bugs: type[BaseException]
) -> Completion | ProviderError:
    """One call of a client. What it raises of the class *bugs* is a failure like any other."""
    try:
        completion = llm.complete(prompt, timeout=timeout)
        if not isinstance(completion, Completion):
            raise TypeError(f"complete() returned a {type(completion).__name__}, not a Completion")
        return completion
    except ProviderError as error:
        return error.with_traceback(None)  # Its frames would hold it, and a reply, in a cycle.
    except bugs as error:
        return ProviderError(f"the client has a bug: {describe_error(error)}")


class BackgroundSource:
    """Does a `BlockingSource`'s waiting on another thread, so that a live game never waits."""

    def __init__(self, llm: LLMClient) -> None:
        self._blocking = BlockingSource(llm)
        self._thread = BackgroundThread("warcoach-advisor")
        self._closed = False

    def send(self, request: Request, deliver: Deliver) -> None:
        def ask() -> None:
            reply = None if self._closed else self._blocking.ask(request)
            if not self._closed:
                deliver(reply, -math.inf)

        self._thread.submit(ask)

    def close(self) -> None:
        self._closed = True
        self._blocking.close()
        self._thread.close()
        self._thread.join(_JOIN_SECONDS)


class RecordedSource(ReplySource):
    """Gives the replies of a replay again. One that never landed then never arrives."""

    def __init__(self, decisions: Iterable["Decision"]) -> None:
        self._decisions = {decision.number: decision for decision in decisions}

    def send(self, request: Request, deliver: Deliver) -> None:
        decision = self._decisions.get(request.decision)
        if decision is not None and decision.landed_at is not None:
            deliver(next(iter(decision.replies[request.attempt :]), None), decision.landed_at)


def turn_own_advisors_off() -> None:
    """In a process that runs a user's bot: from now on, an advisor that the bot makes is off.

    Only the match's own model may advise. Any other would be outside the budget and the replay,
    and would advise the arm of a comparison that should have no model. It is a variable of the
    environment, so that it holds on the bot's threads and in its child processes.
    """
    os.environ[_IN_BOT] = "1"


def own_advisors_are_off() -> bool:
    return _IN_BOT in os.environ


def admit(llm: LLMClient) -> None:
    """Let the running bot ask *llm*, which the command named, as an Arena bot's policy does."""
    if own_advisors_are_off():
        _ADMITTED[id(llm)] = llm


def source_for(llm: LLMClient | None, latency: float | None) -> ReplySource | None:
    """A live source, or with a *latency* a headless one. None for no client.

    A playbook answers in no time, so it is asked on the game's own thread, live or not.
    """
    if llm is None:
        return None
    if not callable(getattr(llm, "complete", None)):
        raise SetupError('llm must be a client, as from connect("fake"), or None')
    if own_advisors_are_off() and id(llm) not in _ADMITTED:
        log.warning("In the simulated game the coach is --llm, and the bot's `llm` is unused.")
        return None
    if describe(llm).provider == "heuristic":
        return BlockingSource(llm, trusted=True)
    return BackgroundSource(llm) if latency is None else BlockingSource(llm, latency)
