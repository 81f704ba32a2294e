"""A study's running totals. They take two bytes a game, and any order gives the same ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import attrs

from ..model.usage import Usage
from .design import Question, Study
from .records import SCORES, GameRecord
from .statistics import ALPHA, answer

# A comparison gives up after this many pairs in which a model answered nothing at all.
PATIENCE = 5


@attrs.define
class Tally:
    """One cell. Of several failures or errors, it keeps the earliest game's."""

    results: Counter[str] = attrs.field(factory=Counter)
    lead: float = 0.0
    usage: Usage = Usage()
    failure: tuple[int, str] | None = None
    error: tuple[int, str] | None = None

    def add(self, record: GameRecord) -> None:
        self.results[record.result] += 1
        self.lead = round(self.lead + round(record.lead, 6), 6)
        if record.usage.requests:
            self.usage += record.usage
        self.failure = _earlier(self.failure, record.index, record.failure)
        self.error = _earlier(self.error, record.index, record.error)


def _earlier(kept: tuple[int, str] | None, index: int, text: str | None) -> tuple[int, str] | None:
    return (index, text) if text and (kept is None or index < kept[0]) else kept


class StudyProgress:
    """A sweep counts each game as it comes.

    A comparison counts whole blocks in their scheduled order, since short games finish first,
    and counts nothing after the block that settles it.
    """

    def __init__(self, study: Study, records: Iterable[GameRecord] = ()) -> None:
        self.study = study
        self.tallies = [Tally() for _ in range(study.cells)]
        self.differences = [
            {"result": Counter[float](), "lead": Counter[float]()} for _ in study.questions
        ]
        self.stored = 0
        self.blocks = 0
        self.settled = False
        self.gave_up = False
        self._has = bytearray(study.games)
        self._half_points = bytearray(study.games)
        self._early: dict[int, list[GameRecord]] = {}
        for record in records:
            self.add(record)

    @property
    def finished(self) -> bool:
        return self.settled or self.gave_up or self.stored == self.study.games

    def missing(self) -> Iterator[int]:
        return (index for index, has in enumerate(self._has) if not has)

    def add(self, record: GameRecord) -> None:
        index, study = record.index, self.study
        if not 0 <= index < study.games or self._has[index]:
            return
        self._has[index] = True
        self._half_points[index] = int(2 * SCORES[record.result])
        self.stored += 1
        if not study.questions:
            self.tallies[study.cell_of(index)].add(record)
            return
        self._early.setdefault(index // study.block_size, []).append(record)
        while len(self._early.get(self.blocks, ())) == study.block_size:
            if self.settled or self.gave_up:
                break
            self._count(sorted(self._early.pop(self.blocks), key=lambda game: game.index))

    def whole_blocks(self) -> Iterator[Sequence[float]]:
        """The scores of each block that counts: cell by cell, side 0 and then side 1."""
        size = self.study.block_size
        for block in range(self.blocks if self.study.questions else self.study.pairs):
            games = slice(block * size, (block + 1) * size)
            if all(self._has[games]):
                yield [half_points / 2 for half_points in self._half_points[games]]

    def alpha(self, question: Question) -> float:
        """The main question has 5% of false findings to itself. The others share another 5%."""
        return ALPHA if question.kind == "main" else ALPHA / (len(self.study.questions) - 1)

    def _count(self, block: Sequence[GameRecord]) -> None:
        study = self.study
        self.blocks += 1
        for record in block:
            self.tallies[study.cell_of(record.index)].add(record)
        measures = {
            "result": [SCORES[record.result] for record in block],
            "lead": [(1 + max(-1.0, min(1.0, record.lead))) / 2 for record in block],
        }
        for question, samples in zip(study.questions, self.differences, strict=True):
            for name, scores in measures.items():
                gain = pair_score(scores, question.arm) - pair_score(scores, question.baseline)
                samples[name][round(gain, 3)] += 1
        self.gave_up = self.blocks >= PATIENCE and self.never_answered
        self.settled = not self.never_answered and all(
            answer(samples[study.measure], study.margin, self.alpha(question)) != "undecided"
            for question, samples in zip(study.questions, self.differences, strict=True)
            if question.kind != "placebo"
        )

    @property
    def never_answered(self) -> bool:
        return any(
            tally.usage.unanswered and not (tally.usage.usable or tally.usage.invalid)
            for tally in self.tallies
        )


def pair_score(scores: Sequence[float], cell: int) -> float:
    return (scores[2 * cell] + scores[2 * cell + 1]) / 2
