"""What is kept of a run of `learn`."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs

from ..advisor.playbook import Rule
from ..errors import SetupError
from ..frozen import JsonObject

FEWEST_GAMES, MOST_GAMES = 24, 50_000
# This many games of the search in a row share a seed and a side, so that their luck cancels.
GAMES_A_SEED = 4

# A rule under trial: the number of its advice, and that of its condition.
Candidate: TypeAlias = tuple[int, int]


@attrs.frozen(kw_only=True)
class Learning:
    """A run of `learn`, as far as it has come.

    Attributes:
        games: The most to play before the test, with those of the survey.
        sources: The model and the replays that suggest rules.
        stage: The "survey" of the bot alone, the "search", the "test", or "done".
        opponents: Those that the search and the test play against, in turn.
        conditions: Those under trial.
        advice: The pieces under trial. Each sets one field.
        suggested: The rules that came from *sources*. Each is sure to be tried.
        playbooks: That of each game of the search, as far as they have been drawn.
        rules: The best playbook so far. After the search, the one that is tested.
        file: Where the contract was written, if the test showed a gain.
    """

    games: int
    sources: Sequence[str] = ()
    stage: Literal["survey", "search", "test", "done"] = "survey"
    opponents: Sequence[str] = ()
    conditions: Sequence[str] = ()
    advice: Sequence[JsonObject] = ()
    suggested: Sequence[Candidate] = ()
    playbooks: Sequence[Sequence[Candidate]] = ()
    rules: Sequence[Rule] = ()
    file: str | None = None

    def __attrs_post_init__(self) -> None:
        if not FEWEST_GAMES <= self.games <= MOST_GAMES:
            raise SetupError(
                f"--games must be from {FEWEST_GAMES} to {MOST_GAMES:,}, not {self.games}."
            )

    def opponent_of(self, game: int) -> str | None:
        """They take turns, each for one seed of either side."""
        turn = game // GAMES_A_SEED // 2
        return self.opponents[turn % len(self.opponents)] if self.opponents else None

    def rule(self, candidate: Candidate) -> Rule:
        return Rule(advise=self.advice[candidate[0]], when=self.conditions[candidate[1]])

    def suggesting(self, rules: Sequence[Rule]) -> "Learning":
        """With each field of each of these rules among the suggested candidates."""
        conditions, advice, suggested = [*self.conditions], [*self.advice], [*self.suggested]
        for rule in rules:
            conditions += [rule.when] * (rule.when not in conditions)
            for piece in ({name: value} for name, value in rule.advise.items()):
                advice += [piece] * (piece not in advice)
                suggested.append((advice.index(piece), conditions.index(rule.when)))
        return attrs.evolve(
            self, conditions=conditions, advice=advice, suggested=list(dict.fromkeys(suggested))
        )
