"""Who has won."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import attrs


class Strength(NamedTuple):
    army: int
    resources: int


@attrs.frozen
class ArenaResult:
    """How an Arena match ended.

    *winner* is 1 or 2, as bots and people number the slots, or None for a draw.
    """

    winner: int | None
    ended_by: Literal["victory", "time"]

    def result(self, slot: int) -> str:
        return "draw" if self.winner is None else "win" if self.winner == slot + 1 else "loss"


def knockout(buildings: Sequence[int]) -> ArenaResult | None:
    """A slot with no buildings is out."""
    first, second = buildings
    if first and second:
        return None
    return ArenaResult(1 if first else 2 if second else None, "victory")


def on_points(strengths: Sequence[Strength]) -> ArenaResult:
    """At the time limit: the stronger army, and then the greater resources."""
    first, second = strengths
    return ArenaResult(None if first == second else 1 if first > second else 2, "time")
