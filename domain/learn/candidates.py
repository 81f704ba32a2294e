"""The conditions and pieces of advice worth trying, from a contract and from what a bot saw."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from ..advisor.clamp import clamp
from ..advisor.conditions import MAX_CHARS, FactPath, fact_at, fact_paths, parse_condition, spell
from ..advisor.contract import LAST_PLAN, Contract
from ..advisor.fields import Allocation, Choice, Counts, Notes, Number, Pick, Ranking
from ..advisor.playbook import Rule, listed
from ..frozen import FrozenDict, Json, JsonObject
from ..observation import Observation

ALWAYS = ""
MOST_CONDITIONS = 24
_MOST_OPTIONS = 20
_MOST_PATHS, _MOST_FACTS = 400, 80
_MOST_WORDS = 12
_CONDITIONS_A_FACT = 3
_PRICE = re.compile(r" [\d/]+$")
_FEWEST_SAYINGS, _MOST_SAYINGS = 3, 12
_RAREST, _COMMONEST = 0.015, 0.95


def moments_of(condition: str, views: Sequence[Observation]) -> int:
    """The views in which it holds, as the bits of a number."""
    holds = parse_condition(condition).holds
    return sum(1 << at for at, view in enumerate(views) if holds(view))


def overlap(first: int, second: int) -> float:
    """How alike two sets of moments are, from 0 to 1: the cosine between them."""
    return (first & second).bit_count() / math.sqrt(first.bit_count() * second.bit_count() or 1)


def pick_conditions(contract: Contract, games: Sequence[Sequence[Observation]]) -> list[str]:
    """A few conditions that tell the moments of these games apart, each in a way of its own.

    It prefers facts that the contract watches, that are seldom unknown and that stand at the top
    of the view. It prefers conditions that change within a game, that last, and that are not rare.
    """
    views = [view for game in games for view in game]
    watched = {path for text in contract.watch for path in parse_condition(text).facts}
    spans, at = list[int](), 0
    for game in games:
        spans.append((1 << len(game)) - 1 << at)
        at += len(game)
    moments, worth = dict[str, int](), dict[str, float]()
    for text, known in all_conditions(contract, views).items():
        held, facts = moments_of(text, views), parse_condition(text).facts
        if _RAREST <= held.bit_count() / len(views) <= _COMMONEST:
            changing = sum(0 < held & span < span for span in spans) / len(spans)
            lasting, share = overlap(held, held << 1), held.bit_count() / len(views)
            is_watched = bool(watched & {*facts})
            prominence = 1.5 if is_watched else min(1, 4 * share) / max(map(len, facts), default=1)
            moments[text], worth[text] = held, known * (0.4 + changing) * lasting * prominence
    likeness = {text: overlap(held, (1 << len(views)) - 1) for text, held in moments.items()}
    picked, uses = [ALWAYS], Counter[tuple[FactPath, ...]]()
    # A game with few facts has room for the narrow conditions too.
    subjects = len({parse_condition(text).facts for text in moments})
    most_uses = max(_CONDITIONS_A_FACT, MOST_CONDITIONS // (subjects or 1))
    while likeness and len(picked) < MOST_CONDITIONS:
        best = max(likeness, key=lambda text: worth[text] * (1 - likeness[text] ** 2))
        facts = parse_condition(best).facts
        if likeness.pop(best) < 0.97 and uses[facts] < most_uses:
            picked.append(best)
            uses[facts] += 1
            for text in likeness:
                likeness[text] = max(likeness[text], overlap(moments[text], moments[best]))
    return picked


def all_conditions(contract: Contract, views: Sequence[Observation]) -> Mapping[str, float]:
    """Every simple condition on these views, with the share of them in which it is known."""
    everywhere = {*views[0].facts}.intersection(*(view.facts for view in views))
    usable = (everywhere | {*contract.view_order, *contract.facts, "brief"}) - {LAST_PLAN}
    given = (fact_paths({"brief": view.brief, **view.facts}) for view in views)
    paths = Counter(path for one in given for path, _ in one if path[0] in usable)
    seen = dict[str, list[Json]]()
    for path, _ in paths.most_common(_MOST_PATHS):
        # As a condition reads it, so a count that is absent is 0.
        if values := [one for view in views if (one := fact_at(view, path)) is not None]:
            seen[spell(path)] = values
    facts = dict(sorted(seen.items(), key=lambda fact: -len(fact[1]))[:_MOST_FACTS])
    known = {name: len(values) / len(views) for name, values in facts.items()}
    found = {text: known[name] for name in facts for text in _conditions_on(name, facts[name])}
    numbers = [name for name in facts if known[name] > 0.8 and all(map(_is_number, facts[name]))]
    for first, second in permutations(numbers, 2):
        # A shared word, as in army_food and enemy_food, hints at a shared unit.
        if _last_word(first) == _last_word(second):
            for text in (f"{first} > {second}", f"{first} > 1.5 * {second}"):
                found[text] = known[first] * known[second]
    return {text: share for text, share in found.items() if len(text) <= MAX_CHARS}


def _conditions_on(name: str, values: Sequence[Json]) -> Iterator[str]:
    if any(value is True for value in values) and all(value in (0, 1) for value in values):
        yield from (name, f"not {name}")
    elif all(map(_is_number, values)):
        least = min(values)
        above = sorted(value for value in values if value > least)
        steps = (above[len(above) * quarter // 4] for quarter in range(4 * bool(above)))
        for step in dict.fromkeys(_rounded(step, above[-1] - least) for step in steps):
            yield from (f"{name} >= {step}", f"{name} < {step}")
    elif all(isinstance(value, list) and all(map(_is_number, value)) for value in values):
        yield from _conditions_on(f"sum({name})", list(map(sum, values)))
    else:
        texts = Counter(value for value in values if isinstance(value, str))
        for text, _ in texts.most_common(_MOST_WORDS):
            yield from (f"{name} == {text!r}", f"{name} != {text!r}")
        lists = (value for value in values if isinstance(value, list))
        items = Counter(item for one in lists for item in one if isinstance(item, str))
        yield from (f"{item!r} in {name}" for item, _ in items.most_common(_MOST_WORDS))


def _rounded(number: float, spread: float) -> str:
    """To two digits, or as many more as it takes to tell apart numbers of such a *spread*.

    >>> _rounded(1234, spread=2000), _rounded(1234, spread=100)
    ('1200', '1230')
    """
    roundings = (float(f"{number:.{digits}g}") for digits in range(2, 15))
    return f"{next((x for x in roundings if abs(x - number) <= spread / 20), number):.15g}"


def _is_number(value: Json) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _last_word(name: str) -> str:
    return str(re.split(r"[\W_]+", name.strip("']"))[-1])


def all_offered(contract: Contract, views: Sequence[Observation]) -> Observation:
    """Every fact that was seen, with all that was ever on offer, or may come to be."""
    fields, options = contract.fields, dict[str, list[str]]()
    for name, field in fields.items():
        if isinstance(field, Pick):
            offers = (one for view in views for one in field.offered(name, view))
            options[name] = list(dict.fromkeys(offers))
    for name, field in fields.items():
        if isinstance(field, Counts) and field.like:
            options[field.like] = list(dict.fromkeys(options[field.like] + options[name]))
    facts = {name: value for view in views for name, value in view.facts.items()}
    return Observation(facts, options)


def middle_advice(contract: Contract, views: Sequence[Observation]) -> JsonObject:
    """For each number field, the middle of its range, and for each allocation, equal shares."""
    advice: dict[str, Json] = {}
    for name in contract.advice_fields:
        match field := contract.fields[name]:
            case Number(range=(low, high)):
                advice[name] = _between(field, low, high)
            case Allocation():
                advice[name] = _splits(field, usual_total(name, field, views))[0]
    return advice


def usual_total(name: str, field: Allocation, views: Sequence[Observation]) -> int:
    totals = sorted(view.totals[name] for view in views if name in view.totals)
    most = sum(high for _, high in field.parts.values())
    return totals[len(totals) * 3 // 4] if totals else most


def pick_advice(
    contract: Contract, views: Sequence[Observation], always: JsonObject = FrozenDict()
) -> list[JsonObject]:
    """A few values for each field of advice. Counts say all that the field they are like can.

    A number gets one on either side of what is *always* advised. The optimizer moves it later.
    """
    fields = contract.fields
    counted = {one.like for one in fields.values() if isinstance(one, Counts)} - {None}
    return [
        {name: value}
        for name in contract.advice_fields
        if not counted & {name, getattr(fields[name], "vetoes", None)}
        for value in _values(contract, name, views, always)
    ]


def _values(
    contract: Contract, name: str, views: Sequence[Observation], always: JsonObject
) -> Sequence[Json]:
    match field := contract.fields[name]:
        case Choice() | Ranking() | Counts():
            known = contract.known_options(name)
            offers = Counter(one for view in views for one in field.offered(name, view))
            options = [one for one, _ in offers.most_common() if known is None or one in known]
            if isinstance(field, Choice):
                return options[:_MOST_OPTIONS]
            kinds = _kinds(options, field.labels, [field.offered(name, view) for view in views])
            groups = sorted(kinds, key=lambda group: -sum(offers[one] for one in group))
            if isinstance(field, Ranking):
                return groups[:_MOST_OPTIONS]
            counts = dict.fromkeys(min(count, field.max_count) for count in (0, 2, 10))
            return [dict.fromkeys(group, n) for group in groups[:_MOST_OPTIONS] for n in counts]
        case Notes(vetoes=str() as vetoed):
            return [listed(one) for one in _values(contract, vetoed, views, always)]
        case Number(range=(low, high)):
            usual = always.get(name, _between(field, low, high))
            return [*dict.fromkeys(_between(field, usual, end) for end in (low, high))]
        case Allocation():
            return _splits(field, usual_total(name, field, views))
    return []


def _kinds(
    options: Sequence[str], labels: Mapping[str, str], offers: Sequence[Sequence[str]]
) -> Iterator[list[str]]:
    """The *options*, with those together that are one thing, such as each faction's worker.

    Those have one label but for a price, and are never on offer at once.
    """
    alike = defaultdict[str, list[str]](list)
    for one in options:
        alike[_PRICE.sub("", labels.get(one, "")) or one].append(one)
    for group in alike.values():
        are_rivals = any(sum(one in offer for one in group) > 1 for offer in offers)
        yield from ([one] for one in group) if are_rivals else [group]


def _between(field: Number, value: float, end: float) -> float:
    """Halfway, and for a whole number rounded towards *end*."""
    middle = (value + end) / 2
    return (math.ceil if end > value else math.floor)(middle) if field.whole else middle


def _splits(field: Allocation, total: int) -> Sequence[Json]:
    """Equal shares, and for each part three quarters and all."""
    count, splits = len(field.parts), list[Json]()
    for favoured in field.parts:
        for share in (1 / count, 0.75, 1.0):
            rest = (1 - share) / (count - 1 or 1)
            split = {
                part: max(low, min(high, round(total * (share if part == favoured else rest))))
                for part, (low, high) in field.parts.items()
            }
            splits += [split] * (split not in splits)
    return splits[:_MOST_OPTIONS]


def distil(contract: Contract, said: Sequence[tuple[Observation, JsonObject]]) -> list[Rule]:
    """The advice that was given most often, each with the condition that best tells when."""
    views, sayings = [view for view, _ in said], defaultdict[str, int](int)
    for at, (view, plan) in enumerate(said):
        for name, value in contract.advice_in(clamp(plan, contract, view).plan or {}).items():
            pieces = [value[:1] if isinstance(value, list) else value]
            if isinstance(contract.fields[name], Counts):
                pieces = [{option: count} for option, count in value.items()]
            for piece in pieces:
                sayings[json.dumps({name: piece})] |= 1 << at
    if not sayings:
        return []
    moments = {text: moments_of(text, views) for text in all_conditions(contract, views)}
    rules = []
    for advice, when_said in sorted(sayings.items(), key=lambda item: -item[1].bit_count()):
        if when_said.bit_count() >= _FEWEST_SAYINGS:
            fit = {
                text: _correlation(held, when_said, len(views)) for text, held in moments.items()
            }
            when = max({ALWAYS: 0.2, **fit}.items(), key=lambda item: item[1])[0]
            rules.append(Rule(when=when, advise=json.loads(advice)))
    return rules[:_MOST_SAYINGS]


def _correlation(first: int, second: int, count: int) -> float:
    one, other, both = (moments.bit_count() for moments in (first, second, first & second))
    spread = one * (count - one) * other * (count - other)
    return (count * both - one * other) / math.sqrt(spread or 1)
