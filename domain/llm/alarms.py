"""The one word for how a published bot is doing, from its process, its ticks and its model."""

from typing import Literal, TypeAlias, get_args

import attrs

from .status import Status

# How long a process may write nothing, or a bot not tick, before that is an alarm.
PATIENCE_SECONDS = 15.0
_IDLE_SECONDS = 300.0

State: TypeAlias = Literal[
    "gone", "silent", "stalled", "broken", "down", "damaged", "off", "waiting", "ok", "ended"
]
ALARMS = get_args(State)[:5]
WORST_FIRST = (*ALARMS, "damaged", "flagged", "no model", "idle", "waiting", "ok", "ended")


@attrs.frozen(kw_only=True)
class Signs:
    """All that is known of a bot.

    Attributes:
        alive: Whether its process still holds its lock.
        closed: Whether it said that it was done.
        crash: The exception that closed it.
        unheard: The seconds since it last wrote.
        unticked: The seconds since its last tick. 0 if it never ticked, or waits for a reply.
        unanswered: The seconds since the last usable reply from a server.
    """

    status: Status
    is_model: bool = True
    alive: bool = True
    closed: bool = False
    crash: str | None = None
    unheard: float = 0.0
    unticked: float = 0.0
    unanswered: float = 0.0


@attrs.frozen
class BotCondition:
    """A *state* for programs, a *label* for people that may say more, and any alarm's *reason*."""

    state: State
    label: str = attrs.field(default=attrs.Factory(lambda self: self.state, takes_self=True))
    reason: str | None = None


def condition_of(signs: Signs) -> BotCondition:
    """The first that holds. What is wrong with the process hides what is wrong with its model."""
    status = signs.status
    if signs.crash:
        return BotCondition("gone", reason=f"It stopped on an exception: {signs.crash}")
    if signs.closed:
        return BotCondition("ended")
    if not signs.alive:
        return BotCondition("gone", reason="Its process died without closing.")
    if signs.unheard > PATIENCE_SECONDS:
        return BotCondition("silent", reason="Its process is frozen or suspended.")
    if signs.unticked > PATIENCE_SECONDS:
        reason = "It has stopped ticking: the bot is stuck, or the game has stopped calling it."
        return BotCondition("stalled", reason=reason)
    if status.state == "down":
        # With no input, nothing was sent, so the fault is the bot's own.
        return BotCondition("down" if status.last_input else "broken", reason=status.last_failure)
    if not signs.is_model or status.state == "off":
        return BotCondition(status.state, "no model")
    if status.flags:
        return BotCondition(status.state, "flagged")
    if status.state == "ok" and signs.unanswered > _IDLE_SECONDS:
        return BotCondition("ok", "idle")
    return BotCondition(status.state)
