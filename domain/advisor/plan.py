"""A clamped plan, and the record of what was changed to make it."""

from enum import StrEnum

import attrs

from ..frozen import FrozenDict, Json, JsonObject


class Plan(FrozenDict):
    """Advice within its contract's limits: a read-only mapping. Dropped fields are absent."""

    __slots__ = ()


class Fault(StrEnum):
    """Why a value was changed. These are the only counter names."""

    OUT_OF_RANGE = "out_of_range"
    OVER_TOTAL = "over_total"
    TOO_LONG = "too_long"
    REFORMATTED = "reformatted"

    WRONG_TYPE = "wrong_type"
    NOT_OFFERED = "not_offered"
    DUPLICATE = "duplicate"
    TOO_MANY = "too_many"
    VETOED = "vetoed"
    FORBIDDEN = "forbidden"
    INCOMPLETE = "incomplete"
    UNKNOWN_FIELD = "unknown_field"
    UNFINISHED = "unfinished"
    CONFLICTING = "conflicting"
    NO_ADVICE = "no_advice"


_CLAMPS = frozenset({Fault.OUT_OF_RANGE, Fault.OVER_TOTAL, Fault.TOO_LONG, Fault.REFORMATTED})

WHOLE_REPLY = "(reply)"


@attrs.frozen
class Correction:
    """One change that the reader or the clamp made to a reply.

    Attributes:
        field: A field of the contract, or "(reply)". It is never the model's text.
        kind: The class of fault, for counting.
        reason: What was changed, in words.
    """

    field: str
    kind: Fault
    reason: str

    @property
    def dropped(self) -> bool:
        """True if a value was thrown away, False if it was moved within its limits."""
        return self.kind not in _CLAMPS

    def to_dict(self) -> JsonObject:
        return {"field": self.field, "kind": self.kind.value, "reason": self.reason}

    def __str__(self) -> str:
        return self.reason if self.field == WHOLE_REPLY else f"{self.field}: {self.reason}"


@attrs.frozen
class Reading:
    """What a reply came to.

    Attributes:
        plan: The clamped plan. One with no advice in it, perhaps empty, is silence. None means
            that the reply is unusable, and the last correction says why.
        corrections: Each change that was made.
    """

    plan: Plan | None
    corrections: tuple[Correction, ...] = ()


@attrs.frozen
class Verdict:
    """What the rules did with one field of the plan in force.

    Args:
        field: A field of the contract.
        adopted: True if they follow it, False if they veto it.
        reason: Why, for people and for the model. If it is *under_way*, what it waits for.
        under_way: True if it is adopted, but is not so yet.
    """

    field: str
    adopted: bool = attrs.field(converter=bool)
    reason: str = ""
    under_way: bool = False

    def __str__(self) -> str:
        if not self.adopted:
            return f"vetoed: {self.reason or 'no'}"
        return f"under way: waits for {self.reason}" if self.under_way else "followed"

    def repeats(self, last: "Verdict") -> bool:
        """Whether this tells nothing new. Another reason for a veto is no news."""
        if self.under_way or last.under_way:
            return self == last
        return self.adopted == last.adopted


def advice_words(value: Json) -> str:
    """One field's value, in few words.

    >>> advice_words({"farm": 5, "guard": 3}), advice_words(["hut", "wall"])
    ('5 farm, 3 guard', 'hut, wall')
    """
    if isinstance(value, dict):
        return ", ".join(f"{share} {part}" for part, share in value.items())
    return ", ".join(value) if isinstance(value, list) else str(value)
