"""Paths as users type them, paths that are safe to write, and names for new results."""

import errno
import itertools
import os
import re
import shlex
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from ...domain.errors import SetupError
from ...domain.text import quote

# What Windows calls a junction: a link to a folder, which it does not report as a symbolic one.
_JUNCTION_TAG = 0xA0000003


def user_path(given: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and `~runs` stays as it is unless that is a user."""
    if "\0" in os.fspath(given):
        raise SetupError(f"{quote(os.fspath(given))} is no path: it has a NUL character.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises for ~runs


def quoted(path: str | os.PathLike[str]) -> str:
    """*path* as one argument of a command, for this system's shells."""
    text = os.fspath(path)
    text = f".{os.sep}{text}" if text.startswith("-") else text
    if sys.platform != "win32":
        return shlex.quote(text)
    if re.search(r"[$`%!\u201c-\u201e]", text):  # Only PowerShell's single quotes keep these.
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'


def leaves_folder(path: str) -> bool:
    """Whether *path* is absolute or climbs. By Windows's rules, which take both kinds of slash."""
    parsed = PureWindowsPath(user_path(path))
    return bool(parsed.anchor) or ".." in parsed.parts


def no_links(folder: Path, *below: str | Path) -> Path:
    """The path *below* *folder*, for writing. Raises OSError if any step of it is a link.

    A folder may come from anyone, and a link in it could lead to any file of the user's.
    *folder* itself is not checked, so it must be the user's own choice, or be checked already.
    """
    for step in Path(*below).parts:
        folder /= step
        if _is_link(folder):
            why = f"{folder.name} is a link, and warcoach does not write through a link it finds"
            raise OSError(errno.EPERM, why, str(folder))
    return folder


def _is_link(path: Path) -> bool:
    try:
        found = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    is_hard = stat.S_ISREG(found.st_mode) and found.st_nlink > 1
    is_junction = getattr(found, "st_reparse_tag", 0) == _JUNCTION_TAG
    return stat.S_ISLNK(found.st_mode) or is_hard or is_junction


def dated_names(label: str) -> Iterator[str]:
    """Names for the time and *label*, without end. Take the first that you can create."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9]+', '-', label)[:60]}"
    yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    """Turn an OSError into a SetupError that gives the *problem*, and then the system's reason."""
    try:
        yield
    except OSError as error:
        raise SetupError(f"{problem}: {error.strerror}.") from None
