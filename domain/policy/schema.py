"""The schemas that a request carries: the actions that are legal now, and those of any turn."""

from collections.abc import Sequence

from ..advisor.fields import object_schema
from ..frozen import JsonObject
from .actions import Offer, Value
from .rulebook import Manual, Turn

# Raise this when the form of a reply changes.
SCHEMA_VERSION = 1
MAX_CHOICES = 400


def request_schema(manual: Manual, turn: Turn) -> JsonObject:
    """Strict servers want an object at the root, so the list is under "actions"."""
    sequences = turn.sequels() if manual.max_actions > 1 else None
    most = manual.max_actions if sequences is None else 1
    alone = {"type": "array", "items": _one_of(turn.offers), "minItems": 1, "maxItems": most}
    longer = [
        {
            "type": "array",
            "prefixItems": [_one_of(step) for step in sequence],
            "minItems": len(sequence),
            "maxItems": len(sequence),
        }
        for sequence in sequences or ()
    ]
    note = {"note": {"type": "string"}} if turn.strategy.notes else {}
    return object_schema({"actions": _any_of([alone, *longer]), **note})


def fixed_schema(manual: Manual, *, notes: bool) -> JsonObject:
    """Every action of the manual, with any values, so that it stays the same on every turn."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for name, kind in manual.actions.items():
        kinds.setdefault(tuple(kind.params), []).append(name)
    value = {"anyOf": [{"type": "string"}, {"type": "integer"}]}
    forms = [
        object_schema(
            {"kind": _values(names), "params": object_schema(dict.fromkeys(params, value))}
        )
        for params, names in kinds.items()
    ]
    actions = {
        "type": "array",
        "items": _any_of(forms),
        "minItems": 1,
        "maxItems": manual.max_actions,
    }
    return object_schema({"actions": actions, **({"note": {"type": "string"}} if notes else {})})


def _any_of(schemas: Sequence[JsonObject]) -> JsonObject:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _one_of(offers: Sequence[Offer]) -> JsonObject:
    return _any_of([_action(offer) for offer in offers])


def _action(offer: Offer) -> JsonObject:
    params = {name: _values(values) for name, values in offer.params.items()}
    return object_schema({"kind": _values([offer.kind]), "params": object_schema(params)})


def _values(values: Sequence[Value]) -> JsonObject:
    if isinstance(values, range) and len(values) > MAX_CHOICES:
        return {"type": "integer", "minimum": values[0], "maximum": values[-1]}
    listed = values[:MAX_CHOICES]
    by_type = {
        "string": [value for value in listed if isinstance(value, str)],
        "integer": [value for value in listed if not isinstance(value, str)],
    }
    return _any_of([{"type": kind, "enum": enum} for kind, enum in by_type.items() if enum])
