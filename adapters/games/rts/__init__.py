"""The built-in RTS as a game that can be played, coached, replayed and swept."""

from collections.abc import Mapping

from ....domain.frozen import Json
from ....domain.game import GameInfo, Setup
from ....games.rts import MAP_NAMES
from .levels import LEVELS
from .match import RtsMatch
from .setups import DRAWS, OPPONENTS, resolve

__all__ = ["RtsGame", "RtsMatch"]


class RtsGame:
    info = GameInfo(
        name="rts",
        view_version="2",
        maps=MAP_NAMES,
        opponents=OPPONENTS,
        levels=tuple(LEVELS),
        draws=DRAWS,
    )

    def resolve(self, setup: Setup) -> Setup:
        return resolve(setup)

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> RtsMatch:
        return RtsMatch(resolve(setup), inputs)
