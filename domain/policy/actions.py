"""Actions, and the sets of them that a game offers."""

import json
from collections.abc import Collection, Mapping, Sequence
from math import prod
from typing import TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject, freeze_object

Value: TypeAlias = str | int


@attrs.frozen
class Action:
    """One thing that a player does in a turn.

    Args:
        kind: One of the manual's kinds of action.
        params: A value for each of that kind's params.

    >>> print(Action("take", {"count": 2}))
    {"kind":"take","params":{"count":2}}
    """

    kind: str
    params: JsonObject = attrs.field(factory=dict, converter=freeze_object)

    def to_dict(self) -> JsonObject:
        return {"kind": self.kind, "params": dict(self.params)}

    def __str__(self) -> str:
        return compact(self.to_dict())


def compact(value: Json) -> str:
    """The one notation of prompts, examples and rejections."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@attrs.frozen
class Offer:
    """A set of legal actions: all those of one kind whose params take the values listed.

    Args:
        kind: One of the manual's kinds of action.
        params: For each param, its legal values with the best first: words, whole numbers or
            both. A `range` is offered by its bounds.
        shown: How many of each param's values the prompt lists. All of them are legal.
            With 0, the prompt leaves the offer out.
        hints: A few words to show beside a value, or beside the kind if it has no params.

    >>> Action("bet", {"size": 20}) in Offer("bet", {"size": ["all-in", 10, 20]})
    True
    """

    kind: str
    params: Mapping[str, Sequence[Value]] = attrs.field(factory=dict)
    shown: int = 12
    hints: Mapping[Value, str] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        for name, values in self.params.items():
            if isinstance(values, str) or not values or getattr(values, "step", 1) != 1:
                raise SetupError(
                    f"the offer {self.kind!r} needs a list of one or more values for {name!r}, "
                    "or a range with no step"
                )

    @property
    def size(self) -> int:
        return prod(len(values) for values in self.params.values())

    @property
    def first(self) -> Action:
        return Action(self.kind, {name: values[0] for name, values in self.params.items()})

    def __contains__(self, action: Action) -> bool:
        return (
            action.kind == self.kind
            and action.params.keys() == self.params.keys()
            and all(is_among(action.params[name], values) for name, values in self.params.items())
        )

    def without(self, forbidden: Collection[str]) -> "Offer | None":
        """What is left once this kind, or any value, may not be one of *forbidden*."""
        params = {
            name: values if isinstance(values, range) else [v for v in values if v not in forbidden]
            for name, values in self.params.items()
        }
        if self.kind in forbidden or not all(params.values()):
            return None
        return attrs.evolve(self, params=params)


def is_among(value: object, values: Sequence[Value]) -> bool:
    """Python holds that 1, 1.0 and true are equal; a game may not."""
    if type(value) is str:
        return not isinstance(values, range) and value in values
    return type(value) is int and value in values


# One way to fill a turn. Any action of its first offers, then any of the next, is legal.
OfferSequence: TypeAlias = Sequence[Sequence[Offer]]


@attrs.frozen
class Refusal:
    """Why a reply or an action was turned down.

    Args:
        code: A word from a fixed vocabulary, for counting.
        reason: What the model is told, so that it can repair its reply.
    """

    code: str
    reason: str


@attrs.frozen
class ActionResult:
    """What came of one action.

    Args:
        reason: A word from the game's fixed vocabulary, such as "hit".
        refused: Whether the action broke a rule, and so changed nothing.
    """

    reason: str
    refused: bool = False


@attrs.frozen
class Played:
    """What came of the served player's turn.

    Args:
        results: One for each action.
        events: What happened, in short sentences for the timeline.
    """

    results: Sequence[ActionResult]
    events: Sequence[str] = ()
