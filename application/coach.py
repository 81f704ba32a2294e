"""Ask on schedule, read what comes back, and keep the plan that is in force."""

import math
from collections.abc import Callable
from functools import partial

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.plan import Fault, Plan, Reading, Verdict
from ..domain.advisor.prompt import Prompter
from ..domain.advisor.schedule import Schedule
from ..domain.errors import SetupError, unknown_name
from ..domain.frozen import JsonObject
from ..domain.model.exchange import Prompt, Reply
from ..domain.model.health import RequestOutcome
from ..domain.model.status import Status
from ..domain.observation import Observation
from ..domain.reading import read_plan
from ..domain.structuring import unstructure
from ..domain.text import describe_error, one_line, shorten
from .monitor import Monitor
from .sources import Courier


@attrs.frozen
class _Arrival:
    view: str
    reply: Reply
    reading: Reading


class Coach:
    """The advisor's logic, for any courier. With no courier it is off.

    All but `status` and `last_exchange` belongs to the game's thread. A courier's thread only
    leaves an arrival.
    """

    def __init__(
        self,
        courier: Courier | None,
        contract: Contract,
        *,
        every: float,
        strategy: str,
        record: Callable[[JsonObject], None],
        sample: str = "",
    ) -> None:
        self.contract = contract
        self.closed = False
        self._courier = courier
        self._prompter = Prompter(contract, strategy)
        self._record = record
        self._sample = sample
        self._monitor = Monitor(contract.name, enabled=courier is not None)
        self._schedule = Schedule(every)
        self._plan: Plan | None = None
        self._judged: set[tuple[str, bool]] = set()
        self._decision = 0
        self._arrival: _Arrival | None = None
        self._now = -math.inf
        self._quiet_until = -math.inf if courier else math.inf

    def tick(self, game_seconds: float, observe: Callable[[], Observation]) -> Plan | None:
        """The plan in force, if any. Calls *observe* only when a request is due.

        A clock that cannot be read (None) counts as a pause.
        """
        try:
            if self._now <= game_seconds < self._quiet_until:
                self._now = game_seconds
                return self._plan
        except TypeError:
            if game_seconds is None:
                return self._plan
            raise
        if self._courier is not None and math.isfinite(game_seconds):
            self._advance(self._courier, float(game_seconds), observe)
        return self._plan

    def adopt(self, field: str) -> None:
        """Say that the rules follow *field*. It counts once a plan, so call it on every tick."""
        self.judge(Verdict(field, adopted=True))

    def veto(self, field: str, reason: str = "") -> None:
        """Say that the rules overrule *field*, and why. It counts once a plan."""
        self.judge(Verdict(field, adopted=False, reason=shorten(one_line(str(reason)), 200)))

    def judge(self, verdict: Verdict) -> None:
        if (verdict.field, verdict.adopted) in self._judged:
            return
        if verdict.field not in self.contract.fields:
            raise SetupError(unknown_name("field", verdict.field, self.contract.fields))
        self._judged.add((verdict.field, verdict.adopted))
        self._monitor.judged(verdict)
        self._note("verdict", **attrs.asdict(verdict))

    def status(self) -> Status:
        plan, age = self._plan, self._now - self._schedule.observed_at
        fresh = plan is not None and math.isfinite(age)
        return attrs.evolve(self._monitor.status, plan=plan, plan_age=age if fresh else None)

    def last_exchange(self) -> Status:
        """As `status`, but its plan is what the last reply came to, in force or not."""
        return self._monitor.status

    def close(self) -> None:
        """Stop at once. A request in flight is abandoned, and the client stays open."""
        if self._courier is not None:
            self._courier.close()
        self._courier, self._plan, self.closed = None, None, True

    def _advance(self, courier: Courier, now: float, observe: Callable[[], Observation]) -> None:
        if self._schedule.went_back(self._now, now):
            self._schedule = self._schedule.restarted()
            courier.poll(math.inf)
        self._now = now
        poll_at = self._land(courier)
        if now >= self._schedule.due_at:
            self._ask(courier, observe)
            poll_at = self._land(courier)
        if self._plan is not None and now >= self._schedule.stale_at:
            self._plan = None
            self._note("stale")
        self._quiet_until = min(poll_at, self._schedule.next_change(now))
        if self._arrival is not None:  # It came just now, and we overwrote its wake-up call.
            self._quiet_until = -math.inf

    def _ask(self, courier: Courier, observe: Callable[[], Observation]) -> None:
        self._schedule = self._schedule.asked(self._now)
        try:
            observation = observe()
            if not isinstance(observation, Observation):
                raise TypeError(f"it returned a {type(observation).__name__}, not an Observation")
            prompt = self._prompter.prompt(observation, self._sample)
        except Exception as error:
            reason = f"observe() failed, so nothing was asked: {describe_error(error)}"
            self._schedule = self._schedule.answered(with_plan=False)
            self._monitor.failed(reason)
            self._note("skipped", reason=reason)
            return
        self._decision += 1
        self._monitor.asked(prompt.view)
        self._note(
            "ask",
            decision=self._decision,
            prompt_version=prompt.version,
            view=prompt.view,
            observation=observation.to_dict(),
        )
        courier.send(prompt, self._now, partial(self._receive, prompt, observation))

    def _receive(self, prompt: Prompt, observation: Observation, reply: Reply) -> None:
        """Runs on the courier's thread, so that reading a long reply costs the game nothing."""
        completion = reply.completion
        reading = Reading(None)
        if completion is not None:
            reading = read_plan(completion.text, self.contract, observation, completion.truncated)
        # One unusable reply is not an outage while the plan before it lasts to the next one.
        covered = self._schedule.stale_at > self._schedule.asked_at + self._schedule.every
        if completion is None:
            self._monitor.failed(reply.failure or "no reply", reply)
        elif reading.plan is None:
            reason = f"unusable reply: {'; '.join(map(str, reading.corrections[-3:]))}"
            self._monitor.failed(reason, reply, reading.corrections, down=not covered)
        else:
            self._monitor.succeeded(reply, reading.plan, reading.corrections)
        self._arrival = _Arrival(prompt.view, reply, reading)
        self._quiet_until = -math.inf

    def _land(self, courier: Courier) -> float:
        poll_at = courier.poll(self._now)
        arrival = self._arrival
        if arrival is None:
            return poll_at
        self._arrival = None
        plan = arrival.reading.plan
        self._monitor.reviewed(self._episode(arrival))
        self._schedule = self._schedule.answered(with_plan=plan is not None)
        if plan is not None:
            self._plan = plan
            self._judged.clear()
        self._note(
            "reply",
            decision=self._decision,
            reply=unstructure(arrival.reply),
            plan=plan,
            corrections=[correction.to_dict() for correction in arrival.reading.corrections],
        )
        return poll_at

    def _episode(self, arrival: _Arrival) -> RequestOutcome:
        plan, fields = arrival.reading.plan, self.contract.advice_fields
        return RequestOutcome(
            view=arrival.view,
            advice=plan and {name: plan[name] for name in fields if name in plan},
            corrected=frozenset(
                correction.field
                for correction in arrival.reading.corrections
                if correction.field in fields and correction.kind is not Fault.REFORMATTED
            ),
            late=arrival.reply.timed_out
            or self._now > self._schedule.asked_at + self._schedule.every,
        )

    def _note(self, kind: str, **details: object) -> None:
        now = self._now if math.isfinite(self._now) else None
        self._record({"t": kind, "game_seconds": now, **details})
