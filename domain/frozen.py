"""JSON values that cannot be changed, yet compare and serialise like plain ones."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from numbers import Integral, Real
from typing import Any, NoReturn, TypeAlias

from .errors import SetupError

Json: TypeAlias = Any
JsonObject: TypeAlias = Mapping[str, Json]

MAX_DEPTH = 32
_PLAIN = frozenset({str, int, bool, type(None)})


def _refuse(self: object, *args: object, **kwargs: object) -> NoReturn:
    raise TypeError(f"{type(self).__name__} is read-only; change a copy")


class FrozenDict(dict[str, Json]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Json]]]:
        return type(self), (dict(self),)


class FrozenList(list[Json]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[list[Json]]]:
        return type(self), (list(self),)


def freeze(value: object, names: bool = False, _depth: int = 0) -> Json:
    """A deep, read-only copy. Sets are sorted, and a number that is not finite becomes None.

    With *names* the copy is for a reader: an enum member that is not text gives its name, and a
    dataclass, an attrs instance or a named tuple gives its fields by name.
    """
    if type(value) in _PLAIN:
        return value
    if _depth > MAX_DEPTH:
        raise SetupError(f"values are nested more than {MAX_DEPTH} deep, or contain themselves")
    # The commonest types come first, since a test against an abstract class is slow.
    if type(value) is float:
        return value if math.isfinite(value) else None
    if type(value) is list or type(value) is FrozenList or type(value) is tuple:
        return FrozenList([freeze(item, names, _depth + 1) for item in value])
    if isinstance(value, (dict, Mapping)):
        return FrozenDict(
            {
                key if type(key) is str else _key(key, names): freeze(item, names, _depth + 1)
                for key, item in value.items()
            }
        )
    if isinstance(value, Enum):
        by_name = names and not isinstance(value.value, str)
        return (value.name or "none") if by_name else freeze(value.value, names, _depth + 1)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if names and (fields := _field_names(value)):
        return freeze({name: getattr(value, name) for name in fields}, names, _depth)
    if hasattr(value, "tolist"):  # numpy's bools and arrays
        return freeze(value.tolist(), names, _depth + 1)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        items = [freeze(item, names, _depth + 1) for item in value]
        return FrozenList(sorted(items, key=repr) if isinstance(value, Set) else items)
    raise SetupError(
        f"a {type(value).__name__} is not a JSON-like value; use numbers, text, lists and dicts"
    )


def _key(key: object, names: bool) -> str:
    return str(freeze(key, names and isinstance(key, Enum)))


def _field_names(record: object) -> Iterable[str]:
    """A field that its class keeps out of `repr` is kept out of a prompt too."""
    kind = type(record)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.repr]
    if hasattr(kind, "__attrs_attrs__"):  # Not attrs.has: a compiled playbook has a copy of this.
        return [field.name for field in kind.__attrs_attrs__ if field.repr]
    return getattr(record, "_fields", ()) if isinstance(record, tuple) else ()


def freeze_facts(facts: object) -> JsonObject:
    """A dict or a record, frozen with names for a model to read."""
    frozen = freeze(facts, names=True)
    if not isinstance(frozen, dict):
        raise SetupError(f"expected a dict, got a {type(facts).__name__}")
    return frozen


def freeze_object(value: JsonObject) -> JsonObject:
    if not isinstance(value, Mapping):
        raise SetupError(f"expected a dict, got a {type(value).__name__}")
    # Without this, each `attrs.evolve` of a setup would copy its whole map again.
    frozen: JsonObject = value if type(value) is FrozenDict else freeze(value)
    return frozen


def digest(value: Json) -> str:
    """A hash of a JSON value. The order of keys counts, as it does to a model."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()


def json_or_none(line: bytes | str) -> Json:
    """The value of a line of JSON, or None if it is damaged."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
