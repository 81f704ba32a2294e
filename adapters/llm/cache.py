"""Replies kept on disk, so that a request is paid for once and a run can be repeated."""

import json
import logging
import multiprocessing
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import diskcache

from ...application.threads import BackgroundThread, after_fork, before_fork, wait_for
from ...domain.errors import ServerBlocked, SetupError
from ...domain.frozen import Json, digest
from ...domain.llm.exchange import Completion, Prompt
from ...domain.structuring import structure
from ...domain.text import describe_error
from ...ports.llm import ClientWrapper, LLMClient
from ..storage.locks import check_database
from ..storage.paths import no_links

log = logging.getLogger("warcoach.llm")

FORMAT = 1
MAX_BYTES = 256 * 1024 * 1024
_LOCK_SECONDS = 2.0
_MOST_COUNTED = 20_000


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps text in the database itself. Whatever a row claims, it is never unpickled."""

    def store(self, value: str, read: bool, key: object = None) -> tuple[int, int, None, str]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else ""

    def remove(self, file_path: str) -> None:
        """No row of ours has a file, so a row that names one does not get it deleted."""


def encode(key: str, completion: Completion) -> str:
    reply = attrs.asdict(
        completion, filter=lambda field, value: field.name != "cached" and value is not None
    )
    return json.dumps({"format": FORMAT, "check": digest([key, reply]), "reply": reply})


def decode(key: str, entry: Any) -> Completion | None:
    """None for an entry that is damaged, or of another format."""
    try:
        data = json.loads(entry)
        if data["format"] == FORMAT and data["check"] == digest([key, data["reply"]]):
            return structure(data["reply"], Completion)
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return None


class _Store:
    """The database, for one thread. Trouble with it is a miss, and a damaged one starts afresh."""

    def __init__(self, folder: Path, max_bytes: int, may_reset: bool) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._may_reset = may_reset
        self._rows: Any = None
        self._warned = False

    def get(self, key: str) -> Completion | None:
        return self._use(lambda rows: decode(key, rows.get(key)))

    def add(self, key: str, completion: Completion, replace: bool) -> Completion | None:
        """Store it. Without *replace*, return the reply of another process that was first."""

        def add(rows: Any) -> Completion | None:
            with rows.transact():
                if not replace and (earlier := decode(key, rows.get(key))):
                    return earlier
                rows.set(key, encode(key, completion))
            return None

        return self._use(add)

    def close(self) -> None:
        rows, self._rows = self._rows, None
        if rows is not None:
            with suppress(sqlite3.Error, OSError):
                rows.close()

    def disown(self) -> None:
        self._rows = None

    def _use(self, action: Callable[[Any], Completion | None]) -> Completion | None:
        try:
            if self._rows is None:
                # In two steps, so that one that fails to open can still be closed: Windows
                # cannot delete an open file.
                self._rows = diskcache.Cache.__new__(diskcache.Cache)
                self._rows.__init__(
                    str(self._folder),
                    timeout=_LOCK_SECONDS,
                    disk=_TextOnly,
                    size_limit=self._max_bytes,
                    eviction_policy="least-recently-stored",
                )
            return action(self._rows)
        except Exception as error:  # A damaged database can make diskcache raise anything.
            self._recover(error)
            return None

    def _recover(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            log.warning(
                "the cache in %s failed (%s), so it counts as a miss. If that lasts, delete it.",
                self._folder,
                describe_error(error),
            )
        self.close()
        with suppress(OSError):
            # Its subclasses mean a lock or a full disk, which a new file would not cure.
            if self._may_reset and type(error) is sqlite3.DatabaseError:
                for suffix in ("", "-wal", "-shm"):
                    (self._folder / f"{diskcache.core.DBNAME}{suffix}").unlink(missing_ok=True)


class _Samples:
    """Names the repetitions of each request, in the same way each time that a program is run."""

    def __init__(self) -> None:
        self._first_pid = os.getpid()
        self._start()
        after_fork(self, _Samples._start)

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, int] = {}

    def next(self, request: str) -> str:
        """The main process's first is empty, like that of a request that names no sample."""
        with self._lock:
            count = self._counts.pop(request, 0)
            self._counts[request] = count + 1
            if len(self._counts) > _MOST_COUNTED:
                del self._counts[next(iter(self._counts))]
        if multiprocessing.parent_process():
            return f"{multiprocessing.current_process().name}#{count}"
        if os.getpid() != self._first_pid:
            return f"{os.getpid()}#{count}"
        return f"#{count}" if count else ""


