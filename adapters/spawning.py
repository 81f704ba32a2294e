"""Worker processes that import nothing from the current folder.

`multiprocessing` starts a worker with `python -c`, which searches that folder first: a
`signal.py` in it would run. It has no way to pass `-P`, so the variable of the same effect is
set while a process starts. It is unset afterwards, since a bot's own scripts need their folders.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext, SpawnProcess

_VARIABLE, _OURS = "PYTHONSAFEPATH", "warcoach"


def spawn_context() -> SpawnContext:
    """Use it in place of `multiprocessing.get_context("spawn")`."""
    if sys.platform != "win32":
        with _safe_path():
            resource_tracker.ensure_running()
    return _Context()


class _Process(SpawnProcess):
    def start(self) -> None:
        with _safe_path():
            super().start()

    def run(self) -> None:
        _unset()
        super().run()


class _Context(SpawnContext):
    Process = _Process


@contextmanager
def _safe_path() -> Iterator[None]:
    os.environ[_VARIABLE] = os.environ.get(_VARIABLE) or _OURS
    try:
        yield
    finally:
        _unset()


def _unset() -> None:
    if os.environ.get(_VARIABLE) == _OURS:
        del os.environ[_VARIABLE]
