"""Who plays next. It follows from the games so far, so a ladder resumes wherever it stopped."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from itertools import combinations, count

from .ladder import Fixture, LadderGame, LadderSchedule
from .ratings import evenness, skills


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
        return evenness(rated[bot], rated[rival]) / math.sqrt(1 + met[rival])

    rival = max((other for other in bots if other != bot), key=lambda r: (worth(r), -had[r]))
    return next(f for number in count() if (f := Fixture(number, bot, rival)) not in taken)
