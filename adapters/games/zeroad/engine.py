"""Talk to a running engine: its HTTP interface, and our script inside it."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from ipaddress import IPv4Address

import httpx

from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject
from ....domain.text import one_line, quote, shorten
from .launcher import EngineProcess

TURN_SECONDS = 0.2
_PATIENCE_SECONDS = 180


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
