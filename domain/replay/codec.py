"""A replay's records as JSON, and back."""

from functools import cache
from typing import Any

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..structuring import structure, tagged_union, unstructure
from ..text import quote
from .records import FORMAT, VERSION, AnyArenaRecord, AnyMatchRecord, Header, Record


@cache
def _kinds(in_arena: bool) -> Any:
    """Registered on first use, which takes a tenth off the time to import warcoach."""
    kinds = AnyArenaRecord if in_arena else AnyMatchRecord
    tagged_union(kinds, "t")
    return kinds


def to_json(record: Header | Record) -> JsonObject:
    """The record's line. A field that defaults to None is left out when it is None.

    >>> from .records import EventRecord
    >>> to_json(EventRecord(game_seconds=9.0, text="we expanded"))
    {'t': 'event', 'game_seconds': 9.0, 'text': 'we expanded'}
    """
    line = {"t": record.tag, **unstructure(record)}
    for field in attrs.fields(type(record)):
        if field.default is None and getattr(record, field.name) is None:
            del line[field.metadata.get("key", field.name)]
    return line


def parse_header(line: Json, source: str) -> Header:
    """Raises SetupError, starting with *source*, unless *line* is a header that we can read."""
    if not isinstance(line, dict) or line.get("format") != FORMAT:
        raise SetupError(f"{source}: is not a warcoach replay: its first line is no replay header.")
    if line.get("version") not in range(1, VERSION + 1):
        raise SetupError(
            f"{source}: has replay format {quote(line.get('version'))}, and this warcoach reads "
            f"formats up to {VERSION}. Upgrade warcoach."
        )
    return structure({key: value for key, value in line.items() if key != "t"}, Header, source)


def parse_record(line: Json, header: Header) -> Record:
    """Raises SetupError unless *line* is a record of the kind of replay that *header* starts."""
    if not isinstance(line, dict):
        raise SetupError("it is not a JSON object")
    if line.get("game_seconds") is None and header.setup is None:
        line = {**line, "game_seconds": 0.0}  # Format 1 has none before an advisor's first tick.
    if header.setup is not None and None in (line.get("tick"), line.get("game_seconds")):
        raise SetupError("it has no tick or no game_seconds")
    record: Record = structure(line, _kinds(header.arena is not None))
    return record
