"""Who has won."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias

import attrs

EndedBy: TypeAlias = Literal["victory", "time", "forfeit"]


@attrs.frozen
class ArenaResult:
    """How an Arena match ended.

    *winner* is 1 or 2, as bots and people number the slots, or None for a draw, or if both
    forfeit.
    """

    winner: int | None
    ended_by: EndedBy

    @classmethod
    def by_score(cls, scores: Sequence[Any], ended_by: EndedBy) -> Self:
        """The slot with the higher score wins.

        >>> ArenaResult.by_score([3, 5], "time").winner, ArenaResult.by_score([4, 4], "time").winner
        (2, None)
        """
        first, second = scores
        return cls(None if first == second else 1 if first > second else 2, ended_by)

    def for_slot(self, slot: int) -> str:
        if self.winner is None and self.ended_by != "forfeit":
            return "draw"
        return "win" if self.winner == slot + 1 else "loss"
