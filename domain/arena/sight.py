"""What a slot is shown of the objects on the map."""

from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from ..frozen import JsonObject


class MapObject(NamedTuple):
    """The truth about one unit, building or neutral thing.

    Each slot has ids of its own, in the order that it met things, so an id tells it nothing new.
    The owner reads *inside*. Anyone else reads *outside*, while it sees the thing.
    """

    owner: int | None
    ids: tuple[int, int]
    seen_by: tuple[bool, bool]
    inside: JsonObject
    outside: JsonObject
    listed_as: str = "visibleEnemies"


def sight(objects: Iterable[MapObject], slot: int) -> dict[str, list[JsonObject]]:
    own: list[JsonObject] = []
    seen: dict[str, list[JsonObject]] = {"visibleEnemies": []}
    for owner, ids, seen_by, inside, outside, listed_as in objects:
        if owner == slot:
            own.append({"id": ids[slot], **inside})
        elif seen_by[slot]:
            seen.setdefault(listed_as, []).append({"id": ids[slot], **outside})
    # Sorted, since the game's own order may tell which of them was made first.
    return {
        "units": own,
        **{name: sorted(seen[name], key=itemgetter("id")) for name in sorted(seen)},
    }


def owned_ids(objects: Iterable[MapObject], slot: int) -> set[int]:
    return {each.ids[slot] for each in objects if each.owner == slot}
