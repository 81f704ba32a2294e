"""Write to a ReplaySink without letting it stop the game."""

import logging
import queue
import threading

from ..domain.frozen import JsonObject
from ..domain.text import describe_error
from ..ports.replay import ReplaySink

log = logging.getLogger("warcoach")

_MOST_WAITING = 10_000
_FLUSH_SECONDS = 0.5


class Recorder:
    """A sink's first failure is logged, and later records are still offered to it."""

    def __init__(self, sink: ReplaySink | None) -> None:
        self._sink = sink
        self._reported = False

    def write(self, record: JsonObject) -> None:
        self._deliver(record)

    def close(self) -> None:
        """The sink stays open: it belongs to whoever made it."""

    def _deliver(self, record: JsonObject) -> None:
        try:
            if self._sink is not None:
                self._sink.write(record)
        except Exception as error:
            self._report(describe_error(error))

    def _report(self, reason: str) -> None:
        if not self._reported:
            self._reported = True
            log.warning("The replay is incomplete, and play goes on: %s", reason)


class BackgroundRecorder(Recorder):
    """For live play, where even a slow sink must not hold up a tick."""

    def __init__(self, sink: ReplaySink) -> None:
        super().__init__(sink)
        self._waiting: queue.SimpleQueue[JsonObject | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._drain, name="warcoach-sink", daemon=True)
        self._thread.start()

    def write(self, record: JsonObject) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put(record)
        else:
            self._report(f"the sink is {_MOST_WAITING:,} records behind")

    def close(self) -> None:
        """Wait for the last records, for as long as the sink keeps taking them."""
        self._waiting.put(None)
        behind = _MOST_WAITING + 2
        while self._thread.is_alive() and self._waiting.qsize() < behind:
            behind = self._waiting.qsize()
            self._thread.join(_FLUSH_SECONDS)
        if self._thread.is_alive():
            self._report("the sink has stopped taking records")

    def _drain(self) -> None:
        while (record := self._waiting.get()) is not None:
            self._deliver(record)
