"""A playbook as one Python module, which needs only the standard library.

A contract's text gets into it in two ways only: as the `repr` of a value, and in a comment.
"""

import ast
import pprint
import textwrap
from collections.abc import Iterator

from ...domain.advisor.clamp import clamp
from ...domain.advisor.conditions import WORDS, parse_condition, path_of, spell
from ...domain.advisor.contract import LAST_PLAN, Contract
from ...domain.advisor.fields import Allocation, Counts, Number, Pick, Text, vetoed_fields
from ...domain.frozen import Json, JsonObject
from ...domain.observation import Observation
from ...domain.text import one_line
from . import runtime
from .copying import copied, names_in

_HEAD = '''"""A playbook, written by `warcoach compile`. It needs only Python 3.8 or later.

Call `advise(facts)` on each turn. You may edit its rules.
"""'''
_ABOUT = '''    """The advice for these facts, as a dict by field. It is empty if no rule holds.

    *options* and *totals* are dicts by field too: what may be named now, and the most that an
    allocation may sum to. A condition on a fact that is missing or None does not hold.
    Where two rules set one field the later wins, but lists and counts are joined.{}
    """'''
_ABOUT_LAST = "\n    Some rules read `last_plan`, so pass the last call's result as *last*."
_COPIED = "# The rest is copied from warcoach, so that the rules mean here just what they do there."
_FUNCTIONS = {"len": "length", "min": "least", "max": "most", "sum": "total"}
_TESTS = {kind: sign for sign, kind in runtime.TESTS.items()}


def module_text(contract: Contract) -> str:
    """The source of a module whose `advise(facts)` is the `advised` of *contract*."""
    read = {path[0] for rule in contract.playbook for path in parse_condition(rule.when).facts}
    remembers = contract.show_last_plan and LAST_PLAN in read
    lines = [
        *_comment(f"The playbook of the contract {contract.name!r}."),
        f"def advise(facts, options=None, totals=None{', last=None' * remembers}):",
        _ABOUT.format(_ABOUT_LAST * remembers),
        *[f"    facts = Facts(facts{', last or {}' * remembers})"] * bool(read),
        "    plan = Plan(FIELDS, options, totals)",
        *(f"    {line}".rstrip() for line in _rules(contract)),
        "\n    return plan.result()",
    ]
    fields = pprint.pformat(_fields(contract), compact=True, width=100, sort_dicts=False)
    own = "\n".join(lines)
    imports, definitions = copied(runtime.__name__, names_in(ast.parse(own)) - {"facts", "plan"})
    head = "\n".join([_HEAD, "", *imports])
    return "\n\n\n".join([head, own, f"FIELDS = {fields}", _COPIED, *definitions]) + "\n"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(one_line(text), 94)]


def _rules(contract: Contract) -> Iterator[str]:
    for rule in contract.playbook:
        yield from ("", *_comment(rule.about))
        condition = ast.unparse(_truth(parse_condition(rule.when).tree))
        if indent := "    " * (condition != "True"):
            yield f"if {condition}:"
        for name, value in rule.advise.items():
            yield f"{indent}plan.advise({name!r}, {_clean(contract, name, value)!r})"
        for name, values in rule.forbid.items():
            yield f"{indent}plan.forbid({name!r}, {values!r})"


def _clean(contract: Contract, name: str, value: Json) -> Json:
    """The value as the clamp gives it: 3 for 3.0, or None for a "none" that undoes a rule."""
    field = contract.fields[name]
    if value in (None, [], {}):  # It advises nothing, and undoes nothing.
        return []
    if isinstance(field, Counts):
        return {option: int(count) for option, count in value.items()}
    if isinstance(field, Allocation | Number | Text):
        alone = Contract(name="field", fields={name: field})
        plan = clamp({name: value}, alone, Observation()).plan
        return plan.get(name) if plan else None
    return value


def _fields(contract: Contract) -> JsonObject:
    """What `runtime.Plan` needs to know of each field that a rule advises."""
    advised, fields = {name for rule in contract.lessons for name in rule.advise}, {}
    for name, field in contract.fields.items():
        known: dict[str, Json] = {"kind": field.kind}
        if hasattr(field, "at_most"):
            known["at_most"] = field.at_most
        if isinstance(field, Pick):
            known["options"] = list(field.offered(name, Observation()))
        if isinstance(field, Counts) and field.options:
            known |= {"options": [], "always": list(field.options)}
        if isinstance(field, Allocation):
            known["parts"] = dict(field.parts)
        if targets := vetoed_fields(field, contract.fields):
            known["vetoes"] = {key: list(one.options) for key, one in targets.items()}
            known["known"] = sorted(
                {x for one in targets.values() for x in (*one.options, *one.labels)}
            )
        fields[name] = known
    return {name: known for name, known in fields.items() if name in advised}


def _truth(node: ast.expr) -> ast.expr:
    """Python for a part of a condition of which only the truth counts, and not why it lacks it."""
    match node:
        case ast.BoolOp(op=op, values=values):
            return ast.BoolOp(op, [_truth(one) for one in values])
        case ast.Compare(
            left=left, ops=[ast.In()], comparators=[ast.List() | ast.Tuple() as items]
        ):
            return ast.Compare(_wrapped(left), node.ops, [_value(items)])
        case ast.Compare(left=left, ops=[ast.In()], comparators=[right]):
            return ast.Compare(_value(left), node.ops, [_wrapped(right)])
        case ast.Compare(ops=[_, _], comparators=[middle, right]) if _has_signs(node):
            return ast.Compare(_value(node.left), node.ops, [_wrapped(middle), _value(right)])
    return _value(node)


def _value(node: ast.expr) -> ast.expr:
    """Python that gives a `runtime.Value`, or a plain one where the condition has a constant."""
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return node
        case ast.Name(id=word) if word in WORDS:
            return ast.Constant(WORDS[word])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return ast.List([_value(one) for one in items], ast.Load())
        case ast.BoolOp(op=op, values=values):
            return _call("all_of" if isinstance(op, ast.And) else "any_of", *map(_value, values))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _call("is_false", _value(operand))
        case ast.UnaryOp(op=op, operand=operand):
            return ast.UnaryOp(op, _wrapped(operand))
        case ast.BinOp(left=left, op=op, right=right):
            first, second = _pair(left, right)
            return ast.BinOp(first, op, second)
        case ast.Compare(left=left, ops=[op], comparators=[right]) if _has_signs(node):
            first, second = _pair(left, right)
            return ast.Compare(first, [op], [second])
        case ast.Compare(left=left, ops=ops, comparators=others):
            pairs = zip(ops, others, strict=True)
            parts = (x for op, one in pairs for x in (ast.Constant(_TESTS[type(op)]), _value(one)))
            return _call("test", _value(left), *parts)
        case ast.Call(func=ast.Name(id=name), args=[argument]):
            return _call(_FUNCTIONS[name], _value(argument))
    return ast.parse("facts" + spell(("x", *path_of(node)))[1:], mode="eval").body


def _has_signs(node: ast.Compare) -> bool:
    return all(type(op) in runtime.SIGNS.values() for op in node.ops)


def _pair(left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
    """An operator is ours, and not Python's, if either side is a `Value`."""
    second = _value(right)
    return _wrapped(left) if _is_plain(second) else _value(left), second


def _wrapped(node: ast.expr) -> ast.expr:
    return _call("Value", value) if _is_plain(value := _value(node)) else value


def _is_plain(node: ast.expr) -> bool:
    inner = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(inner, ast.Constant | ast.List)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
