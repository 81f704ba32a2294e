"""What goes to a model, and what comes back."""

from typing import Literal

import attrs

from ..frozen import JsonObject
from ..observation import Observation


@attrs.frozen
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@attrs.frozen(kw_only=True)
class Prompt:
    """One request. What never changes comes first, so that a server can reuse its prefix.

    *opening* is how a right reply starts, for clients that prefill. *observation* is what the
    last message shows, as data, for offline advisors. *sample* tells repetitions of one prompt
    apart: it belongs in a cache key when sampling is random. *playbook_reply* is what the
    contract's playbook would answer, which is all that the `heuristic` client says.
    """

    messages: tuple[Message, ...]
    schema: JsonObject | None = None
    version: str = ""
    opening: str = ""
    max_tokens: int = 400
    observation: Observation | None = None
    sample: str = ""
    playbook_reply: str | None = attrs.field(default=None, repr=False)

    @property
    def view(self) -> str:
        return self.messages[-1].content


@attrs.frozen
class Completion:
    """A model's text, unparsed. A count or cost that is not known is None, never 0.

    *seconds* is how long the request took, from a client that also spent time in a queue.
    """

    text: str
    truncated: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cached: bool = False
    seconds: float | None = None


@attrs.frozen(kw_only=True)
class Reply:
    """How one request ended: with a completion, or with the reason why there is none.

    In a fork, *author* says who replied, if that was not the advisor of the original match.
    """

    completion: Completion | None = None
    failure: str | None = None
    timed_out: bool = False
    seconds: float = 0.0
    author: str | None = None
