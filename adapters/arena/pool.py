"""Matches in processes of their own, so that one match's bots cannot slow another's referee."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, NoReturn, Self

from ...domain.arena.ladder import MatchReport
from ...domain.errors import SetupError
from ..spawning import spawn_context
from .match import MatchPlan, run_match

MAX_JOBS = 60  # the most that Windows can wait for
_CLEAR_UP_SECONDS = 10


class MatchPool:
    """A pool of processes that each referee one match at a time.

    When it is closed, or its process dies, the matches stop and take their bots with them.
    """

    def __init__(self, jobs: int) -> None:
        if not 1 <= jobs <= MAX_JOBS:
            raise SetupError(f"--jobs must be from 1 to {MAX_JOBS}, not {jobs}.")
        self.jobs = jobs
        self._context = spawn_context()
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._executor = self._new_executor()

    def start(self, plan: MatchPlan) -> Future[MatchReport]:
        try:
            return self._executor.submit(_play, plan)
        except BrokenExecutor:
            self._executor = self._new_executor()
            return self._executor.submit(_play, plan)

    def _new_executor(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self.jobs, self._context, _begin_worker, (self._lifeline,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.close()
        self._executor.shutdown(cancel_futures=True)
        self._lifeline.close()


def stop_on_sigterm() -> None:
    """Unwind as for Ctrl-C, so that no bot is left running."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)


def _begin_worker(lifeline: Any) -> None:
    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        if sys.platform == "win32":  # There os.kill runs no handler, so the bots would stay.
            signal.raise_signal(signal.SIGTERM)
        else:
            os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_CLEAR_UP_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the parent's to answer
    threading.Thread(target=follow_parent, daemon=True).start()


def _play(plan: MatchPlan) -> MatchReport:
    stop_on_sigterm()
    try:
        return run_match(plan)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
