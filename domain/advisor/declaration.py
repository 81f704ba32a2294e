"""A contract as a file writes it, and how one file extends another."""

from collections.abc import Mapping

from ..errors import SetupError, unknown_name
from ..frozen import Json, JsonObject
from ..structuring import structure
from .fields import KINDS, Field


def field_from(table: JsonObject, where: str) -> Field:
    settings = dict(table)
    kind = settings.pop("kind", None)
    if kind is None:
        raise SetupError(f"{where}: kind is missing. Choose from: {', '.join(KINDS)}.")
    if not isinstance(kind, str) or kind not in KINDS:
        raise SetupError(f"{where}: {unknown_name('kind', kind, KINDS)}")
    return structure(settings, KINDS[kind], where)


def merged_fields(parent: Mapping[str, JsonObject], child: Json) -> Json:
    """The child's fields come after the parent's. One of the same name changes only its keys.

    >>> merged_fields({"a": {"kind": "text", "max_length": 9}}, {"a": {"about": "Why."}})
    {'a': {'kind': 'text', 'max_length': 9, 'about': 'Why.'}}
    """
    if not isinstance(child, Mapping):
        return child  # Reading it says what is wrong.
    fields = dict(parent)
    for name, table in child.items():
        old = parent.get(name, {})
        same_kind = isinstance(table, Mapping) and table.get("kind") in (None, old.get("kind"))
        fields[name] = {**old, **table} if same_kind else table
    return fields
