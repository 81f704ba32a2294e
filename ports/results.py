"""The way to a study's stored results. A write that fails raises SetupError."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from ..domain.llm.budget import Spend
from ..domain.study.design import Study
from ..domain.study.records import GameRecord


class GameLog(Protocol):
    """The finished games of one design, open for one run."""

    def games(self) -> Iterator[GameRecord]: ...

    def keep(self, record: GameRecord, replay: bytes) -> None:
        """Store a finished game, so that it outlives a killed process."""
        ...


class ResultsStore(GameLog, Protocol):
    """The results of one comparison or sweep, open for one run."""

    @property
    def folder(self) -> Path: ...

    @property
    def study(self) -> Study:
        """The design under which the stored games were played."""
        ...

    def replay(self, index: int) -> bytes:
        """The replay of a stored game. It is empty if there is none."""
        ...

    def spent(self) -> Spend:
        """All that the budget was charged, over every run."""
        ...

    def update(self, study: Study) -> None:
        """Go on under *study*."""
        ...

    def note_interruption(self, reason: str | None) -> None:
        """Store why this run was cut short, or with None that it has not been."""
        ...
