"""What a bot sends, read from parsed JSON of any shape, and what it is shown of the map."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import attrs

from ..frozen import Json, JsonObject
from ..text import quote
from .rules import MAX_ACTIONS, MAX_ORDERS

MAX_KEYS = 16
MAX_STEPS = 16
MAX_TEXT = 40
MAX_ERRORS = 10**9
MAX_ERROR_CHARS = 2_000  # from the end, where a traceback names its cause


class BotAction(NamedTuple):
    """One command of a bot: what to *do*, which *units* do it, and its other keys."""

    do: str
    units: tuple[int, ...]
    params: JsonObject

    @property
    def orders(self) -> int:
        steps = [len(value) for value in self.params.values() if type(value) is list]
        return len(self.units) * (sum(steps) or 1)

    def to_json(self) -> JsonObject:
        return {"do": self.do, "units": list(self.units), **self.params}


@attrs.frozen
class Malformed:
    """Why a message or an action cannot be read."""

    reason: str


@attrs.frozen
class Act:
    """A bot's actions for one tick.

    *cut* counts the further actions that were sent, and never read.
    """

    tick: int
    actions: Sequence[BotAction | Malformed] = ()
    cut: int = 0


@attrs.frozen
class ErrorCount:
    """How many exceptions a bot has caught so far, and what it says of the *last*."""

    count: int
    last: str = ""


def read_message(message: Json, budget: int) -> Act | ErrorCount | Malformed:
    """Only the first *budget* actions are read, so the rest cost the referee nothing."""
    if not isinstance(message, dict):
        return Malformed(f"a message is a JSON object, not {quote(message)}")
    if message.get("t") == "errors":
        count = message.get("count")
        if type(count) is not int or not 0 <= count <= MAX_ERRORS:
            return Malformed(f"count is a whole number from 0, not {quote(count)}")
        last = message.get("last")
        return ErrorCount(count, last[-MAX_ERROR_CHARS:] if isinstance(last, str) else "")
    if message.get("t") != "act":
        return Malformed(f't is "act" or "errors", not {quote(message.get("t"))}')
    tick, actions = message.get("tick"), message.get("actions")
    if type(tick) is not int:
        return Malformed(f"tick is the whole number of the obs, not {quote(tick)}")
    if not isinstance(actions, list):
        return Malformed(f"actions is a list, not {quote(actions)}")
    read = [read_action(action) for action in actions[:budget]]
    return Act(tick, read, min(len(actions), MAX_ACTIONS) - len(read))


def read_action(action: Json) -> BotAction | Malformed:
    if not isinstance(action, dict) or len(action) > MAX_KEYS:
        return Malformed(f"an action is an object with at most {MAX_KEYS} keys")
    params = {key: value for key, value in action.items() if value is not None}
    do, unit, units = params.pop("do", None), params.pop("unit", None), params.pop("units", None)
    if not isinstance(do, str) or len(do) > MAX_TEXT:
        return Malformed("do is the name of a command")
    if (unit is None) == (units is None):
        return Malformed("an action has either unit or units")
    ids = [unit] if units is None else units
    if not isinstance(ids, list) or not 0 < len(ids) <= MAX_ORDERS or {*map(type, ids)} != {int}:
        return Malformed(f"unit is an id, and units a list of 1 to {MAX_ORDERS} ids")
    for key, value in params.items():
        if len(key) > MAX_TEXT or not (_is_scalar(value) or _is_steps(value)):
            return Malformed(f"{quote(key)} is no number, short text or list of {MAX_STEPS} steps")
    return BotAction(do, tuple(dict.fromkeys(ids)), params)


def _is_scalar(value: Json) -> bool:
    if isinstance(value, str):
        return len(value) <= MAX_TEXT
    return type(value) in (int, float, bool) and -1e15 < value < 1e15


def _is_steps(value: Json) -> bool:
    return (
        isinstance(value, list)
        and len(value) <= MAX_STEPS
        and all(isinstance(s, list) and len(s) <= 3 and all(map(_is_scalar, s)) for s in value)
    )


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
