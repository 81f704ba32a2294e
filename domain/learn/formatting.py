"""A learned rule in words."""

from ..advisor.playbook import Rule, listed
from ..frozen import Json
from ..study.formatting import points, span


def rule_sentence(rule: Rule) -> str:
    """
    >>> rule_sentence(Rule(when="raiders >= 4", advise={"crew": {"farm": 3, "guard": 3}}))
    'When raiders >= 4, advise crew farm 3, guard 3.'
    """
    verb, what = ("advise", rule.advise) if rule.advise else ("forbid", rule.forbid)
    pieces = "; ".join(f"{name} {_words(value)}" for name, value in what.items())
    said = f"{f'When {rule.when},' if rule.when else 'Always'} {verb} {pieces}"
    if effect := rule.effect:
        low, high = effect.interval
        said += f": {'giving it is worth ' * (not rule.advise)}{points(effect.gain)} points"
        said += f" ({span((low, high))})"
    return f"{said}."


def _words(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {item}" for key, item in value.items())
    return ", ".join(map(str, listed(value)))
