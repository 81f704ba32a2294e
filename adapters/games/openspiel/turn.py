"""One turn of an OpenSpiel game, as the policy sees it."""

from collections.abc import Sequence
from functools import cache

from ....domain.policy.actions import Action, Offer
from ....domain.policy.rulebook import Rulebook, Turn
from ...storage.strategies import load_manual

_MOST_MOVES_SHOWN = 60


@cache
def rulebook() -> Rulebook:
    return Rulebook(load_manual("openspiel"), OpenSpielTurn)


class OpenSpielTurn(Turn):
    def legal_actions(self) -> Sequence[Offer]:
        return [Offer("play", {"move": self.observation.options["move"]}, _MOST_MOVES_SHOWN)]

    def setting(self) -> str:
        return f"The game is {self.observation.facts['game']}."

    def view(self) -> str:
        facts = self.observation.facts
        lines = [f"Turn {self.round}. You are {self.actor}.", *facts["sight"]]
        if facts["last_moves"]:
            lines.append(f"Last moves: {'; '.join(facts['last_moves'])}")
        return "\n".join(lines)

    def default(self) -> Sequence[Action]:
        """A random move: OpenSpiel cannot search from what one player sees."""
        moves = self.offers[0].params["move"]
        return [Action("play", {"move": moves[self.observation.facts["draw"] % len(moves)]})]
