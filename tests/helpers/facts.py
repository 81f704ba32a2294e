"""Hold an observation against the facts that a contract declares."""

from warcoach.domain.advisor.conditions import parse_condition, spell
from warcoach.domain.advisor.facts import FactChecker

_TYPES = {"number": (int, float), "flag": (bool,), "text": (str,)}


def check_declared(contract, observation):
    """Every fact is declared with its kind, and a condition may name each of its words."""
    checker = FactChecker(contract.facts)
    for name, value in observation.facts.items():
        kind = contract.facts[name].kind
        if value is None or kind == "any":
            continue
        if kind == "table":
            assert all(one is None or type(one) in _TYPES["number"] for one in value.values())
            conditions = [spell((name, key)) for key in value]
        elif kind in ("texts", "numbers"):
            assert isinstance(value, list), name
            conditions = [f"{one!r} in {name}" for one in value if one is not None]
        else:
            assert type(value) in _TYPES[kind], name
            conditions = [f"{name} == {value!r}"]
        for text in conditions:
            checker.check_truth(parse_condition(text).tree)
