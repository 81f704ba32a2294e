"""A contract's playbook: rules that advise or forbid something while a condition holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject, freeze_object
from ..observation import Observation
from .conditions import parse_condition
from .fields import Choice, Field, Notes, Ranking

# By field: the values that may not be given, or True if it may not be given at all.
Forbidden: TypeAlias = Mapping[str, Collection[str] | Literal[True]]


@attrs.frozen(kw_only=True)
class RuleEffect:
    """What `learn` measured of a rule: its *gain* in score, with a 95% *interval*, over *games*."""

    gain: float
    interval: Sequence[float] = attrs.field(eq=tuple)
    games: int


@attrs.frozen(kw_only=True)
class Rule:
    """One rule of a playbook.

    Args:
        when: A condition on the facts, as in "minute >= 6 and raiders == 0". Empty is always.
        advise: A part of a plan. The `heuristic` client gives it, and a model is taught it.
        forbid: By field, the values that may not be advised, or true for the whole field.
        yields_to_strategy: Whether its *forbid* is lifted when the user gives a strategy.
        effect: What it was measured to be worth. It changes nothing.
        where: The file and place that errors name.
    """

    when: str = ""
    advise: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    forbid: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    yields_to_strategy: bool = False
    effect: RuleEffect | None = None
    where: str = attrs.field(default="", eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        if not (self.advise or self.forbid):
            raise SetupError('a rule needs advise or forbid, as in advise = { stance = "grow" }')
        parse_condition(self.when)

    def holds(self, observation: Observation) -> bool:
        return parse_condition(self.when).holds(observation)


def listed(value: Json) -> Sequence[Json]:
    return value if isinstance(value, list) else [value]


def forbidden_by(rules: Iterable[Rule], observation: Observation) -> Forbidden:
    """All that the rules forbid at this moment."""
    found: dict[str, Collection[str] | Literal[True]] = {}
    for rule in rules:
        if rule.forbid and rule.holds(observation):
            for name, values in rule.forbid.items():
                before = found.get(name, ())
                whole = values is True or before is True
                found[name] = True if whole else (*before, *listed(values))  # type: ignore[misc]
    return found


def is_forbidden(value: Json, banned: Collection[str] | Literal[True]) -> bool:
    """For one option or note, or for the whole value of another kind of field."""
    return banned is True or (isinstance(value, str) and value.strip() in banned)


def advised_by(
    rules: Sequence[Rule], fields: Mapping[str, Field], now: Observation, forbidden: Forbidden
) -> JsonObject:
    """What the rules that hold advise, of what is on offer. Where they differ, the later wins.

    Lists are joined, with the later rule's items first.
    """
    advice: dict[str, Json] = {}
    for rule in reversed(rules):
        for name, value in rule.advise.items() if rule.advise and rule.holds(now) else ():
            field, banned = fields[name], forbidden.get(name, ())
            usable = [one for one in listed(value) if not is_forbidden(one, banned)]
            if isinstance(field, Choice | Ranking):
                usable = [one for one in usable if one in field.offered(name, now)]
            elif isinstance(field, Notes) and isinstance(
                vetoed := fields.get(target := field.vetoes or ""), Choice | Ranking
            ):
                idle = {*vetoed.options, *vetoed.labels} - {*vetoed.offered(target, now)}
                usable = [one for one in usable if one not in idle]
            if usable and isinstance(field, Ranking | Notes):
                joined = dict.fromkeys([*advice.get(name, ()), *usable])
                advice[name] = list(joined)[: field.at_most]
            elif usable:
                advice.setdefault(name, value)
    return advice
