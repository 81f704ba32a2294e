"""How a command tells whoever is waiting for it what it is doing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.frozen import JsonObject

if TYPE_CHECKING:
    from ..domain.game import Setup
    from ..domain.replay.records import Header, Record
    from ..domain.study.records import GameRecord
    from .match.run import MatchRun


class Watcher:
    """Follows a command as it runs. This one shows nothing, and the command line's prints."""

    def note(self, text: str) -> None:
        """Something that the user should know now, and that is no part of the result."""

    def announce(self, text: str) -> None:
        """What is about to happen, in words. `--json` leaves it out."""

    def event(self, line: JsonObject) -> None:
        """A line that `--json` prints before the result, such as a ladder's game."""

    def study_began(self, folder: Path, about: str) -> None:
        """From now on a study that is stopped can be resumed from *folder*."""

    def counting(
        self, unit: str, total: int, done: int
    ) -> AbstractContextManager[Callable[[], None]]:
        """Around a stretch of games. What it gives is called after each."""
        return nullcontext(lambda: None)

    def game_ended(self, record: "GameRecord") -> None:
        """A study's game has been played."""

    def match_began(self, run: "MatchRun", setup: "Setup") -> None:
        """The one match of `play` is about to take its first step."""

    def recorded(self, record: "Header | Record") -> None:
        """That match has added to its replay."""

    def stepping(self) -> None:
        """That match is about to step, or has ended."""
