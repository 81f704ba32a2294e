"""Write records to a ReplaySink without letting it stop the game."""

import json
import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from ..domain.frozen import JsonObject
from ..domain.replay.records import Header, Record, to_json
from ..domain.text import describe_error
from ..ports import ClosesOnExit
from ..ports.replay import ReplaySink
from .threads import BackgroundThread

if TYPE_CHECKING:
    from ..domain.replay.recording import Recording

log = logging.getLogger("warcoach")

# Takes the header, and then each record in order.
WriteRecord: TypeAlias = Callable[[Header | Record], None]

_MOST_WAITING = 10_000
_FLUSH_SECONDS = 0.5


class Recorder:
    """Turns records into JSON for a sink, which stays open since it belongs to its maker.

    The sink's first failure is logged, and later records are still offered to it. In the
    *background*, even a slow sink holds up no tick.
    """

    def __init__(self, sink: ReplaySink | None, *, background: bool = False) -> None:
        self._sink = sink
        self._thread = BackgroundThread("warcoach-sink") if background else None
        self._reported = False

    def write(self, record: Header | Record) -> None:
        if self._sink is None:
            return
        if self._thread is None:
            self._deliver(self._sink, record)
        elif self._thread.backlog < _MOST_WAITING:
            self._thread.submit(partial(self._deliver, self._sink, record))
        else:
            self._report(f"the sink is {_MOST_WAITING:,} records behind")

    def close(self) -> None:
        """Wait for the last records, for as long as the sink keeps taking them."""
        if (thread := self._thread) is None:
            return
        thread.close()
        behind = thread.backlog
        while not thread.join(_FLUSH_SECONDS):
            if thread.backlog >= behind:
                self._report("the sink has stopped taking records")
                return
            behind = thread.backlog

    def _deliver(self, sink: ReplaySink, record: Header | Record) -> None:
        try:
            sink.write(to_json(record))
        except Exception as error:
            self._report(describe_error(error))

    def _report(self, reason: str) -> None:
        if not self._reported:
            self._reported = True
            log.warning("The replay is incomplete, and play goes on: %s", reason)


class MemorySink(ClosesOnExit):
    """A replay in memory, as the bytes of its file."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []

    def write(self, record: JsonObject) -> None:
        self.lines.append(json_line(record))

    def to_bytes(self) -> bytes:
        return b"".join(self.lines)

    def recording(self) -> "Recording":
        from ..domain.replay.parsing import parse_replay  # An advisor only writes.

        return parse_replay("the replay", self.lines[0], self.lines[1:])


def json_line(record: JsonObject) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
