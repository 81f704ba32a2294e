"""Playbooks and their trials in words."""

from collections.abc import Mapping, Sequence

from ..advisor.contract import Contract
from ..advisor.playbook import Rule, named
from ..frozen import FrozenDict, Json
from ..study.formatting import counted, points, span
from .records import Learning, Trial


def rule_sentence(rule: Rule) -> str:
    """
    >>> rule_sentence(Rule(when="raiders >= 4", advise={"crew": {"farm": 3, "guard": 3}}))
    'When raiders >= 4, advise crew farm 3, guard 3.'
    """
    verb, what = ("advise", rule.advise) if rule.advise else ("forbid", rule.forbid)
    pieces = "; ".join(f"{name} {_words(value)}" for name, value in what.items())
    said = f"{f'When {rule.when},' if rule.when else 'Always'} {verb} {pieces}"
    if effect := rule.effect:
        gain, low, high = (max(-1.0, min(1.0, one)) for one in (effect.gain, *effect.interval))
        said += f": {'giving it is worth ' * (not rule.advise)}{points(gain)} points"
        said += f" ({span((low, high))})"
    return f"{said}."


def values_in(rules: Sequence[Rule]) -> dict[str, float]:
    """The values of constants, from the rules that `tune` keeps them as."""
    return {name: value for rule in rules for name, value in rule.advise.items()}


def found_sentences(learning: Learning) -> list[str]:
    """One for each of its rules, or of its new values."""
    if not learning.constants:
        return list(map(rule_sentence, learning.rules))
    was = {
        name: f", in place of {one}" for name, one in learning.constants.items() if one is not None
    }
    values = values_in(learning.rules)
    return [f"{name} = {value}{was.get(name, '')}" for name, value in values.items()]


def purpose(rule: Rule, contract: Contract) -> str:
    """What a rule is for, as far as the contract's own words tell."""
    said = []
    for name, value in rule.advise.items():
        field = contract.fields[name]
        meanings = getattr(contract.fields.get(getattr(field, "like", ""), field), "labels", {})
        said.append(f"{field.about.rstrip('.') or name}: {_words(value, meanings)}.")
    return " ".join(said)


def against_words(opponents: Sequence[str]) -> str:
    """As in " against level-1 and level-2". It is empty for a game with one opponent."""
    return f" against {' and '.join(opponents)}" * bool(opponents)


def result_words(trial: Trial) -> str:
    """As in "won 4 of 6 games against level-2, score +0.21"."""
    draws = f" (drew {trial.draws})" * bool(trial.draws)
    against = against_words(trial.opponents)
    games = counted(trial.games, "game")
    return f"won {trial.wins} of {games}{draws}{against}, score {trial.score:+.2f}"


def _words(value: Json, meanings: Mapping[str, str] = FrozenDict()) -> str:
    words = [meanings.get(one, str(one)) for one in named(value)]
    if isinstance(value, dict):
        pattern = "{1} of {0}" if meanings else "{0} {1}"
        words = list(map(pattern.format, words, value.values()))
    return ", ".join(dict.fromkeys(words))
