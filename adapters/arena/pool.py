"""Matches in processes of their own, so that one match's bots cannot slow another's referee."""

import os
import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from ...domain.arena.ladder import MatchReport
from ...domain.errors import MatchCrashed, SetupError
from ...ports import ClosesOnExit
from ..processes.process import Process
from .backends import open_backend
from .match import MatchPlan, run_match
from .processes import stop_on_sigterm

MAX_JOBS = 60
_CLEAR_UP_SECONDS = 10


class MatchPool(ClosesOnExit):
    """Referees *jobs* matches at a time, each in a new process.

    When it is closed, or its process dies, the matches stop and take their bots with them.
    """

    def __init__(self, jobs: int) -> None:
        if not 1 <= jobs <= MAX_JOBS:
            raise SetupError(f"--jobs must be from 1 to {MAX_JOBS}, not {jobs}.")
        self.jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._running: dict[Process, int] = {}  # with its id
        self._changed = threading.Condition()
        self._is_closed = False

    def start(self, plan: MatchPlan) -> Future[MatchReport]:
        return self._threads.submit(self._play, plan)

    def _play(self, plan: MatchPlan) -> MatchReport:
        process = Process(_referee, for_match=True, warm_up=partial(_load, plan.setup.game))
        try:
            pid = process.ask(None)
            with self._changed:
                self._running[process] = pid
                if self._is_closed:
                    process.stop()
            answer: MatchReport | Exception = process.ask(plan)
        except MatchCrashed:
            answer = SetupError("a referee's process was killed. Run this again to resume.")
        with self._changed:
            self._running.pop(process, None)
            self._changed.notify_all()
        process.stop()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for pid in self._running.values():
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)  # It then closes its logs, and clears up.
            self._changed.wait_for(lambda: not self._running, _CLEAR_UP_SECONDS)
            for process in self._running:
                process.stop()
        self._threads.shutdown()


def _load(game: str) -> None:
    """Being in this module, it loads the referee too."""
    open_backend(game)


def _referee(connection: Any) -> None:
    stop_on_sigterm()
    with suppress(KeyboardInterrupt):
        connection.recv()
        connection.send(os.getpid())
        try:
            connection.send(run_match(connection.recv()))
        except Exception as error:
            connection.send(error)
