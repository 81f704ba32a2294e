"""Run a bot while its model fails in each way that real ones do."""

import itertools
import json
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeAlias, TypeVar

import attrs

from ...domain.errors import ProviderError, ProviderTimeout
from ...domain.frozen import Json
from ...domain.llm.exchange import Completion, Prompt
from ...domain.text import describe_error, shorten
from ...ports.llm import LLMClient
from ..llm.stand_ins import FakeClient, ScriptedClient

T = TypeVar("T")
_Fault: TypeAlias = Callable[[Prompt, int], Completion]

_STALL_SECONDS = 0.01
_RUBBISH = (
    "",
    "As a language model, I cannot play games.",
    "<html><title>502 Bad Gateway</title></html>",
    "<think>Let me see. First",
    "\x00\x1b[2J\ud83c",
    "[" * 5000,
    '{"no such field": NaN}',
)
_WILD: tuple[Json, ...] = (10**9, -1, None, "no such option", [], {"a": [1]}, True, 0.5)


def _valid(prompt: Prompt, turn: int) -> Completion:
    return FakeClient().complete(attrs.evolve(prompt, sample=str(turn)), timeout=1)


def _down(prompt: Prompt, turn: int) -> Completion:
    raise ProviderError("fault drill: the server cannot be reached")


def _timeout(prompt: Prompt, turn: int) -> Completion:
    time.sleep(_STALL_SECONDS)
    raise ProviderTimeout("fault drill: no reply in time")


def _rubbish(prompt: Prompt, turn: int) -> Completion:
    return Completion(_RUBBISH[turn % len(_RUBBISH)])


def _truncation(prompt: Prompt, turn: int) -> Completion:
    text = _valid(prompt, turn).text
    # Long cuts come first: they are the ones that leave a plan with fields missing.
    return Completion(text[: len(text) * (9 - turn % 9) // 10], truncated=True)


def _wild(prompt: Prompt, turn: int) -> Completion:
    if prompt.schema is None:
        return _rubbish(prompt, turn)
    leaves = itertools.count(turn)

    def spoil(value: Json) -> Json:
        if isinstance(value, dict):
            return {name: spoil(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [spoil(inner) for inner in value * 3]
        at = next(leaves)
        return value if at % 2 else _WILD[at // 2 % len(_WILD)]

    return Completion(json.dumps(spoil(json.loads(_valid(prompt, turn).text))))


def _flaky(prompt: Prompt, turn: int) -> Completion:
    # Four failures in a row outlast a plan, so the bot also sees its advice end and return.
    cycle = (_valid, _down, _timeout, _rubbish, _down, _valid, _truncation, _wild)
    return cycle[turn % len(cycle)](prompt, turn)


FAULTS: Mapping[str, _Fault] = {
    "down": _down,
    "timeout": _timeout,
    "rubbish": _rubbish,
    "truncation": _truncation,
    "wild": _wild,
    "flaky": _flaky,
}
_NO_ADVICE = ("down", "timeout", "rubbish")


def _client_with(fault: _Fault) -> ScriptedClient:
    turns = itertools.count()
    return ScriptedClient([lambda prompt: fault(prompt, next(turns))])


@attrs.frozen
class DrillRun(Generic[T]):
    asked: int
    result: T


def fault_drill(
    play: Callable[[LLMClient | None], T], *, same_as_off: bool = True
) -> Mapping[str, DrillRun[T]]:
    """Call `play(llm)` with None, then with a client for each of FAULTS. Return each run.

    Fails if *play* raises, or never asks. With *same_as_off*, it must also return the same as
    with None when no advice gets through, so return something that shows how the bot played.
    """
    alone = play(None)
    runs = {"off": DrillRun(0, alone)}
    for name, fault in FAULTS.items():
        client = _client_with(fault)
        try:
            result = play(client)
        except Exception as error:
            raise AssertionError(
                f"under {name!r}, the bot raised {describe_error(error)}"
            ) from error
        if not client.prompts:
            raise AssertionError(
                f"under {name!r}, the bot never asked its model. Pass the client on, and give the "
                "Advisor a latency if the game runs faster than real time."
            )
        if same_as_off and name in _NO_ADVICE and result != alone:
            raise AssertionError(
                f"under {name!r} no advice got through, yet the bot played differently: "
                f"{shorten(repr(result), 200)}, and with no model {shorten(repr(alone), 200)}."
            )
        runs[name] = DrillRun(len(client.prompts), result)
    return runs
