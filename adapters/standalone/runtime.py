"""What the rules of a compiled playbook run on. It is copied into their file.

So is all that it uses of the core, which must therefore keep to the standard library of Python 3.8.
"""

import ast
from collections.abc import Callable
from functools import partial

from ...domain.advisor.clamp import shrink
from ...domain.advisor.conditions import FUNCTIONS, OPERATORS, all_true, any_true, attempt, value_at
from ...domain.advisor.fields import floors_for
from ...domain.advisor.plan import advice_words
from ...domain.advisor.playbook import banned_with, joined, named, without
from ...domain.frozen import Json, JsonObject, freeze_facts

SIGNS = {"==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE}
TESTS = {**SIGNS, "in": ast.In, "not in": ast.NotIn}


def _plain(value: Json) -> Json:
    if isinstance(value, list):
        return [_plain(one) for one in value]
    return value.__value__ if isinstance(value, Value) else value


def _apply(function: Callable[..., Json], *values: Json) -> "Value":
    return Value(attempt(function, *map(_plain, values)))


def _operator(kind: type, order: int = 1) -> Json:
    return lambda *values: _apply(OPERATORS[kind], *values[::order])


class Value:
    """A fact, or something worked out from facts. One that is unknown never raises, or is true."""

    def __init__(self, value: Json) -> None:
        self.__value__ = _plain(value)

    def __getitem__(self, key: str) -> "Value":
        return Value(value_at(self.__value__, key))

    def __getattr__(self, key: str) -> "Value":
        return self[key]

    def __bool__(self) -> bool:
        return bool(self.__value__)

    def __contains__(self, item: Json) -> bool:
        return bool(test(item, "in", self))

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_operator, SIGNS.values())
    __add__, __radd__ = _operator(ast.Add), _operator(ast.Add, -1)
    __sub__, __rsub__ = _operator(ast.Sub), _operator(ast.Sub, -1)
    __mul__, __rmul__ = _operator(ast.Mult), _operator(ast.Mult, -1)
    __truediv__, __rtruediv__ = _operator(ast.Div), _operator(ast.Div, -1)
    __neg__ = _operator(ast.USub)


class Facts(Value):
    """All the facts. With *last*, the advice that is in force, they include `last_plan`."""

    def __init__(self, facts: object, last: JsonObject | None = None) -> None:
        self.__value__ = dict(freeze_facts(facts))
        if last is not None:
            lines = [f"{name} {advice_words(one)} (followed)" for name, one in last.items()]
            self.__value__.setdefault("last_plan", lines)

    def __getitem__(self, name: str) -> Value:
        return Value(self.__value__.get(name))


# Python's own `not`, `and`, `or`, `len` and so on cannot answer "unknown".
is_false = _operator(ast.Not)
length, least, most, total = (partial(_apply, FUNCTIONS[x]) for x in ("len", "min", "max", "sum"))


def all_of(*values: Json) -> Value:
    return _apply(all_true, list(values))


def any_of(*values: Json) -> Value:
    return _apply(any_true, list(values))


def test(*parts: Json) -> Value:
    """A comparison that is spelt out, as in test("raid", "not in", facts.alerts)."""
    steps = zip(parts[::2], parts[1::2], parts[2::2])  # noqa: B905 - Python 3.8 has no strict
    return all_of(*(_apply(OPERATORS[TESTS[sign]], left, right) for left, sign, right in steps))


class Plan:
    """Collects what the rules advise and forbid, and brings it within the limits of *fields*."""

    def __init__(self, fields: JsonObject, options: Json, totals: Json) -> None:
        self._fields, self._options = fields, freeze_facts(options or {})
        self._totals = freeze_facts(totals or {})
        self._advised: list[tuple[str, Json]] = []
        self._banned: dict[str, Json] = {}

    def advise(self, name: str, value: Json) -> None:
        self._advised.append((name, value))

    def forbid(self, name: str, values: Json) -> None:
        self._banned[name] = banned_with(self._banned.get(name, ()), values)

    def result(self) -> dict[str, Json]:
        plan: dict[str, Json] = {}
        for name, given in self._advised:
            field = self._fields[name]
            value = without(without(given, self._banned.get(name, ())), self._lacking(name, given))
            if value is not None or given is None:
                plan[name] = joined(field["kind"], field.get("at_most"), plan.get(name), value)
        for name, field in self._fields.items():
            if "parts" in field and plan.get(name) and name in self._totals:
                plan[name] = self._within_total(plan[name], field["parts"], int(self._totals[name]))
            for target in field.get("vetoes", ()):
                plan[target] = self._unvetoed(plan.get(target), plan.get(name) or ())
        return {name: plan[name] for name in self._fields if plan.get(name) is not None}

    def _offered(self, name: str) -> set[str]:
        field = self._fields[name]
        return {*field.get("always", ()), *self._options.get(name, field["options"])}

    def _lacking(self, name: str, value: Json) -> set[str]:
        """What is not on offer now. A note is left out if it vetoes such an option."""
        field = self._fields[name]
        if "options" in field:
            return {*named(value)} - self._offered(name)
        lacking = {*field.get("known", ())}
        for target, own in field.get("vetoes", {}).items():
            lacking -= {*self._options.get(target, own)}
        return lacking

    def _unvetoed(self, value: Json, notes: Json) -> Json:
        vetoed = {note.strip() for note in notes}
        if isinstance(value, dict):  # A count of 0 says the same as the veto.
            return {one: n for one, n in value.items() if not (n and one in vetoed)} or None
        if isinstance(value, list):
            return [one for one in value if one not in vetoed] or None
        return None if value in vetoed else value

    def _within_total(self, shares: Json, parts: Json, limit: int) -> Json:
        fits = sum(shares.values()) <= limit
        return shares if fits else shrink(shares, floors_for(parts, limit), limit)
