"""Lists of matches, a page at a time. Only the files on the page are opened."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

from ...domain.frozen import Json, JsonObject
from ...domain.replay.recording import FORMAT, VERSION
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


def describe(header: JsonObject, last: JsonObject) -> JsonObject:
    """A match in a few values, from its first record and its last."""
    setup, model_options, arena = (
        _table(header.get(key)) for key in ("setup", "coaching", "arena")
    )
    ended, llm = last.get("t") == "end", model_options.get("llm")
    if "contract" in header and header["contract"] is None:
        llm = "off"  # The bot takes no advice, whichever client was named.
    status = _table(last.get("status")) if ended else {}
    options = _table(setup.get("options"))
    told = {
        "kind": "arena" if arena else "match" if setup else "advisor",
        "game": setup.get("game") or _table(header.get("contract")).get("name"),
        **{key: setup.get(key) for key in ("map", "opponent", "seed")},
        **{key: options.get(key) for key in ("race", "enemy_race")},
        "adviser": llm and ((is_model(str(llm)) and model_options.get("model")) or llm),
        "is_model": is_model(str(llm)) if llm else None,
        "seconds": last.get("game_seconds"),
        "result": last.get("result") if ended else None,
        "ended_by": last.get("ended_by") if ended else None,
        "asked": status.get("asked"),
        "failed": status.get("failed"),
    }
    # A file may hold anything in these places, and the page expects no list or table there.
    told = {key: quote(v) if isinstance(v, dict | list) else v for key, v in told.items()}
    bots = arena.get("bots")
    if isinstance(bots, list) and len(bots) == 2:
        bots = [str(name) for name in bots]
        told |= {"bots": bots, "result": winner_of(bots, last.get("winner")) if ended else None}
    return told


def winner_of(bots: Sequence[str], winner: Json) -> str:
    return f"{bots[int(winner) - 1]} won" if winner in (1, 2) else "draw"


def _table(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _peek(path: Path) -> JsonObject:
    try:
        with path.open("rb") as file:
            first = file.readline(_LONGEST_LINE)
            header, last = _parsed(first), _parsed(_last_line(file))
    except OSError as error:
        return {"unreadable": f"cannot be read: {error.strerror}"}
    if not header and not first.endswith(b"\n"):
        return {"unreadable": "half-written: it stops within its header"}
    if header.get("format") != FORMAT:
        return {"unreadable": "not a replay, or its header is damaged"}
    if header.get("version") != VERSION:
        return {"unreadable": "from another version of warcoach"}
    return {**describe(header, last), "damage": None if last else "its last line is cut or damaged"}


def _last_line(file: BinaryIO) -> bytes:
    size, window = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(0, size - window))
        _, newline, line = file.read(window).rstrip().rpartition(b"\n")
        if newline or window >= min(size, _LONGEST_LINE):
            return line
        window *= 4


def _parsed(line: bytes) -> JsonObject:
    try:
        return _table(json.loads(line))
    except (ValueError, RecursionError):
        return {}
