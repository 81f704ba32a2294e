"""How often to ask: retries within a call, and pauses between calls to a failing server."""

import logging
import random
import threading
import time
import traceback
from collections.abc import Callable

import attrs
import tenacity

from ...application.threads import after_fork
from ...domain.errors import (
    BudgetSpent,
    ProviderError,
    ProviderTimeout,
    ServerBlocked,
    ServerUnavailable,
)
from ...domain.llm.exchange import Completion

_FIRST_PAUSE = 2.0
LONGEST_PAUSE = 60.0
MOST_SKIPS = 32
LONGEST_HOLD = 3600.0
ATTEMPTS = 3
_FIRST_WAIT = 0.2
_LONG_WAIT = 5.0

log = logging.getLogger("warcoach.llm")


@attrs.frozen(kw_only=True)
class CircuitBreaker:
    """A run of failed calls. From the second, each doubles a pause in which nothing is sent.

    A pause is counted in seconds and in skipped calls, and ends with whichever runs out first:
    a headless match would otherwise be over before its pause. A server's own Retry-After is a
    hold, which only time ends.
    """

    failures: int = 0
    reason: str = ""
    paused_until: float = 0.0
    skips_left: int = 0
    held_until: float = 0.0

    def wait(self, now: float) -> float:
        """The seconds until a request is sure to be sent."""
        return max(0.0, self.paused_until - now, self.held_until - now)

    def blocks(self, now: float) -> bool:
        return self.skips_left > 0 and now < self.paused_until

    def skipped(self) -> "CircuitBreaker":
        return attrs.evolve(self, skips_left=self.skips_left - 1)

    def failed(self, now: float, reason: str, retry_after: float | None) -> "CircuitBreaker":
        scale = 2 ** min(self.failures - 1, 16) if self.failures else 0
        return CircuitBreaker(
            failures=self.failures + 1,
            reason=reason,
            paused_until=now + min(_FIRST_PAUSE * scale, LONGEST_PAUSE),
            skips_left=min(scale, MOST_SKIPS),
            held_until=now + min(retry_after or 0.0, LONGEST_HOLD),
        )


class RetryPolicy:
    """*pause* waits for some seconds, and returns early when the client closes."""

    def __init__(
        self, pause: Callable[[float], object], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._pause = pause
        self._clock = clock
        self._breaker = CircuitBreaker()
        self._start()
        after_fork(self, RetryPolicy._start)

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._jitter = random.Random()  # The global generator belongs to the game.

    def run(self, attempt: Callable[[], Completion], deadline: float) -> Completion:
        breaker = self._admit(deadline)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(ServerUnavailable),
            wait=self._wait,
            stop=tenacity.stop_after_attempt(1 if breaker.failures > 1 else ATTEMPTS)
            | tenacity.stop_before_delay(deadline - self._clock()),
            sleep=self._sleep,
            before_sleep=lambda state: _release_frames(_error_of(state)),
            reraise=True,
        )
        try:
            completion = retrying(attempt)
        except ProviderError as error:
            _release_frames(error)
            if not isinstance(error, BudgetSpent):
                self._note(error, breaker)
            raise
        self._breaker = CircuitBreaker()
        return completion

    def _admit(self, deadline: float) -> CircuitBreaker:
        with self._lock:
            breaker, now = self._breaker, self._clock()
            hold = breaker.held_until - now
            if hold > 0 and breaker.held_until >= deadline:
                reason = f"{breaker.reason} (not asked again for {hold:.0f} s)"
                raise ServerUnavailable(reason, hold, skipped=True)
            if breaker.blocks(now):
                self._breaker = breaker.skipped()
                reason = f"{breaker.reason} (not asked this time, after repeated failures)"
                raise ServerUnavailable(reason, breaker.wait(now), skipped=True)
        if hold > 0:
            self._sleep(hold)
        return breaker

    def _note(self, error: ProviderError, before: CircuitBreaker) -> None:
        with self._lock:
            now = self._clock()
            if not isinstance(error, ServerUnavailable | ServerBlocked | ProviderTimeout):
                self._breaker = CircuitBreaker()
            # Calls that were in flight together count as one failure.
            elif self._breaker.failures <= before.failures:
                self._breaker = self._breaker.failed(now, str(error), _asked_wait(error))
            if isinstance(error, ServerUnavailable):
                error.retry_after = self._breaker.wait(now) or error.retry_after

    def _wait(self, state: tenacity.RetryCallState) -> float:
        asked = _asked_wait(_error_of(state))
        if asked is not None:
            return asked
        return _FIRST_WAIT * 2.0 ** (state.attempt_number - 1) * self._jitter.uniform(0.5, 1)

    def _sleep(self, seconds: float) -> None:
        if seconds >= _LONG_WAIT:
            log.warning("The server asks for a pause. Waiting %.0f s.", seconds)
        self._pause(seconds)


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _release_frames(error: BaseException | None) -> None:
    """A failure and the frames that hold it form a cycle, which pins bodies until a full GC."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _asked_wait(error: BaseException | None) -> float | None:
    return error.retry_after if isinstance(error, ServerUnavailable) else None
