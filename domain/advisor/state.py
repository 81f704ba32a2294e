"""An advisor's whole state, and every way in which it changes.

A decision goes round one loop:

    due --asked--> in flight --arrived--> waiting to land --landed--> its plan is in force

Only one request is out at a time. Its reply *arrives* when a source delivers it, which moves the
status. It *lands* on a tick at or after the game time that the source names, which moves the
plan. A plan stays in force until a newer reply lands or it goes stale; a silent reply withdraws it,
and any part of it ends when the playbook comes to forbid that part.
The `Schedule` says when to ask from game time and observations alone, so a replay needs no clock.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import attrs

from ..frozen import Json, JsonObject, freeze_object
from ..llm.activity import Activity, RequestOutcome
from ..llm.exchange import USER, Reply
from ..llm.status import Status
from .contract import Contract
from .plan import Fault, Plan, Reading, Verdict, advice_words
from .schedule import LOOK_SECONDS, Schedule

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

    *advice* is the part of its plan that rules can act on. With no *reply*, nobody was there to
    ask, as in a fork. It is *taught* if that is just what the playbook advises.
    """

    view: str
    reply: Reply | None
    reading: Reading
    advice: JsonObject
    lands_at: float
    taught: bool = False


@attrs.frozen
class Script:
    """What an advisor once did, for a replay whose view or rules have changed since.

    Up to the game time *until* it stands in for the schedule, the clamp and the forbids. It has the
    times of the *asks*, the *readings* by decision, and by time what a forbid *left* of the plan.
    """

    asks: Collection[float] = ()
    readings: Mapping[int, Reading] = attrs.field(factory=dict)
    left: Mapping[float, JsonObject] = attrs.field(factory=dict)
    until: float = -math.inf


