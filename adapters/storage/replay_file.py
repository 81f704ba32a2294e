"""Replays as JSON Lines: a versioned header, then one record a line."""

import json
from os import PathLike
from pathlib import Path
from typing import Self

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.replay.recording import FORMAT, VERSION, Recording
from ...domain.text import quote
from .paths import dated_names

MAX_BYTES = 256 * 1024 * 1024
_HEADER_START = b'{"t":"header"'


class JsonlSink:
    """Writes a new file, and never over one. Each record is flushed, so a crash loses none."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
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
            path = Path(folder, f"{name}.jsonl")
            try:
                return cls(path)
            except SetupError as error:
                if not (isinstance(error.__cause__, FileExistsError) and path.exists()):
                    raise
        raise AssertionError("unreachable")

    def write(self, record: JsonObject) -> None:
        self._file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_replay(path: str | PathLike[str]) -> Recording:
    """All of a replay up to its first damaged line. Raises SetupError if it is not a replay."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise SetupError(f"{path}: larger than the limit of 256 MiB.")
        with Path(path).open("rb") as file:
            first = file.readline(MAX_BYTES)
            header = _record(first)
            if header is None and _is_cut_header(first):
                return Recording(str(path), {}, (), "the file stops within its header")
            records: list[JsonObject] = []
            recording = Recording(str(path), _checked(header, path), records)
            for number, line in enumerate(file, 2):
                if not line.strip():
                    continue
                if (record := _record(line)) is None or not _is_stamped(record, recording.header):
                    state = "damaged" if line.endswith(b"\n") else "cut short"
                    return Recording(
                        str(path), recording.header, records, f"line {number} is {state}"
                    )
                records.append(record)
            return recording
    except OSError as error:
        raise SetupError(f"{path}: cannot be read: {error.strerror}.") from None


def _record(line: bytes) -> JsonObject | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and isinstance(record.get("t"), str) else None


def _is_stamped(record: JsonObject, header: JsonObject) -> bool:
    """Each record of a match has its time. An embedded advisor's records have no tick."""
    return "setup" not in header or (
        isinstance(record.get("tick"), int) and isinstance(record.get("game_seconds"), int | float)
    )


def _is_cut_header(line: bytes) -> bool:
    return not line.endswith(b"\n") and _HEADER_START.startswith(line[: len(_HEADER_START)])


def _checked(header: JsonObject | None, path: str | PathLike[str]) -> JsonObject:
    if header is None or header.get("format") != FORMAT:
        raise SetupError(f"{path}: is not a warcoach replay: its first line is no replay header.")
    if header.get("version") != VERSION:
        raise SetupError(
            f"{path}: has replay format {quote(header.get('version'))}, and this warcoach reads "
            f"format {VERSION}. Upgrade warcoach."
        )
    return header
