"""Obvious situations with their acceptable answers: a quick check that a model can read a view."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import attrs

from ..errors import SetupError, check_name
from ..frozen import Json, JsonObject, freeze_object
from ..observation import Observation
from ..text import quote
from .contract import Contract
from .fields import Allocation, Choice, Number, Ranking
from .playbook import listed

FORMAT = 1


@attrs.frozen(kw_only=True)
class Probe:
    """One situation. A plan passes only if it meets every condition.

    *accept* gives the right values of a choice, or of a ranking's first item. *within* gives
    the right range of a number, or of an allocation's part, written as "crew.farm".
    With *silent*, the right answer is no advice. *unknown* names the facts that are None, which
    TOML cannot write.
    """

    name: str
    kind: str
    source: str = ""
    brief: str | None = None
    facts: JsonObject = attrs.field(converter=freeze_object)
    unknown: Sequence[str] = ()
    options: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    totals: Mapping[str, int] = attrs.field(factory=dict)
    accept: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    within: Mapping[str, Sequence[int | float]] = attrs.field(factory=dict)
    silent: bool = False

    def __attrs_post_init__(self) -> None:
        if not (self.accept or self.within or self.silent):
            raise SetupError("a probe needs accept, within or silent, or any answer would pass")
        if self.silent and (self.accept or self.within):
            raise SetupError("a silent probe has no accept or within")
        for path, ends in self.within.items():
            if len(ends) != 2 or ends[0] > ends[1]:
                raise SetupError(f"within.{path} must be [low, high], not {list(ends)}")

    @property
    def observation(self) -> Observation:
        facts = {**self.facts, **dict.fromkeys(self.unknown)}
        return Observation(facts, self.options, self.totals, self.brief)

    def check(self, contract: Contract) -> None:
        """Refuse a condition that no plan could meet: it would be blamed on the model."""
        observation = self.observation
        contract.check(observation)
        if self.silent and not contract.allows_silence:
            raise SetupError("silent needs a contract in which every field of advice is optional")
        picks = {
            name: field.offered(name, observation)
            for name, field in contract.fields.items()
            if isinstance(field, Choice | Ranking)
        }
        for name, right in self.accept.items():
            check_name("choice or ranking in accept", name, picks)
            if not right:
                raise SetupError(f"accept.{name} is empty")
            for value in right:
                check_name("option", value, picks[name], f"accept.{name}")
        numbers = _number_paths(contract)
        for path in self.within:
            check_name("number in within", path, numbers)

    def fault(self, plan: JsonObject) -> str:
        """Why the advice in *plan* is not acceptable, or "" if it is."""
        if self.silent and plan:
            return f"it set {' and '.join(plan)}, where the bot needs no advice"
        for name, right in self.accept.items():
            given = plan.get(name)
            if isinstance(given, list):
                given = given[0] if given else None
            if given not in right:
                return f"{name} was {quote(given)}, not {' or '.join(right)}"
        for path, (low, high) in self.within.items():
            number = _number_at(plan, path)
            if number is None or not low <= number <= high:
                return f"{path} was {quote(number)}, not {low} to {high}"
        return ""


@attrs.frozen(kw_only=True)
class ProbeSet:
    """*contract* names the contract whose plans the probes judge."""

    format: int = attrs.field()
    contract: str
    probes: Sequence[Probe]

    @format.validator
    def _check_format(self, _: object, format: int) -> None:
        if format != FORMAT:
            raise SetupError(f"format is {format}, and this release reads format {FORMAT}")


def probe_of(
    contract: Contract, view: Observation, advice: JsonObject, name: str, kind: str
) -> Probe | None:
    """The probe whose right answer is *advice*, or silence. None if that cannot be judged."""
    accept, within = dict[str, Sequence[str]](), dict[str, Sequence[int | float]]()
    for field, value in advice.items():
        match contract.fields[field]:
            case Choice() | Ranking():
                accept[field] = listed(value)
            case Number():
                within[field] = [value, value]
            case Allocation():
                within |= {f"{field}.{part}": [share, share] for part, share in value.items()}
    if not (accept or within or (contract.allows_silence and not advice)):
        return None
    return Probe(
        name=name,
        kind=kind,
        brief=view.brief,
        facts={fact: value for fact, value in view.facts.items() if value is not None},
        unknown=[fact for fact, value in view.facts.items() if value is None],
        options=view.options,
        totals=view.totals,
        accept=accept,
        within=within,
        silent=not advice,
    )


def sample(probes: Sequence[Probe], count: int) -> list[Probe]:
    """Up to *count* probes: one of each kind before a second of any, in as few briefs as can be.

    A change of brief changes the start of the prompt, which a server then has to read again.
    """
    briefs = [brief for brief, _ in Counter(probe.brief for probe in probes).most_common()]

    def by_brief(probe: Probe) -> int:
        return briefs.index(probe.brief)

    kinds: dict[str, list[Probe]] = {}
    for probe in sorted(probes, key=by_brief):
        kinds.setdefault(probe.kind, []).append(probe)
    rounds = [probe for row in zip_longest(*kinds.values()) for probe in row if probe]
    return sorted(rounds[:count], key=by_brief)


def _number_paths(contract: Contract) -> list[str]:
    paths = []
    for name, field in contract.fields.items():
        if isinstance(field, Number):
            paths.append(name)
        elif isinstance(field, Allocation):
            paths += [f"{name}.{part}" for part in field.parts]
    return paths


def _number_at(plan: JsonObject, path: str) -> Json:
    name, _, part = path.partition(".")
    return plan.get(name, {}).get(part) if part else plan.get(name)
