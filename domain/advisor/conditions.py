"""Conditions on an observation's facts, such as `minute >= 6 and raiders == 0`.

They look like Python, and Python's parser reads them, but they are never run as code: each node
that is allowed becomes a small function here, and any other is refused.

They differ from Python in four ways, and in no other:

1. None is *unknown*: a fact that is missing or None, and any step that Python would fail on.
   Whatever is worked out from an unknown is unknown, and only a true condition holds.
2. `or` is true if any side is, and `and` is false if any side is, even beside an unknown.
3. A key that a table of numbers lacks is 0, and so are the `min` and `max` of an empty table.
4. A value equals the word that the view shows for it: 'yes', 'no', 'none' (empty) or 'unknown'.
"""

import ast
import operator
import re
import tokenize
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from keyword import iskeyword
from typing import Any, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..observation import Observation, word_for
from ..text import quote

MAX_CHARS = 400
_MAX_DEPTH = 40

# A fact's name, then the keys that lead into it.
FactPath: TypeAlias = tuple[str, ...]
_Value: TypeAlias = Callable[[Observation], Json]

WORDS = {"true": True, "false": False, "yes": True, "no": False}
FUNCTIONS: Mapping[str, Callable[[Any], Json]] = {
    "len": len,
    "min": lambda values: min(_numbers(values)),
    "max": lambda values: max(_numbers(values)),
    "sum": lambda values: sum(_numbers(values)),
}
# Adding 0.0 refuses a text or a list, which * would repeat without limit.
OPERATORS: Mapping[type, Callable[..., Json]] = {
    ast.Add: lambda a, b: (a + 0.0) + b,
    ast.Sub: lambda a, b: (a + 0.0) - b,
    ast.Mult: lambda a, b: (a + 0.0) * b,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Not: lambda a: _not(a),
    ast.Eq: lambda a, b: _equal(a, b),
    ast.NotEq: lambda a, b: _not(_equal(a, b)),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, b: _within(a, b),
    ast.NotIn: lambda a, b: _not(_within(a, b)),
}
_MORE_CONDITION = re.compile(r"\b(?:and|or)\b.*(?:[<>]|[=!]=|['\"] (?:not )?in )")
_ALLOWED = (
    "facts, numbers, 'text', + - * /, comparisons, in, and, or, not, and len, min, max or sum"
)


@attrs.frozen
class Condition:
    """A parsed expression: the *facts* that it reads, and its syntax *tree*.

    >>> now = Observation({"stock": {"wood": 20}, "raiders": None})
    >>> parse_condition("stock.wood < 50").holds(now), parse_condition("raiders < 1").holds(now)
    (True, False)
    """

    facts: tuple[FactPath, ...]
    tree: ast.expr = attrs.field(eq=False, repr=False)
    value: _Value = attrs.field(eq=False, repr=False)  # what it comes to, or None if unknown

    def holds(self, observation: Observation) -> bool:
        return bool(self.value(observation))


def fact_at(observation: Observation, path: FactPath) -> Json:
    """The observation's brief is a fact too, unless the game has one of that name."""
    value: Json = observation.facts
    if path == ("brief",) and "brief" not in value:
        return observation.brief
    value = value.get(path[0])
    for key in path[1:]:
        value = value_at(value, key)
    return value


def value_at(table: Json, key: str) -> Json:
    if not isinstance(table, dict):
        return None
    if key in table:
        return table[key]
    return 0 if all(x is None or isinstance(x, (int, float)) for x in table.values()) else None


def fact_paths(facts: JsonObject, above: FactPath = ()) -> Iterator[tuple[FactPath, Json]]:
    """Each value in *facts* that is no table, with its path."""
    for key, value in facts.items():
        if isinstance(value, dict):
            yield from fact_paths(value, (*above, key))
        else:
            yield (*above, key), value


def spell(path: FactPath) -> str:
    """A path as a condition writes it.

    >>> spell(("buildings", "town hall")), spell(("food left",))
    ("buildings['town hall']", "facts['food left']")
    """

    def plain(key: str) -> bool:
        reserved = iskeyword(key) or key in WORDS or key.startswith("__")
        return key.isidentifier() and key.isascii() and not reserved

    head, *rest = path if plain(path[0]) and path[0] != "facts" else ("facts", *path)
    return head + "".join(f".{key}" if plain(key) else f"[{key!r}]" for key in rest)


