"""Conditions on an observation's facts, such as `minute >= 6 and raiders == 0`.

They look like Python, and Python's parser reads them, but they are never run as code: each node
that is allowed becomes a small function here, and any other is refused.
"""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from keyword import iskeyword
from typing import Any, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..observation import Observation
from ..text import quote

MAX_CHARS = 400
_MAX_DEPTH = 40

# A fact's name, then the keys that lead into it.
FactPath: TypeAlias = tuple[str, ...]
_Value: TypeAlias = Callable[[Mapping[FactPath, Json]], Json]

_WORDS = {"true": True, "false": False, "yes": True, "no": False}
_FUNCTIONS: Mapping[str, Callable[[Any], Json]] = {"len": len, "min": min, "max": max, "sum": sum}
_ARITHMETIC: Mapping[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_COMPARISONS: Mapping[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, within: item in within,
    ast.NotIn: lambda item, within: item not in within,
}
_ALLOWED = (
    "facts, numbers, 'text', + - * /, comparisons, in, and, or, not, and len, min, max or sum"
)


@attrs.frozen
class Condition:
    """A parsed expression, and the *facts* that it reads.

    >>> now = Observation({"stock": {"wood": 20}, "raiders": None})
    >>> parse_condition("stock.wood < 50").holds(now), parse_condition("raiders < 1").holds(now)
    (True, False)
    """

    facts: tuple[FactPath, ...]
    _value: _Value = attrs.field(eq=False, repr=False)

    def value(self, observation: Observation) -> Json:
        """What it comes to. None if a fact that it reads is unknown now, or of another kind."""
        known = {path: fact_at(observation, path) for path in self.facts}
        if any(value is None for value in known.values()):
            return None
        try:
            return self._value(known)
        except (TypeError, ValueError, ArithmeticError):
            return None

    def holds(self, observation: Observation) -> bool:
        return bool(self.value(observation))


def fact_at(observation: Observation, path: FactPath) -> Json:
    """The observation's brief is a fact too, unless the game has one of that name."""
    value: Json = observation.facts
    if path == ("brief",) and "brief" not in value:
        return observation.brief
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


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
        return key.isidentifier() and key.isascii() and not iskeyword(key) and key not in _WORDS

    head, *rest = path if plain(path[0]) and path[0] != "facts" else ("facts", *path)
    return head + "".join(f".{key}" if plain(key) else f"[{key!r}]" for key in rest)


@lru_cache(maxsize=4096)
def parse_condition(text: str) -> Condition:
    """Raises SetupError. An empty condition always holds."""
    if len(text) > MAX_CHARS:
        raise SetupError(f"a condition has at most {MAX_CHARS} characters")
    try:
        tree = ast.parse(" ".join(text.splitlines()).strip() or "true", mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        hint = " To test for equality, write ==." * (" = " in text)
        raise SetupError(f"{text!r} cannot be read. It may use {_ALLOWED}.{hint}") from None
    facts: dict[FactPath, None] = {}
    value = _compile(tree.body, facts, _MAX_DEPTH)
    return Condition(tuple(facts), value)


def _compile(node: ast.expr, facts: dict[FactPath, None], room: int) -> _Value:
    """The function that works *node* out. The facts that it reads are added to *facts*."""
    if not room:
        raise SetupError(f"a condition is nested at most {_MAX_DEPTH} deep")

    def each(*nodes: ast.expr) -> list[_Value]:
        return [_compile(inner, facts, room - 1) for inner in nodes]

    match node:
        case ast.Constant(value=str() | int() | float() as constant):
            return lambda _: constant
        case ast.Name(id=word) if word in _WORDS:
            return lambda _: _WORDS[word]
        case ast.Name() | ast.Attribute() | ast.Subscript():
            facts[path := _path(node)] = None
            return operator.itemgetter(path)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            parts = each(*items)
            return lambda known: [part(known) for part in parts]
        case ast.BoolOp(op=joiner, values=items):
            parts, join = each(*items), all if isinstance(joiner, ast.And) else any
            return lambda known: join(part(known) for part in parts)
        case ast.UnaryOp(op=ast.Not() | ast.USub() as sign, operand=operand):
            [inner], negates = each(operand), isinstance(sign, ast.Not)
            return lambda known: not inner(known) if negates else -inner(known)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            [a, b], combine = each(left, right), _ARITHMETIC[type(op)]
            # Adding 0.0 refuses a text or a list, which * would repeat without limit.
            return lambda known: combine(a(known) + 0.0, b(known) + 0.0)
        case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
            parts, tests = each(node.left, *node.comparators), [_COMPARISONS[type(o)] for o in ops]
            return lambda known: all(
                test(parts[at](known), parts[at + 1](known)) for at, test in enumerate(tests)
            )
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            [inner] = each(argument)
            return lambda known: _FUNCTIONS[name](_items(inner(known)))
    raise SetupError(f"{quote(ast.unparse(node))} is not allowed. A condition may use {_ALLOWED}.")


def _items(value: Json) -> Json:
    return list(value.values()) if isinstance(value, dict) else value


def _path(node: ast.expr) -> FactPath:
    match node:
        case ast.Name(id=name):
            return (name,)
        case ast.Subscript(value=ast.Name(id="facts"), slice=ast.Constant(value=str() as name)):
            return (name,)
        case ast.Attribute(value=above, attr=key) if not key.startswith("__"):
            return (*_path(above), key)
        case ast.Subscript(value=above, slice=ast.Constant(value=str() as key)):
            return (*_path(above), key)
    raise SetupError(f"{quote(ast.unparse(node))} is no fact. Write one as a.b or a['b c'].")
