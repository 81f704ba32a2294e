"""Pick the plan out of a reply's JSON values."""

import re
from collections.abc import Iterator, Sequence

import attrs

from ..advisor.clamp import clamp, match_name
from ..advisor.contract import Contract
from ..advisor.fields import Allocation, Counts, Notes, Text
from ..advisor.plan import WHOLE_REPLY, Correction, Fault, Plan, Reading
from ..frozen import Json
from ..observation import Observation
from ..text import quote
from .answer import find_values
from .syntax import Array, Lost, Node, Object, OpenEnded, finished

_wrapper_key = re.compile(
    r"plan|advi[cs]|answer|respon|reply|result|output|final|recommend|decision|strategy"
    r"|^(?:data|json|content|function|arguments|parameters|properties)$",
    re.IGNORECASE,
).search
_draft_key = re.compile(
    r"draft|think|thought|reason|analys|previous|prior|last|old|current|next|future|example"
    r"|sample|reject|altern|backup|fallback|bad|wrong|enem|opponent|state|input|format|schema",
    re.IGNORECASE,
).search
_EMPTY = Object([], closed=True)
_placeholder = re.compile(r"<[^<>]*>|\.\.\.|\u2026|str(?:ing)?|int(?:eger)?|\w++(?: ?\| ?\w++)+")


def read_plan(
    text: str,
    contract: Contract,
    observation: Observation,
    truncated: bool = False,
    *,
    forbids: bool = True,
) -> Reading:
    """The plan in a model's reply, within the contract's limits. It never raises for the reply.

    Args:
        text: The reply, as the model wrote it.
        contract: The limits that never change.
        observation: The limits of the moment that the model was asked about.
        truncated: Whether the server stopped the model at its token limit.
        forbids: Whether the playbook's forbids apply.
    """
    contract.check(observation)
    answer = find_values(text, truncated)
    reader = _Reader(contract, observation, forbids)
    readings = [reading for value in answer.values for reading in reader.readings(value)]
    if usable := [reading for reading in readings if reader.advises(reading)]:
        return reader.reconcile(usable)
    if answer.is_empty_object:
        return clamp({}, contract, observation)
    if readings:
        # Silence stands only if nothing else in the reply tried to be a plan.
        return next((one for one in reversed(readings) if one.plan is None), readings[-1])
    problem = answer.problem or "the reply's JSON is not a plan"
    return Reading(None, (Correction(WHOLE_REPLY, Fault.NO_ADVICE, problem),))


@attrs.frozen
class _Reader:
    contract: Contract
    observation: Observation
    forbids: bool

    def advises(self, reading: Reading) -> bool:
        return bool(self.contract.advice_in(reading.plan or {}))

    def readings(self, node: Node, *, decode: bool = True) -> Iterator[Reading]:
        """Each plan that *node* is, or wraps."""
        if isinstance(node, Array):
            for item in node.items:
                yield from self.readings(item, decode=False)
        elif isinstance(node, str) and decode:
            for value in find_values(node).values:
                yield from self.readings(value, decode=False)
        elif isinstance(node, Object):
            names = [match_name(key, self.contract.fields) for key, _ in node.members]
            if any(names) and not self._is_echo(node, names):
                reading = self._read(node, names)
                yield reading
                if self.advises(reading):
                    return
            alone = node.closed and len(node.members) == 1
            for name, (key, child) in zip(names, node.members, strict=True):
                if not name and (alone or _wrapper_key(key)) and not _draft_key(key):
                    yield from self.readings(child, decode=decode)
                    wraps_nothing = alone and child == _EMPTY and _wrapper_key(key)
                    if wraps_nothing and self.contract.allows_silence:
                        yield Reading(Plan())

    def _is_echo(self, node: Object, names: Sequence[str | None]) -> bool:
        """Is this the game's state, or the reply's format, said back?"""
        fields = self.contract.fields
        if names.count(None) >= 3 and all(
            name in self.observation.facts or isinstance(fields[name], Allocation | Counts)
            for name in names
            if name
        ):
            return True
        blank = [
            fields[name]
            for name, (_, value) in zip(names, node.members, strict=True)
            if name and self._has_placeholder(name, value)
        ]
        return len(blank) >= 2 and not all(isinstance(field, Text | Notes) for field in blank)

    def _has_placeholder(self, name: str, node: Node) -> bool:
        if isinstance(node, Array):
            return any(self._has_placeholder(name, item) for item in node.items)
        if isinstance(node, Object):
            return any(self._has_placeholder(name, child) for _, child in node.members)
        declared = getattr(self.contract.fields[name], "options", ())
        return (
            isinstance(node, str)
            and _placeholder.fullmatch(node) is not None
            and node not in self.observation.options.get(name, declared)
        )

    def _read(self, node: Object, names: Sequence[str | None]) -> Reading:
        asked: dict[str, Json] = {}
        spoilt: dict[str, Correction] = {}
        for name, (key, child) in zip(names, node.members, strict=True):
            value = finished(child)
            if name is None:
                asked[key] = None
                continue
            if isinstance(child, OpenEnded) and not isinstance(
                self.contract.fields[name], Text | Notes
            ):
                value = child.text
            if value is Lost.VALUE:
                spoilt[name] = Correction(name, Fault.UNFINISHED, "was cut off or garbled")
            elif key in asked and asked[key] != value:
                reason = "was given twice, with different values"
                spoilt[name] = Correction(name, Fault.CONFLICTING, reason)
            asked[key] = value
        sound = {key: value for key, value in asked.items() if match_name(key, spoilt) is None}
        reading = clamp(sound, self.contract, self.observation, forbids=self.forbids)
        corrections = (*spoilt.values(), *reading.corrections)
        if not node.closed or spoilt.keys() & self.contract.advice_fields:
            return self._unless_silent(Reading(reading.plan, corrections))
        return Reading(reading.plan, corrections)

    def _unless_silent(self, reading: Reading) -> Reading:
        """A reply that lost a part may have had its advice there, so it is not silence."""
        if reading.plan is None or self.advises(reading):
            return reading
        lost = Correction(WHOLE_REPLY, Fault.NO_ADVICE, "no field holds usable advice")
        return Reading(None, (*reading.corrections, lost))

    def reconcile(self, readings: Sequence[Reading]) -> Reading:
        """The fullest of several plans, less every field on which they disagree."""
        best = max(readings, key=lambda reading: len(reading.plan or ()))
        agreed = dict(best.plan or {})
        conflicts = []
        for other in readings:
            for name, value in (other.plan or {}).items():
                if name in agreed and agreed[name] != value:
                    reason = f"the reply holds several plans, and another has {quote(value)}"
                    conflicts.append(Correction(name, Fault.CONFLICTING, reason))
                    del agreed[name]
        if not conflicts:
            return best
        rest = clamp(agreed, self.contract, self.observation, forbids=self.forbids)
        corrections = (*best.corrections, *conflicts, *rest.corrections)
        return self._unless_silent(Reading(rest.plan, corrections))
