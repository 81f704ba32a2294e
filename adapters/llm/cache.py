"""Replies kept on disk, so that a request is paid for once and a run can be repeated."""

import json
import logging
import multiprocessing
import os
import sqlite3
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import attrs
import diskcache

from ...application.threads import BackgroundThread, after_fork, before_fork
from ...domain.errors import ServerBlocked, SetupError
from ...domain.frozen import Json, digest
from ...domain.llm.exchange import Completion, Message, Prompt
from ...domain.structuring import structure
from ...domain.text import describe_error
from ...ports.llm import ClientWrapper, LLMClient
from ..storage.locks import check_database
from ..storage.paths import no_links

log = logging.getLogger("warcoach.llm")

T = TypeVar("T")
FORMAT = 1
MAX_BYTES = 256 * 1024 * 1024
_LOCK_SECONDS = 2.0
_MOST_COUNTED = 20_000
_MOST_FORGOTTEN = 10_000
_NO_PROMPT = Prompt(messages=(Message("user", ""),))


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps text in the database itself. Whatever a row claims, it is never unpickled."""

    def store(self, value: str, read: bool, key: object = None) -> tuple[int, int, None, str]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else ""

    def remove(self, file_path: str) -> None:
        """No row of ours has a file, so a row that names one does not get it deleted."""


def _write(rows: Any, key: str, completion: Completion) -> None:
    reply = attrs.asdict(
        completion, filter=lambda field, value: field.name != "cached" and value is not None
    )
    rows.set(key, json.dumps({"format": FORMAT, "check": digest([key, reply]), "reply": reply}))


def _read(rows: Any, key: str) -> Completion | None:
    """None for an entry that is missing, damaged, or of another format."""
    entry = rows.get(key)
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        data = json.loads(entry)
        if data["format"] == FORMAT and data["check"] == digest([key, data["reply"]]):
            return structure(data["reply"], Completion)
    return None


class _Store:
    """The database. Trouble with it is a miss, and a damaged one starts afresh.

    One thread owns the one connection, so that a caller can stop waiting for a locked file.
    """

    def __init__(self, folder: Path, max_bytes: int, may_reset: bool) -> None:
        self._folder, self._max_bytes, self._may_reset = folder, max_bytes, may_reset
        self._rows: Any = None
        self._warned = False
        self._thread = BackgroundThread("warcoach-cache")
        # SQLite's locks do not work on a connection that crossed a fork. It reopens when needed.
        before_fork(self, _Store._disconnect)
        after_fork(self, _Store._disown)

    def use(self, seconds: float, action: Callable[[Any], T]) -> T | None:
        """`action(rows)`, or None if the file stays locked for that long, or has been closed."""
        return self._thread.call(partial(self._use, action), min(seconds, 60.0))

    def close(self) -> None:
        self._disconnect()
        self._thread.close()

    def _disconnect(self) -> None:
        self._thread.call(self._close_rows, _LOCK_SECONDS / 4)

    def _disown(self) -> None:
        self._rows = None

    def _close_rows(self) -> None:
        rows, self._rows = self._rows, None
        if rows is not None:
            with suppress(sqlite3.Error, OSError):
                rows.close()

    def _use(self, action: Callable[[Any], T]) -> T | None:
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
        self._close_rows()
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
    """Answers from a folder if it can. A failure is never stored, and an unusable reply is.

    Replies are kept by the model that the server says gave them. A server may have loaded another
    since the last run, so the first request that could be a hit is sent all the same.

    Args:
        inner: Answers the rest.
        folder: Where the replies are kept.
        fingerprint: Gives all that can change a prompt's reply.
        only: A miss fails, and *inner* is never asked.
        model: The one that requests name.
        server_picks: They name none. If the answers do not either, they serve only this client.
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
        model: str | None = None,
        server_picks: bool = False,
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
        self._is_random = is_random
        # A repeat of a run counts from its own start, even in the process that recorded it.
        self._samples = _Samples() if only else _SAMPLES
        self._model, self._server_picks = model, server_picks
        self._unknown_author = uuid.uuid4().hex if server_picks else ""
        # The row that names who answered last. That is "" for a server whose answers never say.
        self._author_key = digest([FORMAT, "author", fingerprint(_NO_PROMPT)])
        self._author: str | None = None
        self._given = deque[str](maxlen=_MOST_FORGOTTEN)
        self._start()
        after_fork(self, CachedClient._start)
        self._store = _Store(self._folder, max_bytes, may_reset=not only)

    def _start(self) -> None:
        self._asking_who = threading.Lock()

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        deadline = time.monotonic() + timeout
        is_numbered = prompt.own_sample and self._is_random
        sample = prompt.sample
        if is_numbered:
            sample = self._samples.next(f"{self._folder}{self._key(prompt, '', '')}")
        hit = self._look_up(prompt, sample, timeout if self._only else timeout / 2)
        if hit and self._author is None and not self._only:
            # One request finds out who answers now, and the other hits wait for it.
            if self._asking_who.acquire(timeout=min(max(0.0, deadline - time.monotonic()), 3600)):
                try:
                    if self._author is None:
                        return self._ask(prompt, sample, deadline)
                finally:
                    self._asking_who.release()
            left = deadline - time.monotonic()
            hit = None if self._author is None else self._look_up(prompt, sample, left / 2)
        if hit:
            return attrs.evolve(hit, cached=True)
        if self._only:
            raise ServerBlocked(
                "this request is not in the cache; run without --cache-only", billed=False
            )
        return self._ask(prompt, sample, deadline)

    def forget(self, count: int) -> None:
        def delete(rows: Any) -> None:
            with rows.transact():
                for key in list(self._given)[-count:]:
                    rows.delete(key)

        if count and not self._only:
            self._store.use(2 * _LOCK_SECONDS, delete)

    def close(self) -> None:
        self.inner.close()
        self._store.close()

    def _ask(self, prompt: Prompt, sample: str, deadline: float) -> Completion:
        fresh = self.inner.complete(prompt, timeout=deadline - time.monotonic())
        self._author = author = fresh.model or self._unknown_author
        self._given.append(key := self._key(prompt, sample, author))

        def keep(rows: Any) -> Completion | None:
            _write(rows, self._author_key, Completion(author))
            with rows.transact():
                if not (earlier := _read(rows, key)):
                    _write(rows, key, fresh)
                return earlier

        if (earlier := self._store.use(deadline - time.monotonic(), keep)) is None:
            return fresh
        # Everyone who asks goes on with the stored text, so that the run can be repeated.
        return attrs.evolve(fresh, text=earlier.text, truncated=earlier.truncated)

    def _key(self, prompt: Prompt, sample: str, author: str) -> str:
        request = self._fingerprint(attrs.evolve(prompt, sample=sample))
        return digest([FORMAT, request, *[author] * (author not in ("", self._model))])

    def _look_up(self, prompt: Prompt, sample: str, seconds: float) -> Completion | None:
        """A reply of the model that answered last."""

        def find(rows: Any) -> Completion | None:
            author = self._author
            if author is None and (last := _read(rows, self._author_key)):
                author = last.text
                if not author:
                    self._author = author  # To ask would tell nothing.
            if hit := _read(rows, key := self._key(prompt, sample, author or "")):
                self._given.append(key)
            elif self._only and not (author and self._server_picks):
                # Replies from before servers were asked who answers, and before samples had names.
                old = (_read(rows, self._key(prompt, one, "")) for one in (sample, ""))
                return next((one for one in old if one and not one.model), None)
            return hit

        return self._store.use(seconds, find)
