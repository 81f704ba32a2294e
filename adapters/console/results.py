"""The results in the console's folder, read again only when their files have changed."""

import os
import threading
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from .folder import Folder, NotFound
from .kinds import KINDS, STUDY, Kind, View
from .query import Query

# A growing folder is read again only after this many times what its last reading took.
_REST = 4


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
