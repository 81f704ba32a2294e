"""The folder that the console shows, and the results in it.

Every path that a request names passes through here.
"""

import os
import re
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.text import quote
from ..storage.paths import quoted
from .kinds import KINDS, STUDY, Kind, Query, StudyView, View

MAX_DEPTH = 6
MAX_FOLDERS = 5_000
_SKIPPED = ("node_modules", "__pycache__", "site-packages")
# A growing folder is read again only after this many times what its last reading took.
_REST = 4


class NotFound(LookupError):
    """A request names something that is not there, or not in the folder."""


@attrs.define
class Contents:
    """Paths within the folder, each after its modification time. *cut*: not all was searched."""

    replays: list[tuple[float, str]] = attrs.field(factory=list)
    results: dict[str, list[tuple[float, str]]] = attrs.Factory(lambda: defaultdict(list))
    cut: bool = False


class Folder:
    """It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self._given = path
        self.root = path.resolve()

    def __str__(self) -> str:
        return str(self._given)

    def find(self, name: str) -> Path:
        """An existing file or folder. *name* is relative, with forward slashes."""
        relative = PurePosixPath(name)
        # Judged as text first: on Windows, even resolving a network path opens a connection.
        odd = "\0" in name or (sys.platform == "win32" and re.search(r"[\\:]", name))
        if not (odd or relative.is_absolute() or ".." in relative.parts):
            with suppress(OSError, RuntimeError, ValueError):
                path = self.root.joinpath(relative).resolve(strict=True)
                if path.is_relative_to(self.root) and (path.is_file() or path.is_dir()):
                    return path
        raise NotFound(f"There is no {quote(name)} in {self}.")

    def find_replay(self, name: str) -> Path:
        path = self.find(name)
        if path.suffix != ".jsonl" or not path.is_file():
            raise NotFound(f"{quote(name)} is not a replay.")
        return path

    def without_root(self, message: str) -> str:
        return message.replace(f"{self.root}{os.sep}", "")

    def argument(self, name: str = "") -> str:
        """*name* for a command, which may be typed in any folder."""
        return quoted(self.root / name)

    def contents(self) -> Contents:
        """Newest first. Follows no link, and stays out of results, which keep their own lists."""
        found, pending = Contents(), [""]
        for searched, prefix in enumerate(pending):
            if searched == MAX_FOLDERS or prefix.count("/") > MAX_DEPTH:
                found.cut = True
                break
            with suppress(OSError):
                pending += self._search(prefix, found)
        for names in (found.replays, *found.results.values()):
            names.sort(reverse=True)
        return found

    def _search(self, prefix: str, found: Contents) -> list[str]:
        with os.scandir(self.root / prefix) as listing:
            entries = {entry.name: entry for entry in listing if not entry.is_symlink()}
        own: list[str] = []
        for kind in KINDS:
            if mark := entries.get(kind.files[0]):
                found.results[kind.page].append((mark.stat().st_mtime, prefix.rstrip("/") or "."))
                own += ["replays", "report", *kind.files, *kind.others]
        below = []
        for name, entry in entries.items():
            if name.startswith(".") or name in own or name in _SKIPPED:
                continue
            if name.endswith(".jsonl") and entry.is_file():
                with suppress(OSError):
                    found.replays.append((entry.stat().st_mtime, prefix + name))
            elif entry.is_dir() and Path(entry.path).resolve().is_relative_to(self.root):
                below.append(f"{prefix}{name}/")
        return below


class _Reading(NamedTuple):
    view: View
    stamp: object
    rests_until: float


class StoredResults:
    """All the results in a folder, of every kind."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._readings: dict[tuple[str, Path], _Reading] = {}
        self._lock = threading.Lock()
        self._studies = partial(self._view, STUDY)

    def overview(self) -> JsonObject:
        contents = self._folder.contents()
        cards = {
            kind.group: [self._card(kind, *one) for one in contents.results[kind.page]]
            for kind in KINDS
        }
        return {"folder": str(self._folder), "cut": contents.cut, **cards}

    def page(self, kind: Kind, query: Query) -> JsonObject:
        return self._view(kind, query["path"]).page(self._studies)

    def matches(self, kind: Kind, query: Query) -> JsonObject:
        return self._view(kind, query["path"]).matches(query)

    def review(self, query: Query) -> JsonObject:
        return cast(StudyView, self._studies(query["path"])).review

    def _card(self, kind: Kind, saved: float, name: str) -> JsonObject:
        try:
            card = self._view(kind, name).card(self._studies)
        except Exception as error:  # One folder's damage must not hide the others.
            known = isinstance(error, SetupError | NotFound)
            card = {"damage": self._folder.without_root(str(error) if known else repr(error))}
        return {**card, "path": name, "saved": saved}

    def _view(self, kind: Kind, name: str) -> View:
        path = self._folder.find(name)
        name, key = path.relative_to(self._folder.root).as_posix(), (kind.page, path)
        present = [f for f in kind.files if f == kind.files[0] or os.path.lexists(path / f)]
        stats = [self._folder.find(f"{name}/{file}").stat() for file in present]
        stamp = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        with self._lock:
            kept, started = self._readings.get(key), time.monotonic()
            if kept is None or (kept.stamp != stamp and started >= kept.rests_until):
                view = kind.view(path, name)
                rest = _REST * (time.monotonic() - started)
                kept = self._readings[key] = _Reading(view, stamp, time.monotonic() + rest)
            return kept.view
