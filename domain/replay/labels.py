"""Advice as people read it: each code with what it stands for."""

from collections.abc import Mapping
from typing import TypeAlias

import attrs

from ..advisor.contract import Contract
from ..advisor.fields import Counts, Ranking
from ..advisor.playbook import Rule
from ..frozen import Json

Labels: TypeAlias = Mapping[str, Mapping[str, str]]  # by field, and then by code


def labels_in(contract: Contract | None) -> Labels:
    """Those of rankings and counts, and of the notes that veto one."""
    fields = contract.fields if contract else {}
    named = {name: fields[getattr(one, "vetoes", None) or name] for name, one in fields.items()}
    return {name: one.labels for name, one in named.items() if isinstance(one, Ranking | Counts)}


def labelled(plan: Json, labels: Labels) -> Json:
    """*plan* with a list of words for each field that has labels. What is no plan stays as it is.

    >>> labelled({"keep": {"h1": 2, "x": 0}, "stance": "grow"}, {"keep": {"h1": "hut"}})
    {'keep': ['2 h1 (hut)', '0 x'], 'stance': 'grow'}
    """

    def words(value: Json, known: Mapping[str, str]) -> Json:
        if isinstance(value, dict):
            return [f"{count} {words(code, known)}" for code, count in value.items()]
        if isinstance(value, list):
            return [words(one, known) for one in value]
        return f"{value} ({known[value]})" if value in known else value

    if not isinstance(plan, dict):
        return plan
    return {name: words(one, labels[name]) if name in labels else one for name, one in plan.items()}


def labelled_rule(rule: Rule, labels: Labels) -> Rule:
    """*rule* for a sentence, without its effect."""
    advise, forbid = labelled(rule.advise, labels), labelled(rule.forbid, labels)
    return attrs.evolve(rule, advise=advise, forbid=forbid, effect=None)
