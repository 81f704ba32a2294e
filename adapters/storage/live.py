"""The folder in which running advisors and policies leave their status for `warcoach console`.

live-ID.json   an Entry, replaced whole. Its modification time is the heartbeat
live-ID.lock   held for as long as the entry's process lives

A `Publication` writes them, all on a thread of its own.
"""

import atexit
import logging
import multiprocessing.util
import os
import re
import sqlite3
import sys
import threading
import time
import uuid
import weakref
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

import attrs
from platformdirs import user_state_path

from ...application.advisor import Advisor
from ...application.sources import own_advisors_are_off
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.llm.alarms import BotCondition, Entry, State, condition_of
from ...domain.llm.ref import ClientDescription
from ...domain.llm.status import Status
from ...domain.replay.labels import labels_in
from ...domain.replay.records import TurnRecord
from ...domain.structuring import structure, unstructure
from ...domain.text import describe_error, one_line, shorten
from ...ports import ClosesOnExit
from ...ports.llm import describe
from ..llm.server_check import ServerCheck
from .json_files import JsonFormat
from .locks import is_locked, take_lock
from .paths import user_path

FORMAT = JsonFormat("warcoach-live", 2, most_mib=4, mode=0o600)
FOLDER_VARIABLE = "WARCOACH_LIVE_DIR"
KEEP_SECONDS = {"ended": 3600.0, "gone": 86_400.0, "damaged": 86_400.0}
MOST_KEPT = 30

_ENTRY_FILE = re.compile(r"live-[0-9a-f]{12}\.json")
log = logging.getLogger("warcoach")

POLL_SECONDS = 0.5
MAX_TEXT = 50_000
_MOST_CORRECTIONS = 200
# On Windows a write fails while the console reads the file, so one failure means nothing.
_TRIES = 4


@attrs.frozen(kw_only=True)
class Sighting:
    """What became of an entry. *heard* is Unix time, and *damage* says why there is no *entry*."""

    id: str
    condition: BotCondition
    heard: float
    entry: Entry | None = None
    damage: str | None = None

    @property
    def state(self) -> State:
        return self.condition.state


def live_folder() -> Path:
    if named := os.environ.get(FOLDER_VARIABLE):
        return user_path(named).absolute()
    return user_state_path("warcoach", appauthor=False) / "live"


