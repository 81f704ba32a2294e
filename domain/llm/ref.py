"""Which model, or which stand-in for one, gives the replies."""

from typing import TYPE_CHECKING

import attrs

from .exchange import Prompt

if TYPE_CHECKING:
    from .budget import Prices

PLACEBO = "placebo"

_STAND_INS = {
    "off": "rules alone",
    "heuristic": "the heuristic (no model)",
    "fake": "random replies (no model)",
    "ScriptedClient": "scripted replies (no model)",
}


def is_model(provider: str) -> bool:
    """Whether the name *provider*, as for --llm, stands for a language model."""
    return provider not in _STAND_INS


@attrs.frozen(kw_only=True)
class ClientDescription:
    """What is known of a client without asking it anything. It holds no secret.

    Args:
        provider: The name that it was opened by, or else its class's.
        model: The model's name, from the settings or the profile.
        address: The server's base URL, without its query.
        prices: None if they are not known.
        digest: A hash of every setting that can change its replies.
        thinking_tokens: What the user allows for thinking in each request.
        sends_fixed_schema: Whether it sends a prompt's fixed schema in place of the exact one.
    """

    provider: str
    model: str | None = None
    address: str | None = None
    prices: "Prices | None" = None
    digest: str = ""
    thinking_tokens: int = 0
    sends_fixed_schema: bool = False

    @property
    def is_model(self) -> bool:
        return is_model(self.provider)

    @property
    def name(self) -> str:
        return self.model or self.provider

    def as_billed(self, prompt: Prompt) -> Prompt:
        """*prompt* with the schema and the cap that this client would send."""
        schema = (self.sends_fixed_schema and prompt.fixed_schema) or prompt.schema
        cap = prompt.max_tokens + self.thinking_tokens
        return attrs.evolve(prompt, schema=schema, max_tokens=cap)


@attrs.frozen(kw_only=True)
class ModelRef:
    """A client as a study stores it, under the *name* of its arm. *server* is a host and port."""

    name: str
    llm: str
    model: str | None = None
    server: str | None = None
    temperature: float | None = None

    @property
    def is_model(self) -> bool:
        return is_model(self.llm)

    @property
    def label(self) -> str:
        """Never lets a stand-in pass for a model, whatever it was named."""
        if self.is_model:
            return self.name
        return "the placebo (no model)" if self.name == PLACEBO else _STAND_INS[self.llm]
