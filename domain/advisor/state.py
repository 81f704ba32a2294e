"""An advisor's whole state, and every way in which it changes.

A decision goes round one loop:

    due --asked--> in flight --arrived--> waiting to land --landed--> its plan is in force

Only one request is out at a time. Its reply *arrives* when a source delivers it, which moves the
status. It *lands* on a tick at or after the game time that the source names, which moves the
plan. A plan stays in force until a newer one lands or it goes stale. When a request is due and
when a plan is stale follow from game time alone, so a replay needs no clock.
"""

import math

import attrs

from ..model.activity import Activity
from ..model.exchange import Reply
from ..model.health import RequestOutcome
from ..model.status import Status
from .contract import Contract
from .plan import Fault, Plan, Reading, Verdict

FRESH_INTERVALS = 3
# A game's clock may be read slightly out of order; further back than this is a new match.
_JITTER_SECONDS = 1.0
# This many new matches with no step forward between them are a clock that counts down.
_MOST_RESTARTS = 3
_BACKWARDS = {
    "never_asked": "the game's clock runs backwards; give tick() the seconds since the match began"
}


@attrs.frozen
class Arrival:
    """A reply that has been read, and the game time from which it may land.

    With no *reply*, nobody was there to ask, as in a fork.
    """

    view: str
    reply: Reply | None
    reading: Reading
    lands_at: float


@attrs.frozen(kw_only=True)
class AdvisorState:
    """All times are game seconds.

    Attributes:
        every: The interval between requests.
        activity: The status, and the history behind its flags.
        latest: The furthest that the clock has come in this match.
        restarts: How often the clock has gone back since it last went forward.
        decision: The number of the latest request.
        in_flight: Whether that request has yet to land.
        asked_at: When it was made.
        arrival: Its reply, once that has come.
        plan: The plan in force.
        observed_at: When the observation behind that plan was taken.
        judged: Each field that the rules have adopted (True) or vetoed (False) under that plan.
    """

    every: float
    activity: Activity
    latest: float = -math.inf
    restarts: int = 0
    decision: int = 0
    in_flight: bool = False
    asked_at: float = -math.inf
    arrival: Arrival | None = None
    plan: Plan | None = None
    observed_at: float = -math.inf
    judged: frozenset[tuple[str, bool]] = frozenset()

    @property
    def due_at(self) -> float:
        if self.in_flight or self.restarts >= _MOST_RESTARTS:
            return math.inf
        return self.asked_at + self.every

    @property
    def stale_at(self) -> float:
        """A plan's age counts from its observation."""
        if self.plan is None:
            return math.inf
        return self.observed_at + FRESH_INTERVALS * self.every

    @property
    def lands_at(self) -> float:
        return self.arrival.lands_at if self.arrival else math.inf

    @property
    def quiet_until(self) -> float:
        """Until this time a clock that goes forward changes nothing."""
        return -math.inf if self.restarts else min(self.due_at, self.stale_at, self.lands_at)

    def status(self, now: float) -> Status:
        age = None if self.plan is None else now - self.observed_at
        return attrs.evolve(self.activity.status, plan=self.plan, plan_age=age)

    def ticked(self, before: float, now: float) -> "AdvisorState":
        """The clock has gone from *before* to *now*."""
        latest = max(self.latest, before)
        if now >= latest - _JITTER_SECONDS:
            if not (self.restarts and now > before):
                return attrs.evolve(self, latest=latest)
            return attrs.evolve(self, latest=latest, restarts=0, activity=self.activity.flagged({}))
        # A request in flight still counts as one, but its plan will be stale when it lands.
        restarts = self.restarts + 1
        return attrs.evolve(
            self,
            latest=now,
            restarts=restarts,
            activity=self.activity.flagged(_BACKWARDS if restarts >= _MOST_RESTARTS else {}),
            asked_at=-math.inf,
            observed_at=-math.inf,
            arrival=self.arrival and attrs.evolve(self.arrival, lands_at=now),
        )

    def asked(self, now: float, view: str) -> "AdvisorState":
        activity = self.activity.asked(view)
        return attrs.evolve(
            self, decision=self.decision + 1, in_flight=True, asked_at=now, activity=activity
        )

    def skipped(self, now: float, reason: str) -> "AdvisorState":
        """A request was due, but there is nothing to ask about."""
        return attrs.evolve(self, asked_at=now, activity=self.activity.failed(reason, Reply()))

    def abandoned(self) -> "AdvisorState":
        """The reply on its way will never arrive, so another request is due at once."""
        if not self.in_flight or self.arrival:
            return self
        activity = self.activity.withdrawn()
        return attrs.evolve(self, in_flight=False, asked_at=-math.inf, activity=activity)

    def arrived(self, arrival: Arrival, unix_time: float) -> "AdvisorState":
        reply, plan, corrections = arrival.reply, arrival.reading.plan, arrival.reading.corrections
        if reply is None:
            activity = self.activity.withdrawn()
        elif reply.completion is None:
            activity = self.activity.failed(reply.failure or "no reply", reply)
        elif plan is None:
            # One unusable reply is no outage while the plan before it lasts to the next one.
            covered = self.plan is not None and self.stale_at > self.asked_at + self.every
            reason = f"unusable reply: {'; '.join(map(str, corrections[-3:]))}"
            activity = self.activity.failed(reason, reply, corrections, down=not covered)
        else:
            activity = self.activity.succeeded(reply, plan, unix_time, corrections)
        return attrs.evolve(self, arrival=arrival, activity=activity)

    def landed(self, now: float, contract: Contract) -> "AdvisorState":
        arrival, state = self.arrival, attrs.evolve(self, arrival=None, in_flight=False)
        if arrival is None or arrival.reply is None:
            return state
        late = arrival.reply.timed_out or -math.inf < self.asked_at < now - self.every
        activity = self.activity.reviewed(_outcome(arrival, contract, late))
        if (plan := arrival.reading.plan) is None:
            return attrs.evolve(state, activity=activity)
        return attrs.evolve(
            state, activity=activity, plan=plan, observed_at=self.asked_at, judged=frozenset()
        )

    def expired(self) -> "AdvisorState":
        return attrs.evolve(self, plan=None)

    def ruled(self, verdict: Verdict) -> "AdvisorState":
        judged = self.judged | {(verdict.field, verdict.adopted)}
        return attrs.evolve(self, judged=judged, activity=self.activity.judged(verdict))


def _outcome(arrival: Arrival, contract: Contract, late: bool) -> RequestOutcome:
    plan, fields = arrival.reading.plan, contract.advice_fields
    return RequestOutcome(
        view=arrival.view,
        advice=plan and {name: plan[name] for name in fields if name in plan},
        corrected=frozenset(
            correction.field
            for correction in arrival.reading.corrections
            if correction.field in fields and correction.kind is not Fault.REFORMATTED
        ),
        late=late,
    )
