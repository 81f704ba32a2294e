"""A client for tests: it says what it is told to."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.ref import ClientDescription

Line: TypeAlias = "str | JsonObject | Completion | Exception | Callable[[Prompt], Line]"


class ScriptedClient:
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

    def close(self) -> None:
        pass
