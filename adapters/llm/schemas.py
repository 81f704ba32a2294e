"""JSON schemas: cut one down to what a server accepts, and check a reply against one."""

import json
from collections.abc import Collection, Iterator

import attrs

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


@attrs.frozen(kw_only=True)
class SchemaLimits:
    """What a provider allows in one schema. None is no limit.

    Args:
        enum_values: The values of all enums together.
        enum_characters: Their length together.
        properties: The properties of all objects together.
        unions: How many `anyOf` there are.
        depth: How deep objects nest.
        number_enums: Whether an enum may hold anything but texts.
        empty_objects: Whether an object may have no properties.
    """

    enum_values: int | None = None
    enum_characters: int | None = None
    properties: int | None = None
    unions: int | None = None
    depth: int | None = None
    number_enums: bool = True
    empty_objects: bool = True


NO_LIMITS = SchemaLimits()


def within(schema: JsonObject, limits: SchemaLimits) -> JsonObject | None:
    """Widen a schema from `narrow`, in place, until it meets *limits*. None if it cannot.

    >>> within({"type": "string", "enum": ["a", "b"]}, SchemaLimits(enum_values=1))
    {'type': 'string'}
    """
    if limits == NO_LIMITS:
        return schema
    nodes = list(_nodes(schema, 0))
    for node, _ in reversed(nodes):
        if not limits.number_enums and not all(isinstance(v, str) for v in node.get("enum", ())):
            _drop_enum(node)
        if not limits.empty_objects and node.get("properties"):
            kept = {name: one for name, one in node["properties"].items() if not _is_empty(one)}
            required = [name for name in node.get("required", ()) if name in kept]
            node.update(properties=kept, required=required)
    enums = sorted((node for node, _ in nodes if "enum" in node), key=lambda one: len(one["enum"]))
    while _is_over(sum(len(one["enum"]) for one in enums), limits.enum_values) or _is_over(
        sum(len(str(value)) for one in enums for value in one["enum"]), limits.enum_characters
    ):
        _drop_enum(enums.pop())
    too_much = (
        _is_over(sum(len(node.get("properties", ())) for node, _ in nodes), limits.properties)
        or _is_over(sum("anyOf" in node for node, _ in nodes), limits.unions)
        or _is_over(max(depth for _, depth in nodes), limits.depth)
        or (not limits.empty_objects and _is_empty(schema))
    )
    return None if too_much else schema


def _nodes(schema: Json, depth: int) -> Iterator[tuple[dict[str, Json], int]]:
    depth += "properties" in schema
    yield schema, depth
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    listed = [*schema.get("anyOf", ()), *schema.get("prefixItems", ())]
    for inner in (*named, *listed, *([schema["items"]] if "items" in schema else ())):
        yield from _nodes(inner, depth)


def _is_over(amount: int, limit: int | None) -> bool:
    return limit is not None and amount > max(limit, 0)


def _is_empty(schema: JsonObject) -> bool:
    return schema.get("type") == "object" and not schema.get("properties")


def _drop_enum(node: dict[str, Json]) -> None:
    kinds = sorted({_TYPES.get(type(value), "null") for value in node.pop("enum")})
    if "type" not in node:
        node["anyOf"] = [{"type": kind} for kind in kinds]


def fits(text: str, schema: JsonObject) -> bool:
    """Whether *text* is JSON that meets *schema*."""
    from jsonschema import Draft202012Validator

    try:
        return Draft202012Validator(schema).is_valid(json.loads(text))
    except (ValueError, RecursionError):
        return False
