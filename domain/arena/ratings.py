"""What follows from a ladder's games so far: the standings, and who plays next.

Only whole blocks count, so that sides are always even. Nothing else decides the next game, so a
ladder resumes wherever it stopped.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import combinations, count
from typing import NamedTuple

import attrs
from openskill.models import PlackettLuce, PlackettLuceRating

from ..study.statistics import answer
from .ladder import GAMES_FOR_A_VERDICT, Fixture, LadderGame, LadderSchedule

MEAN_ELO = 1500.0
RESAMPLES = 400
_SPREAD = 4
_ELO_PER_LOGIT = 400 / math.log(10)


class Block(NamedTuple):
    """The two games of one match, played from both sides.

    *first* sorts before *second*, and the two scores are its own.
    """

    round: int
    first: str
    second: str
    scores: tuple[float, float]


@attrs.frozen(kw_only=True)
class Row:
    """One bot's line in the standings.

    *interval* holds the Elo with 95% confidence. *openskill* is mu less three sigma.
    """

    bot: str
    games: int
    wins: int
    losses: int
    draws: int
    elo: float | None
    interval: tuple[float, float] | None
    openskill: float
    mu: float
    sigma: float


@attrs.frozen(kw_only=True)
class Pair:
    """The head-to-head record of two bots.

    Counted for *first*. *verdict* is None before 20 games, then "undecided" or a bot.
    """

    first: str
    second: str
    games: int
    wins: int
    losses: int
    draws: int
    verdict: str | None


@attrs.frozen
class Standings:
    """A ladder's table, with the best bot first, and its head-to-head records."""

    games: int
    rows: Sequence[Row]
    pairs: Sequence[Pair]


def blocks_of(played: Iterable[LadderGame]) -> list[Block]:
    """In an order that does not depend on which game finished first."""
    scores = {game.fixture: game.score for game in played if not game.both_forfeit}
    return sorted(
        Block(*fixture, (score, 1 - scores[fixture.swapped]))
        for fixture, score in scores.items()
        if fixture.first < fixture.second and fixture.swapped in scores
    )


def standings(bots: Sequence[str], played: Sequence[LadderGame]) -> Standings:
    blocks = blocks_of(played)
    scores: dict[str, Counter[float]] = {bot: Counter() for bot in bots}
    meetings: dict[tuple[str, str], list[Block]] = {}
    for block in blocks:
        scores[block.first].update(block.scores)
        scores[block.second].update(1 - score for score in block.scores)
        meetings.setdefault((block.first, block.second), []).append(block)
    void = [game.fixture for game in played if game.both_forfeit]
    for bot in (bot for fixture in void for bot in (fixture.first, fixture.second)):
        scores[bot][0] += 1
    elos, rated = elo(blocks), skills(bots, played)
    rows = [
        Row(
            bot=bot,
            **_tally(scores[bot]),
            elo=elos[bot][0] if bot in elos else None,
            interval=elos[bot][1:] if bot in elos else None,
            openskill=round(rated[bot].mu - 3 * rated[bot].sigma, 2),
            mu=round(rated[bot].mu, 2),
            sigma=round(rated[bot].sigma, 2),
        )
        for bot in bots
    ]
    rows.sort(key=lambda row: (math.inf if row.elo is None else -row.elo, row.bot))
    pairs = [_pair(meetings[pair]) for pair in sorted(meetings)]
    return Standings(2 * len(blocks) + len(void), rows, pairs)


def _tally(scores: Counter[float]) -> dict[str, int]:
    return {"games": scores.total(), "wins": scores[1], "losses": scores[0], "draws": scores[0.5]}


def _pair(blocks: Sequence[Block]) -> Pair:
    first, second = blocks[0].first, blocks[0].second
    tally = _tally(Counter(score for block in blocks for score in block.scores))
    # Standings are looked at as games come in, so the test must hold at any stopping time.
    found = answer(Counter(sum(block.scores) - 1 for block in blocks), margin=0.0)
    verdict = {"helps": first, "hurts": second}.get(found, "undecided")
    enough = tally["games"] >= GAMES_FOR_A_VERDICT
    return Pair(first=first, second=second, **tally, verdict=verdict if enough else None)


