"""What every API has in common."""

from collections.abc import Callable
from enum import Enum, auto

import attrs

from ....domain.frozen import Json, JsonObject
from ....domain.model.exchange import Prompt


class FinishReason(Enum):
    FINISHED = auto()
    CUT = auto()
    REFUSED = auto()
    FAILED = auto()
    UNSTATED = auto()


@attrs.frozen(kw_only=True)
class ProviderReply:
    """A reply in no API's own terms. With a refusal, *text* is the reason given.

    *thought_unseen* means that the model thought, though not in *thoughts*.
    """

    text: str
    ending: FinishReason
    thoughts: str = ""
    thought_unseen: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


@attrs.frozen(kw_only=True)
class Api:
    """One API. *read* gives None for a body of another API's shape."""

    route: str
    write: Callable[[Prompt], JsonObject]
    read: Callable[[JsonObject], ProviderReply | None]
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


def text_of(content: Json, kind: str = "text") -> str:
    """A plain text, or the blocks of one *kind* from a list."""
    if isinstance(content, list):
        blocks = [block.get(kind) for block in content if dig(block, "type") == kind]
        return "".join(block for block in blocks if isinstance(block, str))
    return content if isinstance(content, str) and kind == "text" else ""


def count(value: Json) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def amount(value: Json) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e9 else None
