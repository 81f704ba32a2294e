"""The values of a ladder. A bot is known by a label, its name and version, as in `rules@1`."""

from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple

import attrs

from ..errors import SetupError
from ..game import Setup
from ..structuring import stored_as
from .rules import EndedBy, MatchRules

GAMES_FOR_A_VERDICT = 20


@attrs.frozen(kw_only=True)
class MatchReport:
    """How a match went. Each sequence is by slot, and *winner* is 1, 2 or None.

    *factions* is what each slot played as. *errors* counts a bot's exceptions, *skipped* the
    ticks that it missed, and *faults* the messages of its that were dropped.
    """

    winner: int | None
    ended_by: EndedBy
    game_seconds: float
    state_hash: str
    map: str
    factions: Sequence[str] = stored_as("races")
    replay: str
    logs: Sequence[str]
    errors: Sequence[int]
    skipped: Sequence[int]
    faults: Sequence[int]


class Fixture(NamedTuple):
    """One game. It and its `swapped` make a block: the same match, played from both sides."""

    round: int
    first: str
    second: str

    @property
    def swapped(self) -> "Fixture":
        return Fixture(self.round, self.second, self.first)


@attrs.frozen
class LadderGame:
    """A finished game of a ladder."""

    id: int
    fixture: Fixture
    report: MatchReport

    @property
    def both_forfeit(self) -> bool:
        """Such a game is a loss for each, and says nothing of which is better."""
        return self.report.ended_by == "forfeit" and self.report.winner is None

    @property
    def score(self) -> float:
        """Of the first bot."""
        return {1: 1.0, 2: 0.0, None: 0.5}[self.report.winner]


@attrs.frozen(kw_only=True)
class LadderRules:
    """What must stay the same for a ladder's games to be comparable."""

    game: str
    seed: int
    minutes: float
    maps: Sequence[str]
    factions: Sequence[str] = stored_as("races")
    match_rules: MatchRules = stored_as("terms")

    def setup(self, fixture: Fixture, faction_options: Sequence[str]) -> Setup:
        """The same for both games of a block, and no guide to any other block's.

        Each of the game's *faction_options* is drawn from `factions`.
        """
        pair = sorted((fixture.first, fixture.second))
        chance = Random(f"{self.seed}/{fixture.round}/{pair[0]}/{pair[1]}")
        return Setup(
            game=self.game,
            seed=chance.getrandbits(48),
            map=chance.choice(self.maps),
            minutes=self.minutes,
            options={option: chance.choice(self.factions) for option in faction_options},
        )


@attrs.frozen
class LadderSchedule:
    """How a ladder pairs its bots, and for how many games.

    *games* is for each pair in a round robin, and for each bot in rated matchmaking.
    """

    pairing: Literal["round-robin", "rated"] = "round-robin"
    games: int = 20

    def __attrs_post_init__(self) -> None:
        if not 2 <= self.games <= 10_000 or self.games % 2:
            raise SetupError(
                f"games must be an even number from 2 to 10,000, so that sides can be swapped, "
                f"not {self.games}."
            )

    def most_games(self, bots: int) -> int:
        return self.games * (bots * (bots - 1) // 2 if self.pairing == "round-robin" else bots)
