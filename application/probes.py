"""Ask a model about obvious situations, and judge its answers."""

import time
from collections.abc import Callable, Iterable, Iterator

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.plan import Plan
from ..domain.advisor.probes import Probe
from ..domain.errors import ProviderError
from ..domain.llm.exchange import Completion, Prompt
from ..domain.observation import Observation
from ..domain.reading import read_plan
from ..ports.llm import LLMClient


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
