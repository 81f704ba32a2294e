"""Which model, or which stand-in for one, gives the replies."""

import attrs

PLACEBO = "placebo"

_STAND_INS = {
    "off": "rules alone",
    "heuristic": "the heuristic (no model)",
    "fake": "random replies (no model)",
}


@attrs.frozen(kw_only=True)
class ModelRef:
    """Where replies come from. *server* is only a host and port, since a URL may hold a key."""

    name: str
    llm: str
    model: str | None = None
    server: str | None = None
    temperature: float | None = None

    @property
    def is_model(self) -> bool:
        return self.llm not in _STAND_INS

    @property
    def label(self) -> str:
        """Never lets a stand-in pass for a model, whatever it was named."""
        if self.is_model:
            return self.name
        return "the placebo (no model)" if self.name == PLACEBO else _STAND_INS[self.llm]
