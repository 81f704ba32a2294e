"""What requests use and cost, the caps on a whole run, and the rule that keeps them."""

import json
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
    """Money for a million tokens.

    Args:
        input_price: For what the model reads.
        output_price: For what it writes, thinking included.
        cached_input_price: For input from the provider's prompt cache. None is the full price.
        cache_write_factor: How many times the full price it costs to write input to that cache.
    """

    input_price: float = attrs.field(validator=_not_negative)
    output_price: float = attrs.field(validator=_not_negative)
    cached_input_price: float | None = attrs.field(default=None, validator=_not_negative)
    cache_write_factor: float = attrs.field(default=1.0, validator=_not_negative)

    def of(self, inputs: int, outputs: int, cache_reads: int = 0, cache_writes: int = 0) -> float:
        """*inputs* includes the tokens that were read from the prompt cache or written to it."""
        reads = 0 if self.cached_input_price is None else min(cache_reads, inputs)
        full = inputs - reads + cache_writes * (self.cache_write_factor - 1)
        cheap = reads * (self.cached_input_price or 0)
        return (full * self.input_price + cheap + outputs * self.output_price) / 1e6

    def at_most(self, inputs: int, outputs: int) -> float:
        return max(self.of(inputs, outputs), self.of(inputs, outputs, cache_writes=inputs))


@attrs.frozen
class Budget:
    """The most that a run may use. None is no cap.

    Args:
        max_requests: Requests, retries included.
        max_tokens: Tokens read and written, thinking included.
        max_cost: Money, in the currency of the prices.
    """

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
    """A generous guess, with no tokenizer. Hosted providers bill the schema as input."""
    size = sum(len(message.content.encode(errors="replace")) for message in prompt.messages)
    size += 0 if prompt.schema is None else len(json.dumps(prompt.schema, separators=(",", ":")))
    return math.ceil(size / _BYTES_A_TOKEN) + _TOKENS_A_MESSAGE * len(prompt.messages)


def most_spend(prompt: Prompt, prices: Prices | None) -> Spend:
    """What a request may use, if its server keeps to the cap."""
    read, written = estimate_input_tokens(prompt), prompt.max_tokens
    return Spend(1, read + written, prices.at_most(read, written) if prices else 0.0)


def priced(completion: Completion, prices: Prices | None) -> Completion:
    """With the greater of the reported cost and what the prices make it. Unknown stays None."""
    read, written = completion.input_tokens, completion.output_tokens
    if prices is None or read is None or written is None:
        return completion
    reads, writes = completion.cache_read_tokens or 0, completion.cache_write_tokens or 0
    cost = max(completion.cost or 0.0, prices.of(read, written, reads, writes))
    return attrs.evolve(completion, cost=cost)


def actual_spend(prompt: Prompt, completion: Completion, prices: Prices | None) -> Spend:
    """What a finished request used. A count that the server left out is taken at its most."""
    read, written = completion.input_tokens, completion.output_tokens
    read = estimate_input_tokens(prompt) if read is None else read
    written = prompt.max_tokens if written is None else written
    cost = priced(attrs.evolve(completion, input_tokens=read, output_tokens=written), prices).cost
    return Spend(1, read + written, cost or 0.0, unpriced=int(cost is None))


@attrs.frozen(kw_only=True)
class Usage:
    """Counts of requests, and what they took.

    A request was *usable*, *unanswered* or *invalid*, unless its game ended first.
    *fallbacks* are the decisions that the rules had to take in the model's place.

    Tokens and cost include cached replies, so that they say what such play takes, and a resumed
    run gives the same figures. *seconds* covers only the *timed* replies, which came from a server.
    """

    requests: int = 0
    usable: int = 0
    unanswered: int = 0
    invalid: int = 0
    repairs: int = 0
    fallbacks: int = 0
    clamps: int = 0
    dropped: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    uncounted: int = 0
    cost: float = 0.0
    unpriced: int = 0
    timed: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        # Rounding makes a sum the same in any order.
        return Usage(**{n: round(getattr(self, n) + getattr(other, n), 9) for n in _COUNTS})


_COUNTS = tuple(attrs.fields_dict(Usage))
