"""A lenient JSON parser that never completes a value, and remembers which were not finished.

It takes what small models write: other quotes, bare words, comments, stray or missing commas,
and unescaped quotes. It passes over the text once, and every look ahead is possessive and ends
at the next quote or within a fixed length, so time is linear.
"""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from enum import Enum
from typing import TypeAlias

import attrs

from ..frozen import Json

MAX_DEPTH = 32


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


# Each mark has a full-width twin, which models write after Chinese or Japanese text.
_COMMA, _COLON = ",\uff0c\u3001", ":\uff1a"
_OPEN_OBJECT, _CLOSE_OBJECT = "{\uff5b", "}\uff5d"
_OPEN_ARRAY, _CLOSE_ARRAY = "[\uff3b", "]\uff3d"
_QUOTES = {'"': '"', "'": "'", "\u201c": '\u201d"', "\u2018": "\u2019", "\uff02": "\uff02"}

_CLOSER = f"[{re.escape(_CLOSE_OBJECT + _CLOSE_ARRAY)}]"
_OPENER = f"[{re.escape(_OPEN_OBJECT + _OPEN_ARRAY + ''.join(_QUOTES))}]"
_MARKS = re.escape(_COMMA + _OPEN_OBJECT + _CLOSE_OBJECT + _OPEN_ARRAY + _CLOSE_ARRAY)
_SPACE = r"[\s\ufeff\u200b]*+"
_COMMENT = r"(?:(?://|\#\ )[^\n]{0,300}+(?=\n)|(?>/\*[\s\S]{0,300}?\*/))"
_GAP = rf"{_SPACE}(?:{_COMMENT}{_SPACE}){{0,8}}+"
_QUOTED = "|".join(rf"(?<!\\){a}(?:[^{a}{z}\\\n]|\\.)*+[{z}]" for a, z in _QUOTES.items())
_WORD = r"[^\W\d][\w-]{0,63}+"
_KEY = rf"(?:(?P<quoted>{_QUOTED})|(?P<bare>{_WORD})){_SPACE}[{_COLON}]"

_gap = re.compile(_GAP).match
_key = re.compile(_KEY).match
_start = re.compile(
    rf"[{_OPEN_OBJECT}]{{1,2}}{_GAP}{_KEY}|[{re.escape(_OPEN_ARRAY)}]{_GAP}[\]{_OPEN_OBJECT}]"
).search
_bare = re.compile(rf"(?:(?!//|/\*|\#\ |```)[^{_MARKS}\n\"])*+").match
_junk = re.compile(rf"(?:{_QUOTED}|[^{_MARKS}\n])*+").match
_number = re.compile(r"[+-]?(?:[0-9]++(\.[0-9]*+)?|(\.[0-9]++))([eE][+-]?[0-9]++)?").fullmatch
_escape = re.compile(r"""(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))++|\\'""")
_stops = {a: re.compile(rf"\\[\s\S]|[{z}{{}}]").search for a, z in _QUOTES.items()}

# What must follow a quote for it to end its string, and not be one inside it.
_ends_member = re.compile(
    rf"{_GAP}(?:[{_COMMA}]{_GAP}){{0,4}}+[{_CLOSE_OBJECT}]|{_SPACE}```"
    rf"|{_GAP}(?:[{_COMMA}]{_GAP}){{1,4}}+{_KEY}|(?=\s){_GAP}(?:{_QUOTED}){_SPACE}[{_COLON}]"
    rf"|[ \t\r]*+\n{_GAP}{_WORD}[{_COLON}]"
).match
_ends_item = re.compile(
    rf"{_GAP}{_CLOSER}|(?=\s){_GAP}{_OPENER}"
    rf"|{_GAP}(?:[{_COMMA}]{_GAP}){{1,4}}+"
    rf"(?:{_CLOSER}|{_OPENER}|[\w.+-]{{1,400}}+{_SPACE}[{_MARKS}])"
).match
# Nothing follows but the start of a key.
_ends_reply = re.compile(
    rf"{_GAP}(?:[{_COMMA}]{_GAP}(?:(?:{_QUOTED}|{_OPENER}?[\w-]{{0,64}}+){_SPACE}))?\Z"
).match

_LITERALS: Mapping[str, Node] = {
    "true": True,
    "false": False,
    "null": None,
    "none": None,
    "undefined": None,
    "nan": math.nan,
    "infinity": math.inf,
    "-infinity": -math.inf,
}


@attrs.frozen
class Parsed:
    """The outermost objects and lists of a text, and the text before or between them."""

    values: list[Object | Array]
    between: str
    ended_midway: bool


def parse(text: str) -> Parsed:
    return _Parser(text).run()