@lru_cache(maxsize=4096)
def parse_condition(text: str) -> Condition:
    """Raises SetupError. An empty condition always holds."""
    if len(text) > MAX_CHARS:
        raise SetupError(f"a condition has at most {MAX_CHARS} characters")
    # In brackets a condition may run over lines, and a comment ends with its own.
    source = "\n".join(["(", *(text.strip() or "true").splitlines(), ")"])
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None or (tree.lineno == 1 and not isinstance(tree, ast.Tuple)):
        hint = " To test for equality, write ==." * (" = " in text)
        raise SetupError(f"{text!r} cannot be read. It may use {_ALLOWED}.{hint}")
    lines = iter(source.splitlines(keepends=True))
    for token in tokenize.generate_tokens(lines.__next__) if "#" in text else ():
        follows_code = token.type == tokenize.COMMENT and token.line[: token.start[1]].strip()
        if follows_code and _MORE_CONDITION.search(token.string):
            raise SetupError(
                f"the comment {quote(token.string)} seems to hide a part of the condition. "
                "Give the comment a line of its own."
            )
    _refuse_constants(tree)
    facts: dict[FactPath, None] = {}
    value = _compile(tree, facts, _MAX_DEPTH)
    return Condition(tuple(facts), tree, value)


def _refuse_constants(*tests: ast.expr) -> None:
    """Python takes a list, a text or a number for true, as in `a > 1, b > 2` or `a == 3 or 4`."""
    for node in tests:
        if isinstance(node, ast.List | ast.Tuple):
            raise SetupError(
                f"{quote(ast.unparse(node))} is a list, not a condition. Join conditions with "
                "and or or, and write numbers with no comma, as in 1000 or 2.5."
            )
        if isinstance(node, ast.Constant) and not isinstance(node.value, bool):
            raise SetupError(f"{quote(node.value)} is no condition. Compare it with a fact.")


def _compile(node: ast.expr, facts: dict[FactPath, None], room: int) -> _Value:
    """The function that works *node* out. The facts that it reads are added to *facts*."""
    if not room:
        raise SetupError(f"a condition is nested at most {_MAX_DEPTH} deep")

    def each(*nodes: ast.expr) -> list[_Value]:
        return [_compile(inner, facts, room - 1) for inner in nodes]

    match node:
        case ast.Constant(value=str() | int() | float() as constant):
            return lambda _: constant
        case ast.Name(id=word) if word in WORDS:
            return lambda _: WORDS[word]
        case ast.Name() | ast.Attribute() | ast.Subscript():
            facts[path := path_of(node)] = None
            return lambda now: fact_at(now, path)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            parts = each(*items)
            return lambda now: [part(now) for part in parts]
        case ast.BoolOp(op=joiner, values=items):
            _refuse_constants(*items)
            parts, join = each(*items), all_true if isinstance(joiner, ast.And) else any_true
            return lambda now: join(part(now) for part in parts)
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in OPERATORS:
            _refuse_constants(*[operand] * isinstance(sign, ast.Not))
            return _step(OPERATORS[type(sign)], *each(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return _step(OPERATORS[type(op)], *each(left, right))
        case ast.Compare(ops=ops) if all(type(op) in OPERATORS for op in ops):
            pairs = zip(ops, pairwise(each(node.left, *node.comparators)), strict=True)
            parts = [_step(OPERATORS[type(op)], *pair) for op, pair in pairs]
            return parts[0] if len(parts) == 1 else lambda now: all_true(one(now) for one in parts)
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in FUNCTIONS:
            return _step(FUNCTIONS[name], *each(argument))
    raise SetupError(f"{quote(ast.unparse(node))} is not allowed. A condition may use {_ALLOWED}.")


def _step(function: Callable[..., Json], *parts: _Value) -> _Value:
    return lambda now: attempt(function, *[part(now) for part in parts])


def attempt(function: Callable[..., Json], *values: Json) -> Json:
    try:
        return function(*values)
    except (TypeError, ValueError, ArithmeticError):
        return None


def _not(value: Json) -> bool | None:
    return None if value is None else not value


def any_true(values: Iterable[Json]) -> bool | None:
    result: bool | None = False
    for value in values:
        if value:
            return True
        result = None if value is None else result
    return result


def all_true(values: Iterable[Json]) -> bool | None:
    return _not(any_true(map(_not, values)))


def _equal(a: Json, b: Json) -> bool | None:
    if (word_for(a) or a) == (word_for(b) or b) and isinstance(a, str) != isinstance(b, str):
        return True
    return None if a is None or b is None else bool(a == b)


def _within(item: Json, values: Json) -> bool | None:
    if isinstance(values, list):
        return any_true(_equal(item, one) for one in values)
    keys = list(values) if isinstance(values, dict) else values
    return None if item is None else item in keys


def _numbers(values: Json) -> Json:
    return (list(values.values()) or [0]) if isinstance(values, dict) else values


def path_of(node: ast.expr) -> FactPath:
    match node:
        case ast.Name(id=name):
            return (name,)
        case ast.Subscript(value=ast.Name(id="facts"), slice=ast.Constant(value=str() as name)):
            return (name,)
        case ast.Attribute(value=above, attr=key) if not key.startswith("__"):
            return (*path_of(above), key)
        case ast.Subscript(value=above, slice=ast.Constant(value=str() as key)):
            return (*path_of(above), key)
    raise SetupError(f"{quote(ast.unparse(node))} is no fact. Write one as a.b or a['b c'].")
