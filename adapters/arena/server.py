"""The referee's WebSocket server: it lets in whoever has a slot's token, and nobody else."""

import asyncio
import logging
import os
import secrets
import socket
import sys
import time
from collections import deque
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs

import orjson
from websockets.asyncio.server import Server, ServerConnection, broadcast, serve, unix_serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.protocol import Event

from ...application.arena.live import BotSession
from ...domain.arena.rules import MAX_MESSAGE_BYTES
from ...domain.frozen import JsonObject
from .addresses import listening_socket, url_host

# Reading is paid for in credits: one for each frame, pings included, and one for each slice.
SLICE_BYTES = 2048
CREDITS_PER_SECOND = 500
MOST_CREDITS = 200
CREDITS_PER_MESSAGE_SENT = 4  # so that a fast lockstep match is not taken for a flood
MOST_UNSENT_BYTES = 1024 * 1024
_LINGER_SECONDS = 1.0
REPLACED = 4001  # the close code of a connection whose token has joined again
MOST_JOINS, JOIN_SECONDS = 10, 5.0
MOST_HANDSHAKES = 64

# The library logs every bad handshake, which would let a bot write to the host's terminal.
_log = logging.getLogger("warcoach.arena.gate")
_log.addFilter(lambda record: record.msg == "connection handler failed")


class MeteredConnection(ServerConnection):
    """A server connection that is read at a limited pace, so that a flood delays only its sender.

    It parses a slice at a time: one read can hold 40,000 frames, which would take a whole tick.
    """

    _credits: float = MOST_CREDITS
    _credited_at = 0.0
    _unread = memoryview(b"")
    _next_read: asyncio.TimerHandle | None = None
    _failed = False

    def post(self, text: str, *, essential: bool) -> None:
        """Send without waiting. A bot that does not read misses all but the essential."""
        if essential or self.transport.get_write_buffer_size() < MOST_UNSENT_BYTES:
            self._credits += CREDITS_PER_MESSAGE_SENT
            broadcast([self], text)

    def data_received(self, data: bytes) -> None:
        if not self._failed:
            self._unread = memoryview(bytes(self._unread) + data)
            if self._next_read is None:
                self._read()

    def process_event(self, event: Event) -> None:
        self._credits -= 1
        super().process_event(event)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._next_read is not None:
            self._next_read.cancel()
        super().connection_lost(exc)

    def _read(self) -> None:
        now, self._next_read = time.monotonic(), None
        earned = (now - self._credited_at) * CREDITS_PER_SECOND
        self._credits, self._credited_at = min(MOST_CREDITS, self._credits + earned), now
        while self._unread and self._credits > 0:
            self._credits -= 1
            data, self._unread = self._unread[:SLICE_BYTES], self._unread[SLICE_BYTES:]
            super().data_received(bytes(data))
        if self.transport.get_write_buffer_size() > 4 * MOST_UNSENT_BYTES:
            self.transport.abort()  # it pings, and never reads the answers
        elif self.protocol.parser_exc is not None:
            # Throw away the rest, and leave the bot a moment to read why it is being closed.
            self._failed = True
            self.transport.resume_reading()
            self.loop.call_later(_LINGER_SECONDS, self.transport.abort)
        elif self._unread:
            self.transport.pause_reading()
            debt = 10 - self._credits
            self._next_read = self.loop.call_later(debt / CREDITS_PER_SECOND, self._read)
        else:
            self.transport.resume_reading()


