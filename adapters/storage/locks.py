"""File locks. SQLite's work on every system, and end with their process however that dies."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath


def sqlite_uri(absolute: PurePath, mode: str) -> str:
    """A Windows share must not go in the URI's host part, where SQLite refuses it."""
    return re.sub("^file://(?!/)", "file:////", absolute.as_uri()) + f"?mode={mode}"


def take_lock(path: Path, wait_seconds: float) -> sqlite3.Connection:
    """Close the result to let go. Raises sqlite3.Error."""
    lock = sqlite3.connect(path, wait_seconds, isolation_level=None)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock


def is_locked(path: Path) -> bool:
    """Creates and changes nothing."""
    try:
        with closing(sqlite3.connect(sqlite_uri(path.absolute(), "ro"), 0, uri=True)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
