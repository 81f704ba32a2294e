"""Hypothesis strategies, derived from any contract."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache

from hypothesis import note
from hypothesis import strategies as st

from ...domain.advisor.conditions import FactPath, parse_condition
from ...domain.advisor.contract import Contract
from ...domain.advisor.fields import (
    Allocation,
    Choice,
    Counts,
    Field,
    Notes,
    Number,
    Pick,
    Ranking,
    Text,
    vetoed_fields,
)
from ...domain.advisor.plan import Plan
from ...domain.frozen import Json, JsonObject, freeze
from ...domain.llm.exchange import Completion
from ...domain.observation import Observation

_WRAPPINGS = (
    "{}",
    "```json\n{}\n```",
    "Here is my plan:\n{}\nGood luck!",
    "<think>\nLet me see.\n</think>\n\n{}",
    "<think>Perhaps {}",
    "\ufeff{}<|im_end|>",
)
_WORDS = st.characters(categories=("L", "N", "P"))


@cache
def json_values() -> st.SearchStrategy[Json]:
    """Anything that `json.loads` can return, NaN and huge numbers included."""
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
    return st.recursive(
        scalars | st.just(10**400),
        lambda inner: (
            st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4)
        ),
        max_leaves=6,
    )


@st.composite
def observations(
    draw: st.DrawFn,
    contract: Contract,
    *,
    options: Mapping[str, Sequence[str]] | None = None,
    facts: st.SearchStrategy[JsonObject] | None = None,
    narrow: bool = True,
) -> Observation:
    """Moments with any limits: few options or none, and totals from 0 to more than enough.

    Args:
        contract: Whose fields get the limits.
        options: All that a field can ever name. By default that is what the contract lists,
            labels or shows in its examples.
        facts: A strategy for the facts. By default they are those that the playbook reads.
        narrow: Whether a field with fixed options may be offered only some, as any game may do.
    """
    offered, totals = {}, {}
    for name, field in contract.fields.items():
        if isinstance(field, Allocation):
            totals[name] = draw(st.integers(0, sum(high for _, high in field.parts.values()) + 2))
        elif isinstance(field, Pick):
            shown = [one for each in contract.examples for one in each.options.get(name, ())]
            known = field.options or contract.known_options(name) or sorted(set(shown))
            pool = (options or {}).get(name) or known or [f"{name}-{n}" for n in range(1, 7)]
            if not field.options or (narrow and draw(st.booleans())):
                offered[name] = draw(st.lists(st.sampled_from(pool), unique=True, max_size=12))
                if field.options and not isinstance(field, Counts):
                    note(
                        f"observations() offered {name!r} only {offered[name]} of its fixed "
                        "options, so no other is legal at this moment. If your game always offers "
                        "them all, pass narrow=False."
                    )
    brief = draw(st.sampled_from([None, *contract.briefs]))
    return Observation(draw(_facts(contract) if facts is None else facts), offered, totals, brief)


def _facts(contract: Contract) -> st.SearchStrategy[JsonObject]:
    """Values on and around those that the conditions name, so that rules both hold and do not."""
    values: dict[FactPath, list[Json]] = {}
    for rule in contract.playbook:
        numbers = [float(number) for number in re.findall(r"\b\d+(?:\.\d+)?", rule.when)]
        texts = re.findall(r"['\"]([^'\"]*)['\"]", rule.when)
        near = [int(n) + step for n in (0.0, *numbers) for step in (-1, 0, 1)]
        for path in parse_condition(rule.when).facts:
            values.setdefault(path, [None, True]).extend([*near, *numbers, *texts, texts])
    drawn = st.fixed_dictionaries({path: st.sampled_from(pool) for path, pool in values.items()})
    return drawn.map(_nested)


def _nested(flat: Mapping[FactPath, Json]) -> JsonObject:
    facts: dict[str, Json] = {}
    for (*above, key), value in sorted(flat.items(), key=lambda item: len(item[0])):
        table = facts
        for name in above:
            table[name] = table[name] if isinstance(table.get(name), dict) else {}
            table = table[name]
        table[key] = value
    return facts


@st.composite
def plans(draw: st.DrawFn, contract: Contract, observation: Observation) -> Plan | None:
    """What `tick` can give your rules at this moment: a legal plan, a part of one, or None."""
    plan: dict[str, Json] = {}
    forbidden = contract.forbidden(observation)
    vetoed: dict[str, list[str]] = {
        name: list(banned) for name, banned in forbidden.items() if banned is not True
    }
    # Notes go first, since they may veto options of another field.
    for name, field in sorted(contract.fields.items(), key=lambda f: not isinstance(f[1], Notes)):
        legal = _legal(contract, name, observation, vetoed.get(name, ()))
        if forbidden.get(name) is True or legal.is_empty or not draw(st.integers(0, 3)):
            continue
        if (value := draw(legal)) or value == 0 or not field.optional:
            plan[name] = value
            for target in vetoed_fields(field, contract.fields):
                vetoed.setdefault(target, []).extend(plan[name])
    if not contract.advice_in(plan):
        return None
    return Plan({name: freeze(plan[name]) for name in contract.fields if name in plan})


def _legal(
    contract: Contract, name: str, observation: Observation, vetoed: Sequence[str] = ()
) -> st.SearchStrategy[Json]:
    match field := contract.fields[name]:
        case Choice():
            return _one_of(field.offered(name, observation), vetoed)
        case Ranking():
            option = _one_of(field.offered(name, observation), vetoed)
            if option.is_empty:
                return st.builds(list)
            return st.lists(option, unique=True, max_size=field.at_most)
        case Counts():
            option = _one_of(field.offered(name, observation), vetoed)
            if option.is_empty:
                return st.builds(dict)
            return st.dictionaries(option, st.integers(0, field.max_count), max_size=field.at_most)
        case Allocation():
            return _allocations(field, observation.totals.get(name))
        case Number():
            low, high = field.range
            return st.integers(int(low), int(high)) if field.whole else st.floats(low, high)
        case Notes():
            note = _texts(field) | _vetoes(contract, field, observation)
            note = note.filter(lambda text: text not in vetoed)
            return st.lists(note, unique=True, max_size=field.at_most)
        case Text():
            return _texts(field)


def _one_of(options: Sequence[str], without: Sequence[str] = ()) -> st.SearchStrategy[str]:
    left = [option for option in options if option not in without]
    return st.sampled_from(left) if left else st.nothing()


@cache
def _texts(field: Text | Notes) -> st.SearchStrategy[str]:
    return st.text(_WORDS, min_size=1, max_size=min(field.max_length, 40))


def _vetoes(contract: Contract, field: Notes, observation: Observation) -> st.SearchStrategy[str]:
    target = contract.fields.get(field.vetoes or "")
    if not isinstance(target, Pick):
        return st.nothing()
    offered = target.offered(field.vetoes or "", observation)
    return _one_of([option for option in offered if len(option) <= field.max_length])


@st.composite
def _allocations(draw: st.DrawFn, field: Allocation, total: int | None) -> dict[str, int]:
    shares = field.floors(total)
    for part in draw(st.permutations(list(shares))):
        room = field.parts[part][1] - shares[part]
        spare = room if total is None else total - sum(shares.values())
        shares[part] += draw(st.integers(0, min(room, spare)))
    return shares


def raw_plans(contract: Contract, observation: Observation) -> st.SearchStrategy[Json]:
    """What a model's JSON may hold before any clamp: right, nearly right, or anything at all."""
    fields = {
        name: st.one_of(_legal(contract, name, observation), _near(field, name, observation))
        | (st.none() if field.optional else st.nothing())
        for name, field in contract.fields.items()
    }
    anything = json_values()
    loose = {name: value | anything for name, value in fields.items()}
    return st.one_of(
        st.fixed_dictionaries(fields),
        st.fixed_dictionaries({}, optional={**loose, "no such field": anything}),
        anything,
    )


