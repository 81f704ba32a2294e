"""The engine: started headless on a free loopback port, and asked over HTTP and our script."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from ipaddress import IPv4Address

import httpx

from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject
from ....domain.text import one_line, quote, shorten
from . import watchdog

TURN_SECONDS = 0.2
_PATIENCE_SECONDS = 180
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


class EngineError(SetupError):
    """The engine stopped, or no longer runs our match."""


def loopback_address(text: str) -> str:
    """The engine takes orders from anyone, so it is reached on loopback only, and by no name.

    >>> loopback_address("localhost:6000")
    '127.0.0.1:6000'
    """
    host, _, port = text.strip().rpartition(":")
    try:
        address = IPv4Address("127.0.0.1" if host.lower() == "localhost" else host)
    except ValueError:
        address = None
    number = int(port) if re.fullmatch(r"[0-9]{1,5}", port) else 0
    if address and address.is_loopback and 0 < number < 2**16:
        return f"{address}:{number}"
    raise SetupError(
        f"attach takes a loopback address and a port, as in 127.0.0.1:6000, not {quote(text)}"
    )


class Engine:
    """A connection to a 0 A.D. engine.

    Starts an engine, or with *attach* uses one that is running and leaves it so.
    """

    def __init__(self, attach: str | None = None) -> None:
        self._process = None if attach else EngineProcess()
        self._address = self._process.address if self._process else loopback_address(attach or "")
        # Plain HTTP needs no certificates, and a proxy must not capture loopback.
        self._http = httpx.Client(trust_env=False, verify=False, timeout=_PATIENCE_SECONDS)
        self._match = uuid.uuid4().hex
        self._player = 0

    def begin(self, settings: JsonObject, player: int, catalog: JsonObject) -> None:
        """Start a new match in which we are *player*."""
        self._player = player
        script = files(__package__).joinpath("bridge.js").read_text(encoding="utf-8")
        given = json.dumps({"match": self._match, "player": player, "catalog": catalog})
        try:
            self._post(f"reset?playerID={player}", json.dumps(settings))
            self._evaluate(f"({script})({given})")
        except EngineError as error:
            raise SetupError(
                f"{error} It must be version 0.0.26, started with --rl-interface={self._address}."
            ) from None

    def ask(self, name: str, *arguments: Json) -> Json:
        """Call a function of bridge.js."""
        return self._evaluate(f"warcoach(...{json.dumps([self._match, name, *arguments])})")

    def advance(self, commands: Sequence[JsonObject], turns: int) -> None:
        lines = "\n".join(f"{self._player};{json.dumps(command)}" for command in commands)
        for turn in range(turns):
            self._post("step", "" if turn else lines)

    @contextmanager
    def awake(self) -> Iterator[None]:
        """Every request after `begin` goes inside this."""
        if self._process:
            self._process.resume()
        try:
            yield
        finally:
            if self._process:
                self._process.pause()

    def close(self) -> None:
        self._http.close()
        if self._process:
            self._process.close()

    def _evaluate(self, script: str) -> Json:
        try:
            answer = json.loads(self._post("evaluate", script))
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or not answer.keys() & {"value", "error"}:
            raise self._failure("does not run our match; does another one use it?")
        if "error" in answer:
            raise self._failure(f"failed: {shorten(one_line(str(answer['error'])), 300)}.")
        return answer["value"]

    def _post(self, route: str, body: str) -> bytes:
        try:
            response = self._http.post(f"http://{self._address}/{route}", content=body)
        except httpx.HTTPError as error:
            words = f" {self._process.log_tail()}" if self._process else ""
            raise self._failure(f"does not answer ({error}).{words}") from None
        if response.status_code != httpx.codes.OK:
            raise self._failure(f"answered with status {response.status_code}.")
        return response.content

    def _failure(self, what: str) -> EngineError:
        return EngineError(f"0 A.D. at {self._address} {what}")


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
