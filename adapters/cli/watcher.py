"""What the terminal shows while a command runs: notes, a progress bar, and the first trouble."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ...application.watcher import Watcher
from ...domain.frozen import JsonObject
from ...domain.study.records import GameRecord
from ..console.kinds import view_of
from ..settings import Options
from ..storage.paths import quoted
from .options import call
from .output import emit, note, say, stderr, warn

R = TypeVar("R")
_LOG_EVERY_SECONDS = 10.0


def watched(
    function: Callable[..., R], given: Options, watcher: "TerminalWatcher | None" = None
) -> R:
    """Call a public function, and show its progress on standard error."""
    watcher = watcher or TerminalWatcher()
    try:
        return call(function, given, watcher=watcher)
    except KeyboardInterrupt:
        if folder := watcher.folder:
            ending = view_of(folder).ending(quoted(folder))
            note("\n".join([ending.conclusion, *ending.lines()]), "yellow")
        raise typer.Exit(130) from None


class TerminalWatcher(Watcher):
    folder: Path | None = None
    _has_warned = False

    def note(self, text: str) -> None:
        note(text, "yellow")

    def study_began(self, folder: Path, about: str) -> None:
        self.folder = folder
        note(f"{about}. Results go to {folder}.")

    @contextmanager
    def counting(self, unit: str, total: int, done: int) -> Iterator[Callable[[], None]]:
        """A bar in a terminal, and elsewhere a line now and then."""
        if done:
            note(f"{done:,} {unit} are already played.")
        bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn(f"{unit}, time left"),
            TimeRemainingColumn(),
            console=stderr,
            transient=True,
            disable=not stderr.is_terminal,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=3600,
        )
        task = bar.add_task(unit, total=total, completed=done)
        logged_at = time.monotonic()

        def advance() -> None:
            nonlocal logged_at
            bar.advance(task)
            if bar.disable and time.monotonic() > logged_at + _LOG_EVERY_SECONDS:
                logged_at, state = time.monotonic(), bar.tasks[0]
                left = TimeRemainingColumn().render(state)
                note(f"{state.completed:,.0f} of {total:,} {unit}, time left {left}")

        with bar:
            yield advance

    def game_ended(self, record: GameRecord) -> None:
        if not self._has_warned and (trouble := _trouble(record)):
            self._has_warned = True
            warn(f"game {record.index}: {trouble}")


class EventWatcher(TerminalWatcher):
    """Prints each event to standard output: as JSON, or through *show*."""

    def __init__(self, as_json: bool, show: Callable[[JsonObject], None] = lambda _: None) -> None:
        self._as_json, self._show = as_json, emit if as_json else show

    def announce(self, text: str) -> None:
        for number, line in enumerate(() if self._as_json else text.split("\n")):
            say(line, "" if number else "bold")

    def event(self, line: JsonObject) -> None:
        self._show(line)


def _trouble(record: GameRecord) -> str | None:
    if record.error:
        return f"it crashed: {record.error}"
    if record.traceback:
        return f"a bot raised {record.traceback.splitlines()[-1]}"
    if record.failure and not record.usage.usable:
        return f"no request was usable: {record.failure}"
    return None
