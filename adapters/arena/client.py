"""A Python bot's end of the wire. It catches up when it has fallen behind, and reconnects."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Protocol

import orjson
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect, unix_connect

from ...domain.arena.messages import MAX_ERROR_CHARS
from ...domain.arena.rules import PROTOCOL
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject

log = logging.getLogger(__name__)

RETRY_SECONDS = (0.1, 0.4, 1.0, 2.0, 4.0)
_REPLACED = 4001
_MOST_BYTES = 16 * 1024 * 1024


class ArenaPlayer(Protocol):
    """A bot, as the client plays it: it sees observations, and answers the latest."""

    errors: int
    last_error: str  # the traceback of the latest exception

    def see(self, obs: JsonObject) -> None: ...

    def act(self) -> Sequence[JsonObject]:
        """The actions for the last observation seen."""
        ...

    def finish(self, end: JsonObject) -> None: ...


def play_slot(
    url: str, enter: Callable[[JsonObject], ArenaPlayer], socket_path: str | None = None
) -> JsonObject:
    """Play to the end, and return that message. *enter* makes the player from the hello."""
    state = _ClientState(enter)
    pauses = iter(RETRY_SECONDS)
    while True:
        try:
            with _connect(url, socket_path) as connection:
                pauses = iter(RETRY_SECONDS)
                return state.play_on(connection)
        except (InvalidURI, OSError, WebSocketException) as error:
            pause = next(pauses, None)
            if pause is None or state.player is None or _was_replaced(error):
                raise SetupError(_explain(error)) from None
            log.warning("The connection to the referee was lost. Joining again.")
            time.sleep(pause)


def _connect(url: str, socket_path: str | None) -> AbstractContextManager[ClientConnection]:
    options: dict[str, Any] = {
        "compression": None,
        "ping_interval": None,
        "max_size": _MOST_BYTES,
        "max_queue": 256,
        "open_timeout": 30,
        "close_timeout": 1,
    }
    opener = partial(unix_connect, socket_path) if socket_path else partial(connect, proxy=None)
    try:
        connection: AbstractContextManager[ClientConnection] = opener(url, **options)
    except ValueError as error:
        raise InvalidURI("", str(error)) from None
    return connection


def _was_replaced(error: Exception) -> bool:
    closing = error.rcvd if isinstance(error, ConnectionClosed) else None
    return closing is not None and closing.code == _REPLACED


def _explain(error: Exception) -> str:
    """Never with the URL, which holds the token."""
    if isinstance(error, InvalidURI):
        return "that is not a join URL. One looks like ws://HOST:PORT/play?token=TOKEN."
    if isinstance(error, InvalidStatus) and error.response.status_code == 403:
        return "the referee does not know this token. Copy the whole join URL, in quotes."
    if _was_replaced(error):
        return "another bot has joined with this slot's token, and has taken its place."
    return f"cannot reach the referee: {error}"


class _ClientState:
    """The client's player and its progress, which outlive any one connection."""

    def __init__(self, enter: Callable[[JsonObject], ArenaPlayer]) -> None:
        self.player: ArenaPlayer | None = None
        self._enter = enter
        self._seen = -1
        self._act: JsonObject = {"tick": -1}
        self._errors_sent = 0

    def play_on(self, connection: ClientConnection) -> JsonObject:
        hello = orjson.loads(connection.recv())
        if hello.get("protocol") != PROTOCOL:
            raise SetupError(f"the referee does not speak protocol {PROTOCOL}. Upgrade warcoach.")
        player = self.player = self.player or self._enter(hello)
        self._errors_sent = 0
        while (end := self._catch_up(connection, player)) is None:
            if self._act["tick"] != self._seen:
                self._act = {"t": "act", "tick": self._seen, "actions": player.act()}
            # The end may be waiting to be read, even though the referee has closed.
            with suppress(ConnectionClosed):
                self._send_errors(connection, player)
                connection.send(orjson.dumps(self._act).decode())
        player.finish(end)
        with suppress(ConnectionClosed):
            self._send_errors(connection, player)
        return end

    def _catch_up(self, connection: ClientConnection, player: ArenaPlayer) -> JsonObject | None:
        """Wait for a message, and take all that have come. Returns the end, if it is among them."""
        timeout = None
        with suppress(TimeoutError):
            while True:
                message: JsonObject = orjson.loads(connection.recv(timeout))
                if message["t"] == "end":
                    return message
                if message["t"] == "obs":
                    timeout = 0
                    if message["tick"] > self._seen:
                        self._seen = message["tick"]
                        player.see(message)
        return None

    def _send_errors(self, connection: ClientConnection, player: ArenaPlayer) -> None:
        if player.errors != self._errors_sent:
            self._errors_sent = player.errors
            last = player.last_error[-MAX_ERROR_CHARS:].encode(errors="replace").decode()
            message = {"t": "errors", "count": player.errors, "last": last}
            connection.send(orjson.dumps(message).decode())
