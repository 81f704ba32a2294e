"""The progress bar of a command that plays many matches."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from .output import note, stderr

_LOG_EVERY_SECONDS = 10.0


@contextmanager
def progress_bar(unit: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """On standard error: a bar in a terminal, and elsewhere a line now and then."""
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
