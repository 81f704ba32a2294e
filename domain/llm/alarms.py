"""The one word for how a published bot is doing, from its process, its ticks and its model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias, get_args

import attrs

from ..frozen import Json
from ..structuring import stored_as
from .status import BotErrors, Status

# How long a process may write nothing, a bot not tick, or a request be out, before it shows.
PATIENCE_SECONDS = 15.0
_IDLE_SECONDS = 300.0
# Longer than any pause between requests, since some of a bot's code runs only for those.
_ERRORS_SECONDS = 150.0
# A first request may have to load the model.
_FIRST_REPLY_SECONDS = 60.0
# So many exceptions, or failed or silent requests, are no accident.
_MANY = 3
_STEADY_REQUESTS = 5

Alarm: TypeAlias = Literal["gone", "silent", "stalled", "broken", "down", "hung", "failing"]
State: TypeAlias = Literal[Alarm, "damaged", "spent", "off", "waiting", "ok", "ended"]
ServerNews: TypeAlias = Literal["lost", "back"]
ALARMS = get_args(Alarm)
_WARNINGS = "damaged", "budget spent", "raised", "slow", "fallback", "flagged", "no model", "idle"
WORST_FIRST = (*ALARMS, *_WARNINGS, "waiting", "no advice", "ok", "ended")


@attrs.frozen(kw_only=True)
class Entry:
    """What a bot publishes of itself. Its times are Unix times.

    Attributes:
        crash: The exception that ended it.
        last_tick: Set only while an advisor's ticks have stopped.
        asked_at: Set only while a request is out.
        due_in: The most game seconds until an advisor's next request.
        server: What a check between requests has found since the last of them.
        last_plan: What the status's last reply came to.
        last_turn: A policy's last turn that was put to the model, with every attempt.
        labels: By field, what each code in a plan stands for.
    """

    name: str
    kind: Literal["advisor", "policy"]
    advisor: str = stored_as("adviser")
    is_model: bool
    pid: int
    started: float
    ended: bool = False
    crash: str | None = None
    last_tick: float | None = None
    asked_at: float | None = None
    due_in: float | None = None
    server: ServerNews | None = None
    bot_errors: BotErrors = BotErrors()
    status: Status = Status()
    last_plan: Json = None
    last_turn: Json = None
    labels: Mapping[str, Mapping[str, str]] = attrs.Factory(dict)


@attrs.frozen
class BotCondition:
    """A *state* for programs, a *label* for people, and as its *reason* what is wrong now."""

    state: State
    reason: str | None = None
    label: str = attrs.field(default=attrs.Factory(lambda self: self.state, takes_self=True))


def condition_of(entry: Entry, *, alive: bool, heard: float, now: float) -> BotCondition:
    """The worst that holds. *alive*: the process has its lock. It last wrote at *heard*."""
    errors = entry.bot_errors
    raises = errors.count >= _MANY and heard - errors.at < _ERRORS_SECONDS
    fault = errors.stopped or (f"The bot has raised {errors.count:,} exceptions." * raises)
    fault += f" The last error: {errors.last}" * bool(fault and errors.last)
    if entry.crash:
        return BotCondition("gone", f"It stopped on an exception: {entry.crash}")
    if entry.ended:
        return BotCondition("gone", fault) if fault else BotCondition("ended")
    if not alive:
        return BotCondition("gone", "Its process died without closing.")
    if now - heard > PATIENCE_SECONDS:
        return BotCondition("silent", "Its process is frozen or suspended.")
    if fault:
        return BotCondition("broken", fault)
    if heard - (entry.last_tick or heard) > PATIENCE_SECONDS:
        reason = "It has stopped ticking: the bot is stuck, or the game has stopped calling it."
        return BotCondition("stalled", reason)
    return min(_conditions(entry, now), key=lambda one: WORST_FIRST.index(one.label))


def _conditions(entry: Entry, now: float) -> Iterator[BotCondition]:
    """All that hold of a bot that runs."""
    status, errors, state = entry.status, entry.bot_errors, entry.status.state
    if state == "down":  # It takes more than that for an alarm.
        state = "ok" if status.last_success else "waiting"
    yield BotCondition(state, label="no model" if state == "off" or not entry.is_model else state)
    yield from _failures(entry, state)
    if now - errors.at < _ERRORS_SECONDS:
        yield BotCondition(state, f"The bot raised {errors.last}", "raised")
    out, latency = now - (entry.asked_at or now), status.latency
    if out > max(PATIENCE_SECONDS, 1.5 * (latency.mean or 0)):
        usual = f"usually takes {latency.mean:.1f} s" if latency.count else "has yet to come"
        reason = f"A request has been out for {out:.0f} s. A reply {usual}."
        is_hung = out > (_FIRST_REPLY_SECONDS if latency.max is None else 2 * latency.max)
        yield BotCondition("hung", reason) if is_hung else BotCondition(state, reason, "slow")
    if not entry.is_model:
        return
    if flags := [
        f"Advice is {flag.replace('_', ' ')}: {why}." for flag, why in status.flags.items()
    ]:
        yield BotCondition(state, " ".join(flags), "flagged")
    if state == "ok" and now - (status.last_success or now) > _IDLE_SECONDS:
        yield BotCondition(state, "The game may be paused, or the bot has stopped asking.", "idle")
    if status.silent == status.ok >= _MANY:
        yield BotCondition(state, "The model answers, and has never given advice.", "no advice")


def _failures(entry: Entry, state: State) -> Iterator[BotCondition]:
    """An alarm that comes back stays until the requests are steady again, so that none flaps."""
    status, runs = entry.status, _runs_of_failures(entry.status.recent)
    is_down, has_failed = status.state == "down", False in status.recent[-1:]
    why = status.last_failure or ""
    keeps_failing = max(runs, default=0) >= _MANY and (has_failed or len(runs) > 1)
    if is_down and not status.last_input:  # Nothing was sent, so the fault is the bot's own.
        yield BotCondition("broken", f"The bot's own code fails: {why}")
    elif status.budget_spent:
        yield BotCondition("spent", f"{why[:1].upper()}{why[1:]}.", "budget spent")
    elif entry.server == "back" and is_down:
        yield BotCondition("waiting", "The server is back, and no request has been made since.")
    elif is_down and status.last_reply is None and (keeps_failing or len(runs) <= 1):
        yield BotCondition("down", f"The model is down: {why}")
    elif entry.server == "lost":
        yield BotCondition("down", "The model is down: its server has stopped taking connections.")
    elif keeps_failing:
        count = f"{status.recent.count(False)} of the last {len(status.recent)} requests"
        yield BotCondition("failing", f"{count} failed. The last: {why}")
    elif is_down or has_failed:
        yield BotCondition(state, f"The last request failed: {why}", "fallback")


def _runs_of_failures(recent: Sequence[bool]) -> list[int]:
    """Their lengths, since the requests were last steady.

    >>> _runs_of_failures([False, *[True] * 5, False, False, True, False])
    [2, 1]
    """
    marks = "".join(" " if usable else "x" for usable in recent)
    return [len(run) for run in marks.rpartition(" " * _STEADY_REQUESTS)[2].split()]
