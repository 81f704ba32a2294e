"""When to ask a server that keeps failing."""

import attrs

_FIRST_PAUSE = 2.0
LONGEST_PAUSE = 60.0
MOST_SKIPS = 32
LONGEST_HOLD = 3600.0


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
