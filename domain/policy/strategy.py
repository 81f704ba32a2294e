"""A strategy: words for the model, and levers that bind the model and the rules alike."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import FrozenDict, JsonObject
from ..structuring import converted_by
from ..text import quote

MAX_TEXT_CHARS = 4_000
MAX_ENTRIES = 200
COMMON_KEYS = ("text", "forbidden", "notes")

LeverValue: TypeAlias = str | float | bool


@attrs.frozen(init=False)
class StrategySpec:
    """How a player wants a game played: words for the model, and levers that are rules.

    Args:
        text: Plain language. Only a model reads it.
        forbidden: Kinds of action, or values such as a spell, that may not be used.
        notes: Whether each actor may leave itself a short note for its next turn.
        values: The game's own levers, as its `Manual` declares them. None leaves one unset.
        **levers: The same, as keywords.

    >>> strategy = StrategySpec("Play tight.", max_bet=20)
    >>> strategy.get("max_bet"), strategy.get("style", "steady")
    (20, 'steady')
    """

    text: str
    forbidden: Sequence[str]
    notes: bool
    values: Mapping[str, LeverValue]

    def __init__(
        self,
        text: str = "",
        *,
        forbidden: Sequence[str] = (),
        notes: bool = False,
        values: Mapping[str, LeverValue | None] = FrozenDict(),
        **levers: LeverValue | None,
    ) -> None:
        values = {**values, **levers}
        _expect(isinstance(text, str), "text", "text in quotes", text)
        _expect(isinstance(notes, bool), "notes", "true or false", notes)
        listed = not isinstance(forbidden, str) and isinstance(forbidden, Sequence | set)
        names = listed and all(isinstance(name, str) for name in forbidden)
        _expect(names, "forbidden", 'a list of names, such as ["charge"]', forbidden)
        for name, value in values.items():
            plain = isinstance(value, str | int | None)
            finite = isinstance(value, float) and math.isfinite(value)
            _expect(plain or finite, name, "a word, a number, true or false", value)
        if len(text) > MAX_TEXT_CHARS:
            raise SetupError(f"the strategy is longer than {MAX_TEXT_CHARS:,} characters")
        if len(forbidden) + len(values) > MAX_ENTRIES:
            raise SetupError(f"the strategy sets or forbids more than {MAX_ENTRIES} things")
        given = FrozenDict({name: value for name, value in values.items() if value is not None})
        self.__attrs_init__(text, tuple(forbidden), notes, given)

    def get(self, lever: str, default: Any = None) -> Any:
        """The value of one of the game's own levers, or *default* if it is not set."""
        return self.values.get(lever, default)

    def levers(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Each lever that is set, `forbidden` included, with its value in words."""
        for name, value in self.values.items():
            yield name, [str(value).lower() if isinstance(value, bool) else str(value)]
        if self.forbidden:
            yield "forbidden", self.forbidden

    def text_alone(self) -> str:
        """The text, where no game will check the levers. A misspelt `text` raises SetupError."""
        if self.values and not self.text:
            raise SetupError(
                f"the strategy sets {min(self.values)} and has no text, but only its text is "
                'used here. Write text = "..." in it.'
            )
        return self.text

    def to_dict(self) -> JsonObject:
        """The keys of a strategy file."""
        return {
            "text": self.text,
            **self.values,
            "forbidden": list(self.forbidden),
            "notes": self.notes,
        }

    @classmethod
    def from_dict(cls, data: JsonObject) -> Self:
        """From the keys of a strategy file. `Manual.check` says whether a game has its levers."""
        _expect(isinstance(data, Mapping), "strategy", "a table", data)
        # Version 0.1.0 stored this pair in the replays and studies of every game, for "not set".
        values = {key: v for key, v in data.items() if (key, v) != ("retreat_below", 0)}
        common = {key: values.pop(key) for key in COMMON_KEYS if key in values}
        return cls(**common, values=values)


converted_by(StrategySpec, StrategySpec.from_dict, StrategySpec.to_dict)


def _expect(holds: bool, key: str, what: str, found: object) -> None:
    if not holds:
        raise SetupError(f"{key}: expected {what}, found {quote(found)}")


def as_strategy(strategy: StrategySpec | str) -> StrategySpec:
    """Plain text is a strategy with no levers."""
    return strategy if isinstance(strategy, StrategySpec) else StrategySpec(strategy)
