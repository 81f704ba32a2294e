"""The way to a model."""

from typing import Protocol

from ..domain.model.exchange import Completion, Prompt


class LLMClient(Protocol):
    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        """Return the model's text, unparsed, with whether it was cut off and its token counts.

        Runs off the game's thread, and may be called from several threads at once. *timeout*
        is wall-clock seconds for the whole call, retries included. Fails only with
        ProviderError; with ProviderTimeout when time ran out.
        """
        ...

    def close(self) -> None:
        """Release connections and files. Safe to call twice."""
        ...