def _near(field: Field, name: str, observation: Observation) -> st.SearchStrategy[Json]:
    match field:
        case Choice() | Ranking() | Counts():
            known = _one_of([*field.offered(name, observation), *field.options])
            option = known | known.map(str.upper) | st.text(max_size=6)
            if isinstance(field, Choice):
                return option
            if isinstance(field, Ranking):
                return st.lists(option, max_size=field.at_most + 3)
            count, most = _around(0, field.max_count), field.at_most + 3
            pair = st.fixed_dictionaries({"name": option, "count": count})
            return st.dictionaries(option, count, max_size=most) | st.lists(pair, max_size=most)
        case Allocation():
            return st.fixed_dictionaries({p: _around(*ends) for p, ends in field.parts.items()})
        case Number():
            return _around(*field.range)
        case Notes() | Text():
            text = st.text(max_size=20) | st.just("x" * (field.max_length + 1))
            return text if isinstance(field, Text) else st.lists(text, max_size=field.at_most + 2)


@cache
def _around(low: float, high: float) -> st.SearchStrategy[Json]:
    near = st.integers(int(low) - 3, int(high) + 3)
    return st.one_of(near, near.map(str), near.map(lambda n: n + 0.5), st.floats(), st.booleans())


@st.composite
def replies(draw: st.DrawFn, contract: Contract, observation: Observation) -> Completion:
    """A raw plan as a model sends it: bare, fenced, among prose or reasoning, or cut short."""
    body = json.dumps(draw(raw_plans(contract, observation)), ensure_ascii=draw(st.booleans()))
    text = draw(st.sampled_from(_WRAPPINGS)).format(body)
    if draw(st.integers(0, 3)) < 3:
        return Completion(text)
    return Completion(text[: draw(st.integers(0, len(text)))], truncated=True)
