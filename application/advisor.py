"""The advisor that a bot embeds: it asks on schedule, reads the reply, and keeps the plan.

Which thread owns what:

- The game's thread calls `tick`, `adopt`, `veto` and `close`. It observes, writes the prompt,
  lands replies and makes every record.
- A source's thread, in live play, calls only `_receive`, which reads the reply and leaves it in
  the state as an arrival.
- Any thread may call `status`, and one may call `has_ticked`.

They share one frozen `AdvisorState`, which `_change` replaces under a lock. An idle `tick`
takes no lock: it compares the time with `_quiet_until`, which every change brings up to date.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import attrs

from ..domain.advisor.checks import check_facts
from ..domain.advisor.contract import LAST_PLAN, Contract
from ..domain.advisor.plan import Plan, Reading, Verdict
from ..domain.advisor.prompt import Prompter
from ..domain.advisor.schedule import DEFAULT_INTERVAL, Schedule
from ..domain.advisor.state import AdvisorState, Arrival, Script
from ..domain.errors import SetupError, unknown_name
from ..domain.frozen import JsonObject
from ..domain.llm.activity import Activity
from ..domain.llm.exchange import USER, Prompt, Reply
from ..domain.llm.options import ModelOptions, default_timeout
from ..domain.llm.status import BotErrors, Status
from ..domain.observation import Observation
from ..domain.policy.strategy import StrategySpec
from ..domain.reading import read_plan
from ..domain.replay.records import (
    AskRecord,
    ForbiddenRecord,
    Header,
    ReplyRecord,
    SkippedRecord,
    StaleRecord,
    VerdictRecord,
)
from ..domain.text import describe_error, one_line, shorten
from ..ports import ClosesOnExit
from ..ports.llm import LLMClient, describe
from ..ports.replay import ReplaySink
from .playbook_beneath import PlaybookBeneath, link_beneath
from .recorder import Recorder
from .sources import Link, RecordedSource, ReplySource, Request, source_for
from .threads import after_fork

log = logging.getLogger("warcoach")

# A bot may add its own facts only once it has started, so the first check is a lenient one.
_FACT_CHECKS = 2


class Advisor(ClosesOnExit):
    """A model's advice for a game that cannot wait for it. Call `tick` on every game tick.

    Args:
        llm: The client, as from `connect`. With None the advisor is off.
        contract: What a plan may say, and what the model is told.
        every: Game seconds between requests. With None it asks when something that the contract
            watches has changed, and then observes every 4 s. Only one request is ever in flight.
        timeout: The deadline of a request, in wall seconds, retries included. It holds even for
            a client that ignores it. The default is 8, or 300 with a *latency*.
        strategy: The player's own words, for the prompt.
        sink: Where to record each view, reply and verdict.
        latency: For a simulation that runs faster than real time. `tick` then waits for each
            reply, and lands it this many game seconds later, so that a match repeats exactly.
        observe_every: The game seconds between the observations of a playbook, which has no thread
            and no *latency*. With 0, each tick gives its advice for that very moment.
        link: For a match that warcoach runs. It replaces the client and all the settings.

    >>> import warcoach
    >>> from warcoach.testing import ScriptedClient
    >>> contract = Contract(name="colony", fields={"stance": warcoach.Choice(options=["grow"])})
    >>> with Advisor(ScriptedClient([{"stance": "grow"}]), contract, latency=2.0) as advisor:
    ...     [advisor.tick(second, Observation) for second in range(3)]
    [None, None, {'stance': 'grow'}]
    """

    def __init__(
        self,
        llm: LLMClient | None,
        contract: Contract,
        every: float | None = DEFAULT_INTERVAL,
        timeout: float | None = None,
        *,
        strategy: StrategySpec | str = "",
        sink: ReplaySink | None = None,
        latency: float | None = None,
        observe_every: float = 0.0,
        link: Link | None = None,
    ) -> None:
        if not isinstance(contract, Contract):
            raise SetupError("contract must be a Contract, as from load_contract()")
        live = latency is None
        timeout = default_timeout(live=live) if timeout is None else timeout
        options = ModelOptions(
            every=every, timeout=timeout, latency=latency or 0, strategy=strategy
        )
        if describe(llm).provider == "heuristic":
            options = options.at_once(observe_every)
        self.llm, self._recorder = llm, Recorder(sink, background=live)
        link = link or Link(source_for(llm, latency), options, self._recorder.write)
        source, options = link.source, link.options
        if levers := [name for name, _ in options.strategy.levers()]:
            raise SetupError(
                f"the strategy sets {levers[0]}, but an advisor has no levers and takes only a "
                "strategy's text. To rule advice out, leave it out of the contract or the options."
            )
        if contract.playbook_plays and options.observe_every is not None:  # There is no model.
            contract = attrs.evolve(contract, playbook_plays=False)
        self.contract = contract = contract.with_strategy(options.strategy.text)
        self.closed = False
        self.title: str | None = None  # what `publish` was told to call it
        self.on_verdict: Callable[[Verdict], None] | None = None
        self.errors = BotErrors()
        self.on_close: Callable[[], None] | None = None
        self._source, self.options, self._write = source, options, link.write
        self._prompter = Prompter(contract, options.strategy.text)
        self._lock = threading.Lock()
        status = Status(state="waiting" if source else "off")
        every = options.every or (None if contract.asks_on_change else DEFAULT_INTERVAL)
        schedule = Schedule(every=every, observe_every=options.observe_every)
        held = [0] * len(contract.playbook)
        self._state = AdvisorState(schedule=schedule, activity=Activity(status), held=held)
        self._script = Script()
        self._facts_checked = 0 if contract.playbook or contract.watch else _FACT_CHECKS
        self._plan: Plan | None = None
        self._now, self._ticked = -math.inf, False
        self._quiet_until = -math.inf if source else math.inf
        self._beneath: PlaybookBeneath | None = None
        if source and contract.playbook_plays:
            second = Advisor(None, contract, link=link_beneath(link, observe_every))
            self._beneath = PlaybookBeneath(second, contract)
            self._state = self._state.over(second._state)
        after_fork(self, Advisor._forget_request)
        text = options.strategy.text
        self._recorder.write(
            Header(contract=contract.to_dict(), every=options.every, strategy=text)
        )

    def follow(self, script: Script, beneath: Script) -> None:
        """Decide as an older replay did. A match calls this before the first tick."""
        self._script, self._facts_checked = script, _FACT_CHECKS
        if self._beneath:
            self._beneath.advisor.follow(beneath, Script())

    def set_observe_every(self, seconds: float) -> None:
        """For a game that is handed an advisor. It changes nothing for a model."""
        if self._beneath:
            self._beneath.advisor.set_observe_every(seconds)
        elif self.options.observe_every is not None:
            self.options = self.options.at_once(seconds)
            self._change(AdvisorState.paced, seconds)

    def _forget_request(self) -> None:
        """In a forked child no reply is coming, and no lock will be let go."""
        self._lock = threading.Lock()
        self._change(AdvisorState.abandoned)

    def tick(self, game_seconds: float, observe: Callable[[], Observation]) -> Plan | None:
        """The plan in force, if any. It never raises because of the model.

        Args:
            game_seconds: The time since the match began. None counts as a pause.
            observe: Says what the player knows now. It is called only when a request may be due,
                and every 4 s while a plan is in force that the playbook could come to forbid.
                While a playbook plays, it is called as *observe_every* says.
        """
        try:
            if self._now <= game_seconds < self._quiet_until:
                self._now = game_seconds
                if self._beneath is None:
                    return self._plan
                return self._over(self._beneath, game_seconds, observe)
        except TypeError:
            if game_seconds is not None:
                raise
            game_seconds = math.nan
        self._ticked, observe = True, cache(observe) if self._beneath else observe
        if self._source is not None and math.isfinite(game_seconds):
            self._advance(self._source, float(game_seconds), observe)
        return self._over(self._beneath, game_seconds, observe) if self._beneath else self._plan

    def _over(
        self, beneath: PlaybookBeneath, now: float, observe: Callable[[], Observation]
    ) -> Plan | None:
        joined = beneath.tick(now, observe, self._plan)
        if beneath.advisor._state is not self._state.playbook:
            self._change(AdvisorState.over, beneath.advisor._state)
        return joined

    def adopt(self, field: str, waits_for: str = "") -> None:
        """Say that the rules follow *field*. It counts once a plan, so call it on every tick.

        If it is not so yet, say what it *waits_for*, and the model is told that it is under way.
        """
        reason = waits_for and shorten(one_line(str(waits_for)), 200)
        self.judge(Verdict(field, adopted=True, reason=reason, under_way=bool(reason)))

    def veto(self, field: str, reason: str = "") -> None:
        """Say that the rules overrule *field*, and why. It counts once a plan."""
        self.judge(Verdict(field, adopted=False, reason=shorten(one_line(str(reason)), 200)))

    def judge(self, verdict: Verdict) -> None:
        """`adopt` or `veto`, as *verdict* says."""
        if not (concerned := [one for one in self._givers(verdict.field) if one._is_news(verdict)]):
            return
        if verdict.field not in self.contract.fields:
            raise SetupError(unknown_name("field", verdict.field, self.contract.fields))
        if self._source is None:
            return
        if self.on_verdict:
            self.on_verdict(verdict)
        for one in concerned:
            one._count(verdict)

    def _givers(self, field: str) -> "list[Advisor]":
        """Those whose advice the game has in *field*: this advisor, the playbook's, or both."""
        if self._beneath is None:
            return [self]
        if field not in (self._state.plan or ()) or self.options.only not in (None, field):
            return [self._beneath.advisor]
        return [self, self._beneath.advisor] if self._beneath.shares(field) else [self]

    def _is_news(self, verdict: Verdict) -> bool:
        return not ((known := self._state.verdicts.get(verdict.field)) and verdict.repeats(known))

    def _count(self, verdict: Verdict) -> None:
        now, again = max(0.0, self._now), (verdict.field, verdict.adopted) in self._state.counted
        self._change(AdvisorState.ruled, verdict, now)
        told: dict[str, Any] = attrs.asdict(verdict) | {"under_way": verdict.under_way or None}
        self._write(VerdictRecord(game_seconds=now, again=again or None, **told))

    def note_error(self, error: BaseException | str) -> None:
        """Say that the bot raised *error* and plays on, so that the console shows it."""
        last = shorten(one_line(error), 300) if isinstance(error, str) else describe_error(error)
        count = self.errors.count + 1
        self.errors = attrs.evolve(self.errors, count=count, last=last, at=time.time())

    def note_stop(self, reason: str) -> None:
        """Say that the bot has stopped playing, though its match goes on."""
        self.errors = attrs.evolve(self.errors, stopped=shorten(one_line(reason), 300))

    def due_in(self) -> float:
        """The most game seconds until the next request."""
        return max(0.0, self._state.schedule.due_at - max(0.0, self._now))

    def status(self) -> Status:
        """How the model is doing, with the plan in force. Safe from any thread."""
        return self._state.status(self._now, self.contract)

    def last_exchange(self) -> Status:
        """As `status`, but its plan is what the last reply came to, in force or not."""
        return self._state.activity.status

    def snapshot(self) -> tuple[AdvisorState, float]:
        """Its state and its game time, for a copy in another process to `mirror`."""
        return self._state, self._now

    def mirror(self, state: AdvisorState | None, now: float) -> None:
        """Stand where another advisor stands. With no *state*, only time has passed."""
        self._state, self._now = state or self._state, now
        if self._beneath:
            self._beneath.advisor.mirror(state and state.playbook, now)

    def has_ticked(self) -> bool:
        """Whether `tick` was called since this was last asked. It makes one tick a slow one.

        A headless tick waits for its reply, so a request that is still out counts as one.
        """
        ticked, self._ticked, state = self._ticked, False, self._state
        self._quiet_until = -math.inf
        return ticked or (state.in_flight and state.arrival is None)

    def close(self) -> None:
        """Stop at once. A request in flight is abandoned. The client and the sink stay open."""
        if self._source is not None:
            self._source.close()
        self._source, self._beneath, self.closed = None, None, True
        self._change(AdvisorState.expired)
        self._recorder.close()
        if self.on_close:
            self.on_close()

    def _advance(self, source: ReplySource, now: float, observe: Callable[[], Observation]) -> None:
        before, self._now = self._now, now
        self._change(AdvisorState.ticked, before, now)
        self._land(now)
        may_ask = now >= self._state.look_at
        if (may_ask or now >= self._state.check_at) and (
            seen := self._observe(now, observe, may_ask)
        ):
            self._end_forbidden(now, seen)
            if may_ask:
                self._ask_if_due(source, now, seen)
                self._land(now)
        if now >= self._state.stale_at:
            self._change(AdvisorState.expired)
            self._write(StaleRecord(game_seconds=now))

    def _observe(
        self, now: float, observe: Callable[[], Observation], may_ask: bool
    ) -> Observation | None:
        try:
            observation = observe()
            if not isinstance(observation, Observation):
                raise TypeError(f"it returned a {type(observation).__name__}, not an Observation")
        except Exception as error:
            self._change(AdvisorState.observed, now, None)
            if may_ask:
                self._skip(now, error)
            return None
        holding = [rule.holds(observation) for rule in self.contract.playbook]
        self._change(AdvisorState.observed, now, holding)
        if may_ask and self._facts_checked < _FACT_CHECKS:
            self._facts_checked += 1
            check_facts(self.contract, observation, strict=self._facts_checked == _FACT_CHECKS)
        return observation

    def _skip(self, now: float, error: Exception) -> None:
        reason = f"observe() failed, so nothing was asked: {describe_error(error)}"
        self._change(AdvisorState.skipped, now, reason, time.time())
        self._write(SkippedRecord(game_seconds=now, reason=reason))

    def _end_forbidden(self, now: float, observation: Observation) -> None:
        plan, script = self._state.plan, self._script
        if plan is None or not self._state.bound:
            return
        scripted = now <= script.until
        left = (
            script.left.get(now, plan) if scripted else self.contract.permitted(plan, observation)
        )
        if left != plan:
            self._change(AdvisorState.narrowed, left, self.contract)
            ended = [name for name in self.contract.advice_in(plan) if left.get(name) != plan[name]]
            kept: JsonObject = self._state.plan or {}
            self._write(ForbiddenRecord(game_seconds=now, fields=ended, plan=kept))

    def _ask_if_due(self, source: ReplySource, now: float, observation: Observation) -> None:
        contract, state = self.contract, self._state
        watched, script, advised = contract.watched(observation), self._script, ""
        if contract.show_last_plan:
            observation = observation.with_facts({LAST_PLAN: state.last_plan(contract)})
        if self.options.observe_every is not None:
            advised = repr(contract.advised(observation))  # As text, the order of counts matters.
        is_due = state.schedule.is_due(now, watched, advised)
        if not (now in script.asks if now <= script.until else is_due):
            self._change(AdvisorState.looked, now)
            return
        try:
            prompt = self._prompter.prompt(observation, self.options.sample)
        except SetupError as error:
            self._skip(now, error)
            return
        self._change(AdvisorState.asked, now, prompt.view, watched, advised)
        number = self._state.decision
        self._write(
            AskRecord(
                game_seconds=now,
                decision=number,
                prompt_version=prompt.version,
                view=prompt.view,
                observation=observation,
            )
        )
        request = Request(prompt, self.options.timeout, number, game_seconds=now)
        source.send(request, partial(self._receive, prompt, observation))

    def _receive(
        self, prompt: Prompt, observation: Observation, reply: Reply | None, lands_at: float
    ) -> None:
        """In live play this is on the source's thread, so a long reply costs the game nothing."""
        reading = Reading(None)
        if self.options.observe_every is not None:
            lands_at = self._now + self.options.latency
        if reply and (said := reply.completion):
            # The user's own plan in a fork may be there to show what forbidden advice costs.
            forbids = reply.author != USER
            is_scripted = self._now <= self._script.until
            recorded = self._script.readings.get(self._state.decision) if is_scripted else None
            reading = recorded or read_plan(
                said.text, self.contract, observation, said.truncated, forbids=forbids
            )
        advice = self.contract.advice_in(reading.plan or {})
        taught = bool(advice) and advice == self.contract.advised(observation)
        arrival = Arrival(prompt.view, reply, reading, advice, lands_at, taught)
        self._change(AdvisorState.arrived, arrival, time.time())

    def _land(self, now: float) -> None:
        arrival = self._state.arrival
        if arrival is None or now < arrival.lands_at:
            return
        self._change(AdvisorState.landed, now, self.contract)
        self._write(
            ReplyRecord(
                game_seconds=now,
                decision=self._state.decision,
                reply=arrival.reply,
                plan=arrival.reading.plan,
                corrections=arrival.reading.corrections,
            )
        )

    def _change(self, transition: Callable[..., AdvisorState], *arguments: object) -> None:
        with self._lock:
            before = self._state
            self._state = after = transition(before, *arguments)
            if after.plan is not before.plan:  # A game knows a new plan by its identity.
                self._plan = _narrowed(after.plan, self.options.only)
            self._quiet_until = after.quiet_until if self._source else math.inf
        # Outside the lock: a slow log handler on one thread must not hold up a tick.
        is_replayed = isinstance(self._source, RecordedSource)  # It was all logged at the time.
        for level, text in () if is_replayed else after.activity.news(before.activity):
            getattr(log, level)("%s: %s", self.contract.name, text)


def _narrowed(plan: Plan | None, only: str | None) -> Plan | None:
    """What the game gets of *plan*: all of it, or *only* that field."""
    if plan is None or only is None:
        return plan
    return Plan({name: value for name, value in plan.items() if name == only})
