"""Replays as JSON Lines: a versioned header, then one record a line."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Self

from ...application.recorder import json_line
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject, json_or_none
from ...domain.replay.parsing import parse_replay
from ...domain.replay.recording import Recording
from ...domain.replay.records import Header
from ...ports import ClosesOnExit
from .paths import dated_names, failing_as, user_path

MAX_BYTES = 256 * 1024 * 1024
_HEADER_START = b'{"t":"header"'


class JsonlSink(ClosesOnExit):
    """A `ReplaySink` that writes a JSON Lines file. Each record is flushed, so a crash loses none.

    Args:
        path: A new file. One that exists is never written over.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = user_path(path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("xb", buffering=0)
        except OSError as error:
            where = error.filename or self.path
            raise SetupError(f"{where}: cannot start a replay here: {error.strerror}.") from error

    @classmethod
    def in_folder(cls, folder: str | PathLike[str], label: str) -> Self:
        """A sink on a new file, named for the time and *label*."""
        for name in dated_names(label):
            path = user_path(folder) / f"{name}.jsonl"
            try:
                return cls(path)
            except SetupError as error:
                if not (isinstance(error.__cause__, FileExistsError) and path.exists()):
                    raise
        raise AssertionError("unreachable")

    def write(self, record: JsonObject) -> None:
        self._file.write(json_line(record))

    def close(self) -> None:
        self._file.close()


def read_replay(path: str | PathLike[str]) -> Recording:
    """All of a replay, up to its first damaged line. Raises SetupError if it is not a replay.

    Args:
        path: A file that `play`, a study, a fork, the Arena or a `JsonlSink` wrote.
    """
    with failing_as(f"{path}: cannot be read"):
        if user_path(path).stat().st_size > MAX_BYTES:
            raise SetupError(f"{path}: larger than the limit of 256 MiB.")
        with user_path(path).open("rb") as file:
            first = file.readline(MAX_BYTES)
            if _is_cut_header(first):
                return Recording(str(path), Header(), (), "the file stops within its header")
            return parse_replay(str(path), first, file)


def players_in(path: Path) -> list[str] | None:
    """The bots of an Arena replay, none for any other replay, and None for any other file."""
    if path.is_symlink() or not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        match json_or_none(file.readline(MAX_BYTES)):
            case {"t": "header", "arena": {"bots": list() as bots}}:
                return [*map(str, bots)]
            case {"t": "header"}:
                return []
    return None


def _is_cut_header(line: bytes) -> bool:
    begun = _HEADER_START.startswith(line[: len(_HEADER_START)])
    return begun and not line.endswith(b"\n") and json_or_none(line) is None
