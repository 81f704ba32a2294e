"""A contract's playbook: rules that advise or forbid something while a condition holds."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject, freeze_object
from ..observation import Observation
from .conditions import parse_condition
from .fields import Field, Pick, vetoed_fields

# By field: the values that may not be given, or True if it may not be given at all.
Forbidden: TypeAlias = Mapping[str, Collection[str] | Literal[True]]
NO_LESSONS = (
    "This contract has no playbook, so the model knows nothing of this bot's games. "
    "It gains far more if `warcoach learn` lets it study them, and write one."
)
_FOLDERS = re.compile(r".*[/\\]")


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
        about: A plain sentence on what it is for. A model reads it with the lesson.
        effect: What it was measured to be worth. It changes nothing.
        where: The file and place that errors name.
    """

    when: str = ""
    advise: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    forbid: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    yields_to_strategy: bool = False
    about: str = ""
    effect: RuleEffect | None = None
    where: str = attrs.field(default="", eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        if not (self.advise or self.forbid):
            raise SetupError('a rule needs advise or forbid, as in advise = { stance = "grow" }')
        parse_condition(self.when)

    def place(self, number: int) -> str:
        """*where*, without the folders of this machine. *number* serves for a rule made in code."""
        return _FOLDERS.sub("", self.where) or f"playbook[{number}]"

    def holds(self, observation: Observation) -> bool:
        return parse_condition(self.when).holds(observation)


@attrs.frozen(kw_only=True)
class Suggestion:
    """Rules that `learn` tries together. A playbook has at most one suggestion of each *group*."""

    rules: Sequence[Rule] = attrs.field(eq=tuple)
    group: str = ""

    def __attrs_post_init__(self) -> None:
        if not self.rules or any(rule.forbid for rule in self.rules):
            raise SetupError("a suggestion needs a rule that advises, and may forbid nothing")


def listed(value: Json) -> Sequence[Json]:
    return value if isinstance(value, list) else [value]


def named(value: Json) -> Sequence[Json]:
    """The options or notes in a field's value."""
    return list(value) if isinstance(value, dict) else listed(value)


def forbidden_by(rules: Iterable[Rule], observation: Observation) -> Forbidden:
    """All that the rules forbid at this moment."""
    found: dict[str, Collection[str] | Literal[True]] = {}
    for rule in rules:
        if rule.forbid and rule.holds(observation):
            for name, values in rule.forbid.items():
                found[name] = banned_with(found.get(name, ()), values)
    return found


def banned_with(before: Json, values: Json) -> Collection[str] | Literal[True]:
    return True if values is True or before is True else (*before, *listed(values))


def is_forbidden(value: Json, banned: Collection[str] | Literal[True]) -> bool:
    """For one option or note, or for the whole value of another kind of field."""
    return banned is True or (isinstance(value, str) and value.strip() in banned)


def without(value: Json, banned: Collection[str] | Literal[True]) -> Json:
    """A field's value less what is *banned*, or None if nothing is left."""
    if isinstance(value, dict):
        return {key: one for key, one in value.items() if not is_forbidden(key, banned)} or None
    if isinstance(value, list):
        return [one for one in value if not is_forbidden(one, banned)] or None
    return None if is_forbidden(value, banned) else value


def advised_by(
    rules: Sequence[Rule], fields: Mapping[str, Field], now: Observation, forbidden: Forbidden
) -> JsonObject:
    """What the rules that hold advise, of what is on offer."""
    advice: dict[str, Json] = {}
    for rule in rules:
        for name, given in rule.advise.items() if rule.holds(now) else ():
            field = fields[name]
            value = without(given, forbidden.get(name, ()))
            value = without(value, _not_offered(given, name, fields, now))
            if value is not None:
                at_most = getattr(field, "at_most", None)
                advice[name] = joined(field.kind, at_most, advice.get(name), value)
    return advice


def joined(kind: str, at_most: int | None, earlier: Json, later: Json) -> Json:
    """What two rules advise in one field. The later wins, or goes first in a list.

    In counts it changes an option's number, but not its place.
    """
    if kind == "counts":
        return dict([*{**(earlier or {}), **later}.items()][:at_most])
    if kind in ("ranking", "notes"):
        return [*dict.fromkeys([*listed(later), *(earlier or ())])][:at_most]
    return later


def _not_offered(value: Json, name: str, fields: Mapping[str, Field], now: Observation) -> set[str]:
    """A rule may name the options of every faction. A note is one if it vetoes one."""
    field = fields[name]
    if isinstance(field, Pick):
        return {*named(value)} - {*field.offered(name, now)}
    known, offered = set[str](), set[str]()
    for target, pick in vetoed_fields(field, fields).items():
        known.update(pick.options, pick.labels)
        offered.update(now.options.get(target, pick.options))
    return known - offered
