"""Try a model with real requests, and say what works."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.fields import object_schema
from ..domain.advisor.plan import Plan
from ..domain.advisor.probes import Probe
from ..domain.advisor.prompt import Prompter
from ..domain.errors import BudgetSpent, ProviderError, ProviderTimeout, ServerBlocked
from ..domain.frozen import JsonObject
from ..domain.llm import doctor
from ..domain.llm.doctor import CheckResult, Timing
from ..domain.llm.exchange import Completion, Message, Prompt
from ..domain.observation import Observation
from ..domain.reading import read_plan
from ..domain.reading.answer import speech_in
from ..ports.llm import LLMClient, describe

# The words do not give the answer away, so only an enforced schema can produce it.
_SCHEMA_TEST = Prompt(
    messages=(Message("user", 'Reply with a JSON object that names any colour under "colour".'),),
    schema=object_schema({"colour": {"type": "string", "enum": ["zq-7-umber"]}}),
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
            why = probe.fault(contract.advice_in(plan))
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

    def models(self, timeout: float) -> Sequence[str]: ...


@attrs.frozen
class Checkup:
    findings: Sequence[CheckResult]
    results: Sequence[ProbeResult] = ()
    timing: Timing | None = None
    listed: Sequence[str] | None = None

    @property
    def works(self) -> bool:
        return all(finding.verdict != "fail" for finding in self.findings)


@attrs.frozen(kw_only=True)
class Doctor:
    """*patience* limits each request here; *timeout* and *every* are those meant for play.

    *fits* says whether a text is JSON that meets a schema. *watch* sees each step as it ends.
    """

    llm: LLMClient
    server: Server | None
    fits: Callable[[str, JsonObject], bool]
    watch: Callable[[JsonObject], None]
    timeout: float
    every: float
    patience: float

    def examine(self, contract: Contract, probes: Sequence[Probe], strategy: str = "") -> Checkup:
        listed, llm = self._list_models(), describe(self.llm)
        first = self._first_contact(listed) if llm.is_model else []
        self._report(first)
        if any(finding.verdict == "fail" for finding in first):
            return Checkup(first, listed=listed)
        results, thought = self._probe(contract, probes, strategy)
        seconds = [result.seconds for result in results if result.completion]
        timing = Timing.of(seconds) if seconds else None
        problems = [result.why for result in results if result.plan is None]
        asked = len(results)
        of_a_model = [
            doctor.judge_thinking(thought, len(seconds), asked, wanted=llm.thinking_tokens > 0),
            doctor.judge_latency(timing, self.timeout, self.every),
        ]
        later = [
            *(of_a_model if llm.is_model else ()),
            doctor.judge_usable(asked - len(problems), asked, "".join(problems[-1:])),
            doctor.judge_score(sum(result.passed for result in results), asked),
        ]
        self._report(later)
        return Checkup([*first, *later], results, timing, listed)

    def _report(self, findings: Sequence[CheckResult]) -> None:
        for finding in findings:
            self.watch({"t": "check", **attrs.asdict(finding)})

    def _list_models(self) -> Sequence[str] | None:
        try:
            return self.server.models(self.timeout) if self.server else None
        except ProviderError:  # Many servers have no list. The first request tells the rest.
            return None

    def _first_contact(self, listed: Sequence[str] | None) -> list[CheckResult]:
        server = self.server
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
            honoured = self.fits(speech_in(text).text, _SCHEMA_TEST.schema or {})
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
