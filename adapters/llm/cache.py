"""Replies kept on disk, so that a request is paid for once and a run can be repeated."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import diskcache

from ...domain.errors import ServerBlocked, SetupError
from ...domain.frozen import Json, digest
from ...domain.model.exchange import Completion, Prompt
from ...domain.structuring import structure
from ...domain.text import describe_error
from ...ports.llm import LLMClient
from ..storage.locks import check_database
from ..storage.paths import no_links

log = logging.getLogger("warcoach.llm")

FORMAT = 1
MAX_BYTES = 256 * 1024 * 1024
_LOCK_SECONDS = 2.0


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps text in the database itself. Whatever a row claims, it is never unpickled."""

    def store(self, value: str, read: bool, key: object = None) -> tuple[int, int, None, str]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else ""

    def remove(self, file_path: str) -> None:
        """No row of ours has a file, so a row that names one does not get it deleted."""


def encode(key: str, completion: Completion) -> str:
    reply = attrs.asdict(completion, filter=lambda field, _: field.name != "cached")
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

    def add(self, key: str, completion: Completion) -> Completion | None:
        """Store it, unless another process was first: then return that one's reply."""

        def add(rows: Any) -> Completion | None:
            with rows.transact():
                if earlier := decode(key, rows.get(key)):
                    return earlier
                rows.set(key, encode(key, completion))
            return None

        return self._use(add)

    def close(self) -> None:
        if self._rows is not None:
            self._rows.close()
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
        with suppress(sqlite3.Error, OSError):
            self.close()
            # Its subclasses mean a lock or a full disk, which a new file would not cure.
            if self._may_reset and type(error) is sqlite3.DatabaseError:
                for suffix in ("", "-wal", "-shm"):
                    (self._folder / f"{diskcache.core.DBNAME}{suffix}").unlink(missing_ok=True)


class CachedClient:
    """Answers from *folder* if it can. *fingerprint* gives all that can change a prompt's reply.

    A failure is never stored. With *only*, a miss fails and *inner* is never asked.
    *unnamed* means that the server picks the model, so a change of model cannot be seen.
    """

    def __init__(
        self,
        inner: LLMClient,
        folder: Path,
        fingerprint: Callable[[Prompt], Json],
        *,
        only: bool = False,
        unnamed: bool = False,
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
        self.inner = inner
        self._fingerprint = fingerprint
        self._only = only
        self._owes_warning = unnamed and not only
        self._store = _Store(replies, max_bytes, may_reset=not only)
        # One thread owns the one connection, and a caller can stop waiting for a locked file.
        self._keeper = ThreadPoolExecutor(1, thread_name_prefix="warcoach-cache")

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        deadline = time.monotonic() + timeout
        key = digest([FORMAT, self._fingerprint(prompt)])
        if hit := self._within(timeout if self._only else timeout / 2, self._store.get, key):
            if self._owes_warning:
                self._owes_warning = False
                log.warning(
                    "replies are coming from the cache, and no --model is named. If the server "
                    "now runs another model, name it, or use --no-cache."
                )
            return attrs.evolve(hit, cached=True)
        if self._only:
            raise ServerBlocked("this request is not in the cache; run without --cache-only")
        fresh = self.inner.complete(prompt, timeout=deadline - time.monotonic())
        earlier = self._within(deadline - time.monotonic(), self._store.add, key, fresh)
        # Everyone who asks goes on with the stored text, so that the run can be repeated.
        return (
            attrs.evolve(fresh, text=earlier.text, truncated=earlier.truncated)
            if earlier
            else fresh
        )

    def close(self) -> None:
        self.inner.close()
        self._within(_LOCK_SECONDS / 4, self._store.close)
        self._keeper.shutdown(wait=False)

    def _within(
        self, seconds: float, action: Callable[..., Completion | None], *arguments: object
    ) -> Completion | None:
        try:
            return self._keeper.submit(action, *arguments).result(min(seconds, 60.0))
        except (TimeoutError, RuntimeError):  # The file is locked, or the client is closed.
            return None
