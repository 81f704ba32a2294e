"""Rules that a model suggests: by what it said in its matches, or when it is asked."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs

from ..advisor.clamp import clamp
from ..advisor.contract import Contract, check_facts
from ..advisor.fields import object_schema
from ..advisor.playbook import Rule
from ..errors import SetupError
from ..frozen import JsonObject
from ..llm.exchange import Completion, Message, Prompt
from ..observation import Observation
from ..reading import find_values
from ..reading.syntax import finished
from .candidates import ALWAYS, all_conditions, moments_of

MOST_SUGGESTIONS = 16
_RULES_A_REPLY = 3
_FEWEST_SAYINGS = 3
_TASK = """\
Your job now is to write rules for this bot. Each message is the review of a match that it lost. \
Reply with one JSON object and nothing else: {{"rules": [{{"when": CONDITION, "advise": PLAN}}]}}, \
with at most {most} rules that would have won the match.

A CONDITION is a Python expression over the facts, such as {example}. The facts at one moment:
{facts}

A PLAN sets one of these keys:
{keys}"""


def distil(contract: Contract, said: Sequence[tuple[Observation, JsonObject]]) -> list[Rule]:
    """The advice that was given most often, each with the condition that best tells when."""
    views, sayings = [view for view, _ in said], defaultdict[str, int](int)
    for at, (view, plan) in enumerate(said):
        for name, value in contract.advice_in(clamp(plan, contract, view).plan or {}).items():
            first = value[:1] if isinstance(value, list) else value
            sayings[json.dumps({name: first})] |= 1 << at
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
            rules += _checked(contract, views[0], when, json.loads(advice))
    return rules[:MOST_SUGGESTIONS]


def _correlation(first: int, second: int, count: int) -> float:
    one, other, both = (moments.bit_count() for moments in (first, second, first & second))
    spread = one * (count - one) * other * (count - other)
    return (count * both - one * other) / math.sqrt(spread or 1)


def proposal_prompt(contract: Contract, view: Observation, example: str, review: str) -> Prompt:
    """Asks for rules that would have won. *view* and the *example* condition show the facts."""
    keys, offered = [], contract.schema(view)["properties"]
    for name in contract.advice_fields:
        field, now = contract.fields[name], view.options.get(name)
        listing = (
            f" For example: {field.listing(now)}." if now and hasattr(field, "listing") else ""
        )
        keys.append(f'- "{name}": {field.rule()}. {field.about}{listing}')
    task = _TASK.format(
        most=_RULES_A_REPLY,
        example=json.dumps(example or "true"),
        facts=json.dumps(view.facts, ensure_ascii=False),
        keys="\n".join(keys),
    )
    advise = object_schema({key: offered[key] for key in contract.advice_fields if key in offered})
    rule = object_schema({"when": {"type": "string"}, "advise": advise})
    return Prompt(
        messages=(
            Message("system", f"{contract.instructions}\n\n{task}".strip()),
            Message("user", review),
        ),
        schema=object_schema(
            {"rules": {"type": "array", "items": rule, "maxItems": _RULES_A_REPLY}}
        ),
        version="proposals/1",
        opening='{"rules": [',
        max_tokens=600,
    )


def proposed_rules(contract: Contract, view: Observation, reply: Completion) -> Iterator[Rule]:
    """The rules in a reply that can be read and fit the contract. The rest are passed over."""
    for value in map(finished, find_values(reply.text, reply.truncated).values):
        rules = value.get("rules") if isinstance(value, dict) else value
        for rule in rules[:_RULES_A_REPLY] if isinstance(rules, list) else ():
            match rule:
                case {"when": str() as when, "advise": dict() as advice}:
                    for name, piece in contract.advice_in(advice).items():
                        yield from _checked(contract, view, when.strip(), {name: piece})


def _checked(contract: Contract, view: Observation, when: str, advice: JsonObject) -> list[Rule]:
    try:
        rule = Rule(when=when, advise=advice)
        check_facts(attrs.evolve(contract, playbook=[rule]), view, strict=True)
    except SetupError:
        return []
    return [rule]
