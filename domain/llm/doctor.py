"""Judge a model server from what a few requests showed."""

import math
from collections.abc import Sequence
from difflib import get_close_matches
from statistics import median
from typing import Literal

import attrs

_USABLE_SHARE = 0.95
_FAIR_SCORE = 0.7
_HEADROOM = 1.5
_MODELS_SHOWN = 8


@attrs.frozen
class CheckResult:
    """*check* is a fixed name. A *detail* that reports trouble ends with the remedy."""

    check: str
    verdict: Literal["ok", "warn", "fail", "unknown"]
    detail: str


@attrs.frozen
class Timing:
    """Seconds of replies. The first is apart: it also pays for reading the fixed prompt."""

    first: float
    typical: float
    slowest: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Timing":
        later = seconds[1:] or seconds
        return cls(seconds[0], median(later), max(later))

    def timeout(self, current: float) -> float:
        return max(current, math.ceil(self.slowest * _HEADROOM))

    def interval(self, current: float) -> float:
        return max(current, math.ceil(self.typical * _HEADROOM))


def judge_model(model: str | None, listed: Sequence[str] | None, answered: bool) -> CheckResult:
    """*listed* is None if the server gave no list."""
    if not listed:
        if answered:
            return CheckResult("model_found", "ok", "the server lists no models, but answers")
        return CheckResult("model_found", "unknown", "the server lists no models")
    if model in listed or f"{model}:latest" in listed:
        return CheckResult("model_found", "ok", f"{model} is listed")
    nearest = get_close_matches(model or "", listed, _MODELS_SHOWN, cutoff=0)
    choices = ", ".join(nearest) + (", ..." if len(listed) > len(nearest) else "")
    if len(listed) == 1 and answered:
        return CheckResult("model_found", "ok", f"the server answers with its one model, {choices}")
    problem = f"{model} is not listed" if model else "no model is named"
    verdict: Literal["warn", "fail"] = "warn" if answered else "fail"
    return CheckResult("model_found", verdict, f"{problem}; give --model one of: {choices}")


def judge_schema(sent: bool, honoured: bool) -> CheckResult:
    if honoured:
        return CheckResult(
            "schema_honoured", "ok", "the reply held a value that only the schema gave"
        )
    cause = "the server ignored the schema" if sent else "no schema is sent this way"
    remedy = "replies are still checked, but a small model does better with one that enforces it"
    return CheckResult("schema_honoured", "warn", f"{cause}; {remedy}")


def judge_thinking(thought: int, answered: int, asked: int, *, wanted: bool) -> CheckResult:
    if not (thought or answered):
        return CheckResult("thinking_on" if wanted else "thinking_off", "unknown", "no reply came")
    if wanted and thought:
        return CheckResult("thinking_on", "ok", f"reasoning in {thought} of {asked} replies")
    if wanted:
        remedy = "use its server's profile or --llm chatml, or a model that can think"
        return CheckResult("thinking_on", "warn", f"no reasoning in {answered} replies; {remedy}")
    if not thought:
        return CheckResult("thinking_off", "ok", f"no reasoning in {answered} replies")
    return CheckResult(
        "thinking_off",
        "warn",
        f"the model reasoned in {thought} of {asked} replies, which takes time and tokens; "
        "use its server's profile or --llm chatml, or a model that does not think",
    )


def judge_latency(timing: Timing | None, timeout: float, every: float) -> CheckResult:
    if timing is None:
        return CheckResult("latency", "unknown", "no reply came")
    figures = (
        f"typically {timing.typical:.2f} s, at most {timing.slowest:.2f} s, the first "
        f"{timing.first:.2f} s, against a timeout of {timeout:g} s and an interval of {every:g} s"
    )
    if timing.typical > every:
        return CheckResult("latency", "warn", f"{figures}; use a faster model, or ask less often")
    if timing.timeout(timeout) > timeout:
        return CheckResult("latency", "warn", f"{figures}; raise the timeout")
    return CheckResult("latency", "ok", figures)


def judge_usable(usable: int, asked: int, last_problem: str) -> CheckResult:
    share = f"{usable} of {asked} requests gave a plan ({usable / asked:.0%})"
    if usable >= asked * _USABLE_SHARE:
        return CheckResult("usable_plans", "ok", share)
    return CheckResult(
        "usable_plans", "warn" if usable * 2 >= asked else "fail", f"{share}; {last_problem}"
    )


def judge_score(passed: int, asked: int) -> CheckResult:
    score = f"{passed} of {asked} obvious situations were answered well"
    if passed >= asked * _FAIR_SCORE:
        return CheckResult("probe_score", "ok", score)
    return CheckResult("probe_score", "warn", f"{score}; a larger model may do better")
