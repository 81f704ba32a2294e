"""The kinds of field that a plan can have. Each describes itself in words and as a schema."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

import attrs

from ..errors import SetupError, unknown_name
from ..frozen import FrozenDict, Json, JsonObject
from ..observation import Observation
from ..structuring import converted_by, structure, unstructure

# Some servers ignore minimum and maximum, but all enforce an enum.
_LARGEST_ENUM = 64
_LARGEST_NUMBER = 10**15


def _texts(options: Sequence[str]) -> tuple[str, ...]:
    if isinstance(options, str) or not all(isinstance(one, str) and one for one in options):
        raise SetupError("options must be a list of texts, none of them empty")
    if len(set(options)) < len(options):
        raise SetupError("options names the same thing twice")
    return tuple(options)


def _labels(labels: Mapping[str, str]) -> Mapping[str, str]:
    return FrozenDict(labels)


def _bounds(pair: Sequence[float]) -> tuple[float, float]:
    if len(pair) != 2 or not all(abs(end) <= _LARGEST_NUMBER for end in pair) or pair[0] > pair[1]:
        raise SetupError(f"a range is [low, high], within 1e15 of zero, not {list(pair)}")
    return pair[0], pair[1]


def _parts(parts: Mapping[str, Sequence[int]]) -> Mapping[str, tuple[int, int]]:
    if not parts:
        raise SetupError("parts is empty; give each part its range, as in farm = [1, 9]")
    for name, pair in parts.items():
        if _bounds(pair)[0] < 0 or not all(type(end) is int for end in pair):
            raise SetupError(f"the range of {name!r} needs whole numbers, 0 or more")
    return FrozenDict({name: tuple(pair) for name, pair in parts.items()})


def _at_least(name: str, value: int, least: int) -> None:
    if value < least:
        raise SetupError(f"{name} must be {least} or more, not {value}")


def _integer_schema(low: int, high: int) -> JsonObject:
    if high - low < _LARGEST_ENUM:
        return {"type": "integer", "enum": list(range(low, high + 1))}
    return {"type": "integer", "minimum": low, "maximum": high}


def object_schema(properties: JsonObject) -> JsonObject:
    """The form that strict servers need: every key required, and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def nullable(schema: JsonObject) -> JsonObject:
    return {"anyOf": [schema, {"type": "null"}]}


@attrs.frozen(kw_only=True)
class _AnyField:
    about: str = ""
    optional: bool = False


@attrs.frozen(kw_only=True)
class Pick(_AnyField):
    """What the fields that name options have in common."""

    options: Sequence[str] = attrs.field(default=(), converter=_texts)
    labels: Mapping[str, str] = attrs.field(factory=dict, converter=_labels)

    def offered(self, name: str, observation: Observation) -> Sequence[str]:
        return observation.options.get(name, self.options)

    def listing(self, options: Sequence[str]) -> str:
        labelled = (f"{one} ({self.labels[one]})" if one in self.labels else one for one in options)
        return ", ".join(labelled) or "nothing"

    def schema(self, name: str, observation: Observation) -> JsonObject | None:
        offered = self.offered(name, observation)
        return self.holding({"type": "string", "enum": list(offered)}) if offered else None

    def holding(self, option: JsonObject) -> JsonObject:
        """The field's schema, given that of one *option*."""
        return option

    def _source(self) -> str:
        return self.listing(self.options) if self.options else "those allowed at that moment"


@attrs.frozen(kw_only=True)
class Choice(Pick):
    """A field that holds one option.

    Args:
        options: What it may name, unless the observation has options for this field.
        labels: What each option means, for the model.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "choice"
    opening: ClassVar[str] = ' "'

    def rule(self) -> str:
        return f"one of {self._source()}"


@attrs.frozen(kw_only=True)
class Ranking(Pick):
    """A field that holds distinct options, the most important first.

    Args:
        options: What it may name, unless the observation has options for this field.
        labels: What each option means, for the model.
        at_most: The longest list.
        at_least: The shortest that a server is asked for. A shorter one still stands.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "ranking"
    opening: ClassVar[str] = " ["
    at_most: int = 4
    at_least: int = 0

    def __attrs_post_init__(self) -> None:
        _at_least("at_least", self.at_least, 0)
        _at_least("at_most", self.at_most, max(1, self.at_least))

    def rule(self) -> str:
        return f"a list of at most {self.at_most}, most important first, from {self._source()}"

    def schema(self, name: str, observation: Observation) -> JsonObject | None:
        offered = self.offered(name, observation)
        if not offered:
            return None
        return {
            "type": "array",
            "items": {"type": "string", "enum": list(offered)},
            "minItems": min(self.at_least, len(offered)),
            "maxItems": min(self.at_most, len(offered)),
            "uniqueItems": True,
        }


