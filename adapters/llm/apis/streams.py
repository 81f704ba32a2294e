"""Read a reply that came as a stream, though none was asked for."""

import re

from ....domain.frozen import Json, json_or_none
from .base import Api, dig

_DATA = re.compile(rb"^data:(.*)$", re.MULTILINE)


def read_stream(body: bytes, api: Api) -> Json:
    """Server-sent events or lines of JSON, as one body. None if it is neither, or unfinished."""
    text = b"\n".join(body.removeprefix(b"\xef\xbb\xbf").splitlines())
    events: list[Json] = []
    for block in text.split(b"\n\n"):
        lines = _DATA.findall(block) or block.splitlines()
        # An event may span lines, and a careless server puts no blank line between two.
        whole = json_or_none(b"\n".join(lines))
        events += [whole] if whole else [_event(line.strip()) for line in lines]
    events = [event for event in events if event]
    failed = (event for event in events if dig(event, "error") or dig(event, "choices", 0, "error"))
    return next(failed, None) or (api.join(events) if events else None)


def _event(line: bytes) -> Json:
    return "[DONE]" if line == b"[DONE]" else json_or_none(line)
