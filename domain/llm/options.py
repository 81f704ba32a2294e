"""How a model takes part in a match."""

import attrs

from ..advisor.contract import Contract
from ..errors import SetupError
from ..policy.strategy import StrategySpec, as_strategy

# Default deadlines, in wall seconds. A live game moves on while the model thinks, so a late reply
# is worth little. A headless one waits, so it can allow for a small model on a slow CPU.
LIVE_TIMEOUT = 8.0
HEADLESS_TIMEOUT = 300.0

MAX_REPAIRS = 10
_DAY = 86_400


def default_timeout(*, live: bool) -> float:
    return LIVE_TIMEOUT if live else HEADLESS_TIMEOUT


@attrs.frozen(kw_only=True)
class ModelOptions:
    """How a model takes part in a match. *llm* and *model* are only labels.

    *every* is the interval between requests, or None to ask on change.
    *latency* is the game time that a reply takes in headless play. *sample* tells repetitions
    apart, so that a cache does not pass one off as another. *repairs* is how many times a
    rejected reply goes back in a turn-based game. With *only*, no other field of a plan reaches
    the game. A *contract* replaces that of the game or the bot. Only a playbook has
    *observe_every*, the game time between its looks; `at_once` sets it.
    """

    llm: str = "off"
    model: str | None = None
    every: float | None = None
    timeout: float = LIVE_TIMEOUT
    latency: float = 2.0
    observe_every: float | None = None
    strategy: StrategySpec = attrs.field(default=StrategySpec(), converter=as_strategy)
    repairs: int = 2
    only: str | None = None
    sample: str = ""
    contract: Contract | None = attrs.field(default=None, repr=False)

    def over(self, bots: "ModelOptions") -> "ModelOptions":
        """With a bot's own contract, strategy and interval wherever these options set none."""
        return attrs.evolve(
            self,
            contract=self.contract or bots.contract,
            strategy=bots.strategy if self.strategy == StrategySpec() else self.strategy,
            every=self.every or bots.every,
        )

    def at_once(self, observe_every: float) -> "ModelOptions":
        """With the timing of a playbook, whose advice lands on the tick of its observation."""
        return attrs.evolve(self, latency=0.0, observe_every=observe_every)

    def __attrs_post_init__(self) -> None:
        for name, seconds in (("every", self.every), ("timeout", self.timeout)):
            if seconds is not None and not 0 < seconds <= _DAY:
                raise SetupError(
                    f"{name} must be above 0 and at most {_DAY} seconds, not {seconds}"
                )
        for name, seconds in (("latency", self.latency), ("observe_every", self.observe_every)):
            if seconds is not None and not 0 <= seconds <= _DAY:
                raise SetupError(f"{name} must be from 0 to {_DAY} seconds, not {seconds}")
        if not 0 <= self.repairs <= MAX_REPAIRS:
            raise SetupError(f"repairs must be from 0 to {MAX_REPAIRS}, not {self.repairs}")
