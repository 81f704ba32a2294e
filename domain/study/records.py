"""What is kept of each finished game."""

from typing import Literal

import attrs

from ..model.usage import Usage

SCORES = {"win": 1.0, "draw": 0.5, "loss": 0.0, "crash": 0.0}


@attrs.frozen(kw_only=True)
class GameRecord:
    """*index* is the game's number in its study. *lead* is the final one, from -1 to 1.

    *failure* is why its last request failed, and *error* why it crashed.
    """

    index: int
    result: Literal["win", "loss", "draw", "crash"]
    lead: float = -1.0
    game_seconds: float = 0.0
    state_hash: str | None = None
    failure: str | None = None
    error: str | None = None
    usage: Usage = Usage()
