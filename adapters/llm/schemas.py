"""JSON schemas: cut one down to what a server accepts, and check a reply against one."""

import json
from collections.abc import Collection

from ...domain.frozen import Json, JsonObject

OPTIONAL_KEYWORDS = (
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minLength",
    "maxLength",
    "pattern",
    "prefixItems",
)
_PORTABLE = frozenset({"type", "enum", "required", "additionalProperties", "description", "$ref"})
# llama-cpp-python nests its grammar once for each repetition, and crashes past a depth of 256.
_LONGEST_COUNT = 240
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def narrow(schema: JsonObject, keywords: Collection[str]) -> JsonObject:
    """Keep the keywords that every server takes, and those in *keywords*. Legal stays legal.

    >>> narrow({"const": 3, "maximum": 9}, ())
    {'enum': [3], 'type': 'integer'}
    """
    kept: dict[str, Json] = {}
    for word, value in schema.items():
        if word in ("properties", "$defs"):
            kept[word] = {name: narrow(inner, keywords) for name, inner in value.items()}
        elif word == "items":
            if isinstance(value, dict):
                kept[word] = narrow(value, keywords)
        elif word in ("anyOf", "oneOf"):
            kept["anyOf"] = [narrow(inner, keywords) for inner in value]
        elif word == "prefixItems":
            kept[word] = [narrow(inner, keywords) for inner in value]
        elif word == "const":
            kept["enum"] = [value]
        elif word in _PORTABLE or (word in keywords and not _is_long_count(word, value)):
            kept[word] = value
    if "prefixItems" in kept and "prefixItems" not in keywords:
        rest = [kept["items"]] if "items" in kept else []
        kept["items"] = _any_of([*kept.pop("prefixItems"), *rest])
    if "enum" in kept and "type" not in kept:
        # Strict servers want a type beside every enum.
        kinds = {_TYPES.get(type(value)) for value in kept["enum"]}
        if len(kinds) == 1 and None not in kinds:
            kept["type"] = kinds.pop()
    return kept


def _is_long_count(word: str, value: Json) -> bool:
    return word.endswith(("Items", "Length")) and bool(value > _LONGEST_COUNT)


def _any_of(schemas: list[JsonObject]) -> JsonObject:
    distinct: list[JsonObject] = []
    for schema in schemas:
        distinct += [one for one in schema.get("anyOf", [schema]) if one not in distinct]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def fits(text: str, schema: JsonObject) -> bool:
    """Whether *text* is JSON that meets *schema*."""
    from jsonschema import Draft202012Validator

    try:
        return Draft202012Validator(schema).is_valid(json.loads(text))
    except (ValueError, RecursionError):
        return False
