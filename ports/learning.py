"""The way to what a run of `learn` has stored."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from ..domain.learn.records import Learning
from ..domain.replay.recording import Recording
from ..domain.study.design import Study
from ..domain.study.records import GameRecord
from .results import ResultsStore


class LearningStore(Protocol):
    """The folder of one run, open for writing. A write that fails raises SetupError."""

    @property
    def learning(self) -> Learning: ...

    @property
    def survey(self) -> ResultsStore:
        """The games of the bot alone."""
        ...

    def survey_replay(self, index: int) -> Recording: ...

    def save(self, learning: Learning) -> None: ...

    def games(self) -> Iterator[GameRecord]:
        """Those of the search."""
        ...

    def keep(self, record: GameRecord) -> None: ...

    def open_test(self, study: Study) -> AbstractContextManager[ResultsStore]: ...
