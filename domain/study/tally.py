"""The running totals of one cell, and the reasons why its games may not count."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs

from ..llm.budget import Usage
from .records import GameRecord, Measure
from .statistics import wilson

# A game's number, and a text from it.
Sighting: TypeAlias = tuple[int, str]

NEARLY_ALL = 0.95
# Games that all end alike stop a study once the share that does not is shown to be below this.
_HARDLY_ANY = 0.12
# Requests within one game fail together, so the first few games prove little.
_GAMES_TO_GIVE_UP = 6
_ROUT = 0.9
_ENDINGS = {"win": "won", "loss": "lost", "draw": "drawn", "crash": "crashed"}


@attrs.frozen
class Doubt:
    """A reason to give no verdict. If it is *final*, more games will not lift it.

    *ending* is how one-sided games ended, such as "won" or "lost by a rout".
    """

    cause: Literal[
        "crash", "bot_error", "unrepeatable", "unusable", "no_answers", "one_sided", "identical"
    ]
    reason: str
    final: bool = True
    ending: str = ""


@attrs.define
class Tally:
    """One cell's totals. Of several failures or errors, it keeps the earliest game's.

    *repeats* counts the games that were the same as their seed's game from the other side.
    """

    results: Counter[str] = attrs.field(factory=Counter)
    extreme_leads: Counter[str] = attrs.field(factory=Counter)
    lead: float = 0.0
    usage: Usage = Usage()
    repeats: int = 0
    bot_errors: int = 0
    failure: Sighting | None = None
    error: Sighting | None = None
    traceback: Sighting | None = None

    @property
    def games(self) -> int:
        return self.results.total()

    @property
    def distinct_games(self) -> int:
        return self.games - self.repeats

    def add(self, record: GameRecord) -> None:
        self.results[record.result] += 1
        self.lead = round(self.lead + round(record.lead, 6), 6)
        if abs(record.lead) >= _ROUT:
            self.extreme_leads[f"{_ENDINGS['win' if record.lead > 0 else 'loss']} by a rout"] += 1
        elif record.lead == 0:
            self.extreme_leads["level at the end"] += 1
        if record.usage.requests:
            self.usage += record.usage
        self.bot_errors += record.bot_errors
        self.failure = _earlier(self.failure, record.index, record.failure)
        self.error = _earlier(self.error, record.index, record.error)
        self.traceback = _earlier(self.traceback, record.index, record.traceback)

    def doubt(self, name: str) -> Doubt | None:
        """Why these games do not show how the arm called *name* plays, if they do not."""
        if crashes := self.results["crash"]:
            return Doubt("crash", f"{crashes:,} of {self.games:,} games of {name} crashed")
        if self.bot_errors:
            return Doubt("bot_error", f"a bot raised an exception in the games of {name}")
        usage = self.usage
        decisions = usage.usable + usage.fallbacks
        if usage.fallbacks <= usage.usable:
            return None
        return Doubt(
            "unusable" if usage.usable or usage.invalid else "no_answers",
            f"{name} gave no usable reply in {usage.fallbacks:,} of {decisions:,} decisions",
            final=self.games >= _GAMES_TO_GIVE_UP and wilson(usage.fallbacks, decisions)[0] > 0.5,
        )

    def endings(self, measure: Measure) -> Counter[str]:
        """How many games ended in each way that leaves *measure* nothing to tell apart."""
        if measure == "wins":
            won = self.results["win"]
            return +Counter({"won": won, "lost or drawn": self.games - won})
        if measure != "result":
            return self.extreme_leads
        return Counter({_ENDINGS[result]: count for result, count in self.results.items()})


def unrepeatable(sign: str) -> Doubt:
    """The doubt that arises when a match depends on more than its setup and its replies."""
    causes = "the wall clock, files, threads, or state in a module"
    return Doubt(
        "unrepeatable",
        f"matches do not repeat: {sign}. The usual causes are a bot or a game that depends on "
        f"{causes}. A game that cannot repeat may say so, with GameInfo(repeats=False)",
    )


def one_sided(tallies: Sequence[Tally], measure: Measure) -> Doubt | None:
    """The doubt that arises when nearly every game of all these cells ends in the same way."""
    if not tallies or not (first := tallies[0].endings(measure)):
        return None
    ending, final = first.most_common(1)[0][0], True
    for tally in tallies:
        share, games = tally.endings(measure)[ending] / (tally.games or 1), tally.distinct_games
        if share < NEARLY_ALL:
            return None
        final = final and wilson(share * games, games, z=1.96)[0] > 1 - _HARDLY_ANY
    alike = sum(tally.endings(measure)[ending] for tally in tallies)
    games = sum(tally.games for tally in tallies)
    reason = f"{alike:,} of {games:,} games were {ending}, whoever played, so no gain could show"
    return Doubt("one_sided", reason, final, ending)


def _earlier(kept: Sighting | None, index: int, text: str | None) -> Sighting | None:
    return (index, text) if text and (kept is None or index < kept[0]) else kept
