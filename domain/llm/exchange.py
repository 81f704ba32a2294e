"""What goes to a model, and what comes back."""

import math
from typing import Any, Literal

import attrs

from ..frozen import JsonObject
from ..observation import Observation
from ..text import quote


@attrs.frozen
class Message:
    """One turn of a conversation.

    Args:
        role: Who speaks.
        content: What is said.
    """

    role: Literal["system", "user", "assistant"]
    content: str


@attrs.frozen(kw_only=True)
class Prompt:
    """One request. What never changes comes first, so that a server can reuse its prefix.

    Args:
        messages: The conversation. The last is the view.
        schema: A JSON schema of the replies that are legal at this moment.
        fixed_schema: A wider one that stays the same through a match, for a provider that
            compiles or caches each schema.
        fixed_messages: How many of the first messages stay the same through a match.
        version: Names the wording, for replays.
        opening: How a right reply starts, for clients that prefill.
        max_tokens: The longest answer, thinking aside.
        observation: What the view shows, as data, for offline advisors.
        sample: Tells repetitions of one prompt apart in a cache.
        own_sample: Each repetition is a sample of its own, which a cache numbers itself.
        playbook_reply: What the contract's playbook would answer, for the `heuristic` client.
    """

    messages: tuple[Message, ...]
    schema: JsonObject | None = None
    fixed_schema: JsonObject | None = attrs.field(default=None, repr=False)
    fixed_messages: int = 0
    version: str = ""
    opening: str = ""
    max_tokens: int = 400
    observation: Observation | None = None
    sample: str = ""
    own_sample: bool = False
    playbook_reply: str | None = attrs.field(default=None, repr=False)

    @property
    def view(self) -> str:
        return self.messages[-1].content


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(
            f"a Completion's text and model must be a str, not a {type(value).__name__}"
        )
    return str(value)


def _flag(value: Any) -> bool:
    if value not in (True, False, None):
        raise TypeError(f"a Completion's truncated and cached are bools, not {quote(value)}")
    return bool(value)


def _amount(value: Any) -> float | None:
    if value is None:
        return None
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < 1e15:
        raise ValueError(
            f"a Completion's tokens, cost and seconds are 0 or more, or None, not {quote(value)}"
        )
    return number


def _count(value: Any) -> int | None:
    number = _amount(value)
    if number is not None and not number.is_integer():
        raise ValueError(f"a Completion's tokens are whole numbers, not {quote(value)}")
    return None if number is None else int(number)


@attrs.frozen
class Completion:
    """A model's text, unparsed. A count or cost that is not known is None, never 0.

    Args:
        text: What the model wrote.
        truncated: Whether a limit cut it off.
        input_tokens: All that the model read, cached input included.
        output_tokens: All that it wrote, thinking included.
        cost: What the provider charged.
        cached: Whether it came from a cache of replies, and not from the server.
        seconds: How long the request took, from a client that also spent time in a queue.
        cache_read_tokens: The part of the input that the provider read from its prompt cache.
        cache_write_tokens: The part that it wrote there, if it charges more for that.
        model: The model that the server says has answered.

    Any kind of number is converted. Nonsense raises TypeError or ValueError.

    >>> Completion("{}", input_tokens="12").input_tokens
    12
    """

    text: str = attrs.field(converter=_text)
    truncated: bool = attrs.field(default=False, converter=_flag)
    input_tokens: int | None = attrs.field(default=None, converter=_count)
    output_tokens: int | None = attrs.field(default=None, converter=_count)
    cost: float | None = attrs.field(default=None, converter=_amount)
    cached: bool = attrs.field(default=False, converter=_flag)
    seconds: float | None = attrs.field(default=None, converter=_amount)
    cache_read_tokens: int | None = attrs.field(default=None, converter=_count)
    cache_write_tokens: int | None = attrs.field(default=None, converter=_count)
    model: str | None = attrs.field(default=None, converter=attrs.converters.optional(_text))


# The author of a reply that the user wrote for a fork.
USER = "you"


@attrs.frozen(kw_only=True)
class Reply:
    """How one request ended: with a completion, or with the reason why there is none.

    Args:
        completion: What the model said.
        failure: The cause and the remedy, if there is no completion.
        timed_out: Whether the deadline passed.
        skipped: Whether it was never sent, because those before it failed.
        budget_spent: Whether it was never sent, because one of the user's caps was reached.
        retry_after: The seconds until the server is tried again, if there is a pause.
        seconds: How long it took, in wall time.
        author: In a fork, who replied, if that was not the advisor of the original match.
    """

    completion: Completion | None = None
    failure: str | None = None
    timed_out: bool = False
    skipped: bool = False
    budget_spent: bool = False
    retry_after: float | None = None
    seconds: float = 0.0
    author: str | None = None
