"""Between requests, see whether a server is still there. It is sent nothing, so this is free."""

import socket
import time
from urllib.parse import urlsplit

from ...application.threads import BackgroundThread
from ...domain.llm.alarms import ServerNews
from ...domain.llm.status import Status
from .address import Address

CHECK_SECONDS = 3.0
_MISSES = 2


class ServerCheck:
    """Connects to the server at *base* and hangs up, on a thread of its own.

    It leaves HTTPS and proxies alone, where a gateway would answer for the server.
    """

    def __init__(self, base: str) -> None:
        from .transport import proxy_for  # It loads httpx, which a command may never need.

        self._url, self._thread = urlsplit(base), BackgroundThread("warcoach-check")
        self._is_direct = self._url.scheme == "http" and not proxy_for(Address(base, ""))
        self._news: ServerNews | None = None
        self._misses: int | None = None  # in a row, once it has been reached at all
        self._due, self._sent = 0.0, 0

    def news(self, status: Status) -> ServerNews | None:
        """What has changed that *status* does not show. It starts a check when one is due."""
        sent = status.ok + status.failed - status.skipped
        if sent != self._sent and (self._news == "back" or status.state == "ok"):
            self._news = None
        self._sent, now = sent, time.monotonic()
        # A server that has never answered may not be meant to be reached, as under --cache-only.
        is_idle = status.latency.count and not (status.in_flight or self._thread.backlog)
        if self._is_direct and is_idle and now >= self._due:
            self._due = now + CHECK_SECONDS
            self._thread.submit(self._check)
        return self._news

    def _check(self) -> None:
        try:
            socket.create_connection((self._url.hostname, self._url.port or 80), 2.0).close()
        except OSError:
            if self._misses is not None:
                self._misses += 1
                self._news = "lost" if self._misses >= _MISSES else self._news
        else:
            self._misses, self._news = 0, "back" if self._misses else self._news

    def close(self) -> None:
        self._thread.close()
