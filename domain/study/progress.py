"""A study's running totals. They take two bytes a game, and any order gives the same ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import get_args

from .design import Question, Study
from .records import SCORES, GameRecord, Measure
from .statistics import ALPHA, Answer, answer
from .tally import Doubt, Tally, one_sided

# With fewer pairs, games that all end alike are nothing to remark on.
_FEW_PAIRS = 5


class StudyProgress:
    """The games of a study that count so far, and whether it needs more.

    A sweep counts each game as it comes. A comparison counts whole blocks in their scheduled
    order, since short games finish first, and counts nothing after the block that ends it.
    """

    def __init__(self, study: Study, records: Iterable[GameRecord] = ()) -> None:
        self.study = study
        self.tallies = [Tally() for _ in range(study.cells)]
        self.differences = [
            {measure: Counter[float]() for measure in get_args(Measure)} for _ in study.questions
        ]
        self.stored = 0
        self.blocks = 0
        self.settled = False
        self.to_repeat: set[int] = set()
        self._has = bytearray(study.games)
        self._half_points = bytearray(study.games)
        self._early: dict[int, list[GameRecord]] = {}
        self._unpaired: dict[int, object] = {}
        self._has_model = any(advisor.is_model for advisor in study.advisors)
        for record in records:
            self.add(record)

    @property
    def finished(self) -> bool:
        return self.settled or self.stored == self.study.games or self.hopeless is not None

    @property
    def hopeless(self) -> Doubt | None:
        """Why more games would bring no verdict, if they would not."""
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
        if not record.counts:
            self.to_repeat.add(index)
            return
        self.to_repeat.discard(index)
        self._has[index] = True
        self._half_points[index] = int(2 * SCORES[record.result])
        self.stored += 1
        if not study.questions:
            self._tally(record)
            return
        self._early.setdefault(index // study.block_size, []).append(record)
        while len(self._early.get(self.blocks, ())) == study.block_size:
            if self.settled or self.hopeless:
                break
            self._count(sorted(self._early.pop(self.blocks), key=lambda game: game.index))

    def whole_blocks(self) -> Iterator[Sequence[float]]:
        """The scores of each block that counts: cell by cell, and in each side by side."""
        size = self.study.block_size
        for block in range(self.blocks if self.study.questions else self.study.pairs):
            games = slice(block * size, (block + 1) * size)
            if all(self._has[games]):
                yield [half_points / 2 for half_points in self._half_points[games]]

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
        doubt = one_sided([self.tallies[cell] for cell in cells], self.study.measure)
        if not doubt:
            return None
        found = self._answer(question)
        if self.study.measure == "score":  # Routs can still differ, in how long they take.
            return doubt if found == "equivalent" else None
        return None if self.blocks < _FEW_PAIRS and found == "undecided" else doubt

    def cell_doubt(self, cell: int) -> Doubt | None:
        return self.tallies[cell].doubt(self.study.cell_name(cell))

    def _answer(self, question: Question) -> Answer:
        study = self.study
        sample = self.differences[study.questions.index(question)][study.measure]
        return answer(sample, study.margin, self.alpha(question))

    def _tally(self, record: GameRecord) -> None:
        tally = self.tallies[self.study.cell_of(record.index)]
        tally.add(record)
        if self.study.sides == 2:
            end = record.state_hash and (record.state_hash, record.result, record.lead)
            if (pair := record.index // 2) not in self._unpaired:
                self._unpaired[pair] = end
            elif self._unpaired.pop(pair) == end and end:
                tally.repeats += 1

    def _count(self, block: Sequence[GameRecord]) -> None:
        study = self.study
        self.blocks += 1
        for record in block:
            self._tally(record)
        measures = {
            "result": [SCORES[record.result] for record in block],
            "wins": [float(record.result == "win") for record in block],
            "lead": [(1 + record.score(None)) / 2 for record in block],
            "score": [(1 + record.score(study.setups[0].minutes)) / 2 for record in block],
        }
        for question, samples in zip(study.questions, self.differences, strict=True):
            for name, scores in measures.items():
                ours, theirs = (
                    fmean(scores[game] for game in study.games_of(cell))
                    for cell in (question.arm, question.baseline)
                )
                samples[name][round(ours - theirs, 3)] += 1
        waited_for = (question for question in study.questions if question.kind != "placebo")
        self.settled = not self.hopeless and all(map(self._is_over, waited_for))

    def _is_over(self, question: Question) -> bool:
        doubt = self.doubt(question)
        return doubt.final if doubt else self._answer(question) != "undecided"
