"""HTTP under one total deadline.

httpx limits each read but not the whole, and a name lookup not at all. So a request runs on
another thread, and the caller, who only waits, cuts its socket when time is up. httpx's own pool
does not say which socket a request is on, so each connection here is a pool of one.
`httpx.AsyncClient` would need none of this, but with it a decision costs half as much CPU again.
"""

import copy
import logging
import mmap
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any
from urllib.request import getproxies, proxy_bypass

import attrs
import httpx

from ...application.threads import BackgroundThread, after_fork, wait_for
from ...domain.errors import ProviderError, ProviderTimeout, SetupError
from .address import Address

MAX_BODY_BYTES = 2 * 1024 * 1024
# A stream wraps each token in an event of its own.
MAX_STREAM_BYTES = 8 * 1024 * 1024
_STREAMS = ("text/event-stream", "application/x-ndjson")
_MOST_IDLE = 32
# Servers print these as their address, and Windows cannot connect to them.
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_JOIN_SECONDS = 0.05
_THREAD = "warcoach-http"

# At DEBUG, httpcore logs response headers, in which a server may echo the key.
logging.getLogger("httpcore.http11").addFilter(lambda record: record.threadName != _THREAD)


def _closed() -> ProviderError:
    return ProviderError("the client is closed; connect again to use it", billed=False)


@attrs.frozen
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Connection:
    """One kept-alive connection, the thread that uses it, and its socket, for another to cut."""

    def __init__(self, pool: httpx.BaseTransport) -> None:
        self.pool = pool
        self.thread = BackgroundThread(_THREAD)
        self.is_cut = False
        self._socket: socket.socket | None = None

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self.is_cut:
                self.cut()

    def cut(self) -> None:
        self.is_cut = True
        if self._socket is not None:
            # The plain socket's method: that of a TLS socket is not safe beside a reader.
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


@attrs.define(eq=False)
class _Flight:
    request: httpx.Request
    landed: threading.Event = attrs.field(factory=threading.Event)
    outcome: Response | Exception = attrs.field(factory=_closed)
    line: _Connection | None = None
    abandoned: bool = False

    def abandon(self) -> None:
        self.abandoned = True
        if line := self.line:
            line.cut()