def skills(bots: Iterable[str], played: Iterable[LadderGame]) -> Mapping[str, PlackettLuceRating]:
    model, blocks = PlackettLuce(), blocks_of(played)
    everyone = {*bots, *(bot for block in blocks for bot in (block.first, block.second))}
    rated = {bot: model.rating() for bot in everyone}
    for _, first, second, scores in blocks:
        for score in scores:
            teams = [[rated[first]], [rated[second]]]
            [rated[first]], [rated[second]] = model.rate(teams, scores=[score, 1 - score])
    return rated


def elo(blocks: Sequence[Block]) -> dict[str, tuple[float, float, float]]:
    """Bradley-Terry on the Elo scale, with the ends of a Bayesian bootstrap over blocks.

    Each bot also wins and loses one imaginary game against an imaginary bot. That keeps a clean
    sweep finite, and its interval wide.
    """
    if not blocks:
        return {}
    import choix  # it takes a second to load, which a ladder's start need not wait for
    import numpy as np

    bots = sorted({bot for block in blocks for bot in (block.first, block.second)})
    place, imaginary = {bot: number for number, bot in enumerate(bots)}, len(bots)
    kinds = Counter((place[b.first], place[b.second], sum(b.scores)) for b in blocks)
    rows = [(i, j, won, 2 - won, count) for (i, j, won), count in sorted(kinds.items())]
    rows += [(i, imaginary, won, 1 - won, 1) for i in place.values() for won in (0, 1)]
    first, second, wins, losses, counts = (np.array(column) for column in zip(*rows, strict=True))

    def fit(weights: "np.typing.NDArray[np.float64]") -> "np.typing.NDArray[np.float64]":
        beat = np.zeros((imaginary + 1, imaginary + 1))
        np.add.at(beat, (first, second), weights * wins)
        np.add.at(beat, (second, first), weights * losses)
        strengths = choix.ilsr_pairwise_dense(beat, max_iter=10_000, tol=1e-3)[:imaginary]
        return np.asarray(MEAN_ELO + _ELO_PER_LOGIT * (strengths - strengths.mean()))

    chance = np.random.default_rng(0)
    # A bootstrap of few blocks varies too little, so their weights are spread more widely.
    met = Counter((place[block.first], place[block.second]) for block in blocks)
    spread = np.array([1 + _SPREAD / met[i, j] if j != imaginary else 1 for i, j, *_ in rows])
    draws = [fit(chance.gamma(counts / spread, spread)) for _ in range(RESAMPLES)]
    middle, (low, high) = fit(counts), np.percentile(draws, [2.5, 97.5], axis=0)
    return {
        bot: (round(float(middle[i]), 1), round(float(low[i]), 1), round(float(high[i]), 1))
        for bot, i in place.items()
    }


def next_fixture(
    bots: Sequence[str], schedule: LadderSchedule, taken: Set[Fixture], played: Sequence[LadderGame]
) -> Fixture | None:
    """*taken* holds every fixture that has been played or started. None when no more are due."""
    present = set(bots)
    owed = [f.swapped for f in taken if f.swapped not in taken and {f.first, f.second} <= present]
    if owed:
        return min(owed)
    if schedule.pairing == "rated":
        return _best_match(sorted(bots), schedule.games, taken, played)
    pairs = list(combinations(sorted(bots), 2))
    every = (Fixture(number, *pair) for number in range(schedule.games // 2) for pair in pairs)
    return next((fixture for fixture in every if fixture not in taken), None)


def _best_match(
    bots: Sequence[str], games: int, taken: Set[Fixture], played: Sequence[LadderGame]
) -> Fixture | None:
    """The bot with the fewest games meets the one nearest its strength that it has met least."""
    had = Counter(bot for fixture in taken for bot in (fixture.first, fixture.second))
    if len(bots) < 2 or had[(bot := min(bots, key=had.__getitem__))] >= games:
        return None
    rated = skills(bots, played)
    met = Counter(fixture.second for fixture in taken if fixture.first == bot)

    def worth(rival: str) -> float:
        win, loss = PlackettLuce().predict_win([[rated[bot]], [rated[rival]]])
        evenness = 4 * win * loss  # 1 for a toss-up, down to 0 for a foregone conclusion
        return evenness / math.sqrt(1 + met[rival])

    rival = max((other for other in bots if other != bot), key=lambda r: (worth(r), -had[r]))
    return next(f for number in count() if (f := Fixture(number, bot, rival)) not in taken)
