"""SQLite files, and locks made of them: those work on every system, and end with their process."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import quote

from .paths import no_links


def sqlite_uri(absolute: PurePath, mode: str) -> str:
    """A Windows share must not go in the URI's host part, where SQLite refuses it."""
    path = quote(os.fsencode(absolute.as_posix()), safe="/:")
    return f"file:///{path.removeprefix('/')}?mode={mode}"


def check_database(path: Path, mode: Literal["ro", "rwc"] = "rwc") -> None:
    """Raises OSError if SQLite would write through a link. Even a reader writes its side files."""
    for suffix in ("-journal", "-wal", "-shm", *[""] * (mode != "ro")):
        no_links(path.parent, path.name + suffix)


def open_database(
    path: Path, mode: Literal["ro", "rwc"], wait_seconds: float
) -> sqlite3.Connection:
    """A connection that begins no transaction by itself. Raises OSError or sqlite3.Error."""
    check_database(path, mode)
    uri = sqlite_uri(path.absolute(), mode)
    return sqlite3.connect(uri, timeout=wait_seconds, isolation_level=None, uri=True)


def take_lock(path: Path, wait_seconds: float) -> sqlite3.Connection:
    """Close the result to let go. Raises OSError or sqlite3.Error."""
    lock = open_database(path, "rwc", wait_seconds)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock


def is_locked(path: Path) -> bool:
    """Creates and changes nothing."""
    try:
        with closing(open_database(path, "ro", wait_seconds=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except (sqlite3.Error, OSError) as error:
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
    return False