class Transport:
    """Requests to one server, from any threads. It follows no redirect, so a key cannot stray.

    Args:
        address: The server's.
        headers: For every request.
        translate: Turns what httpx raises into one of our errors.
        given: The user's own transport, to use in place of our connections.
    """

    def __init__(
        self,
        address: Address,
        headers: Mapping[str, str],
        translate: Callable[[Exception], ProviderError],
        given: httpx.BaseTransport | None = None,
    ) -> None:
        self._address, self._translate, self._given = address, translate, given
        self._headers = httpx.Headers({"Accept-Encoding": "identity", **headers})
        self._urls: dict[str, httpx.URL] = {}
        self._proxy = proxy_for(address)
        # Windows takes two seconds to find that nothing listens on ::1, so try IPv4 first.
        self._sources = (
            ("127.0.0.1", "::1") if address.host == "localhost" and not given else (None,)
        )
        self._idle: list[_Connection] = []
        self._closed = threading.Event()
        self._start()
        after_fork(self, Transport._start)
        try:
            self._url("")
            secure = address.base.startswith("https")
            # Loading the certificates is slow, and plain HTTP needs none.
            trusts_nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._tls = httpx.create_ssl_context() if secure else trusts_nobody
            self._idle.append(self._new_line(self._sources[0]))
        except (httpx.InvalidURL, UnicodeError):
            raise SetupError(f"{address.base} is not a valid URL. Correct --base-url.") from None
        except OSError:
            raise SetupError("the certificates cannot be read. Correct SSL_CERT_FILE.") from None
        except ImportError:
            raise SetupError('a SOCKS proxy needs: pip install "httpx[socks]"') from None
        except ValueError:
            raise SetupError("the proxy's address is not usable. Correct HTTPS_PROXY.") from None

    def _start(self) -> None:
        """Also in a forked child, which would otherwise read replies from its parent's sockets."""
        inherited, self._idle = self._idle, []
        self._lock = threading.Lock()
        self._flights: set[_Flight] = set()
        self._patient: tuple[_Flight, threading.Timer] | None = None
        if not self._closed.is_set():
            self._closed = threading.Event()
        for line in inherited:
            self._drop(line)

    def pause(self, seconds: float) -> None:
        """Wait, unless the transport is closed meanwhile."""
        wait_for(self._closed, seconds)

    def send(self, route: str, body: bytes | None, deadline: float, linger: float = 0) -> Response:
        """POST *body*, or GET with None, by *deadline* on the monotonic clock.

        With *linger*, a request that is late is left open for that many seconds more, unless
        another already is. Hanging up on a server that is loading its model can stop the load.
        """
        left = deadline - time.monotonic()
        if left <= 0:
            raise ProviderTimeout(billed=False)
        flight = self._launch(route, body, left + linger)
        try:
            if not wait_for(flight.landed, left):
                raise ProviderTimeout
        except BaseException as error:
            self._leave(flight, linger if isinstance(error, ProviderTimeout) else 0)
            raise
        if isinstance(flight.outcome, Response):
            return flight.outcome
        # A copy, or the error would hold this frame, which holds the flight, which holds it.
        raise copy.copy(flight.outcome)

    def send_and_forget(self, route: str, body: bytes, seconds: float) -> None:
        self._leave(self._launch(route, body, seconds), seconds)

    @property
    def is_lingering(self) -> bool:
        return self._patient is not None

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            flights, idle, self._idle = list(self._flights), self._idle, []
        for line in idle:
            self._drop(line)
        if self._given:
            self._given.close()
        busy = list(filter(None, (flight.line for flight in flights)))
        for flight in flights:
            flight.abandon()
            flight.landed.set()
        for line in (*idle, *busy):
            line.thread.join(_JOIN_SECONDS)

    def _url(self, route: str) -> httpx.URL:
        if route not in self._urls:
            url = httpx.URL(self._address.url(route))
            self._urls[route] = url.copy_with(host=_LOOPBACK.get(url.host, url.host))
        return self._urls[route]

    def _new_line(self, source: str | None) -> _Connection:
        return _Connection(
            self._given or httpx.HTTPTransport(self._tls, proxy=self._proxy, local_address=source)
        )

    def _drop(self, line: _Connection) -> None:
        line.thread.close()
        if line.pool is not self._given:
            line.pool.close()

    def _launch(self, route: str, body: bytes | None, seconds: float) -> _Flight:
        # The caller keeps the deadline. These limits only end a thread that cannot be cut.
        limits = dict.fromkeys(("connect", "read", "write"), seconds + _JOIN_SECONDS)
        request = httpx.Request(
            "GET" if body is None else "POST",
            self._url(route),
            headers=self._headers,
            content=body,
            extensions={"timeout": limits},
        )
        flight = _Flight(request)
        with self._lock:
            if self._closed.is_set():
                raise _closed()
            flight.line = self._idle.pop() if self._idle else self._new_line(self._sources[0])
            flight.line.thread.submit(partial(self._fly, flight))
            self._flights.add(flight)
        return flight

    def _leave(self, flight: _Flight, seconds: float) -> None:
        """Hang up after *seconds*, or now if another request is being left open."""
        with self._lock:
            if not seconds or self._patient is not None or flight not in self._flights:
                flight.abandon()
                return
            timer = threading.Timer(seconds, flight.abandon)
            timer.name, timer.daemon = "warcoach-warm-up", True
            self._patient = (flight, timer)
            timer.start()

    def _fly(self, flight: _Flight) -> None:
        outcome: Response | Exception
        try:
            outcome = self._exchange(flight)
        except ProviderError as error:
            outcome = error.with_traceback(None)
        except Exception as error:
            outcome = self._translate(error)
        with self._lock:
            self._flights.remove(flight)
            if self._patient is not None and self._patient[0] is flight:
                self._patient[1].cancel()
                self._patient = None
            # Dropped from the flight, so that a late `abandon` cannot cut its next user.
            line, flight.line = flight.line, None
            sound = isinstance(outcome, Response) and not (
                flight.abandoned or self._closed.is_set()
            )
            if line is not None and sound and len(self._idle) < _MOST_IDLE:
                self._idle.append(line)
            elif line is not None:
                self._drop(line)
        if not flight.abandoned:
            flight.outcome = outcome
        flight.landed.set()

    def _exchange(self, flight: _Flight) -> Response:
        for source in self._sources[1:]:
            try:
                return _fetch(flight)
            except httpx.ConnectError:
                flight.line = self._new_line(source)
        return _fetch(flight)


def _fetch(flight: _Flight) -> Response:
    line = flight.line
    if line is None or flight.abandoned:
        raise _closed()
    flight.request.extensions["trace"] = line.trace
    with closing(line.pool.handle_request(flight.request)) as response:
        is_stream = response.headers.get("content-type", "").startswith(_STREAMS)
        most = MAX_STREAM_BYTES if is_stream else MAX_BODY_BYTES
        _check_size(size := int(response.headers.get("content-length", 0)), most)
        if size and not response.headers.keys() & {"content-encoding", "transfer-encoding"}:
            return Response(response.status_code, response.headers, response.read())
        # Mapped, since malloc would keep an oversized body's memory in each thread's arena.
        with mmap.mmap(-1, most) as body:
            for chunk in response.iter_bytes():
                _check_size(body.tell() + len(chunk), most)
                body.write(chunk)
            return Response(response.status_code, response.headers, body[: body.tell()])


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise ProviderError(
            f"the reply is over the limit of {most >> 20} MiB; "
            "check that --base-url is a model server"
        )


def proxy_for(address: Address) -> str | None:
    scheme, _, rest = address.base.partition("://")
    if address.is_loopback or proxy_bypass(rest.partition("/")[0]):
        return None
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
