"""The advisor that a bot embeds."""

from typing import Self

from ..domain.advisor.contract import Contract
from ..domain.errors import SetupError
from ..domain.model.options import ModelOptions
from ..domain.policy.strategy import StrategySpec
from ..domain.replay.recording import header
from ..ports.llm import LLMClient
from ..ports.replay import ReplaySink
from .coach import Coach
from .recorder import BackgroundRecorder, Recorder
from .sources import Courier, HeadlessCourier, LiveCourier


class Advisor(Coach):
    """Asks *llm* for a plan every *every* game seconds, one request at a time.

    `tick` never waits and never raises because of the model. *timeout* is the whole wall-clock
    deadline of a request. With *llm* None the advisor is off.

    For a simulation that runs faster than real time, give a *latency*: `tick` then waits for each
    reply and lands it that many game seconds later, so that a match repeats exactly.
    """

    def __init__(
        self,
        llm: LLMClient | None,
        contract: Contract,
        every: float = 20.0,
        timeout: float = 8.0,
        *,
        strategy: StrategySpec | str = "",
        sink: ReplaySink | None = None,
        latency: float | None = None,
    ) -> None:
        if not isinstance(contract, Contract):
            raise SetupError("contract must be a Contract, as from load_contract()")
        if llm is not None and not callable(getattr(llm, "complete", None)):
            raise SetupError('llm must be a client, as from connect("heuristic"), or None')
        model_options = ModelOptions(
            every=every, timeout=timeout, latency=latency or 0.0, strategy=strategy
        )
        self.llm = llm
        text, live = model_options.strategy.text, latency is None
        self._recorder = BackgroundRecorder(sink) if sink is not None and live else Recorder(sink)
        super().__init__(
            courier_for(llm, model_options, live=live),
            contract,
            every=every,
            strategy=text,
            record=self._recorder.write,
        )
        self._recorder.write(header(contract=contract.to_dict(), every=every, strategy=text))

    def close(self) -> None:
        super().close()
        self._recorder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def courier_for(
    llm: LLMClient | None, model_options: ModelOptions, *, live: bool
) -> Courier | None:
    if llm is None:
        return None
    if live:
        return LiveCourier(llm, model_options.timeout)
    return HeadlessCourier(llm, model_options.timeout, model_options.latency)