_SAMPLES = _Samples()


class CachedClient(ClientWrapper):
    """Answers from a folder if it can. A failure is never stored.

    Args:
        inner: Answers the rest.
        folder: Where the replies are kept.
        fingerprint: Gives all that can change a prompt's reply.
        only: A miss fails, and *inner* is never asked.
        unnamed: The server picks the model, so a change of model cannot be seen.
        is_random: One prompt may get different replies.
        max_bytes: Past this the oldest replies go.
    """

    def __init__(
        self,
        inner: LLMClient,
        folder: Path,
        fingerprint: Callable[[Prompt], Json],
        *,
        only: bool = False,
        unnamed: bool = False,
        is_random: bool = True,
        max_bytes: int = MAX_BYTES,
    ) -> None:
        replies = folder / "replies"
        if only and not replies.is_dir():
            raise SetupError(f"there is no cache in {folder}. Run once without --cache-only.")
        try:
            check_database(no_links(folder, replies.name) / diskcache.core.DBNAME)
            replies.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"the cache cannot be kept in {folder}: {error.strerror}. "
                "Give another --cache-dir, or use --no-cache."
            ) from None
        super().__init__(inner)
        self._folder, self._fingerprint, self._only = replies.absolute(), fingerprint, only
        self._is_random, self._is_closed = is_random, False
        # A repeat of a run counts from its own start, even in the process that recorded it.
        self._samples = _Samples() if only else _SAMPLES
        self._last = threading.local()
        self._owes_warning = unnamed and not only
        self._store = _Store(self._folder, max_bytes, may_reset=not only)
        # One thread owns the one connection, and a caller can stop waiting for a locked file.
        self._keeper = BackgroundThread("warcoach-cache")
        # SQLite's locks do not work on a connection that crossed a fork. It reopens when needed.
        before_fork(self, CachedClient._disconnect)
        after_fork(self._store, _Store.disown)

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        deadline = time.monotonic() + timeout
        key = self._key(prompt, self._sample(prompt))
        if hit := self._look_up(prompt, key, timeout):
            if self._owes_warning:
                self._owes_warning = False
                log.warning(
                    "replies are coming from the cache, and no --model is named. If the server "
                    "now runs another model, name it, or use --no-cache."
                )
            return attrs.evolve(hit, cached=True)
        if self._only:
            raise ServerBlocked(
                "this request is not in the cache; run without --cache-only", billed=False
            )
        fresh = self.inner.complete(prompt, timeout=deadline - time.monotonic())
        earlier = self._within(
            deadline - time.monotonic(), self._store.add, key, fresh, prompt.fresh
        )
        # Everyone who asks goes on with the stored text, so that the run can be repeated.
        return (
            attrs.evolve(fresh, text=earlier.text, truncated=earlier.truncated)
            if earlier
            else fresh
        )

    def close(self) -> None:
        self.inner.close()
        self._disconnect()
        self._is_closed = True
        self._keeper.close()

    def _sample(self, prompt: Prompt) -> str:
        if not (prompt.own_sample and self._is_random):
            return prompt.sample
        # A fresh request replaces the reply that its thread was just given.
        if not (prompt.fresh and hasattr(self._last, "sample")):
            self._last.sample = self._samples.next(f"{self._folder}{self._key(prompt, '')}")
        return str(self._last.sample)

    def _key(self, prompt: Prompt, sample: str) -> str:
        return digest([FORMAT, self._fingerprint(attrs.evolve(prompt, sample=sample))])

    def _look_up(self, prompt: Prompt, key: str, timeout: float) -> Completion | None:
        if not self._only:
            return None if prompt.fresh else self._within(timeout / 2, self._store.get, key)
        # Version 0.1 named no sample, except in studies.
        hit = self._within(timeout, self._store.get, key)
        return hit or self._within(timeout, self._store.get, self._key(prompt, ""))

    def _disconnect(self) -> None:
        self._within(_LOCK_SECONDS / 4, self._store.close)

    def _within(
        self, seconds: float, action: Callable[..., Completion | None], *arguments: object
    ) -> Completion | None:
        """None if the file stays locked for that long, or the client is closed."""
        results: list[Completion | None] = []
        done = threading.Event()

        def job() -> None:
            results.append(action(*arguments))
            done.set()

        if not self._is_closed:
            self._keeper.submit(job)
            wait_for(done, min(seconds, 60.0))
        return results[0] if results else None
