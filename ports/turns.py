"""The port to a game that is played in turns."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from ..domain.game import Step
from ..domain.policy.actions import Action, Played
from ..domain.policy.rulebook import Rulebook
from .game import Match


@runtime_checkable
class TurnMatch(Match, Protocol):
    """A match in which the served player chooses actions. Each step is one turn, of anybody.

    Any class with these members is one; there is no need to inherit. It needs those below, and
    `game_seconds`, `outcome`, `observe` and `state_hash`. It may also have `reseed`, `scene`,
    `board` and `close`.
    """

    @property
    def rulebook(self) -> Rulebook:
        """Reads this match's observations. It holds nothing of the match itself."""
        ...

    @property
    def awaits_actions(self) -> bool:
        """Whether the served player is to move. False once the match is over."""
        ...

    def play(self, actions: Sequence[Action]) -> Played:
        """Take the served player's turn.

        If the first action is not legal, its result is refused and the match stays as it was.
        """
        ...

    def advance(self) -> Step:
        """Take a turn that is not the served player's."""
        ...
