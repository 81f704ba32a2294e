"""Caps on a whole run, and the rule that keeps them."""

import math
from typing import Any

import attrs

from ..errors import SetupError
from .exchange import Completion, Prompt

# Prose runs to about 4 bytes a token; codes, numbers and JSON are denser.
_BYTES_A_TOKEN = 2.5
_TOKENS_A_MESSAGE = 8


def _not_negative(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise SetupError(f"{field.name} must be a number, 0 or more, not {value!r}.")


@attrs.frozen
class Spend:
    """What requests used. *unpriced* counts those whose cost is unknown, and not in *cost*."""

    requests: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.requests + other.requests,
            self.tokens + other.tokens,
            self.cost + other.cost,
            self.unpriced + other.unpriced,
        )

    def __sub__(self, other: "Spend") -> "Spend":
        return self + Spend(-other.requests, -other.tokens, -other.cost, -other.unpriced)


@attrs.frozen
class Prices:
    """Money for a million tokens."""

    input_price: float = attrs.field(validator=_not_negative)
    output_price: float = attrs.field(validator=_not_negative)

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


@attrs.frozen
class Budget:
    """The most that a run may use. None is no cap."""

    max_requests: int | None = attrs.field(default=None, validator=_not_negative)
    max_tokens: int | None = attrs.field(default=None, validator=_not_negative)
    max_cost: float | None = attrs.field(default=None, validator=_not_negative)

    def refusal(self, used: Spend, wanted: Spend) -> str | None:
        """Why a request that may take *wanted* must not be made, or None if it fits."""
        after = used + wanted
        if self.max_requests is not None and after.requests > self.max_requests:
            return f"the budget of {self.max_requests} requests is spent; raise --max-requests"
        if self.max_tokens is not None and after.tokens > self.max_tokens:
            return (
                f"the budget of {self.max_tokens} tokens is spent: {used.tokens} are used, and a "
                f"request may take {wanted.tokens}; raise --max-tokens"
            )
        if self.max_cost is None:
            return None
        if used.unpriced:
            return (
                "the provider did not report a cost, so the money budget cannot be kept; "
                "set --input-price and --output-price"
            )
        # The margin absorbs the rounding of many small sums.
        if after.cost > self.max_cost * (1 + 1e-9):
            return (
                f"the money budget of {self.max_cost:g} is spent: {used.cost:.4g} is used, and a "
                f"request may cost {wanted.cost:.4g}; raise --max-cost"
            )
        return None


def estimate_input_tokens(prompt: Prompt) -> int:
    """A generous guess, with no tokenizer."""
    size = sum(len(message.content.encode(errors="replace")) for message in prompt.messages)
    return math.ceil(size / _BYTES_A_TOKEN) + _TOKENS_A_MESSAGE * len(prompt.messages)


def priced(completion: Completion, prices: Prices | None) -> Completion:
    """Fill in the cost. What the provider reported stands, and an unknown cost stays None."""
    read, written = completion.input_tokens, completion.output_tokens
    if completion.cost is not None or prices is None or read is None or written is None:
        return completion
    return attrs.evolve(completion, cost=prices.of(read, written))


def actual_spend(prompt: Prompt, completion: Completion, prices: Prices | None) -> Spend:
    """What a finished request used. A count that the server left out is taken at its most."""
    read, written = completion.input_tokens, completion.output_tokens
    read = estimate_input_tokens(prompt) if read is None else read
    written = prompt.max_tokens if written is None else written
    if completion.cost is not None:
        return Spend(1, read + written, completion.cost)
    if prices is not None:
        return Spend(1, read + written, prices.of(read, written))
    return Spend(1, read + written, unpriced=1)
