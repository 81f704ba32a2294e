"""Keep a budget: reserve before each request, and settle after it."""

import threading
from collections.abc import Callable
from typing import Protocol

import attrs

from ..domain.errors import BudgetSpent, ProviderError
from ..domain.model.budget import Budget, Prices, Spend, actual_spend, estimate_input_tokens, priced
from ..domain.model.exchange import Completion, Prompt
from ..ports.llm import LLMClient


class NotServed(ProviderError):
    """A request failed before the model did any work, so it used no tokens."""


class Ledger(Protocol):
    """One account for every client of a run. Called from any thread."""

    @property
    def budget(self) -> Budget: ...

    def reserve(self, wanted: Spend) -> None:
        """Set *wanted* aside in one step, or raise BudgetSpent."""
        ...

    def settle(self, reserved: Spend, used: Spend) -> None:
        """Replace a reservation with what the request really used."""
        ...


class LocalLedger:
    """A ledger for one process. *used* includes the requests in flight."""

    def __init__(self, budget: Budget, used: Spend | None = None) -> None:
        self.budget = budget
        self.used = used or Spend()
        self._lock = threading.Lock()

    def reserve(self, wanted: Spend) -> None:
        with self._lock:
            if refusal := self.budget.refusal(self.used, wanted):
                raise BudgetSpent(refusal)
            self.used += wanted

    def settle(self, reserved: Spend, used: Spend) -> None:
        with self._lock:
            self.used += used - reserved


@attrs.define
class Meter:
    """Prices requests, and charges them to a ledger if there is one."""

    ledger: Ledger | None = None
    prices: Prices | None = None
    # With no prices, the best guess at the next cost is the highest reported so far. It starts
    # just above nothing, so that a cap of 0 lets no request through.
    _dearest: float = attrs.field(default=1e-12, init=False)

    def charge(self, prompt: Prompt, request: Callable[[], Completion]) -> Completion:
        if self.ledger is None:
            return priced(request(), self.prices)
        read, written = estimate_input_tokens(prompt), prompt.max_tokens
        cost = self.prices.of(read, written) if self.prices else self._dearest
        # A request that breaks off may still be billed, so its reservation stands.
        used = reserved = Spend(1, read + written, cost)
        self.ledger.reserve(reserved)
        try:
            completion = priced(request(), self.prices)
            used = actual_spend(prompt, completion, self.prices)
            self._dearest = max(self._dearest, used.cost)
            return completion
        except NotServed:
            used = Spend(requests=1)
            raise
        finally:
            self.ledger.settle(reserved, used)


@attrs.frozen
class MeteredClient:
    """Charges each call of any client as one request."""

    inner: LLMClient
    meter: Meter

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        return self.meter.charge(prompt, lambda: self.inner.complete(prompt, timeout=timeout))

    def close(self) -> None:
        self.inner.close()
