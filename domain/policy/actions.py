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
    """Every action of one *kind* that takes, for each of *params*, one of the values listed.

    Put the best values first: the prompt lists only the first *shown* of each, with their *hints*.
    A `range` stands for a whole number, and is offered by its bounds.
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
Sequel: TypeAlias = Sequence[Sequence[Offer]]


@attrs.frozen
class Refusal:
    """Why a reply was turned down. *code* is from a fixed vocabulary; *reason* is for the model."""

    code: str
    reason: str


@attrs.frozen
class ActionResult:
    """What an action came to. *reason* is from the game's fixed vocabulary.

    *refused* means that it broke a rule and changed nothing.
    """

    reason: str
    refused: bool = False


@attrs.frozen
class Played:
    """A result for each action of a turn, and the story in short sentences."""

    results: Sequence[ActionResult]
    events: Sequence[str] = ()
