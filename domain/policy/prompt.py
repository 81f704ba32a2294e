"""A policy's prompt and its schemas. Only its last message changes from turn to turn."""

from collections.abc import Iterator, Sequence

import attrs

from ..advisor.fields import object_schema
from ..frozen import JsonObject
from ..llm.exchange import Message, Prompt
from ..text import one_line, shorten
from .actions import Action, Offer, Refusal, Value, compact
from .rulebook import Manual, Turn

# Raise this when the wording here changes.
LAYOUT_VERSION = 1
MAX_NOTE_CHARS = 160
MAX_ECHO_CHARS = 600

_NOTE_TOKENS = 60
# Raise this when the form of a reply changes.
SCHEMA_VERSION = 1
MAX_CHOICES = 400


def prompt_version(manual: Manual) -> str:
    return f"{manual.name}/{manual.version}.{LAYOUT_VERSION}"


def schema_version(manual: Manual) -> str:
    return f"{manual.name}/{manual.view_version}.{SCHEMA_VERSION}"


def turn_prompt(manual: Manual, turn: Turn, note: str = "", sample: str = "") -> Prompt:
    lines = [turn.view(), f"Your note: {note}" if note else "", "Legal actions:"]
    offers = [offer_line(offer) for offer in turn.offers if offer.shown]
    view = "\n".join([*filter(None, lines), *offers])
    prefix = tuple(_prefix(manual, turn))
    return Prompt(
        messages=(*prefix, Message("user", view)),
        schema=request_schema(manual, turn),
        fixed_schema=fixed_schema(manual, notes=turn.strategy.notes),
        fixed_messages=len(prefix),
        version=prompt_version(manual),
        opening='{"actions":[{"kind":"',
        max_tokens=manual.max_tokens + _NOTE_TOKENS * turn.strategy.notes,
        observation=turn.observation,
        sample=sample,
    )


def repair_prompt(prompt: Prompt, said: str, refusal: Refusal) -> Prompt:
    """The same conversation, with the rejected reply and the reason added."""
    echo = shorten(one_line(said).strip(), MAX_ECHO_CHARS) or "(nothing)"
    ask = f"Rejected: {refusal.reason}. Nothing was done. Reply again, from the legal actions."
    return attrs.evolve(
        prompt, messages=(*prompt.messages, Message("assistant", echo), Message("user", ask))
    )


def offer_line(offer: Offer) -> str:
    """One action as the reader takes it, then the other values that it may have.

    >>> print(offer_line(Offer("go", {"to": ["A1", "A2", "A3"]}, shown=2, hints={"A2": "dry"})))
    {"kind":"go","params":{"to":"A1"}} or to "A2" (dry) [1 more not listed]
    """
    hinted = list(offer.first.params.values()) or [offer.kind]
    line = str(offer.first) + "".join(_hint(offer, value) for value in hinted)
    for name, values in offer.params.items():
        if isinstance(values, range):
            line += f" or {name} up to {values[-1]}" * (len(values) > 1)
            continue
        if others := values[1 : offer.shown]:
            line += f" or {name} " + ", ".join(compact(v) + _hint(offer, v) for v in others)
        if cut := len(values) - 1 - len(others):
            line += f" [{cut} more not listed]"
    return one_line(line)


def _hint(offer: Offer, value: Value) -> str:
    return f" ({offer.hints[value]})" if offer.hints.get(value) else ""


def _prefix(manual: Manual, turn: Turn) -> Iterator[Message]:
    strategy = turn.strategy
    levers = manual.standing_orders(strategy)
    parts = [
        manual.instructions,
        _format(manual, notes=strategy.notes),
        manual.briefs.get(turn.observation.brief or "", ""),
        turn.setting(),
        f"The player's strategy, to follow: {strategy.text}" if strategy.text.strip() else "",
        f"The rules enforce these standing orders: {levers}." if levers else "",
    ]
    yield Message("system", "\n\n".join(part.strip() for part in parts if part.strip()))
    for example in manual.examples:
        yield Message("user", example.view.strip())
        yield Message("assistant", _reply(example.actions, notes=strategy.notes))


def _format(manual: Manual, *, notes: bool) -> str:
    count = f"1 to {manual.max_actions} actions, in order" if manual.max_actions > 1 else "1 action"
    lines = [
        f'Reply with one JSON object and nothing else. Its "actions" is a list of {count}. '
        'Each has a "kind" and "params". Copy them from the legal actions.'
    ]
    if notes:
        lines.append(f'Its "note", at most {MAX_NOTE_CHARS} characters, comes back next turn.')
    for name, kind in manual.actions.items():
        params = f"({', '.join(kind.params)})" if kind.params else ""
        lines.append(f"- {name}{params}: {kind.about}".rstrip(": "))
    return "\n".join(lines)


def _reply(actions: Sequence[Action], *, notes: bool) -> str:
    note = {"note": ""} if notes else {}
    return compact({"actions": [action.to_dict() for action in actions], **note})


def request_schema(manual: Manual, turn: Turn) -> JsonObject:
    """Strict servers want an object at the root, so the list is under "actions"."""
    sequences = turn.sequels() if manual.max_actions > 1 else None
    most = manual.max_actions if sequences is None else 1
    alone = {"type": "array", "items": _one_of(turn.offers), "minItems": 1, "maxItems": most}
    longer = [
        {
            "type": "array",
            "prefixItems": [_one_of(step) for step in sequence],
            "minItems": len(sequence),
            "maxItems": len(sequence),
        }
        for sequence in sequences or ()
    ]
    note = {"note": {"type": "string"}} if turn.strategy.notes else {}
    return object_schema({"actions": _any_of([alone, *longer]), **note})


def fixed_schema(manual: Manual, *, notes: bool) -> JsonObject:
    """Every action of the manual, with any values, so that it stays the same on every turn."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for name, kind in manual.actions.items():
        kinds.setdefault(tuple(kind.params), []).append(name)
    value = {"anyOf": [{"type": "string"}, {"type": "integer"}]}
    forms = [
        object_schema(
            {"kind": _values(names), "params": object_schema(dict.fromkeys(params, value))}
        )
        for params, names in kinds.items()
    ]
    actions = {
        "type": "array",
        "items": _any_of(forms),
        "minItems": 1,
        "maxItems": manual.max_actions,
    }
    return object_schema({"actions": actions, **({"note": {"type": "string"}} if notes else {})})


def _any_of(schemas: Sequence[JsonObject]) -> JsonObject:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _one_of(offers: Sequence[Offer]) -> JsonObject:
    return _any_of([_action(offer) for offer in offers])


def _action(offer: Offer) -> JsonObject:
    params = {name: _values(values) for name, values in offer.params.items()}
    return object_schema({"kind": _values([offer.kind]), "params": object_schema(params)})


def _values(values: Sequence[Value]) -> JsonObject:
    if isinstance(values, range) and len(values) > MAX_CHOICES:
        return {"type": "integer", "minimum": values[0], "maximum": values[-1]}
    listed = values[:MAX_CHOICES]
    by_type = {
        "string": [value for value in listed if isinstance(value, str)],
        "integer": [value for value in listed if not isinstance(value, str)],
    }
    return _any_of([{"type": kind, "enum": enum} for kind, enum in by_type.items() if enum])
