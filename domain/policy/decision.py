"""How one turn's actions came about."""

from collections.abc import Sequence
from typing import Literal

import attrs

from ..frozen import JsonObject
from ..model.exchange import Message, Reply
from ..structuring import unstructure
from .actions import Action, Refusal


@attrs.frozen
class Attempt:
    """One request. With no *refusal*, its reply was either accepted or a failure."""

    reply: Reply
    refusal: Refusal | None = None


@attrs.frozen(kw_only=True)
class TurnDecision:
    """*source* is "rules" with no model, and "forced" when there was nothing to choose.

    *view* is what the model was shown of this turn, after the constant *prefix*.
    """

    round: int
    actor: str
    schema_version: str
    prompt_version: str
    view: str
    source: Literal["model", "fallback", "rules", "forced"]
    actions: Sequence[Action]
    attempts: Sequence[Attempt] = ()
    prefix: Sequence[Message] = ()

    def to_dict(self) -> JsonObject:
        """All but the prefix, which a replay holds once."""
        return {
            **attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("prefix")),
            "actions": [action.to_dict() for action in self.actions],
            "attempts": [unstructure(attempt) for attempt in self.attempts],
        }
