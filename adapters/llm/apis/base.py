"""What every API has in common."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

import attrs

from ....domain.frozen import Json, JsonObject, json_or_none
from ....domain.llm.exchange import Completion, Prompt

_DATA = re.compile(rb"^data:(.*)$", re.MULTILINE)
_DECIMAL = re.compile(r"[0-9]{1,9}(\.[0-9]{1,30})?([eE]-[0-9]{1,2})?")


class FinishReason(Enum):
    FINISHED = auto()
    CUT = auto()
    CONTEXT_FULL = auto()
    REFUSED = auto()
    FAILED = auto()
    UNSTATED = auto()


@attrs.frozen(kw_only=True)
class ProviderReply(Completion):
    """A reply in no API's own terms. With a refusal, *text* is the reason given.

    *thought_unseen* means that the model thought, though not in *thoughts*.
    """

    ending: FinishReason
    thoughts: str = ""
    thought_unseen: bool = False


@attrs.frozen(kw_only=True)
class Api:
    """One API. *read* gives None for a body of another API's shape.

    *join* makes one body of a stream's events, or gives None if the stream did not end.
    """

    route: str
    write: Callable[[Prompt], JsonObject]
    read: Callable[[JsonObject], ProviderReply | None]
    join: Callable[[Sequence[Json]], JsonObject | None]
    models_route: str = "/models"
    temperature_field: str = "temperature"
    prefills: bool = False


def dig(data: Json, *path: str | int) -> Json:
    """The value at *path*, or None wherever the data has another shape."""
    for step in path:
        if isinstance(step, str) and isinstance(data, dict):
            data = data.get(step)
        elif isinstance(step, int) and isinstance(data, list) and step < len(data):
            data = data[step]
        else:
            return None
    return data


def text_of(content: Json) -> str:
    """A plain text, or the text blocks of a list."""
    if isinstance(content, list):
        blocks = [block.get("text") for block in content if dig(block, "type") == "text"]
        return "".join(block for block in blocks if isinstance(block, str))
    return content if isinstance(content, str) else ""


def has_thinking_block(content: Json) -> bool:
    """Such a block is never the answer, so only its presence counts."""
    kinds = (str(dig(block, "type")) for block in content) if isinstance(content, list) else ()
    return any(word in kind for kind in kinds for word in ("think", "thought", "reason"))


def joined(events: Sequence[Json], *path: str | int) -> str:
    return "".join(text_of(dig(event, *path)) for event in events)


def last(events: Sequence[Json], *path: str | int) -> Json:
    return next(filter(None, (dig(event, *path) for event in reversed(events))), None)


def count(value: Json) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def amount(value: Json) -> float | None:
    if isinstance(value, str) and _DECIMAL.fullmatch(value):
        value = float(value)
    return float(value) if type(value) in (int, float) and 0 <= value < 1e9 else None


def read_stream(body: bytes, api: Api) -> Json:
    """A reply that came as server-sent events or lines of JSON, though no stream was asked for.

    It is given as one body, or as None if it is neither, or unfinished.
    """
    text = b"\n".join(body.removeprefix(b"\xef\xbb\xbf").splitlines())
    events: list[Json] = []
    for block in text.split(b"\n\n"):
        lines = _DATA.findall(block) or block.splitlines()
        # An event may span lines, and a careless server puts no blank line between two.
        whole = json_or_none(b"\n".join(lines))
        events += [whole] if whole else [_event(line.strip()) for line in lines]
    events = [event for event in events if event]
    failed = (event for event in events if dig(event, "error") or dig(event, "choices", 0, "error"))
    whole = next(failed, None) or (api.join(events) if events else None)
    model = last(events, "model") or last(events, "message", "model")
    return whole and {"model": model, **whole}


def _event(line: bytes) -> Json:
    return "[DONE]" if line == b"[DONE]" else json_or_none(line)
