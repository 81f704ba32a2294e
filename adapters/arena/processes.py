"""A bot's process and its log."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ...domain.text import one_line
from ..storage.paths import failing_as, no_links

if sys.platform == "win32":
    from ..processes.windows_job import CREATE_SUSPENDED, WindowsJob

    # Its own group keeps our Ctrl-C from it. It is in its job before it can start anything.
    _CREATION_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED
else:
    _CREATION_FLAGS = 0

HEAD_BYTES = 768 * 1024
TAIL_BYTES = 256 * 1024  # a crash's traceback comes last
_END_SECONDS = 0.5
_READ_BYTES = 64 * 1024
_READ_PAUSE = 0.005  # a bot that prints without end waits for us, and not we for it


class BotLog:
    """The start and the end of a bot's output, with the referee's notes. Safe from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with failing_as(f"{path}: cannot be written"):
            self._file = no_links(path.parent, path.name).open("wb", buffering=0)
        self._lock = threading.Lock()
        self._size = 0
        self._tail = b""

    def write(self, data: bytes) -> None:
        # A full disk or a late write costs the log, and not the match.
        with self._lock, suppress(OSError, ValueError):
            room = max(0, HEAD_BYTES - self._size)
            self._size += len(data)
            self._tail = (self._tail + data[room:])[-TAIL_BYTES:]
            self._file.write(data[:room])

    def note(self, text: str) -> None:
        self.write(f"referee: {one_line(text)}\n".encode())

    def close(self) -> None:
        with self._lock, suppress(OSError), self._file:
            if (lost := self._size - HEAD_BYTES - len(self._tail)) > 0:
                self._file.write(f"\nreferee: {lost:,} bytes of output are left out.\n".encode())
            self._file.write(self._tail)


class BotProcess:
    """A bot's running process, whose output goes to *log*.

    *on_exit* gets the exit code, on another thread, unless `stop` ended the process.
    """

    def __init__(
        self,
        command: Sequence[str] | str,
        environment: Mapping[str, str],
        log: BotLog,
        on_exit: Callable[[int], None],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=pass_fds,
            start_new_session=True,
            creationflags=_CREATION_FLAGS,
        )
        if sys.platform == "win32":
            try:
                self._job = WindowsJob(self._process.pid)
            except OSError:
                self._process.kill()
                raise
        self._stopped = False
        self._thread = threading.Thread(target=self._follow, args=(log, on_exit), daemon=True)
        self._thread.start()

    def wait(self, seconds: float) -> None:
        self._thread.join(max(0.0, seconds))

    def stop(self) -> None:
        """End the process, and any that it has started."""
        self._stopped = True
        if sys.platform == "win32":
            self._job.close()
        else:
            self._process.terminate()  # A Python bot then ends the children that left its group.
            self.wait(_END_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self.wait(1.0)

    def _follow(self, log: BotLog, on_exit: Callable[[int], None]) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while data := output.read(_READ_BYTES):
                log.write(data)
                time.sleep(_READ_PAUSE)
        code = self._process.wait()
        if not self._stopped:
            on_exit(code)


def stop_on_sigterm() -> None:
    """Unwind as for Ctrl-C, so that no bot is left running."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
