"""What the requests of one advisor or policy have come to so far, and how healthy that is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import attrs

from ..advisor.plan import Correction, Verdict
from ..frozen import Json, JsonObject
from .exchange import Reply
from .status import Status, bump

HISTORY = 30
_CONSTANT_PLANS = 12
_JUDGED_PLANS = 10
_FEWEST_JUDGED = 6
_LATE_REQUESTS = 3


@attrs.frozen(kw_only=True)
class RequestOutcome:
    """One request. *advice* is None if it failed, and empty for silence.

    *corrected* names the fields that were changed. *taught* advice is just what the playbook gives.
    """

    view: str
    advice: JsonObject | None = None
    corrected: frozenset[str] = frozenset()
    late: bool = False
    adopted: bool = False
    taught: bool = False


def health_flags(history: Sequence[RequestOutcome]) -> dict[str, str]:
    """Each flag that the last HISTORY requests raise, with its cause and remedy."""
    plans = [outcome for outcome in history if outcome.advice]
    flags = {
        "constant": _constant([one for one in history if one.advice is not None]),
        "mostly_clamped": _mostly_clamped(plans[-_JUDGED_PLANS:]),
        "always_late": _always_late(history[-_LATE_REQUESTS:]),
        # The rules may not have looked at the newest plan yet.
        "never_adopted": _never_adopted(plans[:-1][-_JUDGED_PLANS:]),
    }
    return {flag: message for flag, message in flags.items() if message}


def _constant(plans: Sequence[RequestOutcome]) -> str | None:
    """Good advice may stand for minutes, so any change within the history clears it."""
    if len(plans) < _CONSTANT_PLANS or len({outcome.view for outcome in plans}) == 1:
        return None
    remedy = "while the game changed; try a larger model or worked examples"
    if not (latest := plans[-1].advice) or plans[-1].taught:
        return None  # Silence is never a fault, and nor is following a lesson.
    if all(outcome.advice == latest for outcome in plans):
        return f"the last {len(plans)} plans were the same {remedy}"
    for field, value in latest.items():
        same = sum((outcome.advice or {}).get(field) == value for outcome in plans)
        if isinstance(value, str) and same >= HISTORY:
            return f"{field} was {value!r} in the last {same} plans {remedy}"
    return None


def _mostly_clamped(plans: Sequence[RequestOutcome]) -> str | None:
    counts = Counter(field for outcome in plans for field in sorted(outcome.corrected))
    fields = [field for field, count in counts.items() if 2 * count > len(plans)]
    if len(plans) < _FEWEST_JUDGED or not fields:
        return None
    return (
        f"most recent plans needed a correction in {', '.join(fields)}; "
        "check that the server takes a schema and that the view shows the limits"
    )


def _always_late(requests: Sequence[RequestOutcome]) -> str | None:
    if len(requests) < _LATE_REQUESTS or not all(outcome.late for outcome in requests):
        return None
    return (
        f"the last {len(requests)} replies timed out or took longer than the interval; "
        "use a faster model, or ask less often"
    )


def _never_adopted(plans: Sequence[RequestOutcome]) -> str | None:
    if len(plans) < _FEWEST_JUDGED or any(outcome.adopted for outcome in plans):
        return None
    return (
        f"the rules adopted nothing from the last {len(plans)} plans; "
        "read the vetoes, and check that the bot calls adopt()"
    )


@attrs.frozen
class Activity:
    """A `Status`, with the little that it takes to move it on.

    The status's last input, reply, corrections and plan change together, when a request ends.
    *unanswered* is the view of the request in flight, *history* feeds the health flags, and
    *reported* names the flags that a person has been told of.
    """

    status: Status
    unanswered: str | None = None
    history: tuple[RequestOutcome, ...] = ()
    reported: frozenset[str] = frozenset()

    def asked(self, view: str) -> "Activity":
        status = self.status
        # The first input has no older reply to be mistaken for its own.
        shown = status.last_input if status.ok + status.failed else view
        sent = self._with(asked=status.asked + 1, in_flight=True, last_input=shown)
        return attrs.evolve(sent, unanswered=view)

    def withdrawn(self) -> "Activity":
        """The request was never made after all."""
        return self._with(asked=self.status.asked - 1, in_flight=False)

    def succeeded(
        self, reply: Reply, plan: Json, unix_time: float, corrections: Iterable[Correction] = ()
    ) -> "Activity":
        answered = self._answered(reply, plan, corrections)
        if _is_cached(reply):
            return answered._with(ok=self.status.ok + 1)
        return answered._with(
            ok=self.status.ok + 1, state="ok", last_success=unix_time, next_try=None
        )

    def failed(
        self,
        reason: str,
        reply: Reply,
        unix_time: float,
        corrections: Iterable[Correction] = (),
        down: bool = True,
    ) -> "Activity":
        """With *down* false, usable advice is still in force, or a repair is still to come."""
        state = "down" if down and not _is_cached(reply) else self.status.state
        return self._answered(reply, None, corrections)._with(
            state=state,
            failed=self.status.failed + 1,
            last_failure=reason,
            last_failure_at=unix_time,
            next_try=unix_time + reply.retry_after if reply.retry_after else None,
        )

    def kept_silent(self) -> "Activity":
        return self._with(silent=self.status.silent + 1)

    def counted(self, counter: str) -> "Activity":
        return self._with(counters=bump(self.status.counters, counter))

    def judged(self, verdict: Verdict) -> "Activity":
        history = list(self.history)
        # After a failed request, the plan in force is an earlier one.
        plans = [at for at, outcome in enumerate(history) if outcome.advice]
        if verdict.adopted and plans:
            history[plans[-1]] = attrs.evolve(history[plans[-1]], adopted=True)
        return attrs.evolve(self, status=self.status.with_verdict(verdict), history=tuple(history))

    def reviewed(self, outcome: RequestOutcome) -> "Activity":
        """Add a finished request to the history from which the health flags come."""
        history = (*self.history, outcome)[-HISTORY:]
        judged = self._with(recent=tuple(one.advice is not None for one in history))
        return attrs.evolve(judged, history=history).flagged(health_flags(history))

    def flagged(self, flags: dict[str, str]) -> "Activity":
        # While the model is down, that is the news.
        reported = self.reported if self.status.state == "down" else self.reported.union(flags)
        return attrs.evolve(self._with(flags=flags), reported=reported)

    def news(self, before: "Activity") -> Iterator[tuple[Literal["warning", "info"], str]]:
        """What a person must be told of the change from *before*, and how loudly."""
        was, now = before.status.state, self.status.state
        if now == "down" != was:
            trouble, why = self.status.trouble, self.status.last_failure
            yield "warning", f"{trouble}, and the rules play on: {why}"
        elif was == "down" != now:
            yield "info", "the model is back."
        for flag in sorted(self.reported - before.reported):
            yield "warning", f"advice is {flag.replace('_', ' ')}: {self.status.flags[flag]}."

    def _answered(self, reply: Reply, plan: Json, corrections: Iterable[Correction]) -> "Activity":
        status = self.status.with_reply(reply).with_corrections(corrections)
        return attrs.evolve(self, status=status, unanswered=None)._with(
            last_input=self.unanswered, plan=plan, in_flight=False, budget_spent=reply.budget_spent
        )

    def _with(self, **changes: Any) -> "Activity":
        return attrs.evolve(self, status=attrs.evolve(self.status, **changes))


def _is_cached(reply: Reply) -> bool:
    """Such a reply says nothing of the server."""
    return reply.completion is not None and reply.completion.cached
