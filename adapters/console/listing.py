"""Lists of matches, a page at a time. Only the files on the page are opened."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject, json_or_none
from ...domain.replay.codec import parse_header, parse_record
from ...domain.replay.records import ArenaEndRecord, EndRecord, Header, Record
from ...domain.text import quote
from ..llm import is_model
from ..storage.replay_file import MAX_BYTES
from .folder import Folder

T = TypeVar("T")

PAGE_SIZE = 50
_LONGEST_LINE = MAX_BYTES // 16


def page_of(items: Sequence[T], number: int, row: Callable[[T], JsonObject]) -> JsonObject:
    pages = max(1, -(-len(items) // PAGE_SIZE))
    number = max(1, min(number, pages))
    shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return {"total": len(items), "page": number, "pages": pages, "rows": [*map(row, shown)]}


def replays(folder: Folder, search: str, page: int) -> JsonObject:
    contents, words = folder.contents(), search.casefold().split()
    found = [one for one in contents.replays if all(word in one[1].casefold() for word in words)]

    def row(replay: tuple[float, str]) -> JsonObject:
        saved, name = replay
        return {"path": name, "saved": saved, **_peek(folder.root / name)}

    return {
        **page_of(found, page, row),
        "folder": str(folder),
        "stored": len(contents.replays),
        "collections": len(contents.studies) + len(contents.ladders),
        "cut": contents.cut,
    }


def describe(header: Header, last: Record | None) -> JsonObject:
    """A match in a few values, from its header and its last record."""
    setup, options = header.setup, header.options
    # A bot that takes no advice has no contract, whichever client was named.
    llm = options and (options.llm if header.contract or header.manual else "off")
    end = last if isinstance(last, EndRecord) else None
    told = {
        "kind": "arena" if header.arena else "match" if setup else "advisor",
        "game": setup.game if setup else header.manual or (header.contract or {}).get("name"),
        "map": setup and setup.map,
        "opponent": setup and setup.opponent,
        "seed": setup and setup.seed,
        **{key: setup and setup.options.get(key) for key in ("race", "enemy_race")},
        "adviser": llm and ((is_model(llm) and options and options.model) or llm),
        "is_model": is_model(llm) if llm else None,
        "seconds": last and last.game_seconds,
        "result": end and end.result,
        "ended_by": last.ended_by if isinstance(last, EndRecord | ArenaEndRecord) else None,
        "asked": end and end.status.get("asked"),
        "failed": end and end.status.get("failed"),
    }
    # A file may hold anything in these places, and the page expects no list or table there.
    told = {key: quote(v) if isinstance(v, dict | list) else v for key, v in told.items()}
    if header.arena and len(bots := list(header.arena.bots)) == 2:
        result = winner_of(bots, last.winner) if isinstance(last, ArenaEndRecord) else None
        told |= {"bots": bots, "result": result}
    return told


def winner_of(bots: Sequence[str], winner: int | None) -> str:
    return f"{bots[winner - 1]} won" if winner in (1, 2) else "draw"


def _peek(path: Path) -> JsonObject:
    try:
        with path.open("rb") as file:
            first, last = file.readline(_LONGEST_LINE), _last_line(file)
    except OSError as error:
        return {"unreadable": f"cannot be read: {error.strerror}"}
    line = json_or_none(first)
    if line is None and not first.endswith(b"\n"):
        return {"unreadable": "half-written: it stops within its header"}
    try:
        header = parse_header(line, path.name)
    except SetupError as error:
        return {"unreadable": str(error).removeprefix(f"{path.name}: ")}
    try:
        record = None if last == first.rstrip() else parse_record(json_or_none(last), header)
    except SetupError:
        return {**describe(header, None), "damage": "its last line is cut or damaged"}
    return {**describe(header, record), "damage": None}


def _last_line(file: BinaryIO) -> bytes:
    size, window = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(0, size - window))
        _, newline, line = file.read(window).rstrip().rpartition(b"\n")
        if newline or window >= min(size, _LONGEST_LINE):
            return line
        window *= 4
