"""The folder in which running advisors and policies leave their status.

live-ID.json   an Entry, replaced whole. Its modification time is the heartbeat
live-ID.lock   held for as long as the entry's process lives
"""

import os
import re
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import attrs
from platformdirs import user_state_path

from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.llm.alarms import BotCondition, Signs, State, condition_of
from ...domain.llm.status import Status
from ...domain.structuring import stored_as, structure
from .json_files import JsonFormat
from .locks import is_locked, take_lock
from .paths import user_path

FORMAT = JsonFormat("warcoach-live", 1, most_mib=4, mode=0o600)
FOLDER_VARIABLE = "WARCOACH_LIVE_DIR"
KEEP_SECONDS = {"ended": 3600.0, "gone": 86_400.0, "damaged": 86_400.0}
MOST_KEPT = 30

_ENTRY_FILE = re.compile(r"live-[0-9a-f]{12}\.json")


@attrs.frozen(kw_only=True)
class Entry:
    """What a publisher writes. Its times are Unix times.

    Attributes:
        crash: The exception that ended it.
        last_tick: Set only while an advisor's ticks have stopped.
        last_plan: What the status's last reply came to.
        last_turn: A policy's last turn that was put to the model, with every attempt.
    """

    name: str
    kind: Literal["advisor", "policy"]
    advisor: str = stored_as("adviser")
    is_model: bool
    pid: int
    started: float
    ended: bool = False
    crash: str | None = None
    last_tick: float | None = None
    status: Status = Status()
    last_plan: Json = None
    last_turn: Json = None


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
    named = os.environ.get(FOLDER_VARIABLE)
    return (
        user_path(named).absolute()
        if named
        else user_state_path("warcoach", appauthor=False) / "live"
    )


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
    now = time.time()
    signs = Signs(
        status=entry.status,
        is_model=entry.is_model,
        alive=alive,
        closed=entry.ended,
        crash=entry.crash,
        unheard=now - heard,
        unticked=heard - (entry.last_tick or heard),
        unanswered=now - (entry.status.last_success or now),
    )
    return Sighting(id=name, condition=condition_of(signs), heard=heard, entry=entry)


def _read(path: Path) -> Entry:
    if path.is_symlink():
        raise SetupError(f"{path.name}: is a link, which the console does not follow.")
    return structure(FORMAT.read(path, path.name).get("entry"), Entry, path.name)
