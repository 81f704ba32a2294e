"""Files of results that grow by a line of JSON at a time, and so outlive a killed run."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import attrs

from ...domain.frozen import Json
from ...domain.llm.budget import Spend
from ...domain.structuring import structure
from ...domain.study.records import GameRecord
from .paths import failing_as

T = TypeVar("T")

_LONGEST_LINE = 64 * 1024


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