@attrs.frozen(kw_only=True)
class AdvisorState:
    """All times are game seconds.

    Attributes:
        schedule: When to observe, and when to ask.
        activity: The status, and the history behind its flags.
        latest: The furthest that the clock has come in this match.
        restarts: How often the clock has gone back since it last went forward.
        decision: The number of the latest request.
        in_flight: Whether that request has yet to land.
        arrival: Its reply, once that has come.
        plan: The plan in force.
        bound: Whether a forbid could end that plan. None binds one that the user wrote for a fork.
        observed_at: When the observation behind that plan was taken.
        verdicts: By field, what the rules now do with that plan.
        counted: Each field that has been counted as adopted (True) or vetoed (False) under it.
        seen_at: When the game was last observed.
        observations: How often it has been.
        held: For each rule of the playbook, in how many of those it held.
        playbook: The state of the advisor that plays the playbook beneath this one's model.
    """

    schedule: Schedule
    activity: Activity
    latest: float = -math.inf
    restarts: int = 0
    decision: int = 0
    in_flight: bool = False
    arrival: Arrival | None = None
    plan: Plan | None = None
    bound: bool = False
    observed_at: float = -math.inf
    verdicts: Mapping[str, Verdict] = attrs.field(factory=dict)
    counted: frozenset[tuple[str, bool]] = frozenset()
    seen_at: float = -math.inf
    observations: int = 0
    held: Sequence[int] = ()
    playbook: "AdvisorState | None" = None

    @property
    def look_at(self) -> float:
        """When to observe next."""
        if self.in_flight or self.restarts >= _MOST_RESTARTS:
            return math.inf
        return self.schedule.look_at

    @property
    def check_at(self) -> float:
        """When to hold the plan in force against the forbids again, even if no request is due."""
        gap = max(LOOK_SECONDS, self.schedule.observe_every or 0)
        return self.seen_at + gap if self.plan and self.bound else math.inf

    @property
    def stale_at(self) -> float:
        """A plan's age counts from its observation."""
        if self.plan is None:
            return math.inf
        return self.observed_at + self.schedule.lifetime

    @property
    def quiet_until(self) -> float:
        """Until this time a clock that goes forward changes nothing."""
        lands_at = self.arrival.lands_at if self.arrival else math.inf
        soonest = min(self.look_at, self.check_at, self.stale_at, lands_at)
        return -math.inf if self.restarts else soonest

    def status(self, now: float, contract: Contract) -> Status:
        age = None if self.plan is None else now - self.observed_at
        counter = self.playbook or self  # It observes as often as the rules are played.
        counts = zip(contract.playbook, counter.held, strict=True)
        rules = [
            {"where": rule.place(number), "when": rule.when, "held": held}
            for number, (rule, held) in enumerate(counts, 1)
        ]
        return attrs.evolve(
            self.activity.status,
            plan=self.plan,
            plan_age=age,
            playbook_plan=self.playbook and contract.advice_in(self.playbook.plan or {}),
            observations=counter.observations,
            rules=tuple(rules),
        )

    def over(self, playbook: "AdvisorState") -> "AdvisorState":
        return attrs.evolve(self, playbook=playbook)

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
            schedule=self.schedule.restarted(),
            observed_at=-math.inf,
            arrival=self.arrival and attrs.evolve(self.arrival, lands_at=now),
        )

    def observed(self, now: float, holding: Sequence[bool] | None) -> "AdvisorState":
        """*holding* says whether each rule holds, or is None if the game could not be observed."""
        if holding is None:
            return attrs.evolve(self, seen_at=now)
        held = [count + holds for count, holds in zip(self.held, holding, strict=True)]
        return attrs.evolve(self, seen_at=now, observations=self.observations + 1, held=held)

    def narrowed(self, left: JsonObject, contract: Contract) -> "AdvisorState":
        """The playbook has come to forbid all of the plan in force but what is *left*."""
        before: JsonObject = self.plan or {}
        return attrs.evolve(
            self,
            plan=Plan(freeze_object(left)) if contract.advice_in(left) else None,
            verdicts={
                key: one for key, one in self.verdicts.items() if left.get(key) == before.get(key)
            },
            schedule=self.schedule.after_forbid(),
        )

    def paced(self, observe_every: float | None) -> "AdvisorState":
        return attrs.evolve(self, schedule=attrs.evolve(self.schedule, observe_every=observe_every))

    def looked(self, now: float) -> "AdvisorState":
        """The game was observed, and there is nothing new to ask about."""
        return attrs.evolve(self, schedule=self.schedule.looked(now))

    def asked(self, now: float, view: str, watched: Sequence[Json], advised: str) -> "AdvisorState":
        return attrs.evolve(
            self,
            decision=self.decision + 1,
            in_flight=True,
            schedule=self.schedule.asked(now, watched, advised),
            activity=self.activity.asked(view),
        )

    def skipped(self, now: float, reason: str, unix_time: float) -> "AdvisorState":
        """The game could not be observed."""
        activity = self.activity.failed(reason, Reply(), unix_time)
        return attrs.evolve(self, schedule=self.schedule.asked(now, None), activity=activity)

    def abandoned(self) -> "AdvisorState":
        """The reply on its way will never arrive, so another request is due at once."""
        if not self.in_flight or self.arrival:
            return self
        schedule, activity = self.schedule.restarted(), self.activity.withdrawn()
        return attrs.evolve(self, in_flight=False, schedule=schedule, activity=activity)

    def arrived(self, arrival: Arrival, unix_time: float) -> "AdvisorState":
        reply, plan, corrections = arrival.reply, arrival.reading.plan, arrival.reading.corrections
        if reply is None:
            activity = self.activity.withdrawn()
        elif reply.completion is None:
            activity = self.activity.failed(reply.failure or "no reply", reply, unix_time)
        elif plan is None:
            # One unusable reply is no outage while the plan before it lasts to the next one.
            schedule = self.schedule
            covered = self.observed_at + schedule.lifetime > schedule.asked_at + schedule.interval
            reason = f"unusable reply: {'; '.join(map(str, corrections[-3:]))}"
            activity = self.activity.failed(reason, reply, unix_time, corrections, down=not covered)
        else:
            activity = self.activity.succeeded(reply, plan, unix_time, corrections)
            activity = activity if arrival.advice else activity.kept_silent()
        return attrs.evolve(self, arrival=arrival, activity=activity)

    def landed(self, now: float, contract: Contract) -> "AdvisorState":
        arrival, state = self.arrival, attrs.evolve(self, arrival=None, in_flight=False)
        if arrival is None or arrival.reply is None:
            return state
        schedule, asked_at = self.schedule, self.schedule.asked_at
        late = arrival.reply.timed_out or -math.inf < asked_at < now - schedule.interval
        activity = self.activity
        if not arrival.reply.skipped:
            activity = activity.reviewed(_outcome(arrival, contract, late))
        if (plan := arrival.reading.plan) is None:
            if schedule.observe_every is not None:  # No rule holds, so the last advice is over.
                state = attrs.evolve(state, observed_at=-math.inf)
            return attrs.evolve(state, activity=activity, schedule=schedule.answered("failure"))
        return attrs.evolve(
            state,
            activity=activity,
            schedule=schedule.answered("plan" if arrival.advice else "silence"),
            plan=plan if arrival.advice else None,
            bound=arrival.reply.author != USER and any(rule.forbid for rule in contract.playbook),
            observed_at=asked_at,
            verdicts={},
            counted=frozenset(),
        )

    def expired(self) -> "AdvisorState":
        return attrs.evolve(self, plan=None)

    def ruled(self, verdict: Verdict, now: float) -> "AdvisorState":
        state = attrs.evolve(self, verdicts={**self.verdicts, verdict.field: verdict})
        if (key := (verdict.field, verdict.adopted)) in self.counted:
            return state
        news = not verdict.adopted and self.plan is not None and verdict.field in self.plan
        return attrs.evolve(
            state,
            counted=self.counted | {key},
            activity=self.activity.judged(verdict),
            schedule=self.schedule.after_veto(now) if news else self.schedule,
        )

    def last_plan(self, contract: Contract) -> Sequence[str]:
        """The plan in force for the view: each field, and what the rules do with it."""
        lines = []
        for name, value in contract.advice_in(self.plan or {}).items():
            fate = f" ({self.verdicts[name]})" if name in self.verdicts else ""
            lines.append(f"{name} {advice_words(value)}{fate}")
        return lines


def _outcome(arrival: Arrival, contract: Contract, late: bool) -> RequestOutcome:
    fields = contract.advice_fields
    return RequestOutcome(
        view=arrival.view,
        advice=None if arrival.reading.plan is None else arrival.advice,
        corrected=frozenset(
            correction.field
            for correction in arrival.reading.corrections
            if correction.field in fields and correction.kind is not Fault.REFORMATTED
        ),
        late=late,
        taught=arrival.taught,
    )
