"""Paths as users type them, and names for new results."""

import itertools
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and `~runs` stays as it is unless that is a user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises for ~runs


def dated_names(label: str) -> Iterator[str]:
    """Names for the time and *label*, without end. Take the first that you can create."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9]+', '-', label)[:60]}"
    yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))
