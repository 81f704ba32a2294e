"""Find the mistakes in a contract, each with the place where it was written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ..errors import SetupError, unknown_name
from ..frozen import Json
from ..observation import Observation
from .clamp import clamp
from .conditions import Condition, FactPath, parse_condition
from .fields import Choice, Counts, Field, Notes, Pick, Ranking
from .playbook import Rule, listed, named

if TYPE_CHECKING:
    from .contract import Contract, Example

MAX_RULES = 200
_FIELD_NAME = re.compile(r"\w(?:[\w -]{0,62}\w)?")
_MISSPELT = 0.85


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{where}: {error}") from None


def check_contract(contract: "Contract") -> None:
    if not contract.fields:
        raise SetupError("a contract needs at least one field, such as [fields.stance]")
    if len({name.casefold() for name in contract.fields}) < len(contract.fields):
        raise SetupError("two fields differ only in letter case")
    if contract.max_tokens < 1:
        raise SetupError(f"max_tokens must be 1 or more, not {contract.max_tokens}")
    if max(len(contract.playbook), len(contract.watch)) > MAX_RULES:
        raise SetupError(f"playbook and watch have at most {MAX_RULES} entries each")
    for name, field in contract.fields.items():
        _check_field(contract, name, field)
    for number, example in enumerate(contract.examples, 1):
        if problem := example_problem(contract, example):
            raise SetupError(f"examples[{number}]: {problem}")
    for where, rule in _rules(contract):
        with blaming(where):
            _check_rule(contract, rule)
    check_facts(contract, Observation(), strict=False)


def example_problem(contract: "Contract", example: "Example") -> str | None:
    try:
        contract.check(example.observation)
    except SetupError as error:
        return str(error)
    faults = clamp(example.plan, contract, example.observation, forbids=False).corrections
    return f"its plan breaks the contract: {faults[0]}" if faults else None


def check_facts(contract: "Contract", observation: Observation, *, strict: bool) -> None:
    """Refuse a condition on a misspelt fact, which would silently never hold.

    A fact is known if *observation*, `view_order` or an example has it. Unless *strict*, an
    unknown one passes if it is like none of them, since a bot may add it later.
    """
    shown = (name for example in contract.examples for name in example.facts)
    known = dict.fromkeys([*contract.view_order, *observation.facts, *shown, "brief"])
    for where, condition in _conditions(contract):
        for path in condition.facts:
            name = path[0]
            if name not in known and (
                strict or get_close_matches(name.lower(), known, 1, _MISSPELT)
            ):
                raise SetupError(
                    f"{where}: {unknown_name('fact', name, known)} Text needs quotes, and a fact "
                    "that the game gives only at times must be listed in view_order."
                )
            with blaming(where):
                _check_key(contract, path)


def _check_key(contract: "Contract", path: FactPath) -> None:
    """A table that has the same keys in every example is taken to have no others."""
    tables = [one.facts[path[0]] for one in contract.examples if path[0] in one.facts]
    if len(path) > 1 and len(tables) > 1 and all(isinstance(one, dict) for one in tables):
        keys = tables[0].keys()
        fixed = all(one.keys() == keys for one in tables)
        if fixed and path[1] not in keys and get_close_matches(path[1], keys, 1, 0.7):
            raise SetupError(unknown_name(f"key of {path[0]}", path[1], keys))


def _rules(contract: "Contract") -> Iterator[tuple[str, Rule]]:
    for number, rule in enumerate(contract.playbook, 1):
        yield rule.where or f"playbook[{number}]", rule


def _conditions(contract: "Contract") -> Iterator[tuple[str, Condition]]:
    for number, text in enumerate(contract.watch, 1):
        with blaming(where := f"watch[{number}]"):
            condition = parse_condition(text)
        yield where, condition
    yield from ((where, parse_condition(rule.when)) for where, rule in _rules(contract))


def _check_field(contract: "Contract", name: str, field: Field) -> None:
    if not _FIELD_NAME.fullmatch(name):
        raise SetupError(f"the field name {name!r} must be 1 to 64 letters, digits, _ or -")
    if not isinstance(field, Field):
        raise SetupError(f"fields.{name} must be a Choice, Allocation or other kind of field")
    for key, what, others in (
        ("vetoes", "field with options", contract.fields_of(Pick)),
        ("like", "choice or ranking", contract.fields_of(Choice, Ranking)),
    ):
        if (other := getattr(field, key, None)) not in (None, *others):
            raise SetupError(f"fields.{name}.{key}: {unknown_name(what, other, others)}")


def _check_rule(contract: "Contract", rule: Rule) -> None:
    for name in (*rule.advise, *rule.forbid):
        if name not in contract.fields:
            raise SetupError(unknown_name("field", name, contract.fields))
    for name, values in rule.forbid.items():
        if values is not True:
            _check_forbid(contract, name, values)
    for name, value in rule.advise.items():
        _check_advice(contract, name, value)


def _check_forbid(contract: "Contract", name: str, values: Json) -> None:
    if not isinstance(contract.fields[name], Pick | Notes):
        raise SetupError(f"{name} can only be forbidden whole, as in {name} = true")
    if not (listed(values) and all(isinstance(one, str) for one in listed(values))):
        raise SetupError(f"forbid {name} with a list of texts, or with true for the whole field")
    _check_options(contract, name, values)


def _check_advice(contract: "Contract", name: str, value: Json) -> None:
    field = contract.fields[name]
    if isinstance(field, Counts) and not (isinstance(value, dict) and value):
        raise SetupError(f"advise {name} with a table of numbers, as in {name} = {{ hut = 2 }}")
    _check_options(contract, name, value)
    # Only what is on offer is given, so a rule may list more than a plan holds.
    items = value.items() if isinstance(field, Counts) else listed(value)
    now = Observation(options={name: [str(one) for one in named(value)]})
    for one in (
        [[item] for item in items] if isinstance(field, Ranking | Counts | Notes) else [value]
    ):
        for fault in clamp({name: one}, contract, now, forbids=False).corrections:
            if fault.field == name:
                raise SetupError(f"its advice breaks the contract: {fault}")


def _check_options(contract: "Contract", name: str, values: Json) -> None:
    known = contract.known_options(name)
    for value in named(values):
        if known is not None and value not in known:
            raise SetupError(f"{name}: {unknown_name('option', value, known)}")
