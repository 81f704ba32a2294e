"""Who has won."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import attrs


@attrs.frozen
class ArenaResult:
    """How an Arena match ended.

    *winner* is 1 or 2, as bots and people number the slots, or None for a draw.
    """

    winner: int | None
    ended_by: Literal["victory", "time"]

    @classmethod
    def by_score(cls, scores: Sequence[Any], ended_by: Literal["victory", "time"]) -> Self:
        """The slot with the higher score wins.

        >>> ArenaResult.by_score([3, 5], "time").winner, ArenaResult.by_score([4, 4], "time").winner
        (2, None)
        """
        first, second = scores
        return cls(None if first == second else 1 if first > second else 2, ended_by)

    def for_slot(self, slot: int) -> str:
        return "draw" if self.winner is None else "win" if self.winner == slot + 1 else "loss"
