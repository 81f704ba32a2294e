"""When to ask, and how long advice lasts: pure functions of game time."""

import math

import attrs

FRESH_INTERVALS = 3
# A game's clock may be read slightly out of order; further back than this is a new match.
_JITTER_SECONDS = 1.0


@attrs.frozen
class Schedule:
    every: float
    asked_at: float = -math.inf
    in_flight: bool = False
    observed_at: float = -math.inf

    @property
    def due_at(self) -> float:
        return math.inf if self.in_flight else self.asked_at + self.every

    @property
    def stale_at(self) -> float:
        """When the newest plan stops applying. Its age counts from its observation."""
        return self.observed_at + FRESH_INTERVALS * self.every

    def next_change(self, now: float) -> float:
        """Until this time nothing falls due or goes stale."""
        return min(self.due_at, self.stale_at) if self.stale_at > now else self.due_at

    def went_back(self, before: float, now: float) -> bool:
        return now < before - _JITTER_SECONDS

    def asked(self, now: float) -> "Schedule":
        return attrs.evolve(self, asked_at=now, in_flight=True)

    def answered(self, *, with_plan: bool) -> "Schedule":
        observed_at = self.asked_at if with_plan else self.observed_at
        return attrs.evolve(self, in_flight=False, observed_at=observed_at)

    def restarted(self) -> "Schedule":
        """A request in flight still counts as one, but its plan will be stale on arrival."""
        return Schedule(self.every, in_flight=self.in_flight)