class BotServer:
    """The WebSocket server of one match. It connects each bot to its slot's session, by token."""

    def __init__(self, sessions: Sequence[BotSession]) -> None:
        self._sessions = sessions
        self._tokens = [secrets.token_urlsafe(24) for _ in sessions]
        self._joins = [deque[float](maxlen=MOST_JOINS) for _ in sessions]
        self._connections: dict[int, ServerConnection] = {}
        self._servers: list[Server] = []
        self._handshakes: list[deque[ServerConnection]] = []
        self._closing: set[asyncio.Task[None]] = set()

    async def listen(self, address: str, port: int) -> int:
        """Returns the port."""
        bound = listening_socket(address, port)
        self._servers.append(await serve(self._serve_bot, sock=bound, **self._options()))
        return int(bound.getsockname()[1])

    async def listen_at(self, path: Path) -> None:
        """A Unix socket for a bot with no network, which may run as another user."""
        if sys.platform == "win32":
            raise OSError("Windows has no Unix sockets")
        bound = socket.socket(socket.AF_UNIX)
        bound.bind(os.fspath(path))
        path.chmod(0o666)
        self._servers.append(await unix_serve(self._serve_bot, sock=bound, **self._options()))

    def url(self, slot: int, host: str, port: int) -> str:
        return f"ws://{url_host(host)}:{port}/play?token={self._tokens[slot]}"

    def _options(self) -> dict[str, Any]:
        waiting = deque[ServerConnection]()
        self._handshakes.append(waiting)

        def connection(*args: Any, **kwargs: Any) -> ServerConnection:
            # The oldest gives way, so connections that say nothing cannot keep a bot out.
            while waiting and (waiting[0].response or len(waiting) >= MOST_HANDSHAKES):
                _drop_if_unanswered(waiting.popleft())
            waiting.append(MeteredConnection(*args, **kwargs))
            return waiting[-1]

        return {
            "create_connection": connection,
            "process_request": self._screen,
            "max_size": MAX_MESSAGE_BYTES,
            "max_queue": None,  # the meter does the pausing
            "compression": None,
            "ping_interval": None,  # a bot that is thinking may not answer pings
            "close_timeout": 1,
            "server_header": None,
            "backlog": 32,
            "logger": _log,
        }

    def _slot_of(self, request: Request | None) -> int | None:
        query = parse_qs(request.path.partition("?")[2]) if request else {}
        given = query.get("token", [""])[0].encode(errors="replace")
        found = (secrets.compare_digest(given, token.encode()) for token in self._tokens)
        return next((slot for slot, same in enumerate(found) if same), None)

    def _screen(self, connection: ServerConnection, request: Request) -> Response | None:
        if (slot := self._slot_of(request)) is None:
            return connection.respond(HTTPStatus.FORBIDDEN, "Join with your slot's whole URL.\n")
        joins, now = self._joins[slot], time.monotonic()
        if len(joins) == MOST_JOINS and now - joins[0] < JOIN_SECONDS:
            return connection.respond(HTTPStatus.TOO_MANY_REQUESTS, "Wait before joining again.\n")
        joins.append(now)
        return None

    async def _serve_bot(self, connection: ServerConnection) -> None:
        slot = self._slot_of(connection.request)
        assert slot is not None and isinstance(connection, MeteredConnection)
        session = self._sessions[slot]

        def send(message: JsonObject) -> None:
            connection.post(orjson.dumps(message).decode(), essential=message["t"] != "obs")

        if earlier := self._connections.get(slot):
            task = asyncio.create_task(earlier.close(REPLACED, "this token has joined again"))
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        self._connections[slot] = connection
        session.attach(send)
        try:
            while True:
                data = await connection.recv(decode=False)
                if self._connections[slot] is connection:
                    _receive(data, session)
        except ConnectionClosed:
            if (problem := connection.protocol.parser_exc) and not isinstance(problem, EOFError):
                session.fault(f"{problem}, so the connection was closed")
        finally:
            session.detach(send)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for server in self._servers:
            server.close()
        closed = [asyncio.create_task(server.wait_closed()) for server in self._servers]
        while closed and not all(task.done() for task in closed):
            for waiting in self._handshakes:
                for connection in waiting:
                    _drop_if_unanswered(connection)
            await asyncio.wait(closed, timeout=1.5)
            for connection in self._connections.values():
                connection.transport.abort()


def _drop_if_unanswered(connection: ServerConnection) -> None:
    if connection.response is None and hasattr(connection, "transport"):
        connection.transport.abort()


def _receive(data: bytes, session: BotSession) -> None:
    try:
        message = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        session.fault(f"it is not JSON: {error}")
    else:
        session.receive(message, len(data))