@attrs.frozen(kw_only=True)
class Counts(Pick):
    """A field that gives some options a whole number each, the most important first.

    A plan holds it as `{"hut": 2, "wall": 0}`. A model is asked for a list of pairs, since a strict
    server would make it write every key of an object, in a fixed order.

    Args:
        options: What it may always name, even if the observation offers less. Those that the
            observation has for this field are added. With neither, it may name what has a label.
        labels: What each option means, for the model.
        like: A choice or ranking of the same things. Its labels and its vetoes apply here too.
        at_most: The most options in one plan.
        max_count: The largest number. The smallest is 0.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "counts"
    opening: ClassVar[str] = " ["
    like: str | None = None
    at_most: int = 12
    max_count: int = 50

    def __attrs_post_init__(self) -> None:
        _at_least("at_most", self.at_most, 1)
        _at_least("max_count", self.max_count, 1)

    def offered(self, name: str, observation: Observation) -> Sequence[str]:
        now = observation.options.get(name, self.options or self.labels)
        return list(dict.fromkeys([*self.options, *now]))

    def rule(self) -> str:
        pair = f'{{"name": one of {self._source()}, "count": 0 to {self.max_count}}}'
        return f"a list of at most {self.at_most} of {pair}, most important first"

    def holding(self, option: JsonObject) -> JsonObject:
        pair = object_schema({"name": option, "count": _integer_schema(0, self.max_count)})
        return {"type": "array", "items": pair, "maxItems": self.at_most, "uniqueItems": True}


@attrs.frozen(kw_only=True)
class Allocation(_AnyField):
    """A field that shares out a total: whole numbers that sum to at most the observation's.

    Args:
        parts: The range of each part, as in `{"farm": (1, 9)}`.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "allocation"
    opening: ClassVar[str] = ' {"'
    parts: Mapping[str, Sequence[int]] = attrs.field(converter=_parts)

    def floors(self, total: int | None) -> dict[str, int]:
        return floors_for(self.parts, total)

    def rule(self) -> str:
        parts = ", ".join(
            f"{json.dumps(part, ensure_ascii=False)} ({low} to {high})"
            for part, (low, high) in self.parts.items()
        )
        return f"an object of whole numbers: {parts}"

    def schema(self, name: str, observation: Observation) -> JsonObject:
        total = observation.totals.get(name)
        floors = self.floors(total)
        spare = _LARGEST_NUMBER if total is None else total - sum(floors.values())
        return object_schema(
            {
                part: _integer_schema(floors[part], min(high, floors[part] + spare))
                for part, (_, high) in self.parts.items()
            }
        )


def floors_for(parts: Mapping[str, Sequence[int]], total: int | None) -> dict[str, int]:
    """Each part's least value. A small total wins over the minimums."""
    lows = {part: low for part, (low, _) in parts.items()}
    return lows if total is None or sum(lows.values()) <= total else apportion(lows, total)


