"""What a request asks for, and the page of a list that answers it."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from ...domain.arena.ladder import MatchReport
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.replay.records import ArenaEndRecord
from ...domain.text import quote

T = TypeVar("T")
PAGE_SIZE = 50


class Query(dict[str, str]):
    """The parameters of a request. One that is left out is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> int:
        if self[name] and not re.fullmatch(r"[0-9]{1,9}", self[name]):
            raise SetupError(f"{name} must be a whole number, not {quote(self[name])}.")
        return int(self[name] or 0)


def page_of(items: Sequence[T], number: int, row: Callable[[T], JsonObject]) -> JsonObject:
    pages = max(1, -(-len(items) // PAGE_SIZE))
    number = max(1, min(number, pages))
    shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return {"total": len(items), "page": number, "pages": pages, "rows": [*map(row, shown)]}


def winner_of(bots: Sequence[str], end: ArenaEndRecord | MatchReport) -> str:
    if end.winner in (1, 2):
        return f"{bots[end.winner - 1]} won"
    return "both lost" if end.ended_by == "forfeit" else "draw"