def unescape(raw: str) -> str:
    return _escape.sub(lambda run: "'" if run[0] == "\\'" else json.loads(f'"{run[0]}"'), raw)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._values: list[Object | Array] = []
        self._ended_midway = False

    def run(self) -> Parsed:
        between = []
        while start := _start(self._text, self._at):
            between.append(self._text[self._at : start.start()])
            self._at = start.start()
            self._outermost(0)
        return Parsed(self._values, " ".join(between), self._ended_midway)

    def _outermost(self, depth: int) -> None:
        value = self._value(depth, None)
        if isinstance(value, Object | Array):
            self._values.append(value)

    def _next(self) -> str:
        """The next mark or letter; empty at the end of the text or of a code fence."""
        self._at = _end(_gap(self._text, self._at))
        return "" if self._text.startswith("```", self._at) else self._text[self._at : self._at + 1]

    def _cut_off(self) -> Lost:
        self._at = len(self._text)
        self._ended_midway = True
        return Lost.VALUE

    def _value(self, depth: int, key: str | None) -> Node:
        """The value of the member *key*, or with None an item of a list."""
        first = self._next()
        if self._at == len(self._text) or depth > MAX_DEPTH:
            return self._cut_off()
        if not first:
            return Lost.VALUE
        if first in _OPEN_OBJECT:
            return self._object(depth)
        if first in _OPEN_ARRAY:
            return self._array(depth)
        return self._string(first, key) if first in _QUOTES else self._unquoted(key)

    def _object(self, depth: int) -> Object:
        doubled = self._text.startswith("{{", self._at)
        self._at += 1 + doubled
        members: list[tuple[str, Node]] = []
        bare_keys = False
        separated = True
        while mark := self._next():
            if mark in _CLOSE_OBJECT:
                self._at += 1 + (doubled and self._text.startswith("}}", self._at))
                return Object(members, closed=True)
            key = _key(self._text, self._at)
            if mark in _COMMA:
                self._at += 1
            elif key and (separated or bare_keys or key["quoted"]):
                self._at = key.end()
                bare_keys = bare_keys or bool(key["bare"])
                name = key["bare"] or unescape(key["quoted"][1:-1])
                members.append((name, self._value(depth + 1, name)))
            elif mark in _OPEN_OBJECT:
                # The model began again without closing this one.
                self._outermost(depth + 1)
            else:
                self._skip_junk(members, depth)
            separated = mark in _COMMA
        if self._at == len(self._text) and (depth or separated):
            self._cut_off()
        return Object(members, closed=False)

    def _skip_junk(self, members: list[tuple[str, Node]], depth: int) -> None:
        if self._text[self._at] in _OPEN_ARRAY:
            self._value(depth + 1, None)
            return
        start = self._at
        self._at = max(start + 1, _end(_junk(self._text, start)))
        if self._text[start] in _QUOTES and self._at == len(self._text):
            self._cut_off()
        elif members and not isinstance(members[-1][1], Object | Array):
            # As in 1,000 or 3 + 4: what was read is only the start of the value.
            members[-1] = (members[-1][0], Lost.VALUE)

    def _array(self, depth: int) -> Array:
        self._at += 1
        items: list[Node] = []
        while (mark := self._next()) and mark not in _CLOSE_OBJECT:
            if mark in _CLOSE_ARRAY:
                self._at += 1
                return Array(items, closed=True)
            if mark in _COMMA:
                self._at += 1
            else:
                items.append(self._value(depth + 1, None))
        if self._at == len(self._text):
            self._cut_off()
        return Array(items, closed=False)

    def _string(self, opening: str, key: str | None) -> Node:
        text, start = self._text, self._at + 1
        if key is not None and text.startswith(f'{{"{key}":', start):
            # After a prefilled opening, the model wrote the opening again.
            self._at = start
            return Lost.VALUE
        ends = _ends_item if key is None else _ends_member
        at, inner_quotes, open_braces = start, 0, 0
        while stop := _stops[opening](text, at):
            at = stop.end()
            if stop[0] in "{}":
                open_braces = max(0, open_braces + (1 if stop[0] == "{" else -1))
            elif len(stop[0]) == 1:
                # Inside a quoted object, what looks like our next key is one of its own.
                if not (inner_quotes and open_braces):
                    if ends(text, at):
                        self._at = at
                        return unescape(text[start : at - 1])
                    if _ends_reply(text, at):
                        self._at = at
                        return OpenEnded(unescape(text[start : at - 1]))
                inner_quotes += 1
        return self._cut_off()

    def _unquoted(self, key: str | None) -> Node:
        start = self._at
        self._at = _end(_bare(self._text, start))
        if self._at == len(self._text):
            return self._cut_off()
        if self._at == start:
            self._at += key is None  # A list must move on; an object skips junk itself.
            return Lost.VALUE
        word = self._text[start : self._at].strip()
        plain = unicodedata.normalize("NFKC", word[:400]).lower()
        if number := _number(plain):
            if len(word) > 300:
                return math.inf
            return float(plain) if any(number.groups()) else int(plain)
        if plain in _LITERALS:
            return _LITERALS[plain]
        return OpenEnded(word) if _ends_reply(self._text, self._at) else word


def _end(match: re.Match[str] | None) -> int:
    assert match is not None, "these patterns also match the empty text"
    return match.end()