def apportion(weights: Mapping[str, int], total: int) -> dict[str, int]:
    """Split *total* in proportion to *weights*; the largest remainders get the odd units."""
    whole = sum(weights.values())
    shares = {part: weight * total // whole for part, weight in weights.items()}
    by_remainder = sorted(weights, key=lambda part: -(weights[part] * total % whole))
    for part in by_remainder[: total - sum(shares.values())]:
        shares[part] += 1
    return shares


@attrs.frozen(kw_only=True)
class Number(_AnyField):
    """A field that holds a number.

    Args:
        range: Its lowest and highest value.
        whole: Whether it must be an integer.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "number"
    opening: ClassVar[str] = ""
    range: Sequence[int | float] = attrs.field(converter=_bounds)
    whole: bool = False

    def __attrs_post_init__(self) -> None:
        if self.whole and any(end != math.floor(end) for end in self.range):
            raise SetupError("with whole = true, the range needs whole numbers")

    def rule(self) -> str:
        return f"a {'whole ' if self.whole else ''}number from {self.range[0]} to {self.range[1]}"

    def schema(self, name: str, observation: Observation) -> JsonObject:
        low, high = self.range
        if self.whole:
            return _integer_schema(int(low), int(high))
        return {"type": "number", "minimum": low, "maximum": high}


@attrs.frozen(kw_only=True)
class Text(_AnyField):
    """A field that holds one line for people. It is no advice, unless there is nothing else.

    Args:
        max_length: The most characters.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "text"
    opening: ClassVar[str] = ' "'
    max_length: int = 240

    def __attrs_post_init__(self) -> None:
        _at_least("max_length", self.max_length, 8)

    def rule(self) -> str:
        return "a short text"

    def schema(self, name: str, observation: Observation) -> JsonObject:
        return {"type": "string", "maxLength": self.max_length}


@attrs.frozen(kw_only=True)
class Notes(_AnyField):
    """A field that holds a few short texts.

    Args:
        at_most: The longest list.
        max_length: The most characters of each.
        vetoes: A field with options. A note that is exactly one of them removes it there.
        about: A sentence for the model.
        optional: Whether null, or leaving it out, leaves it to the rules.
    """

    kind: ClassVar[str] = "notes"
    opening: ClassVar[str] = " ["
    at_most: int = 2
    max_length: int = 120
    vetoes: str | None = None

    def __attrs_post_init__(self) -> None:
        _at_least("at_most", self.at_most, 1)
        _at_least("max_length", self.max_length, 8)

    def rule(self) -> str:
        return f"a list of at most {self.at_most} short texts"

    def schema(self, name: str, observation: Observation) -> JsonObject:
        items = {"type": "string", "maxLength": self.max_length}
        return {"type": "array", "items": items, "maxItems": self.at_most}


Field: TypeAlias = Choice | Ranking | Counts | Allocation | Number | Text | Notes

KINDS: Mapping[str, type[Field]] = {
    cls.kind: cls for cls in (Choice, Allocation, Ranking, Counts, Number, Notes, Text)
}


def vetoed_fields(notes: Field, fields: Mapping[str, Field]) -> Mapping[str, Pick]:
    """The field that *notes* veto, and the counts that are like it. Other kinds veto none."""
    return {
        name: field
        for name, field in fields.items()
        if isinstance(field, Pick) and isinstance(notes, Notes) and notes.vetoes
        if notes.vetoes in (name, getattr(field, "like", None))
    }


def widest_schema(name: str, field: Field) -> JsonObject:
    """All that *field* may hold at any moment."""
    schema: JsonObject
    if isinstance(field, Pick):
        schema = {"type": "string", **({"enum": list(field.options)} if field.options else {})}
        if isinstance(field, Ranking):
            lengths = {"minItems": field.at_least, "maxItems": field.at_most}
            schema = {"type": "array", "items": schema, **lengths}
        elif isinstance(field, Counts):
            schema = field.holding(schema)
    elif isinstance(field, Allocation):  # A small total wins over the minimums.
        parts = field.parts.items()
        schema = object_schema(
            {part: {"type": "integer", "minimum": 0, "maximum": high} for part, (_, high) in parts}
        )
    else:
        schema = field.schema(name, Observation())
    return nullable(schema) if field.optional else schema


def field_from(table: object) -> Field:
    settings = structure(table, dict[str, Json])
    kind = settings.pop("kind", None)
    if kind is None:
        raise SetupError(f"kind is missing. Choose from: {', '.join(KINDS)}.")
    if not isinstance(kind, str) or kind not in KINDS:
        raise SetupError(unknown_name("kind", kind, KINDS))
    return structure(settings, KINDS[kind])


def field_to_dict(field: Field) -> JsonObject:
    return {"kind": field.kind, **unstructure(field)}


converted_by(Field, field_from, field_to_dict)  # type: ignore[arg-type]
