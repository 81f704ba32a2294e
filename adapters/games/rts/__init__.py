"""The built-in RTS as a game that can be played, coached, replayed and swept."""

from collections.abc import Mapping

from ....domain.frozen import Json
from ....domain.game import GameInfo, Setup
from ....games.rts import MAP_NAMES
from ...processes.inside import take_for_match
from ..warcraft.coached import OBSERVE_EVERY_SECONDS
from .levels import LEVELS
from .match import RtsMatch
from .remote_match import RemoteMatch
from .setups import DRAWS, OPPONENTS, resolve

__all__ = ["RtsGame", "RtsMatch"]


class RtsGame:
    info = GameInfo(
        name="rts",
        view_version="3",
        maps=MAP_NAMES,
        opponents=OPPONENTS,
        levels=tuple(LEVELS),
        draws=DRAWS,
        observe_every=OBSERVE_EVERY_SECONDS,
    )

    def resolve(self, setup: Setup) -> Setup:
        return resolve(setup)

    def start(
        self, setup: Setup, inputs: Mapping[int, Json] | None = None
    ) -> RtsMatch | RemoteMatch:
        """Bot files run only in a process that has held no other match, and never will."""
        setup = resolve(setup)
        if inputs is None and setup.scripts and not take_for_match():
            return RemoteMatch(setup)
        return RtsMatch(setup, inputs)
