"""When to ask, and how long advice lasts: pure functions of game time and of what was seen.

A schedule has a fixed interval, or else asks on change. Then it looks at the game every few
seconds, and asks:

- at once, when a watched condition starts to hold;
- once things have settled, when a watched value has changed in any other way, or advice has
  ended because the playbook came to forbid it;
- soon after a veto, and less soon each time that the next plan is vetoed too;
- and otherwise seldom.

A playbook costs nothing to ask. So its schedule looks as often as the game is worth observing, and
also asks whenever the playbook's advice has changed.

A replay is played again under these figures, so changing one needs a new format.
"""

import math
from collections.abc import Sequence
from typing import Literal

import attrs

from ..frozen import Json

DEFAULT_INTERVAL = 20.0
_FRESH_INTERVALS = 3

LOOK_SECONDS = 4.0
_SETTLE_SECONDS = 20.0
_VETO_SECONDS = 5.0
_PAUSE_AFTER = {"failure": DEFAULT_INTERVAL, "plan": 60.0, "silence": 120.0}
_FRESH_SECONDS = 90.0


@attrs.frozen(kw_only=True)
class Schedule:
    """All times are game seconds.

    Attributes:
        every: The fixed interval, or None to ask on change.
        observe_every: For a playbook, the time between looks. It is None for a model.
        asked_at: When the last request was made.
        looked_at: When the game was last observed.
        watched: The watched values at the last request.
        advised: What the playbook advised then, if this is its schedule.
        pause: How long after that request the next is due, if nothing changes.
        vetoed: Whether a field has been vetoed since that request.
        veto_streak: How many requests in a row have followed a veto.
    """

    every: float | None
    observe_every: float | None = None
    asked_at: float = -math.inf
    looked_at: float = -math.inf
    watched: Sequence[Json] = ()
    advised: str = ""
    pause: float = _PAUSE_AFTER["failure"]
    vetoed: bool = False
    veto_streak: int = 0

    @property
    def interval(self) -> float:
        """The time within which a reply is not late."""
        return self.every or DEFAULT_INTERVAL

    @property
    def lifetime(self) -> float:
        """How long after its observation a plan goes stale."""
        fresh = _FRESH_INTERVALS * self.every if self.every else _FRESH_SECONDS
        return fresh + (self.observe_every or 0)

    @property
    def look_at(self) -> float:
        """When to observe next."""
        if self.observe_every is not None and self.looked_at < math.inf:
            return self.looked_at + self.observe_every
        if self.every:
            return self.asked_at + self.every
        return min(self.asked_at + self.pause, self.looked_at + LOOK_SECONDS)

    @property
    def due_at(self) -> float:
        """When to ask next if nothing changes."""
        return self.asked_at + (self.every or self.pause)

    def is_due(self, now: float, watched: Sequence[Json], advised: str = "") -> bool:
        """Whether a look leads to a request."""
        if advised != self.advised or now >= self.due_at:
            return True
        if self.every:
            return False
        pairs = list(zip(self.watched, watched, strict=False))
        if any(new is True and old is not True for old, new in pairs):
            return True
        changed = any(old != new for old, new in pairs)
        return changed and now >= self.asked_at + _SETTLE_SECONDS

    def looked(self, now: float) -> "Schedule":
        return attrs.evolve(self, looked_at=now)

    def asked(self, now: float, watched: Sequence[Json] | None, advised: str = "") -> "Schedule":
        """With no *watched*, the game could not be observed."""
        return Schedule(
            every=self.every,
            observe_every=self.observe_every,
            advised=advised,
            asked_at=now,
            looked_at=now if watched is not None else math.inf,
            watched=self.watched if watched is None else watched,
            veto_streak=self.veto_streak + 1 if self.vetoed else 0,
        )

    def answered(self, outcome: Literal["failure", "plan", "silence"]) -> "Schedule":
        return attrs.evolve(self, pause=_PAUSE_AFTER[outcome], vetoed=False)

    def after_veto(self, now: float) -> "Schedule":
        soon = now - self.asked_at + _VETO_SECONDS * 2 ** min(self.veto_streak, 8)
        return attrs.evolve(self, pause=min(self.pause, soon), vetoed=True)

    def after_forbid(self) -> "Schedule":
        return attrs.evolve(self, pause=min(self.pause, _SETTLE_SECONDS))

    def restarted(self) -> "Schedule":
        """A request is due at once."""
        return Schedule(every=self.every, observe_every=self.observe_every)
