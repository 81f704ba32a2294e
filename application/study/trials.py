"""Playbooks on trial: they play on shared seeds, the best leads, and the opponents move up."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, pstdev
from typing import Any

import attrs

from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.learn.records import Playbook, Trial
from ...domain.review.study import StudyReview, review_games, review_in
from ...domain.study.records import GameRecord
from ...domain.study.statistics import wilson
from .games import PlayGame
from .loop import Rounds

ALONE = Playbook(idea="The bot as it was.")
# Against early luck, a playbook counts as having played this many games of the usual score too.
_DOUBT = 4
_MOST_BATCHES = 6
_UNBEATEN = 24  # games
_NEW_SEEDS = 2000  # beyond those on which playbooks race
_FEWEST_TO_BEAT = 12  # games
_BEATEN = 0.6  # the least win rate, less a standard error, at which the opponents move up
# Half of the graded score's, since a bot can put off a loss without coming nearer to a win.
_SLOWNESS = 0.4


@attrs.frozen
class Seed:
    """The games that were played on one seed."""

    opponent: str
    games: Sequence[GameRecord]


@attrs.define
class Trials:
    """The games of every playbook so far, within a budget of games.

    Args:
        task: Makes the game of some rules against an opponent, on the seed of that number.
        opponents: They take turns. The game's only one is "".
        harder: Those that join them, one by one, as they are beaten.
        left: How many games may still be played.
        minutes: A game's time limit.
        batch: How many games a playbook plays at a time.
        may_break: Whether it is no fault if many games break.
    """

    task: Callable[[Sequence[Rule], str, int], PlayGame]
    opponents: Sequence[str]
    harder: Sequence[str]
    left: int
    minutes: float | None
    batch: int = 6
    may_break: bool = False
    _playbooks: dict[str, Playbook] = attrs.field(factory=dict, init=False)
    _records: dict[tuple[str, str, int], GameRecord] = attrs.field(factory=dict, init=False)
    _has_moved_up: bool = attrs.field(default=False, init=False)
    _new_seeds: Iterator[int] = attrs.field(factory=lambda: itertools.count(_NEW_SEEDS), init=False)
    _ends: Counter[bool] = attrs.field(factory=Counter, init=False)
    # Of the wins and losses. Where they are narrow, a draw must not cost more than they do.
    _margins: float = attrs.field(default=0.0, init=False)
    _decided: int = attrs.field(default=0, init=False)

    def progress(self, surveyed: int) -> dict[str, Any]:
        """For the `Learning` of a run whose survey had so many games."""
        return {
            "opponents": [*filter(None, self.opponents)],
            "played": surveyed + self._ends.total(),
        }

    def score(self, record: GameRecord) -> float:
        """What learning seeks, from -1 to 1. A draw is a mild loss, or it would pay to hide."""
        if record.is_broken:
            return -1.0
        if record.result == "draw":
            usual = self._margins / self._decided if self._decided else 1.0
            record = attrs.evolve(record, lead=(record.graded_lead - 3 * usual) / 4)
        return record.score(self.minutes, _SLOWNESS)

    def records(self, playbook: Playbook) -> list[GameRecord]:
        """Its games against today's opponents. The nth is on the same seed for every playbook."""
        found, key = list[GameRecord](), playbook.key
        while record := self._records.get((key, *self.slot(len(found)))):
            found.append(record)
        return found

    def all_records(self, playbook: Playbook) -> Mapping[tuple[str, int], GameRecord]:
        """Its games against any opponent, by `slot`."""
        key = playbook.key
        return {at[1:]: record for at, record in self._records.items() if at[0] == key}

    def slot(self, number: int) -> tuple[str, int]:
        """The opponent of a playbook's game, and the number of its seed."""
        seed, opponent = divmod(number, len(self.opponents))
        return self.opponents[opponent], seed

    def leader(self, but: Playbook | None = None) -> Playbook | None:
        """The best of those that have played all of today's opponents, if any has."""
        counts = {
            key: len(self.records(one)) for key, one in self._playbooks.items() if one is not but
        }
        fewest = min(len(self.opponents), max(counts.values(), default=0)) or 1
        played = (self._playbooks[key] for key, count in counts.items() if count >= fewest)
        return max(played, key=self._estimate, default=None)

    def trial(self, playbook: Playbook) -> Trial:
        results = Counter(record.result for record in self.records(playbook))
        return Trial(
            playbook=playbook,
            opponents=list(filter(None, self.opponents)),
            games=results.total(),
            wins=results["win"],
            draws=results["draw"],
            score=round(fmean(self._scores(playbook) or [0.0]), 3),
            leads=playbook.key == (self.leader() or ALONE).key,
        )

    def is_ahead(self, playbook: Playbook, other: Playbook, errors: float) -> bool:
        """Whether its mean score is above the *other*'s by this many standard errors."""
        ours, theirs = self._scores(playbook), self._scores(other)
        if not (ours and theirs):
            return bool(ours)
        spread = pstdev(map(self.score, self._today()))
        return fmean(ours) - fmean(theirs) >= errors * spread * math.sqrt(
            1 / len(ours) + 1 / len(theirs)
        )

    def beats_alone(self, playbook: Playbook, errors: float) -> bool:
        """As `is_ahead` of the bot alone, which played only the first opponents."""
        return self._has_moved_up or self.is_ahead(playbook, ALONE, errors)

    def is_unbeaten(self, playbook: Playbook) -> bool:
        """Whether it has won all of many games, against the hardest opponents."""
        results = [record.result for record in self.records(playbook)]
        return not self.harder and len(results) >= _UNBEATEN and {*results} == {"win"}

    def games(self, tasks: Sequence[PlayGame]) -> Rounds[list[GameRecord]]:
        """Play these, at the budget's expense. A crash is the worst loss, and many are a fault."""
        self.left -= len(tasks)
        records: list[GameRecord] = yield tasks
        margins = [abs(one.graded_lead) for one in records if one.result in ("win", "loss")]
        self._margins, self._decided = self._margins + sum(margins), self._decided + len(margins)
        broken = [record for record in records if record.is_broken]
        self._ends += Counter({True: len(broken), False: len(records) - len(broken)})
        if broken and not self.may_break and 4 * self._ends[True] > max(24, self._ends.total()):
            raise SetupError(
                f"{self._ends[True]:,} of {self._ends.total():,} games raised an exception under "
                "advice, where a plan may set only some of its fields.\n"
                f"{broken[0].traceback or broken[0].error}"
            )
        return records

    def on_new_seeds(self, seeds: Sequence[Sequence[Sequence[Rule]]]) -> Rounds[list[Seed]]:
        """Play some sets of rules on each of some seeds that nothing has yet played."""
        slots = [self.slot(next(self._new_seeds)) for _ in seeds]
        pairs = list(zip(seeds, slots, strict=True))
        tasks = [self.task(rules, *slot) for seed, slot in pairs for rules in seed]
        records = iter((yield from self.games(tasks)))
        return [Seed(slot[0], [next(records) for _ in seed]) for seed, slot in pairs]

    def play(self, playbooks: Sequence[Playbook], count: int) -> Rounds[None]:
        """Bring each up to *count* games, or to as many as the budget allows for all of them."""
        wanted: dict[tuple[str, str, int], PlayGame] = {}
        for playbook in playbooks:
            if any(rule.effect for rule in playbook.rules):  # These are the latest figures.
                self._playbooks[playbook.key] = playbook
            self._playbooks.setdefault(playbook.key, playbook)
        for slot in map(self.slot, range(count)):
            lacking = {
                (one.key, *slot): one for one in playbooks if (one.key, *slot) not in self._records
            }
            if len(wanted) + len(lacking) > self.left:
                break
            wanted |= {key: self.task(one.rules, *slot) for key, one in lacking.items()}
        self._records.update(zip(wanted, (yield from self.games([*wanted.values()])), strict=True))

    def race(self, playbooks: Sequence[Playbook]) -> Rounds[None]:
        """Each plays a batch, and only those that may be the best play more."""
        yield from self.play(playbooks, self.batch)
        for batches, most, errors in ((2, 2, -0.7), (3, 1, 0.0)):
            if (leader := self.leader()) is None:
                return
            close = [one for one in playbooks if self.is_ahead(one, leader, errors)]
            playbooks = sorted(close, key=lambda one: -self._estimate(one))[:most]
            yield from self.play(playbooks, batches * self.batch)
        # More games show whether the leader was only lucky.
        if (leader := self.leader()) and leader.key not in (
            ALONE.key,
            *(one.key for one in playbooks),
        ):
            count = min(len(self.records(leader)) + self.batch, _MOST_BATCHES * self.batch)
            yield from self.play([leader], count)

    def climb(self) -> Rounds[None]:
        """Move the opponents up for as long as the leader beats them."""
        while self.left >= 2 * self.batch and (leader := self.leader()):
            trial = self.trial(leader)
            if self.harder and trial.wins == trial.games < _FEWEST_TO_BEAT:  # as in a short run
                yield from self.play([leader], _FEWEST_TO_BEAT)
                trial = self.trial(leader)
            if not self.move_up(trial.wins, trial.games):
                return
            yield from self.play([leader], 2 * self.batch)

    def move_up(self, wins: int, games: int) -> bool:
        """Swap the weakest opponent for a harder one, if so many wins show them to be beaten."""
        if not self.harder or games < _FEWEST_TO_BEAT or wilson(wins, games, z=1)[0] < _BEATEN:
            return False
        self.opponents, self.harder = [*self.opponents[1:], self.harder[0]], self.harder[1:]
        self._has_moved_up = True
        return True

    def review(self, playbook: Playbook) -> StudyReview:
        return review_games(map(review_in, self.records(playbook)))

    def _scores(self, playbook: Playbook) -> list[float]:
        return list(map(self.score, self.records(playbook)))

    def _today(self) -> list[GameRecord]:
        return [record for key, record in self._records.items() if key[1] in self.opponents]

    def _estimate(self, playbook: Playbook) -> float:
        scores, usual = self._scores(playbook), fmean(map(self.score, self._today()))
        return (sum(scores) + _DOUBT * usual) / (len(scores) + _DOUBT)
