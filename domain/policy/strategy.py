"""A strategy: words for the model, and levers that bind the model and the rules alike."""

from collections.abc import Iterator, Sequence

import attrs

from ..errors import SetupError

MAX_TEXT_CHARS = 4_000
MAX_FORBIDDEN = 200


def _as_tuple(names: Sequence[str]) -> Sequence[str]:
    if isinstance(names, str):
        raise SetupError(f"forbidden must be a list, such as [{names!r}]")
    return tuple(names)


@attrs.frozen
class StrategySpec:
    """A lever left at its default binds nothing. A game's manual says which words it takes.

    *retreat_below* is a share of full health. *forbidden* names kinds of action, or values such
    as a spell. With *notes*, each combatant may leave itself a short note for its next turn.
    """

    text: str = ""
    aggression: str | None = attrs.field(default=None, kw_only=True)
    target: str | None = attrs.field(default=None, kw_only=True)
    retreat_below: float = attrs.field(default=0.0, kw_only=True)
    forbidden: Sequence[str] = attrs.field(default=(), kw_only=True, converter=_as_tuple)
    notes: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if len(self.text) > MAX_TEXT_CHARS:
            raise SetupError(f"the strategy is longer than {MAX_TEXT_CHARS:,} characters")
        if not 0 <= self.retreat_below <= 1:
            raise SetupError(
                f"retreat_below is a share of full health from 0 to 1, such as 0.3, "
                f"not {self.retreat_below:g}"
            )
        if len(self.forbidden) > MAX_FORBIDDEN:
            raise SetupError(f"forbidden has more than {MAX_FORBIDDEN} entries")

    def levers(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Each lever that is set, with the words that it is set to."""
        if self.aggression is not None:
            yield "aggression", [self.aggression]
        if self.target is not None:
            yield "target", [self.target]
        if self.retreat_below:
            yield "retreat_below", [f"{self.retreat_below:.0%} health"]
        if self.forbidden:
            yield "forbidden", self.forbidden


def as_strategy(strategy: StrategySpec | str) -> StrategySpec:
    """Plain text is a strategy with no levers."""
    return strategy if isinstance(strategy, StrategySpec) else StrategySpec(strategy)
