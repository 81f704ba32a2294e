"""The way to what a run of `learn` has stored."""

from contextlib import AbstractContextManager
from typing import Protocol

from ..domain.learn.records import Learning
from ..domain.replay.recording import Recording
from ..domain.study.design import Study
from .results import GameLog, ResultsStore


class LearningStore(GameLog, Protocol):
    """The folder of one run, open for writing. Its games are those of the search."""

    @property
    def learning(self) -> Learning: ...

    @property
    def survey(self) -> ResultsStore:
        """The games of the bot alone."""
        ...

    def survey_replay(self, index: int) -> Recording: ...

    def save(self, learning: Learning) -> None: ...

    def open_test(self, study: Study) -> AbstractContextManager[ResultsStore]: ...
