"""The way to a study's stored results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from ..domain.llm.budget import Spend
from ..domain.study.design import Study
from ..domain.study.records import GameRecord


class ResultsStore(Protocol):
    """The results of one study, open for one run. A write that fails raises SetupError."""

    @property
    def folder(self) -> Path: ...

    @property
    def study(self) -> Study:
        """The design under which the stored games were played."""
        ...

    def games(self) -> Iterator[GameRecord]: ...

    def replay(self, index: int) -> bytes:
        """The replay of a stored game. It is empty if there is none."""
        ...

    def spent(self) -> Spend:
        """All that the budget was charged, over every run."""
        ...

    def update(self, study: Study, *, drop_advised_games: bool = False) -> None:
        """Go on under *study*. Games that are dropped stay on disk, but leave `games`."""
        ...

    def keep(self, record: GameRecord, replay: bytes) -> None:
        """Store a finished game, so that it outlives a killed process."""
        ...

    def note_interruption(self, reason: str | None) -> None:
        """Store why this run was cut short, or with None that it has not been."""
        ...