class EntryFile:
    """One publisher's files. Raises OSError or sqlite3.Error. Use it from one thread."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"live-{uuid.uuid4().hex[:12]}.json"
        self._lock: sqlite3.Connection | None = None
        self._written: Entry | None = None

    def write(self, entry: Entry) -> None:
        if not self._path.with_suffix(".lock").exists():  # The folder may have been emptied.
            self._claim()
        if entry == self._written:
            with suppress(FileNotFoundError):
                os.utime(self._path)
                return
        FORMAT.write(self._path, entry=entry)
        self._written = entry

    def close(self) -> None:
        if self._lock is not None:
            self._lock.close()

    def _claim(self) -> None:
        """A process id may be reused, but a lock ends with its process, on every system."""
        self.close()
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = take_lock(self._path.with_suffix(".lock"), wait_seconds=5.0)


def sightings(folder: Path) -> list[Sighting]:
    """Every entry that has not expired. Changes nothing in *folder*."""
    return [sighting for sighting, expired in _survey(folder) if not expired]


def clear_expired(folder: Path) -> None:
    for sighting, expired in _survey(folder):
        for suffix in (".part", ".lock", ".json") if expired else ():
            with suppress(OSError):
                (folder / f"live-{sighting.id}{suffix}").unlink()


def _survey(folder: Path) -> Iterator[tuple[Sighting, bool]]:
    paths = (path for path in folder.glob("live-*.json") if _ENTRY_FILE.fullmatch(path.name))
    found = sorted(filter(None, map(_sight, paths)), key=lambda one: -one.heard)
    counts = dict.fromkeys(KEEP_SECONDS, 0)
    for sighting in found:
        if (keep := KEEP_SECONDS.get(sighting.state)) is None:
            yield sighting, False
            continue
        counts[sighting.state] += 1
        yield sighting, counts[sighting.state] > MOST_KEPT or time.time() - sighting.heard > keep


def _sight(path: Path) -> Sighting | None:
    name = path.stem.removeprefix("live-")
    # Before the read: a publisher writes that it has ended, and only then lets go.
    alive = is_locked(path.with_suffix(".lock"))
    try:
        heard = path.stat().st_mtime
    except OSError:
        return None
    try:
        entry = _read(path)
    except SetupError as error:
        return Sighting(id=name, condition=BotCondition("damaged"), heard=heard, damage=str(error))
    condition = condition_of(entry, alive=alive, heard=heard, now=time.time())
    return Sighting(id=name, condition=condition, heard=heard, entry=entry)


def _read(path: Path) -> Entry:
    if path.is_symlink():
        raise SetupError(f"{path.name}: is a link, which the console does not follow.")
    return structure(FORMAT.read(path, path.name).get("entry"), Entry, path.name)


class Subject(Protocol):
    def status(self) -> Status: ...


_PUBLISHED: "weakref.WeakKeyDictionary[Subject, Publication]" = weakref.WeakKeyDictionary()


def publish(subject: Subject, name: str | None = None) -> "Publication":
    """Show an Advisor or a Policy in `warcoach console`, until it is closed or thrown away.

    A disk that fails is logged once.

    Args:
        subject: The advisor or the policy.
        name: Tells bots apart. The default is the script's.
    """
    if isinstance(subject, type) or not callable(getattr(subject, "status", None)):
        raise SetupError(f"publish takes an Advisor or a Policy, not a {type(subject).__name__}")
    if name and isinstance(subject, Advisor):
        subject.title = str(name)  # Under `warcoach play` another process has it on show.
    if (shown := _PUBLISHED.get(subject)) and shown.is_open:
        shown.rename(name)
        return shown
    llm = describe(getattr(subject, "llm", None))
    name = name or (sys.argv and Path(sys.argv[0]).name) or "python"
    # A study's worker would show each game's advisor, and none of them as it is.
    is_hidden = own_advisors_are_off() and llm.provider == "off"
    return Publication(subject, name, llm, shown=not is_hidden)


class Publication(ClosesOnExit):
    """An entry in the console, which ends when it is closed. It holds its subject weakly.

    Closed while an exception is on its way, or is being handled, it is shown as a crash.
    """

    def __init__(
        self, subject: Subject, name: str, llm: ClientDescription, *, shown: bool = True
    ) -> None:
        self._subject = weakref.ref(subject)
        self._folder = live_folder()
        self._name = shorten(one_line(str(name)), 120)
        self._entry = Entry(
            name=self._name,
            kind="policy" if subject.status().counters else "advisor",
            advisor=shorten(one_line(llm.name), 120),
            is_model=llm.is_model,
            pid=os.getpid(),
            started=time.time(),
            labels=labels_in(subject.contract if isinstance(subject, Advisor) else None),
        )
        self._check = ServerCheck(llm.address or "")
        self._stopping = threading.Event()
        self._crash: str | None = None
        self._ticked_at: float | None = None
        self._at_worker_exit: multiprocessing.util.Finalize | None = None
        self._failures = 0
        self._warned = False
        self._thread = threading.Thread(target=self._run, name="warcoach-publish", daemon=True)
        if not shown or getattr(subject, "closed", False):
            return
        self._thread.start()
        _PUBLISHED[subject] = self
        # The last word is written at once, since a process may end without waiting for threads.
        if hasattr(subject, "on_close"):
            subject.on_close = self.close
        weakref.finalize(subject, self._end, None).atexit = False
        atexit.register(self._at_exit)
        # A forked worker runs these as it ends, but not atexit's.
        if multiprocessing.parent_process():
            self._at_worker_exit = multiprocessing.util.Finalize(None, self.close, exitpriority=0)

    @property
    def is_open(self) -> bool:
        return self._thread.is_alive() and not self._stopping.is_set()

    def rename(self, name: str | None) -> None:
        self._name = shorten(one_line(str(name)), 120) if name else self._name

    def close(self) -> None:
        self._end(sys.exception())

    def _at_exit(self) -> None:
        # Python leaves an uncaught exception here, and so does a mistake at its prompt.
        self._end(None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))

    def _end(self, error: BaseException | None) -> None:
        if not self.is_open:
            return
        if isinstance(error, SystemExit):  # The cause may have been logged before `sys.exit(1)`.
            error = (error.__context__ or error) if error.code else None
        # Ctrl-C, or a reader that has left, is no fault of the bot's.
        is_crash = isinstance(error, Exception | SystemExit) and not isinstance(
            error, BrokenPipeError
        )
        self._crash = describe_error(error) if error and is_crash else None
        self._stopping.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(2.0)

    def _run(self) -> None:
        with closing(EntryFile(self._folder)) as file, closing(self._check):
            self._look()
            self._write(file)
            clear_expired(self._folder)
            while not self._stopping.wait(POLL_SECONDS) and self._look():
                self._write(file)
            self._look()
            self._entry = attrs.evolve(self._entry, ended=True, crash=self._crash)
            for _ in range(_TRIES):
                if self._write(file):
                    break
                time.sleep(0.02)
        atexit.unregister(self._at_exit)
        if self._at_worker_exit:
            self._at_worker_exit.cancel()

    def _look(self) -> bool:
        """Take the subject's status. False once it has been thrown away."""
        if (subject := self._subject()) is None:
            return False
        status, before = subject.status(), self._entry
        if isinstance(subject, Advisor):
            self.rename(subject.title)
            self._entry = attrs.evolve(before, due_in=subject.due_in(), bot_errors=subject.errors)
        # An advisor's plan in force may be older than its last reply. A policy's never is.
        last = subject.last_exchange() if isinstance(subject, Advisor) else status
        shown = attrs.evolve(
            last,
            plan=status.plan,
            plan_age=status.plan_age,
            playbook_plan=status.playbook_plan,
            last_input=last.last_input and shorten(last.last_input, MAX_TEXT),
            last_reply=last.last_reply and _both_ends(last.last_reply),
            last_corrections=last.last_corrections[-_MOST_CORRECTIONS:],
        )
        asked_at = before.asked_at if before.status.asked == last.asked else None
        self._entry = attrs.evolve(
            self._entry,
            name=self._name,
            status=shown,
            last_tick=self._last_tick(subject),
            asked_at=(asked_at or time.time()) if last.in_flight else None,
            server=self._check.news(last),
            last_plan=last.plan,
            last_turn=self._turn(getattr(subject, "last_turn", None)),
        )
        return True

    def _last_tick(self, subject: Subject) -> float | None:
        """None while ticks come. A policy has none: it may wait for its opponent at any length."""
        if isinstance(subject, Advisor) and subject.has_ticked():
            self._ticked_at = time.time()
            return None
        return self._ticked_at

    def _turn(self, turn: TurnRecord | None) -> Json:
        if turn is None:
            return None
        attempts = unstructure(turn.attempts)
        for reply in (attempt["reply"] for attempt in attempts):
            if reply.get("completion"):
                reply["completion"]["text"] = _both_ends(reply["completion"]["text"])
        actions = [action.to_dict() for action in turn.actions]
        view = shorten(turn.view, MAX_TEXT)
        return {"view": view, "attempts": attempts, "source": turn.source, "actions": actions}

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


def _both_ends(text: str) -> str:
    """A model that thinks aloud gives its answer last."""
    if (extra := len(text) - MAX_TEXT) <= 0:
        return text
    return f"{text[: MAX_TEXT // 2]}\n[{extra:,} characters left out]\n{text[-MAX_TEXT // 2 :]}"
