"""A clean process: forked from a warm server where the system can, and else a new Python.

`multiprocessing` does not fit. Its processes cannot have a hash seed or a terminal of their own,
run the caller's script again, cannot be started by a Dask worker, and outlive a killed parent.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from multiprocessing import Pipe
from typing import Any

from ...domain.errors import MatchCrashed, SetupError
from . import inside

if sys.platform == "win32":
    import msvcrt

    from .windows_job import CREATE_SUSPENDED, WindowsJob
else:
    from .fork_server import SERVER

DIED = "its process died"
# What faulthandler writes when a thread keeps the interpreter to itself. The main one comes last.
_TIMED_OUT = re.compile(r"Timeout .*most recent call first\):\s+(File [^\n]*)", re.DOTALL)


class Process:
    """Runs `serve(connection)` with our folder, environment and `sys.path`, and a fixed hash seed.

    It never outlives this process, and Ctrl-C does not reach it.

    Args:
        serve: A function of a module, or a `partial` of one.
        for_match: Whether it may hold one match's bots. All that it starts then ends with it.
        terminal: Whether it has our standard input and output. Otherwise it prints to our errors.
        warm_up: Fills caches before a fork, once for all processes that name an equal one.
    """

    def __init__(
        self,
        serve: Callable[[Any], None],
        *,
        for_match: bool,
        terminal: bool = False,
        warm_up: Callable[[], None] | None = None,
    ) -> None:
        self._connection, theirs = Pipe()
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115 - `stop` closes it
        self._stopping = threading.Lock()
        self._ending: str | None = None
        with theirs, open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            errors = sys.__stderr__ or nothing
            own = (sys.__stdin__, sys.__stdout__) if terminal else (nothing, errors)
            streams = [nothing if one is None or one.closed else one for one in (*own, errors)]
            files = [file.fileno() for file in (theirs, self._last_words, *streams)]
            if sys.platform == "win32":
                self._kill = _spawn(*files)
            else:
                self._kill = SERVER.fork(files, warm_up, with_children=for_match)
        try:
            self.ask((os.getcwd(), inside.environment(), sys.path, serve, for_match))  # noqa: PTH109
        except MatchCrashed as error:
            raise SetupError(f"a process for the games could not start: {error}") from None

    def ask(self, message: object) -> Any:
        """Send *message*, and wait for the next that comes back. Raises MatchCrashed."""
        try:
            self._connection.send(message)
            return self._connection.recv()
        except (EOFError, OSError):
            raise MatchCrashed(self.stop()) from None
        except KeyboardInterrupt:
            self.stop()  # Its answer would be taken for that of the next question.
            raise

    @property
    def has_stopped(self) -> bool:
        return self._ending is not None

    def stop(self) -> str:
        """End it, if it has not ended, and say how it did. Safe from any thread."""
        with self._stopping:
            if self._ending is None:
                code = self._kill()
                with self._last_words as file:
                    file.seek(0)
                    said = file.read().decode(errors="replace").strip()
                if stuck := _TIMED_OUT.match(said):
                    said = f"a bot did not return within the tick limit, at {stuck[1]}"
                self._ending = said or f"{DIED} (exit code {code})"
            return self._ending


if sys.platform == "win32":

    def _spawn(connection: int, last_words: int, *streams: int) -> Callable[[], int]:
        handles = [connection, msvcrt.get_osfhandle(last_words)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        process = subprocess.Popen(
            inside.command(inside.__name__, *handles),
            env=inside.environment(),
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED,
        )
        job = WindowsJob(process.pid)

        def kill() -> int:
            job.close()
            return process.wait()

        return kill
