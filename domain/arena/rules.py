"""A match's limits, timing and result. In code the slots are 0 and 1; bots see 1 and 2."""

from typing import Literal, Self, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import JsonObject

PROTOCOL = 1
SLOTS = (0, 1)

MAX_MESSAGE_BYTES = 256 * 1024
MAX_ACTIONS = 1000  # the highest budget, and the most results that an act gets
MAX_ORDERS = 1000  # in one tick: each unit of an action counts, once for each step
ACT_BYTES_PER_MINUTE = 2 * 1024 * 1024  # acts are recorded, so this bounds the replay
MAX_TIMEOUTS = 3
_DEADLINE_SHARE = 0.9
_DAY = 86_400
EndedBy: TypeAlias = Literal["victory", "time", "forfeit"]


@attrs.frozen(kw_only=True)
class MatchRules:
    """The timing and the action limits of a match.

    In lockstep a tick waits *wait_seconds* for a slot, and a whole match *bank_seconds*.
    """

    lockstep: bool = False
    tick_ms: int = 200
    actions_per_tick: int = 32
    actions_per_minute: int | None = None
    wait_seconds: float = 30.0
    bank_seconds: float | None = None

    def __attrs_post_init__(self) -> None:
        for name, value, most in (
            ("tick-ms", self.tick_ms, 60_000),
            ("actions-per-tick", self.actions_per_tick, MAX_ACTIONS),
            ("actions-per-minute", self.actions_per_minute, 1_000_000),
            ("wait", self.wait_seconds, _DAY),
            ("time-bank", self.bank_seconds, _DAY),
        ):
            if value is not None and not 0 < value <= most:
                raise SetupError(f"{name} must be above 0 and at most {most:,}, not {value:g}.")

    @property
    def deadline_seconds(self) -> float:
        return self.wait_seconds if self.lockstep else self.tick_ms * _DEADLINE_SHARE / 1000

    def announce(self) -> JsonObject:
        return {
            "lockstep": self.lockstep,
            "tickMs": self.tick_ms,
            "limits": {
                "actionsPerTick": self.actions_per_tick,
                "actionsPerMinute": self.actions_per_minute,
                "ordersPerTick": MAX_ORDERS,
                "messageBytes": MAX_MESSAGE_BYTES,
                "timeBankMs": self.bank_seconds and round(self.bank_seconds * 1000),
            },
        }


@attrs.frozen
class TimeBank:
    """How a slot has used the referee's time. *absent*: it has sent no act since a timeout."""

    waited: float = 0.0
    timeouts: int = 0
    absent: bool = False

    def allowance(self, rules: MatchRules) -> float:
        """Seconds to wait for its next act. A silent bot costs a lockstep match one timeout."""
        if not rules.lockstep:
            return rules.deadline_seconds
        if self.absent or self.timeouts >= MAX_TIMEOUTS:
            return 0.0
        if rules.bank_seconds is None:
            return rules.wait_seconds
        return max(0.0, min(rules.wait_seconds, rules.bank_seconds - self.waited))

    def after(self, seconds: float, *, timed_out: bool) -> "TimeBank":
        return TimeBank(self.waited + seconds, self.timeouts + timed_out, self.absent or timed_out)

    def heard(self) -> "TimeBank":
        return TimeBank(self.waited, self.timeouts) if self.absent else self


@attrs.frozen
class ArenaResult:
    """How an Arena match ended.

    *winner* is 1 or 2, as bots and people number the slots, or None for a draw, or if both
    forfeit.
    """

    winner: int | None
    ended_by: EndedBy

    @classmethod
    def won_by(cls, slot: int | None, ended_by: EndedBy) -> Self:
        return cls(None if slot is None else slot + 1, ended_by)

    def for_slot(self, slot: int) -> str:
        if self.winner is None and self.ended_by != "forfeit":
            return "draw"
        return "win" if self.winner == slot + 1 else "loss"
