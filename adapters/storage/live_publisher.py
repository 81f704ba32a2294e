"""Show an advisor or a policy in `warcoach console`. All the work is on a thread of its own."""

import atexit
import logging
import os
import sqlite3
import sys
import threading
import time
import weakref
from contextlib import closing
from pathlib import Path
from typing import Protocol, Self

import attrs

from ...domain.errors import SetupError
from ...domain.model.status import Status
from ...domain.text import describe_error, one_line, shorten
from ...ports.llm import describe
from .live import Entry, EntryFile, clear_expired, live_folder

log = logging.getLogger("warcoach")

POLL_SECONDS = 0.5
MAX_TEXT = 50_000
_MOST_CORRECTIONS = 200
# On Windows a write fails while the console reads the file, so one failure means nothing.
_TRIES = 4


class Subject(Protocol):
    def status(self) -> Status: ...


_PUBLISHED: "weakref.WeakKeyDictionary[Subject, Publication]" = weakref.WeakKeyDictionary()


def publish(subject: Subject, name: str | None = None) -> "Publication":
    """Show an Advisor or a Policy in `warcoach console`, until it is closed or thrown away.

    *name* tells bots apart; the default is the script's. A disk that fails is logged once.
    """
    if isinstance(subject, type) or not callable(getattr(subject, "status", None)):
        raise SetupError(f"publish takes an Advisor or a Policy, not a {type(subject).__name__}")
    if (shown := _PUBLISHED.get(subject)) and shown.is_open:
        shown.rename(name)  # A bot under `warcoach play` is on show already.
        return shown
    llm = describe(getattr(subject, "llm", None))
    return Publication(
        subject,
        name=name or (sys.argv and Path(sys.argv[0]).name) or "python",
        advisor=llm.name,
        is_model=llm.is_model,
    )


class Publication:
    """Closing it marks the entry as ended. It holds *subject* weakly, so it keeps nothing alive."""

    def __init__(self, subject: Subject, *, name: str, advisor: str, is_model: bool) -> None:
        self._subject = weakref.ref(subject)
        self._folder = live_folder()
        self._name = shorten(one_line(str(name)), 120)
        self._entry = Entry(
            name=self._name,
            kind="policy" if subject.status().counters else "advisor",
            advisor=shorten(one_line(advisor), 120),
            is_model=is_model,
            pid=os.getpid(),
            started=time.time(),
        )
        self._stopping = threading.Event()
        self._crashed = False
        self._failures = 0
        self._warned = False
        self._thread = threading.Thread(target=self._run, name="warcoach-publish", daemon=True)
        atexit.register(self._at_exit)
        self._thread.start()
        _PUBLISHED[subject] = self

    @property
    def is_open(self) -> bool:
        return self._thread.is_alive() and not self._stopping.is_set()

    def rename(self, name: str | None) -> None:
        self._name = shorten(one_line(str(name)), 120) if name else self._name

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(2.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._crashed = isinstance(error, Exception)
        self.close()

    def _at_exit(self) -> None:
        # Python leaves an uncaught exception here. A bot that died of one is gone, not ended.
        uncaught = isinstance(getattr(sys, "last_value", None), Exception)
        self._crashed = uncaught and not hasattr(sys, "ps1")
        self.close()

    def _run(self) -> None:
        with closing(EntryFile(self._folder)) as file:
            self._look()
            self._write(file)
            clear_expired(self._folder)
            while not self._stopping.wait(POLL_SECONDS) and self._look():
                self._write(file)
            self._look()
            self._entry = attrs.evolve(self._entry, ended=not self._crashed)
            for _ in range(_TRIES):
                if self._write(file):
                    break
                time.sleep(0.02)
        atexit.unregister(self._at_exit)

    def _look(self) -> bool:
        """Take the subject's status. False once it has no more to give."""
        if (subject := self._subject()) is None:
            return False
        status = subject.status()
        # An advisor's plan in force may be older than its last reply. A policy's never is.
        last: Status = getattr(subject, "last_exchange", subject.status)()
        shown = attrs.evolve(
            last,
            plan=status.plan,
            plan_age=status.plan_age,
            last_input=last.last_input and shorten(last.last_input, MAX_TEXT),
            last_reply=last.last_reply and shorten(last.last_reply, MAX_TEXT),
            last_corrections=last.last_corrections[-_MOST_CORRECTIONS:],
        )
        self._entry = attrs.evolve(self._entry, name=self._name, status=shown, last_plan=last.plan)
        return not getattr(subject, "closed", False)

    def _write(self, file: EntryFile) -> bool:
        try:
            file.write(self._entry)
        except (OSError, sqlite3.Error) as error:
            self._failures += 1
            if self._failures >= _TRIES and not self._warned:
                self._warned = True
                reason = describe_error(error)
                log.warning(
                    "The console cannot show %s, and play goes on: %s", self._entry.name, reason
                )
            return False
        self._failures = 0
        return True
