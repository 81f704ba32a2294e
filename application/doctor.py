"""Try a model with real requests, and say what works."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.fields import object_schema
from ..domain.advisor.plan import Plan
from ..domain.advisor.probes import Probe
from ..domain.advisor.prompt import Prompter
from ..domain.errors import BudgetSpent, ProviderError, ProviderTimeout, ServerBlocked
from ..domain.frozen import JsonObject, json_or_none
from ..domain.llm import doctor
from ..domain.llm.doctor import CheckResult, Timing
from ..domain.llm.exchange import Completion, Message, Prompt
from ..domain.llm.options import LIVE_TIMEOUT
from ..domain.observation import Observation
from ..domain.reading import read_plan
from ..domain.reading.answer import speech_in
from ..ports.llm import LLMClient, describe

# The words do not give the answer away, so only an enforced schema can produce it.
_COLOUR = "zq-7-umber"
_SCHEMA_TEST = Prompt(
    messages=(Message("user", 'Reply with a JSON object that names any colour under "colour".'),),
    schema=object_schema({"colour": {"type": "string", "enum": [_COLOUR]}}),
    opening='{"colour": "',
)
_FAILURES_IN_A_ROW = 3


@attrs.frozen
class ProbeResult:
    """*why* says what was wrong. *completion* is None if the request failed."""

    probe: Probe
    why: str
    seconds: float
    plan: Plan | None = None
    completion: Completion | None = None

    @property
    def passed(self) -> bool:
        return not self.why


def run_probes(
    llm: LLMClient,
    prompt_for: Callable[[Observation], Prompt],
    contract: Contract,
    probes: Iterable[Probe],
    timeout: float = 60.0,
) -> Iterator[ProbeResult]:
    """One request a probe, read and clamped as in play. A failed request is a failed probe."""
    for probe in probes:
        observation = probe.observation
        prompt = prompt_for(observation)
        started = time.perf_counter()
        try:
            completion = llm.complete(prompt, timeout=timeout)
        except ProviderError as error:
            yield ProbeResult(probe, f"no reply: {error}", time.perf_counter() - started)
            continue
        seconds = time.perf_counter() - started
        reading = read_plan(completion.text, contract, observation, truncated=completion.truncated)
        plan = reading.plan
        if plan is None:
            why = f"no plan: {reading.corrections[-1]}"
        else:
            advice = contract.advice_in(plan)
            # A playbook that goes on playing answers for all that the model leaves out.
            if contract.playbook_plays and not probe.silent:
                advice = contract.overridden(contract.advised(observation), advice) or {}
            why = probe.fault(advice)
        yield ProbeResult(probe, why, seconds, plan, completion)


class Server(Protocol):
    """What a client can tell of its server, beyond the replies.

    *thought* says whether the last call met reasoning that its text does not show.
    """

    model: str | None
    has_responded: bool
    thought: bool

    @property
    def sends_schema(self) -> bool: ...


@attrs.frozen(kw_only=True)
class Diagnosis:
    """What `doctor` found. Its attributes are the keys of the result that `--json` prints.

    Attributes:
        ok: Whether no check failed.
        checks: The verdict of each.
        asked: How many probes were asked. Of them, *usable* gave a plan and *passed* a right one.
        settings: Those to use, in *settings_file*.
        live_timeout: The timeout that real time needs, and *every* the interval.
    """

    ok: bool
    llm: str
    is_model: bool
    checks: Mapping[str, str]
    problems: Sequence[str]
    asked: int
    usable: int
    passed: int
    latency: Timing | None
    cost_per_request: float | None
    settings: JsonObject = attrs.Factory(dict)
    settings_file: str | None = None
    live_timeout: float | None
    every: float


@attrs.frozen(kw_only=True)
class Doctor:
    """*patience* limits each request here; *timeout* and *every* are those meant for play.

    *listed* has the models that the server lists, if it does. *watch* sees each step as it ends.
    """

    llm: LLMClient
    server: Server | None
    listed: Sequence[str] | None
    watch: Callable[[JsonObject], None]
    timeout: float
    every: float
    patience: float

    def examine(self, contract: Contract, probes: Sequence[Probe], strategy: str = "") -> Diagnosis:
        """All but the settings to use."""
        llm, results = describe(self.llm), list[ProbeResult]()
        findings = self._shown(self._first_contact() if llm.is_model else [])
        if all(finding.verdict != "fail" for finding in findings):
            results, thought = self._probe(contract, probes, strategy)
            findings += self._shown(self._judge(results, thought))
        timing = _timing(results)
        costs = [result.completion.cost for result in results if result.completion]
        is_priced = costs and None not in costs
        return Diagnosis(
            ok=all(finding.verdict != "fail" for finding in findings),
            llm=llm.provider,
            is_model=llm.is_model,
            checks={finding.check: finding.verdict for finding in findings},
            problems=[one.detail for one in findings if one.verdict in ("warn", "fail")],
            asked=len(results),
            usable=sum(result.plan is not None for result in results),
            passed=sum(result.passed for result in results),
            latency=timing,
            cost_per_request=sum(filter(None, costs)) / len(costs) if is_priced else None,
            live_timeout=timing.timeout(LIVE_TIMEOUT) if timing else None,
            every=timing.interval(self.every) if timing else self.every,
        )

    def _shown(self, findings: Iterable[CheckResult]) -> list[CheckResult]:
        for finding in (shown := list(findings)):
            self.watch({"t": "check", **attrs.asdict(finding)})
        return shown

    def _judge(self, results: Sequence[ProbeResult], thought: int) -> Iterator[CheckResult]:
        llm, asked = describe(self.llm), len(results)
        if llm.is_model:
            answered = sum(result.completion is not None for result in results)
            yield doctor.judge_thinking(thought, answered, asked, wanted=llm.thinking_tokens > 0)
            yield doctor.judge_latency(_timing(results), self.timeout, self.every)
        problems = [result.why for result in results if result.plan is None]
        yield doctor.judge_usable(asked - len(problems), asked, "".join(problems[-1:]))
        yield doctor.judge_score(sum(result.passed for result in results), asked)

    def _first_contact(self) -> list[CheckResult]:
        server, listed = self.server, self.listed
        model = server.model if server else None
        reachable = CheckResult("reachable", "ok", "it responds")
        try:
            text = self.llm.complete(_SCHEMA_TEST, timeout=self.patience).text
        except ProviderError as error:
            if not error.billed or isinstance(error, ProviderTimeout | BudgetSpent | ServerBlocked):
                if not (server and server.has_responded):
                    return [CheckResult("reachable", "fail", str(error))]
                found = doctor.judge_model(model, listed, answered=False)
                return [reachable, found, CheckResult("answers", "fail", str(error))]
            schema = CheckResult("schema_honoured", "unknown", str(error))
        else:
            honoured = json_or_none(speech_in(text).text) == {"colour": _COLOUR}
            schema = doctor.judge_schema(server is None or server.sends_schema, honoured)
        found = doctor.judge_model(model, listed, answered=True)
        return [reachable, found, schema] if server else [schema]

    def _probe(
        self, contract: Contract, probes: Sequence[Probe], strategy: str
    ) -> tuple[list[ProbeResult], int]:
        results: list[ProbeResult] = []
        thought = failures = 0
        prompt_for = Prompter(contract, strategy).prompt
        for result in run_probes(self.llm, prompt_for, contract, probes, self.patience):
            how = {"passed": result.passed, "why": result.why, "seconds": round(result.seconds, 3)}
            self.watch({"t": "probe", "name": result.probe.name, **how})
            results.append(result)
            aloud = result.completion and speech_in(result.completion.text).has_thought
            thought += bool(aloud or (self.server and self.server.thought))
            failures = 0 if result.completion else failures + 1
            if failures == _FAILURES_IN_A_ROW:
                break
        return results, thought


def _timing(results: Sequence[ProbeResult]) -> Timing | None:
    seconds = [result.seconds for result in results if result.completion]
    return Timing.of(seconds) if seconds else None
