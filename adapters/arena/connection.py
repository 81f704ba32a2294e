"""A bot's WebSocket connection, read at a limited pace so that a flood delays only its sender."""

import asyncio
import time

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.protocol import Event

# Reading is paid for in credits: one for each frame, pings included, and one for each slice.
SLICE_BYTES = 2048
CREDITS_PER_SECOND = 500
MOST_CREDITS = 200
CREDITS_PER_MESSAGE_SENT = 4  # so that a fast lockstep match is not taken for a flood
MOST_UNSENT_BYTES = 1024 * 1024
_LINGER_SECONDS = 1.0


class MeteredConnection(ServerConnection):
    """A server connection that parses its input a slice at a time.

    One read can hold 40,000 frames, and parsing them at once would take a whole tick.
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
