"""Clients that are no model: set replies, the playbook's own advice, and random replies."""

import json
import math
import threading
from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import TypeAlias

from ...domain.errors import ProviderError, SetupError
from ...domain.frozen import Json, JsonObject, digest
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.ref import ClientDescription
from ...ports import ClosesOnExit
from .schemas import fits

Line: TypeAlias = "str | JsonObject | Completion | Exception | Callable[[Prompt], Line]"
_TEXT = "Drawn at random; not from a model."
_SPAN = 100
_TRIES = 200
# What `_Draw` meets by construction. Under any other keyword, draws are checked and repeated.
_MET = frozenset(
    {"type", "enum", "const", "anyOf", "properties", "required", "additionalProperties"}
    | {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "minLength", "maxLength"}
    | {"minimum", "maximum", "title", "description", "$defs", "$ref"}
)


class ScriptedClient(ClosesOnExit):
    """A client that gives set replies. Its `prompts` lists what it was asked.

    Args:
        script: The replies in order, of which the last repeats. Each is a text, a dict to send as
            JSON, a Completion, an exception to raise, or a function of the prompt that gives one.
    """

    description = ClientDescription(provider="ScriptedClient", model="scripted")

    def __init__(self, script: Iterable[Line]) -> None:
        self._script = [] if isinstance(script, str | Mapping) else list(script)
        if not self._script:
            raise SetupError('a script is a list of one reply or more, as in [{"stance": "grow"}]')
        self._lock = threading.Lock()
        self.prompts: list[Prompt] = []

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        with self._lock:
            line = self._script[min(len(self.prompts), len(self._script) - 1)]
            self.prompts.append(prompt)
        while callable(line):
            line = line(prompt)
        if isinstance(line, Exception):
            raise line.with_traceback(None)
        if isinstance(line, Completion):
            return line
        return Completion(line if isinstance(line, str) else json.dumps(line))


class HeuristicClient(ClosesOnExit):
    """The `heuristic` client, which gives the advice of the contract's own playbook.

    It costs nothing, and the same moment always gets the same reply.
    """

    description = ClientDescription(provider="heuristic")

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        if prompt.playbook_reply is None:
            raise ProviderError(
                "the heuristic plays a contract's playbook, and here no rule holds and silence is "
                "not allowed. Mark the fields optional, or use a model (--llm chat) or --llm fake."
            )
        return Completion(prompt.playbook_reply)


class FakeClient(ClosesOnExit):
    """The placebo. Every value that the prompt's schema allows is as likely as any other.

    The same prompt and sample give the same reply, in any process.
    """

    description = ClientDescription(provider="fake")

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        if prompt.schema is None:
            return Completion(_TEXT)
        seed = digest([[message.content for message in prompt.messages], prompt.sample])
        draw = _Draw(Random(seed), prompt.schema)
        for _ in range(_TRIES):
            try:
                text = json.dumps(draw.value(prompt.schema))
            except (IndexError, ValueError, RecursionError):  # This branch has no legal value.
                continue
            if draw.sure or fits(text, prompt.schema):
                return Completion(text)
        raise ProviderError("the fake client found no value that fits the schema; simplify it")


class _Draw:
    def __init__(self, random: Random, root: JsonObject) -> None:
        self._random = random
        self._root = root
        self.sure = True

    def value(self, schema: JsonObject) -> Json:
        self.sure = self.sure and _MET.issuperset(schema)
        if "$ref" in schema:
            return self.value(self._follow(schema["$ref"]))
        if "const" in schema:
            return schema["const"]
        if "enum" in schema:
            return self._random.choice(schema["enum"])
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            rest = {word: inner for word, inner in schema.items() if word not in ("anyOf", "oneOf")}
            # A placebo that kept silent half of the time would do half of the harm.
            spoken = [branch for branch in branches if branch != {"type": "null"}] or branches
            return self.value({**rest, **self._random.choice(spoken)})
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match self._random.choice(kind) if isinstance(kind, list) else kind:
            case "object":
                fields = schema.get("properties", {})
                names = dict.fromkeys([*fields, *schema.get("required", ())])
                return {name: self.value(fields.get(name, {})) for name in names}
            case "array":
                return self._array(schema)
            case "integer":
                low, high = _range(schema)
                return self._random.randint(math.ceil(low), math.floor(high))
            case "number":
                low, high = _range(schema)
                return min(max(float(f"{self._random.uniform(low, high):.6g}"), low), high)
            case "boolean":
                return self._random.random() < 0.5
            case "string":
                return _TEXT.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
        return None

    def _follow(self, reference: str) -> JsonObject:
        if not reference.startswith("#"):
            raise ProviderError("the fake client follows no $ref out of the schema; inline it")
        target = self._root
        for step in reference.split("/")[1:]:
            target = target[step]
        return target

    def _array(self, schema: JsonObject) -> list[Json]:
        head, item = schema.get("prefixItems", []), schema.get("items", {})
        least = schema.get("minItems", 0)
        most = len(head) if item is False else schema.get("maxItems", max(least + 3, len(head)))
        unique = schema.get("uniqueItems", False)
        if unique and not head and item and "enum" in item:
            count = self._random.randint(least, min(most, len(item["enum"])))
            return self._random.sample(item["enum"], count)
        self.sure = self.sure and not unique
        count = self._random.randint(least, min(most, least + _SPAN))
        values = [self.value(head[at] if at < len(head) else item) for at in range(count)]
        if unique and item and "name" in item.get("properties", ()):  # One for each name.
            return list({one["name"]: one for one in values}.values())
        if unique:  # Free text is always the same, so number it.
            return [f"{at}{one[1:]}" if _is_filler(one) else one for at, one in enumerate(values)]
        return values


def _is_filler(value: Json) -> bool:
    return isinstance(value, str) and value != "" and _TEXT.startswith(value.rstrip("."))


def _range(schema: JsonObject) -> tuple[float, float]:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    if low is None:
        low = 0 if high is None else high - _SPAN
    return low, low + _SPAN if high is None else high
