"""The background thread that an advisor or a policy uses for a job that may block."""

import os
import queue
import threading
import time
import weakref
from collections.abc import Callable
from typing import TypeAlias

_Jobs: TypeAlias = "queue.SimpleQueue[Callable[[], object] | None]"

# On Windows, Ctrl-C is noticed only when a wait ends.
_WAIT_SLICE_SECONDS = 0.25


class BackgroundThread:
    """Runs jobs one at a time, in order. A job must not raise.

    The thread starts with the first job, and again in a forked child. It ends when this object
    is closed or thrown away. Unlike a `ThreadPoolExecutor`'s, it never holds up the program's exit.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._pid: int | None = None
        self._jobs: _Jobs = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    @property
    def backlog(self) -> int:
        return self._jobs.qsize() if self._pid == os.getpid() else 0

    def submit(self, job: Callable[[], object]) -> None:
        if self._pid != os.getpid():
            # A child leaves the jobs that it inherited to its parent.
            self._pid, self._jobs = os.getpid(), queue.SimpleQueue()
            self._thread = threading.Thread(None, _serve, self._name, [self._jobs], daemon=True)
            self._thread.start()
            weakref.finalize(self, self._jobs.put, None).atexit = False
        self._jobs.put(job)

    def close(self) -> None:
        """End the thread once the jobs in hand are done."""
        self._jobs.put(None)

    def join(self, seconds: float) -> bool:
        """Whether the thread has ended within *seconds*."""
        if self._thread is not None:
            self._thread.join(seconds)
        return self._thread is None or not self._thread.is_alive()


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        job()
        del job  # It may hold the thread's owner, which must be free to go.


def wait_for(event: threading.Event, seconds: float) -> bool:
    """`event.wait(seconds)`, which Ctrl-C can interrupt on every system."""
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        if event.wait(min(left, _WAIT_SLICE_SECONDS)):
            return True
    return event.is_set()
