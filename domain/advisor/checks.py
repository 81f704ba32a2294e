"""The checks that a declaration must pass to be a contract. They raise SetupError."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from ..errors import SetupError, check_name, unknown_name
from ..frozen import Json
from ..observation import Observation
from ..structuring import blaming
from .clamp import clamp
from .conditions import FactPath, parse_condition
from .declaration import Declaration, Example
from .facts import Fact, FactChecker
from .fields import Choice, Counts, Field, Notes, Pick, Ranking
from .playbook import Rule, listed, named

MAX_RULES = 200
_FIELD_NAME = re.compile(r"\w(?:[\w -]{0,62}\w)?")
_MISSPELT = 0.85


def check_contract(contract: Declaration) -> None:
    if not contract.fields:
        raise SetupError("a contract needs at least one field, such as [fields.stance]")
    if len({name.casefold() for name in contract.fields}) < len(contract.fields):
        raise SetupError("two fields differ only in letter case")
    if contract.max_tokens < 1:
        raise SetupError(f"max_tokens must be 1 or more, not {contract.max_tokens}")
    if max(len(contract.playbook), len(contract.watch)) > MAX_RULES:
        raise SetupError(f"playbook and watch have at most {MAX_RULES} entries each")
    if sum(len(one.rules) for one in contract.suggestions) > MAX_RULES:
        raise SetupError(f"suggestions have at most {MAX_RULES} rules in all")
    for name, field in contract.fields.items():
        _check_field(contract, name, field)
    if contract.playbook_plays and not contract.allows_silence:
        raise SetupError(
            "with playbook_plays a model may leave any field to the playbook, so give every field "
            "of advice optional = true"
        )
    for number, example in enumerate(contract.examples, 1):
        if problem := example_problem(contract, example):
            raise SetupError(f"examples[{number}]: {problem}")
    brief = {"brief": Fact("text", words=list(contract.briefs))}
    checker = FactChecker({**brief, **contract.facts})
    for where, text, rule in _conditions(contract):
        with blaming(where):
            tree = parse_condition(text).tree
            if contract.facts:
                (checker.check_truth if rule else checker.kind_of)(tree)
            if rule:
                _check_rule(contract, rule)
    check_facts(contract, Observation(), strict=False)


def example_problem(contract: Declaration, example: Example) -> str | None:
    try:
        contract.check(example.observation)
    except SetupError as error:
        return str(error)
    faults = clamp(example.plan, contract, example.observation, forbids=False).corrections
    return f"its plan breaks the contract: {faults[0]}" if faults else None


def check_facts(contract: Declaration, observation: Observation, *, strict: bool) -> None:
    """Refuse a condition on a misspelt fact, which would silently never hold.

    A fact is known if it is declared, or if *observation*, `view_order` or an example has it.
    Unless *strict*, an unknown one passes if it is like none of them, since a bot may add it later.
    """
    shown = (name for example in contract.examples for name in example.facts)
    given = [*contract.facts, *contract.view_order, *observation.facts, *shown, "brief"]
    known = dict.fromkeys(given)
    for where, text, _ in _conditions(contract):
        for path in parse_condition(text).facts:
            name = path[0]
            if name not in known and (strict or _is_misspelt(name.lower(), known)):
                raise SetupError(
                    f"{where}: {unknown_name('fact', name, known)} Text needs quotes, and a fact "
                    "that the game gives only at times must be declared under [facts]."
                )
            if name not in contract.facts:
                with blaming(where):
                    _check_key(contract, path)


def _is_misspelt(name: str, known: Collection[str]) -> bool:
    jumbled = any(sorted(name) == sorted(one) for one in known)
    return jumbled or bool(get_close_matches(name, known, 1, _MISSPELT))


def _check_key(contract: Declaration, path: FactPath) -> None:
    """A table that has the same keys in every example is taken to have no others."""
    tables = [one.facts[path[0]] for one in contract.examples if path[0] in one.facts]
    if len(path) > 1 and len(tables) > 1 and all(isinstance(one, dict) for one in tables):
        keys = tables[0].keys()
        fixed = all(one.keys() == keys for one in tables)
        if fixed and path[1] not in keys and get_close_matches(path[1], keys, 1, 0.7):
            raise SetupError(unknown_name(f"key of {path[0]}", path[1], keys))


def _conditions(contract: Declaration) -> Iterator[tuple[str, str, Rule | None]]:
    """Each condition with its place, and with its rule unless it is in `watch`."""
    for number, text in enumerate(contract.watch, 1):
        yield f"watch[{number}]", text, None
    for number, rule in enumerate(contract.playbook, 1):
        yield rule.where or f"playbook[{number}]", rule.when, rule


def _check_field(contract: Declaration, name: str, field: Field) -> None:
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


def _check_rule(contract: Declaration, rule: Rule) -> None:
    for name, values in (*rule.advise.items(), *rule.forbid.items()):
        check_name("field", name, contract.fields)
        known = contract.known_options(name)
        for value in named(values):
            if known is not None and isinstance(value, str) and value not in known:
                raise SetupError(f"{name}: {unknown_name('option', value, known)}")
    for name, values in rule.forbid.items():
        if values is True:
            continue
        if not isinstance(contract.fields[name], Pick | Notes):
            raise SetupError(f"{name} can only be forbidden whole, as in {name} = true")
        if not (values and all(isinstance(one, str) for one in listed(values))):
            raise SetupError(f"forbid {name} with a list of texts, or with true for all of it")
    for name, value in rule.advise.items():
        _check_advice(contract, name, value)


def _check_advice(contract: Declaration, name: str, value: Json) -> None:
    # Only what is on offer is given, so a rule may list more than a plan holds.
    field, pieces = contract.fields[name], [value]
    if isinstance(field, Ranking | Notes):
        pieces = [[item] for item in listed(value)]
    elif isinstance(field, Counts):
        if not (isinstance(value, dict) and value):
            raise SetupError(f"advise {name} with a table of numbers, as in {name} = {{ hut = 2 }}")
        pieces = [[pair] for pair in value.items()]
    now = Observation(options={name: [one for one in named(value) if isinstance(one, str)]})
    for piece in pieces:
        for fault in clamp({name: piece}, contract, now, forbids=False).corrections:
            if fault.field == name:
                raise SetupError(f"its advice breaks the contract: {fault}")
