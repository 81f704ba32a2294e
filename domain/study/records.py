"""What is kept of each finished game."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, cast, get_args

import attrs

from ..errors import check_name
from ..frozen import JsonObject
from ..llm.budget import Usage

SCORES = {"win": 1.0, "draw": 0.5, "loss": 0.0, "crash": 0.0}
# What a comparison goes by: the result with a draw as half, wins alone, the final lead, or the
# graded score.
Measure: TypeAlias = Literal["result", "wins", "lead", "score"]
# The share of its lead that a game loses by lasting to its time limit.
_SLOWNESS = 0.8


def measure_named(name: str) -> Measure:
    check_name("measure", name, get_args(Measure))
    return cast(Measure, name)


def other_measure(measure: str) -> Measure:
    """The one that is shown beside *measure*."""
    return "lead" if measure in ("result", "wins") else "result"


@attrs.frozen(kw_only=True)
class GameRecord:
    """One finished game of a study.

    Args:
        index: The game's number in its study.
        lead: The final one, from -1 to 1.
        failure: Why its last failed request failed.
        error: Why it crashed.
        bot_errors: How many exceptions its bots raised without ending it.
        traceback: That of the crash, or else of the first such exception.
        unadvised: No advice and no model's action reached it, so it is a game of the rules alone.
        differed: It was played again with the same replies, and ended otherwise.
        advisor: The name of the one that it asked, if any.
        models: Those that the advisor's server says have answered.
        review: `Review.compact()` of the match, made as it was played.
    """

    index: int
    result: Literal["win", "loss", "draw", "crash"]
    lead: float = -1.0
    game_seconds: float = 0.0
    state_hash: str | None = None
    failure: str | None = None
    error: str | None = None
    bot_errors: int = 0
    traceback: str | None = None
    unadvised: bool = False
    differed: bool = False
    advisor: str | None = None
    models: Sequence[str] = attrs.field(default=(), converter=tuple[str, ...])
    usage: Usage = Usage()
    review: JsonObject | None = attrs.field(default=None, eq=False, repr=False)

    @property
    def ending(self) -> tuple[object, ...] | None:
        """What two games share if they are the same game. A crash has none."""
        ending = self.state_hash, self.result, self.lead, self.game_seconds
        return None if self.state_hash is None else ending

    @property
    def is_broken(self) -> bool:
        """Whether it crashed, or a bot raised an exception in it."""
        return bool(self.error or self.bot_errors)

    @property
    def graded_lead(self) -> float:
        """Its lead from -1 to 1. In a game that gives none, a win has 1 and a loss -1."""
        return max(-1.0, min(1.0, self.lead)) or 2 * SCORES[self.result] - 1

    def score(self, minutes: float | None, slowness: float = _SLOWNESS) -> float:
        """The graded score, from -1 to 1: the lead, shrunk for a game that took long.

        So a quick win beats a slow one, and a slow loss a quick one. *minutes* is the time limit.
        """
        elapsed = min(1.0, self.game_seconds / 60 / minutes) if minutes else 0.0
        return self.graded_lead * (1 - slowness * elapsed)
