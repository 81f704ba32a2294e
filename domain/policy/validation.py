"""From a model's text to legal actions, or to the reason why not. Nothing is ever guessed."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from ..advisor.fields import object_schema
from ..errors import SetupError, unknown_name
from ..frozen import Json
from ..reading import find_values
from ..reading.syntax import Array, Lost, Node, Object, finished
from ..text import one_line, shorten
from .actions import Action, Refusal
from .prompt import MAX_NOTE_CHARS
from .rulebook import ActionKind, Manual, Turn

_FORM = 'write {"actions":[{"kind":...,"params":{...}}]}'


@attrs.frozen
class ChosenActions:
    """The legal actions that a reply chose, and its note for the next turn."""

    actions: tuple[Action, ...]
    note: str = ""


class ActionReader:
    """The reader of a policy's replies. It checks their form, then their legality step by step."""

    def __init__(self, manual: Manual) -> None:
        self._most = manual.max_actions
        self._forms = {name: _form(kind) for name, kind in manual.actions.items()}

    def read(self, text: str, turn: Turn, truncated: bool = False) -> ChosenActions | Refusal:
        """Never raises for the reply."""
        answer = find_values(text, truncated)
        lists = [finished(node) for value in answer.values for node in _candidates(value)]
        if not lists:
            return Refusal("malformed", f"{answer.problem or 'it has no actions'}; {_FORM}")
        if Lost.VALUE in lists:
            return Refusal("malformed", f"the list of actions was cut off or garbled; {_FORM}")
        if any(other != lists[0] for other in lists):
            return Refusal("malformed", "it holds several different answers; give one")
        if problem := self._form_problem(lists[0]):
            return Refusal("schema", shorten(one_line(problem), 300))
        actions = tuple(Action(item["kind"], item.get("params", {})) for item in lists[0])
        return first_refusal(turn, actions) or ChosenActions(actions, _note(answer.values))

    def _form_problem(self, items: Json) -> str | None:
        if not isinstance(items, list):
            return f"the actions must be in a list; {_FORM}"
        if not 1 <= len(items) <= self._most:
            return f"it has {len(items)} actions; give at least 1 and at most {self._most}"
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict) or not isinstance(item.get("kind"), str):
                return f"action {number} has no kind; {_FORM}"
            if item["kind"] not in self._forms:
                return f"action {number}: {unknown_name('kind', item['kind'], self._forms)[:-1]}"
            if error := self._forms[item["kind"]](item):
                return f"action {number}, {error}"
        return None


def first_refusal(turn: Turn, actions: Sequence[Action]) -> Refusal | None:
    """Each action is judged in the position that those before it would leave."""
    for number, action in enumerate(actions, 1):
        if refusal := turn.refusal(action):
            said = shorten(one_line(str(action)), 160)
            return Refusal(refusal.code, f"action {number}, {said}: {refusal.reason}")
        if number < len(actions):
            turn = turn.after(action)
    return None


def fallback(turn: Turn) -> tuple[Action, ...]:
    """The game's default, held to the same rules and levers as a model."""
    actions = tuple(turn.default())
    if actions and not first_refusal(turn, actions):
        return actions
    if not turn.offers:
        raise SetupError("the observation has no legal action; offer one that does nothing")
    return (turn.offers[0].first,)


def _form(kind: ActionKind) -> Callable[[Json], str | None]:
    # Imported late: it would double the time of `import warcoach` for bots that only take advice.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    params = object_schema({name: {"type": ["string", "integer"]} for name in kind.params})
    form = object_schema({"kind": {"type": "string"}, "params": params})
    validator = Draft202012Validator(form if kind.params else {**form, "required": ["kind"]})

    def problem(item: Json) -> str | None:
        error = best_match(validator.iter_errors(item))
        return error and f"{'.'.join([item['kind'], *map(str, error.path)])}: {error.message}"

    return problem


def _candidates(value: Object | Array) -> Iterator[Node]:
    """Whatever is offered as the answer. A lone action counts, so that it is rejected by name."""
    if isinstance(value, Array):
        if value.items or not value.closed:
            yield value
    elif any(key == "kind" for key, _ in value.members):
        yield value
    else:
        yield from (child for key, child in value.members if key == "actions")


def note_in(text: str) -> str:
    """The note that an accepted reply left for the next turn."""
    return _note(find_values(text).values)


def _note(values: Sequence[Object | Array]) -> str:
    members = (member for value in values if isinstance(value, Object) for member in value.members)
    note = next((text for key, text in members if key == "note" and isinstance(text, str)), "")
    return shorten(one_line(note).strip(), MAX_NOTE_CHARS)
