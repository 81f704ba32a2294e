"""A sweep as its author writes it."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..text import quote
from .design import BOT, check_size


@attrs.frozen(kw_only=True)
class ModelSpec:
    """The keys mean what the flags of the same names do. There is none for an API key."""

    llm: str | None = None
    base_url: str | None = None
    model: str | None = None
    temperature: float | None = None
    thinking: bool | None = None
    thinking_budget: int | None = None
    timeout: float | None = None
    input_price: float | None = None
    output_price: float | None = None
    cached_input_price: float | None = None


@attrs.frozen(kw_only=True)
class SweepSpec:
    """An axis that is left out has one level: the game's default, or the command line's model.

    *strategies* is a list, or a table by name; each is a text or a table of levers. *bots* are
    files, or "built-in". *contracts* are files or shipped names, and *contract* is just one.
    """

    game: str
    pairs: int = 10
    seed: int = 1
    strategies: Json = ()
    bots: Sequence[str] = ()
    contracts: Sequence[str] = ()
    maps: Sequence[str] = ()
    deployments: Sequence[str] = ()
    opponents: Sequence[str] = ()
    models: Mapping[str, ModelSpec] = attrs.field(factory=dict)
    minutes: float | None = None
    contract: str | None = None
    every: float | None = None
    latency: float = 2.0
    repairs: int = 2
    options: JsonObject = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        listed = isinstance(self.strategies, list | tuple)
        if not (all(type(s) is str for s in self.strategies) if listed else self._has_table):
            raise SetupError(
                'strategies must be a list of texts, as in ["hold", "Attack early."], '
                "or a [strategies] table of them by name"
            )
        if self.contract and self.contracts:
            raise SetupError("give contract or contracts, not both")
        if self.bots and BOT in self.options:
            raise SetupError("give options.bot or bots, not both")
        cells = len(self.models) or 1
        for axis in ("strategies", "bots", "contracts", "maps", "deployments", "opponents"):
            levels = Counter(list(getattr(self, axis)))
            cells *= len(levels) or 1
            if twice := [level for level, count in levels.items() if count > 1]:
                raise SetupError(f"{axis} lists {quote(twice[0])} twice")
        check_size(cells, self.pairs)

    @property
    def _has_table(self) -> bool:
        return isinstance(self.strategies, Mapping)
