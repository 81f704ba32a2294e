"""Check a plan against its contract, without the clamp's own code."""

from collections.abc import Iterator

from ...domain.advisor.contract import Contract
from ...domain.advisor.fields import (
    Allocation,
    Choice,
    Counts,
    Field,
    Notes,
    Number,
    Ranking,
    Text,
    vetoed_fields,
)
from ...domain.advisor.playbook import Rule, listed, named
from ...domain.frozen import Json, JsonObject
from ...domain.observation import Observation


def check_plan(plan: JsonObject | None, contract: Contract, observation: Observation) -> None:
    """Fail unless every field of *plan* is within its limits, and none is forbidden.

    Args:
        plan: What a clamp gave. None passes.
        contract: The limits that never change, and the playbook.
        observation: The limits and the facts of this moment.
    """
    if problems := list(_problems(plan or {}, contract, observation)):
        raise AssertionError("; ".join(problems))


def _problems(plan: JsonObject, contract: Contract, observation: Observation) -> Iterator[str]:
    for name, value in plan.items():
        field = contract.fields.get(name)
        if field is None:
            yield f"{name!r} is not a field of the contract"
        elif not _is_within(value, name, field, observation):
            now = observation.options.get(name, observation.totals.get(name))
            limit = "" if now is None else f" (now: {now})"
            yield f"{name} is {value!r}, but must be {field.rule()}{limit}"
        elif rule := _forbidding(name, value, contract, observation):
            yield f"{name} is {value!r}, which the playbook forbids when {rule.when or 'ever'}"
        elif isinstance(field, Notes):
            for target in vetoed_fields(field, contract.fields):
                picked = plan.get(target)
                if isinstance(picked, dict):
                    picked = [option for option, count in picked.items() if count]
                for note in value:
                    if note.strip() in listed(picked):
                        yield f"{target} holds {note!r}, which {name} vetoes"


def _forbidding(name: str, value: Json, contract: Contract, now: Observation) -> Rule | None:
    for rule in contract.playbook:
        banned = rule.forbid.get(name, [])
        is_named = banned is True or any(one in listed(banned) for one in named(value))
        if is_named and rule.holds(now):
            return rule
    return None


def _is_within(value: Json, name: str, field: Field, observation: Observation) -> bool:
    match field:
        case Choice():
            return value in field.offered(name, observation)
        case Ranking():
            offered = field.offered(name, observation)
            known = isinstance(value, list) and all(one in offered for one in value)
            return known and len(set(value)) == len(value) <= field.at_most
        case Counts():
            offered = field.offered(name, observation)
            return (isinstance(value, dict) and len(value) <= field.at_most) and all(
                one in offered and type(count) is int and 0 <= count <= field.max_count
                for one, count in value.items()
            )
        case Allocation():
            return _is_allocation(value, field, observation.totals.get(name))
        case Number():
            kinds = (int,) if field.whole else (int, float)
            return type(value) in kinds and field.range[0] <= value <= field.range[1]
        case Notes():
            texts = isinstance(value, list) and all(_is_text(one, field) for one in value)
            return texts and len(value) <= field.at_most
        case Text():
            return _is_text(value, field)


def _is_text(value: Json, field: Text | Notes) -> bool:
    return isinstance(value, str) and len(value) <= field.max_length


def _is_allocation(value: Json, field: Allocation, total: int | None) -> bool:
    if not isinstance(value, dict) or value.keys() != field.parts.keys():
        return False
    short = total is not None and total < sum(low for low, _ in field.parts.values())
    in_range = all(
        type(value[part]) is int and (0 if short else low) <= value[part] <= high
        for part, (low, high) in field.parts.items()
    )
    return in_range and (total is None or sum(value.values()) <= total)
