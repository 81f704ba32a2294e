"""A study's folder. Its files only grow, so it can be read while it is written.

study.json      the format's version and the Study
games.jsonl     a GameRecord a line, in the order in which the games finished
replays/        a replay for each game, written before its line
spending.jsonl  what each request reserved and used, so that a budget outlives a run
stopped.txt     why the last run was cut short, if a budget or a server did that
lock            held by the run that writes here
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

import attrs

from ...domain.errors import BudgetSpent, SetupError
from ...domain.llm.budget import Spend
from ...domain.review.match import Review
from ...domain.review.study import review_in
from ...domain.structuring import structure
from ...domain.study.design import Study
from ...domain.study.formatting import counted
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from .json_files import JsonFormat, append, appending, read_lines, writing
from .locks import is_locked, take_lock
from .old_studies import line_migration, migrated
from .paths import dated_names, no_links

FORMAT = JsonFormat("warcoach-study", 2)
STUDY_FILE = "study.json"
GAMES_FILE = "games.jsonl"
SPENDING_FILE = "spending.jsonl"
INTERRUPTION_FILE = "stopped.txt"
LOCK_FILE = "lock"
_REPLAYS_A_FOLDER = 1000


class Results:
    """Reads a study's folder. Raises SetupError if it holds none."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.study, self._outdated_lines = _read_study(self.folder / STUDY_FILE)
        self.damaged_lines = 0

    def games(self) -> Iterator[GameRecord]:
        """A damaged line is skipped, and counted. One that is still being written is not damage."""
        self.damaged_lines, migrate = 0, line_migration(self._outdated_lines)
        for record in read_lines(self.folder / GAMES_FILE, GameRecord, migrate):
            if record is None:
                self.damaged_lines += 1
            elif 0 <= record.index < self.study.games:
                yield record

    def damage(self) -> list[str]:
        """A warning, if the last reading of the games skipped a line."""
        lines = counted(self.damaged_lines, "damaged line")
        return [f"{GAMES_FILE} has {lines}, left out here."] if self.damaged_lines else []

    def reviews(self, arm: str | None = None) -> Iterator[tuple[GameRecord, Review]]:
        """Each game, or each of one *arm*, with as much of its review as is stored."""
        for record in self.games():
            if arm in (None, self.study.arm_of(record.index).name):
                path = self.replay_path(record.index)
                replay = str(path) if path.is_file() else None
                yield record, attrs.evolve(review_in(record, self.study), replay=replay)

    def progress(self) -> StudyProgress:
        return StudyProgress(self.study, self.games())

    def spent(self) -> Spend:
        """All that the budget was charged, over every run, including games that do not count."""
        total = sum(filter(None, read_lines(self.folder / SPENDING_FILE, Spend)), Spend())
        return attrs.evolve(total, cost=max(0.0, round(total.cost, 9)))

    def replay_path(self, index: int) -> Path:
        """It is missing for a game that took its worker down with it."""
        return self.folder / "replays" / f"{index // _REPLAYS_A_FOLDER:03}" / f"{index:06}.jsonl"

    def replay(self, index: int) -> bytes:
        try:
            return self.replay_path(index).read_bytes()
        except OSError:
            return b""

    def interruption(self) -> str | None:
        with suppress(OSError), no_links(self.folder, INTERRUPTION_FILE).open("rb") as file:
            return file.read(2000).decode(errors="replace") or None
        return None

    def is_running(self) -> bool:
        return is_locked(self.folder / LOCK_FILE)


class ResultsWriter(Results):
    """The `ResultsStore` in *folder*, which begins *study* if the folder holds none yet.

    Each write is flushed at once.
    """

    def __init__(self, folder: Path, study: Study) -> None:
        self._spending_lock = threading.Lock()
        self._failure: SetupError | None = None
        with writing(folder), ExitStack() as opened:
            folder.mkdir(parents=True, exist_ok=True)
            opened.enter_context(closing(_lock(folder)))
            if not (folder / STUDY_FILE).exists():
                if (folder / GAMES_FILE).exists():
                    raise SetupError(
                        f"{folder} has a {GAMES_FILE} but no {STUDY_FILE}. Give another --out."
                    )
                FORMAT.write(folder / STUDY_FILE, study=study)
            super().__init__(folder)
            self._games = opened.enter_context(appending(no_links(folder, GAMES_FILE)))
            self._spending = opened.enter_context(appending(no_links(folder, SPENDING_FILE)))
            self._opened = opened.pop_all()

    def update(self, study: Study) -> None:
        with writing(self.folder):
            FORMAT.write(self.folder / STUDY_FILE, outdated_lines=self._outdated_lines, study=study)
        self.study = study

    def keep(self, record: GameRecord, replay: bytes) -> None:
        path = self.replay_path(record.index)
        with writing(self.folder):
            no_links(self.folder, path.relative_to(self.folder))
            if path.exists():
                path.replace(path.with_suffix(".earlier"))
            if replay:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(replay)
            append(self._games, record)

    def note_interruption(self, reason: str | None) -> None:
        with writing(self.folder):
            path = no_links(self.folder, INTERRUPTION_FILE)
            path.unlink(missing_ok=True)
            if reason:
                path.write_text(reason, encoding="utf-8", errors="replace")

    def charge(self, spend: Spend) -> None:
        """Safe from any thread. A request that outlives the run keeps its reservation.

        If it cannot be stored, no budget can be kept: it raises BudgetSpent now, and the
        SetupError when the writer closes.
        """
        with self._spending_lock:
            try:
                if not (self._failure or self._spending.closed):
                    with writing(self.folder):
                        append(self._spending, spend)
            except SetupError as error:
                self._failure = error
            if self._failure:
                raise BudgetSpent(str(self._failure))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        # Closing tries a write again only if it has failed, and been reported.
        with self._spending_lock, suppress(OSError):
            self._opened.close()
        if self._failure and kind is None:
            raise self._failure


def new_folder(parent: Path, name: str) -> Path:
    """Made here and now, so that two runs that start in the same second each get their own."""
    names = dated_names(name)
    with writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := parent / next(names)).mkdir()
                return folder


def _lock(folder: Path) -> sqlite3.Connection:
    try:
        return take_lock(folder / LOCK_FILE, wait_seconds=1.0)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise SetupError(f"{folder}: another run is writing here.") from None
        raise SetupError(f"{folder / LOCK_FILE}: cannot be locked: {error}.") from None


def _read_study(path: Path) -> tuple[Study, int]:
    """With how many of the first lines of games.jsonl are outdated, for a model's games."""
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises where it may not look
        raise SetupError(
            f"{path.parent}: has no {STUDY_FILE}. Give the --out folder of a sweep or comparison."
        )
    stored = migrated(FORMAT.read(path, str(path)))
    outdated_lines = structure(stored.get("outdated_lines", 0), int, str(path))
    return structure(stored.get("study"), Study, str(path)), outdated_lines
