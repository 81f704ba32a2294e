"""Find and start the engine, headless and on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ....domain.errors import SetupError
from ....domain.text import one_line
from . import watchdog

PROGRAM_VARIABLE = "PYROGENESIS"
_HOST = "127.0.0.1"
_START_SECONDS = 120
_LOG_TAIL_BYTES = 400
_FLAGS = (
    "-autostart-nonvisual",
    # Without a first map the engine exits. Each match replaces it.
    "-autostart=random/mainland",
    "-autostart-size=128",
    "-autostart-disable-replay",
    "-quickstart",
    "-nosound",
    # Nothing may leave the machine.
    "-conf=userreport.enabledversion:0",
    "-conf=userreport.url_upload:",
    "-conf=lobby.server:",
    "-conf=lobby.stun.enabled:false",
)


def find_program() -> str:
    """Only the environment names the program: a setup may come from a stranger's replay."""
    named = os.environ.get(PROGRAM_VARIABLE)
    found = shutil.which(named or "pyrogenesis")
    if found is None and not named:
        found = shutil.which("/usr/games/pyrogenesis")
    if found is None:
        problem = f"{PROGRAM_VARIABLE} is {named!r}, which is no program" if named else None
        raise SetupError(
            f"{problem or '0 A.D. is not installed'}. To install version 0.0.26 on Debian 12, run: "
            "sudo apt-get install --no-install-recommends 0ad. "
            f"If it is elsewhere, set {PROGRAM_VARIABLE} to the path of pyrogenesis."
        )
    return os.path.abspath(found)  # noqa: PTH100 (a link must keep its name)


class EngineProcess:
    """An engine of our own, listening at *address*."""

    def __init__(self) -> None:
        program = find_program()
        with _free_port() as port:
            self.address = f"{_HOST}:{port}"
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            home = tempfile.mkdtemp(prefix="warcoach-0ad-")
            command = [program, f"--rl-interface={self.address}", *_FLAGS]
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", watchdog.__file__, home, *command],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
            try:
                self._await_port(port)
            except BaseException:
                self.close()
                raise

    def _await_port(self, port: int) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self._watchdog.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((_HOST, port), timeout=1):
                return
            time.sleep(0.1)
        raise SetupError(f"0 A.D. did not start. {self.log_tail()}")

    def pause(self) -> None:
        """An idle engine spins on a whole core, which a local model needs."""
        self._tell(watchdog.PAUSE)

    def resume(self) -> None:
        self._tell(watchdog.RESUME)

    def _tell(self, order: bytes) -> None:
        assert self._watchdog.stdin is not None
        with suppress(OSError, ValueError):  # If the engine is gone, the next request says so.
            self._watchdog.stdin.write(order)

    def log_tail(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        words = one_line(self._log.read().decode(errors="replace"))
        return f"Its last output: {words or 'none'}"

    def close(self) -> None:
        assert self._watchdog.stdin is not None
        self._tell(watchdog.QUIT)  # A forked child of ours may hold the pipe open.
        self._watchdog.stdin.close()
        self._watchdog.wait()
        self._log.close()


@contextmanager
def _free_port() -> Iterator[int]:
    """On Linux it stays reserved, so that a parallel match cannot draw the same one."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((_HOST, 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        yield port
