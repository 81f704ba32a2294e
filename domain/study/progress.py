"""A study's running totals, cell by cell, and the reasons why its games may not count.

They take two bytes a game, and any order gives the same ones.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Literal, get_args

import attrs

from ..llm.budget import Usage
from ..review.splits import Splits
from ..review.study import review_in
from .design import Question, Study
from .records import SCORES, GameRecord, Measure
from .statistics import ALPHA, Answer, answer, wilson

NEARLY_ALL = 0.95
# Games that all end alike stop a study once the share that does not is shown to be below this.
_HARDLY_ANY = 0.12
# Requests within one game fail together, so the first few games prove little.
_GAMES_TO_GIVE_UP = 6
_ROUT = 0.9
_ENDINGS = {"win": "won", "loss": "lost", "draw": "drawn", "crash": "crashed"}
# With fewer pairs, games that all end alike are nothing to remark on.
_FEW_PAIRS = 5
_FEWEST_IDENTICAL_PAIRS, _MOST_IDENTICAL_PAIRS = 3, 10
_NOT_TALLIED = "findings", "gauges", "armies", "purchases", "units"  # and slow to read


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
    """One cell's totals. It keeps the first failure, and the first game that crashed or raised.

    *repeats* counts the games that were the same as their seed's game from the other side.
    """

    results: Counter[str] = attrs.field(factory=Counter)
    extreme_leads: Counter[str] = attrs.field(factory=Counter)
    lead: float = 0.0
    usage: Usage = Usage()
    repeats: int = 0
    bot_errors: int = 0
    failure: str | None = None
    crashed: GameRecord | None = None
    raised: GameRecord | None = None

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
        self.failure = self.failure or record.failure
        self.crashed = self.crashed or (record if record.result == "crash" else None)
        self.raised = self.raised or (record if record.traceback else None)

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


class StudyProgress:
    """The games of a study that count so far, and whether it needs more.

    Games count in their scheduled order, since short ones finish first, and none counts after the
    block that ends the study. A sweep counts game by game, and a comparison whole blocks.
    """

    def __init__(self, study: Study, records: Iterable[GameRecord] = ()) -> None:
        self.study = study
        self.tallies = [Tally() for _ in range(study.cells)]
        self.differences = [
            {measure: Counter[float]() for measure in get_args(Measure)} for _ in study.questions
        ]
        # For each question, the pairs in which both arms played the very same games.
        self.identical = [0] * len(study.questions)
        self.splits = Splits()
        # By number, condition and advice, whether a playbook's rule has held in any game.
        self.held: dict[tuple[int, str, str], bool] = {}
        self.has_all_rules = True  # Older releases stored no reviews.
        self.stored = 0
        self.blocks = 0
        self.settled = False
        # Why more games would bring no verdict, if they would not.
        self.hopeless: Doubt | None = None
        self._has = bytearray(study.games)
        self._half_points = bytearray(study.games)
        self._early: dict[int, GameRecord] = {}
        self._block: list[GameRecord] = []
        self._unrepeatable: dict[str | None, Doubt] = {}
        self._has_model = any(advisor.is_model for advisor in study.advisors)
        for record in records:
            self.add(record)

    @property
    def finished(self) -> bool:
        return self.settled or self.stored == self.study.games or self.hopeless is not None

    def _final_doubt(self) -> Doubt | None:
        study = self.study
        if study.questions:
            doubt = self.doubt(study.questions[0])
            return doubt if doubt and doubt.final else None
        # Without a model, games cost nothing, and a sweep's win rates are worth having.
        if self._has_model and (doubt := one_sided(self.tallies, "result")) and doubt.final:
            return doubt
        for cell in range(study.cells):
            if study.cell(cell)[0].advisor.is_model or not self._has_model:
                doubt = self.cell_doubt(cell)
                if not (doubt and doubt.final):
                    return None
        return doubt

    def missing(self) -> Iterator[int]:
        return (index for index, has in enumerate(self._has) if not has)

    def add(self, record: GameRecord) -> None:
        index, study = record.index, self.study
        if not 0 <= index < study.games or self._has[index]:
            return
        self._has[index] = True
        self._half_points[index] = int(2 * SCORES[record.result])
        self.stored += 1
        self._early[index] = record
        while not (self.settled or self.hopeless) and (
            due := self._early.pop(self.blocks * study.block_size + len(self._block), None)
        ):
            self._block.append(due)
            if not study.questions:
                self._tally(due.index % study.block_size)
            if len(self._block) == study.block_size:
                self._count_block()

    def whole_blocks(self) -> Iterator[Sequence[float]]:
        """The scores of each block that counts: cell by cell, and in each side by side."""
        size = self.study.block_size
        for start in range(0, self.blocks * size, size):
            yield [half_points / 2 for half_points in self._half_points[start : start + size]]

    def alpha(self, question: Question) -> float:
        """The main question has 5% of false findings to itself. The others share another 5%."""
        return ALPHA if question.kind == "main" else ALPHA / (len(self.study.questions) - 1)

    def verdict(self, question: Question) -> Answer:
        """A doubt only ever takes a finding away, so false ones stay as rare as `alpha` says."""
        return "undecided" if self.doubt(question) else self._answer(question)

    def doubt(self, question: Question) -> Doubt | None:
        """Why *question* can have no verdict, whatever its interval shows."""
        cells = (question.arm, question.baseline)
        if doubts := list(filter(None, map(self.cell_doubt, cells))):
            return max(doubts, key=lambda doubt: doubt.final)
        found = self._answer(question)
        is_telling = self.blocks >= _FEWEST_IDENTICAL_PAIRS
        if found == "undecided" and is_telling and self.is_identical(question):
            reason = "both arms played identical games, so nothing sets them apart"
            return Doubt("identical", reason, final=self.blocks >= _MOST_IDENTICAL_PAIRS)
        if not (doubt := one_sided([self.tallies[cell] for cell in cells], self.study.measure)):
            return None
        if self.study.measure == "score":  # Routs can still differ, in how long they take.
            return doubt if found == "equivalent" else None
        return None if self.blocks < _FEW_PAIRS and found == "undecided" else doubt

    def may_give_verdict(self) -> bool:
        """Whether it has pairs enough for one, however they fall."""
        samples = ({difference: self.study.pairs} for difference in (0.0, 1.0))
        return any(answer(sample, self.study.margin) != "undecided" for sample in samples)

    def is_identical(self, question: Question) -> bool:
        return self.identical[self.study.questions.index(question)] == self.blocks > 0

    def cell_doubt(self, cell: int) -> Doubt | None:
        own = self.tallies[cell].doubt(self.study.cell_name(cell))
        return self._unrepeatable.get(self.study.cell(cell)[0].bot) or own

    def _answer(self, question: Question) -> Answer:
        study = self.study
        sample = self.differences[study.questions.index(question)][study.measure]
        return answer(sample, study.margin, self.alpha(question))

    def _tally(self, place: int) -> None:
        record, tally = self._block[place], self.tallies[self.study.cell_of(place)]
        tally.add(record)
        review = review_in(record, self.study, skip=_NOT_TALLIED)
        self.splits.add(review.conditions, record.result, review.seed)
        self.has_all_rules &= bool(record.review or record.error or not record.usage.requests)
        for rule in review.rules:
            key = rule.number, rule.when, rule.does
            self.held[key] = self.held.get(key, False) or rule.held > 0
        if self.study.side_of(place) and record.ending:
            tally.repeats += record.ending == self._block[place - 1].ending

    def _check_repeats(self) -> None:
        """Games of one bot and setup that no advice reached must be one and the same game."""
        study, twins = self.study, dict[object, GameRecord]()
        for record in self._block:
            cell = study.cell_of(record.index)
            arm, sign = study.cell(cell)[0], ""
            if record.differed:
                sign = f"game {record.index} ended otherwise when played again with its replies"
            elif record.unadvised and record.ending:
                place = cell % len(study.setups), study.side_of(record.index)
                twin = twins.setdefault((arm.bot, arm.strategy, place), record)
                if twin.ending != record.ending:
                    sign = f"games {twin.index} and {record.index} differ, with no advice in either"
            if sign:
                self._unrepeatable.setdefault(arm.bot, unrepeatable(sign))

    def _count_block(self) -> None:
        study = self.study
        self.blocks += 1
        if study.repeats:
            self._check_repeats()
        if study.questions:
            for place in range(study.block_size):
                self._tally(place)
            self._compare(self._block)
        self._block = []
        self.hopeless = self._final_doubt()
        waited_for = [question for question in study.questions if question.kind != "placebo"]
        may_stop = waited_for and self.blocks >= min(study.min_pairs, study.pairs)
        self.settled = bool(may_stop) and not self.hopeless and all(map(self._is_over, waited_for))

    def _compare(self, block: Sequence[GameRecord]) -> None:
        study = self.study
        measures = {
            "result": [SCORES[record.result] for record in block],
            "wins": [float(record.result == "win") for record in block],
            "lead": [(1 + record.score(None)) / 2 for record in block],
            "score": [(1 + record.score(study.setups[0].minutes)) / 2 for record in block],
        }
        for at, question in enumerate(study.questions):
            ours, theirs = study.games_of(question.arm), study.games_of(question.baseline)
            for name, scores in measures.items():
                gain = fmean(scores[a] - scores[b] for a, b in zip(ours, theirs, strict=True))
                self.differences[at][name][round(gain, 3)] += 1
            self.identical[at] += all(
                block[a].ending and block[a].ending == block[b].ending
                for a, b in zip(ours, theirs, strict=True)
            )

    def _is_over(self, question: Question) -> bool:
        doubt = self.doubt(question)
        return doubt.final if doubt else self._answer(question) != "undecided"
