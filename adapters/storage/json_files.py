"""JSON files that outlive a killed run: they are replaced whole, or grow by a line at a time."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject, json_or_none
from ...domain.llm.budget import Spend
from ...domain.structuring import structure, unstructure
from ...domain.study.records import GameRecord
from ...domain.text import quote
from .paths import failing_as, no_links

T = TypeVar("T")

_LONGEST_LINE = 64 * 1024


@attrs.frozen
class JsonFormat:
    """One kind of file. It writes *version*, and reads that and every earlier one."""

    name: str
    version: int
    most_mib: int = 64
    mode: int = 0o666

    def write(self, path: Path, **parts: object) -> None:
        """A reader finds the old file or the new one, never a part. Raises OSError."""
        stored = {"format": self.name, "version": self.version, **unstructure(parts)}
        draft = no_links(path.parent, f"{path.stem}.part")
        draft.touch(self.mode)
        draft.write_bytes(json.dumps(stored).encode() + b"\n")
        draft.replace(path)

    def read(self, path: Path, where: str) -> JsonObject:
        """Raises SetupError, which starts with *where*."""
        with failing_as(f"{where}: cannot be read"):
            try:
                file = path.open("rb")
            except PermissionError:  # Windows refuses for the moment in which a file is replaced.
                time.sleep(0.02)
                file = path.open("rb")
            with file:
                text = file.read((self.most_mib << 20) + 1)
        if len(text) > self.most_mib << 20:
            raise SetupError(f"{where}: larger than the limit of {self.most_mib} MiB.")
        if (stored := json_or_none(text)) is None:
            raise SetupError(f"{where}: is damaged: it is not JSON.")
        if not isinstance(stored, dict) or stored.get("format") != self.name:
            raise SetupError(f"{where}: is not a {self.name.replace('-', ' ')} file.")
        if stored.get("version") not in range(1, self.version + 1):
            raise SetupError(
                f"{where}: has format {quote(stored.get('version'))}, and this warcoach reads "
                f"formats up to {self.version}. Upgrade warcoach."
            )
        return stored


def writing(folder: Path) -> AbstractContextManager[None]:
    return failing_as(f"{folder}: results cannot be written here")


def read_lines(
    path: Path, kind: type[T], migrate: Callable[[int, Json], Json] = lambda number, line: line
) -> Iterator[T | None]:
    """None for a damaged line. One that *migrate* turns into None is left out."""
    for number, line in enumerate(_whole_lines(path)):
        try:
            if (plain := migrate(number, json.loads(line, parse_constant=str))) is not None:
                yield structure(plain, kind)
        except (ValueError, RecursionError):
            yield None


def _whole_lines(path: Path) -> Iterator[bytes]:
    with (
        failing_as(f"{path}: cannot be read"),
        suppress(FileNotFoundError),
        path.open("rb") as file,
    ):
        while line := file.readline(_LONGEST_LINE):
            if line.strip() and (line.endswith(b"\n") or len(line) == _LONGEST_LINE):
                yield line


def appending(path: Path) -> BinaryIO:
    """Opens *path* without the unfinished line that a killed run may have left."""
    file = path.open("a+b")
    start = file.seek(max(0, path.stat().st_size - _LONGEST_LINE))
    file.truncate(start + file.read().rfind(b"\n") + 1)
    return file


def append(file: BinaryIO, value: GameRecord | Spend) -> None:
    """Defaults are left out, which halves the time that a long list takes to read."""
    plain = attrs.asdict(value, filter=lambda field, kept: kept != field.default)
    file.write(json.dumps(plain, separators=(",", ":")).encode() + b"\n")
    file.flush()
