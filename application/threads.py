"""Background threads, waits that Ctrl-C can end, and what a fork must set right."""

import os
import queue
import threading
import time
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
_Jobs: TypeAlias = "queue.SimpleQueue[Callable[[], object] | None]"

# On Windows, Ctrl-C is noticed only when a wait ends.
_WAIT_SLICE_SECONDS = 0.25


class BackgroundThread:
    """Runs jobs one at a time, in order. A job must not raise.

    The thread starts with the first job, and again in a forked child. It ends when this object
    is closed or thrown away. Unlike a `ThreadPoolExecutor`'s, it never holds up the program's exit.
    """

    def __init__(self, name: str) -> None:
        self._name, self._is_closed = name, False
        self._reset()
        after_fork(self, BackgroundThread._reset)

    def _reset(self) -> None:
        """A child leaves the jobs that it inherited to its parent."""
        self._lock = threading.Lock()
        self._jobs: _Jobs = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    @property
    def backlog(self) -> int:
        return self._jobs.qsize()

    def submit(self, job: Callable[[], object]) -> None:
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(None, _serve, self._name, [self._jobs], daemon=True)
                self._thread.start()
                weakref.finalize(self, self._jobs.put, None).atexit = False
        self._jobs.put(job)

    def call(self, job: Callable[[], T], seconds: float) -> T | None:
        """What *job* returns, or None if that takes over *seconds*, or the thread is closed."""
        results: list[T] = []
        done = threading.Event()

        def run() -> None:
            results.append(job())
            done.set()

        if not self._is_closed:
            self.submit(run)
            wait_for(done, seconds)
        return results[0] if results else None

    def close(self) -> None:
        """End the thread once the jobs in hand are done."""
        self._is_closed = True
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


_Hooks: TypeAlias = "weakref.WeakValueDictionary[tuple[int, Callable[[Any], object]], object]"
_BEFORE_FORK: _Hooks = weakref.WeakValueDictionary()
_AFTER_FORK: _Hooks = weakref.WeakValueDictionary()


def before_fork(owner: object, action: Callable[[Any], object]) -> None:
    """Call `action(owner)` in the parent before each fork, for as long as *owner* lives."""
    _BEFORE_FORK[id(owner), action] = owner


def after_fork(owner: object, action: Callable[[Any], object]) -> None:
    """Call `action(owner)` in each forked child, which has its parent's locks but no threads."""
    _AFTER_FORK[id(owner), action] = owner


def _run(hooks: _Hooks) -> None:
    for (_, action), owner in list(hooks.items()):
        action(owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=partial(_run, _BEFORE_FORK), after_in_child=partial(_run, _AFTER_FORK)
    )
