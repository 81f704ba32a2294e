"""A process with warcoach loaded and no user's code, from which clean ones are forked. POSIX only.

It is in a session of its own. When the process that started it ends, however that happens, it ends
all that it has forked.
"""

import atexit
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

from ...application.threads import after_fork
from ...domain.errors import SetupError
from . import inside

assert sys.platform != "win32"

_MOST_BYTES, _MOST_FILES = 65_536, 5


class ForkServer:
    """The caller's end of the server, which starts on first use. Safe from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        atexit.register(self._close)
        after_fork(self, ForkServer._disown)

    def fork(
        self, files: Sequence[int], warm_up: Callable[[], None] | None, *, with_children: bool
    ) -> Callable[[], int]:
        """Start a process. Returns the function that ends it, and gives its exit code.

        *files* are its connection, its file for last words, and its three standard streams.
        """
        with self._lock:
            if self._socket is None or self._process.poll() is not None:
                self._start()
            try:
                return partial(self._kill, self._ask((warm_up, with_children), files))
            except OSError as error:
                raise SetupError(f"a process for the games could not start: {error}") from None

    def _kill(self, pid: int) -> int:
        with self._lock, suppress(OSError):
            return self._ask(pid)
        return -signal.SIGKILL

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                inside.command(__name__, theirs.fileno()),
                env=inside.environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def _ask(self, request: object, files: Sequence[int] = ()) -> int:
        try:
            if self._socket is not None:
                socket.send_fds(self._socket, [pickle.dumps(request)], files)
                if answer := self._socket.recv(_MOST_BYTES):
                    return int(answer)
            raise ConnectionError("the server that forks them has ended")
        except BaseException:
            self._close()  # A late answer would be taken for that of the next request.
            raise

    def _close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None
            self._process.wait()

    def _disown(self) -> None:
        """A forked caller starts its own server, and must not keep its parent's alive."""
        if self._socket is not None:
            self._socket.close()
        self._lock, self._socket = threading.Lock(), None


SERVER = ForkServer()


def main(descriptor: int) -> NoReturn:
    inside.adopt_orphans()
    forked: dict[int, bool] = {}  # whether its children end with it, by process
    warmed: set[bytes] = set()
    with socket.socket(fileno=descriptor) as caller, suppress(ConnectionError):
        while (received := socket.recv_fds(caller, _MOST_BYTES, _MOST_FILES))[0]:
            request, files = pickle.loads(received[0]), received[1]
            if isinstance(request, int):
                caller.send(b"%d" % _end(request, forked))
                continue
            warm_up, with_children = request
            if warm_up and received[0] not in warmed:
                warmed.add(received[0])
                with suppress(Exception):  # The match itself will say what is wrong.
                    warm_up()
            gc.freeze()  # A child's collector would write to every page that it shares with us.
            if (pid := os.fork()) == 0:
                caller.close()
                _begin(*files)
            for file in files:
                os.close(file)
            forked[pid] = with_children
            caller.send(b"%d" % pid)
    for pid in list(forked):
        _end(pid, forked)
    os._exit(0)


def _begin(pipe: int, last_words: int, *streams: int) -> NoReturn:
    # With no controlling terminal it may still read ours, as pdb does.
    os.setsid()
    inside.adopt_orphans()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # Held open by a child of its own, the pipe would not show that this process has died.
    for file in (pipe, last_words):
        os.set_inheritable(file, False)
    connection = Connection(pipe)
    os.register_at_fork(after_in_child=connection.close)
    inside.run(connection, last_words)


def _end(pid: int, forked: dict[int, bool]) -> int:
    if pid not in forked:  # an earlier server's
        return -signal.SIGKILL
    os.kill(pid, signal.SIGKILL)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    status = os.waitpid(pid, 0)[1]
    if forked.pop(pid):
        inside.end_children(but=forked)
    return os.waitstatus_to_exitcode(status)
