"""A parsed reply, which remembers the parts that the model did not finish."""

from enum import Enum
from typing import TypeAlias

import attrs

from ..frozen import Json


class Lost(Enum):
    """A value that was cut off or garbled. Nothing of it may be used."""

    VALUE = "lost"


@attrs.frozen
class OpenEnded:
    """A text at the very end of a reply: its last quote may have been one inside it."""

    text: str


@attrs.frozen
class Array:
    items: list["Node"]
    closed: bool


@attrs.frozen
class Object:
    members: list[tuple[str, "Node"]]
    closed: bool


Node: TypeAlias = Object | Array | OpenEnded | Lost | str | int | float | bool | None


def finished(node: Node) -> Json:
    """*node* as plain JSON, or Lost.VALUE if any part of it is unfinished or contradictory."""
    if isinstance(node, Array) and node.closed:
        items = [finished(item) for item in node.items]
        return Lost.VALUE if Lost.VALUE in items else items
    if isinstance(node, Object) and node.closed:
        members: dict[str, Json] = {}
        for key, child in node.members:
            value = finished(child)
            if value is Lost.VALUE or members.setdefault(key, value) != value:
                return Lost.VALUE
        return members
    return Lost.VALUE if isinstance(node, Array | Object | OpenEnded) else node
