"""Keep a budget: reserve before each request, and settle after it."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import attrs

from ..domain.errors import BudgetSpent, ProviderError, ProviderTimeout
from ..domain.llm.budget import Budget, Prices, Spend, actual_spend, most_spend, priced
from ..domain.llm.exchange import Completion, Prompt
from ..ports.llm import ClientWrapper, LLMClient
from .threads import after_fork, before_fork

# Just above nothing, so that a cap of 0 lets no request through.
_LEAST_COST = 1e-12
_MOST_UNCOSTED = 3


class LocalLedger:
    """An account for the clients of one process, and of the children that it forks.

    Args:
        budget: The caps.
        used: What is spent already.
    """

    def __init__(self, budget: Budget, used: Spend | None = None) -> None:
        self.budget = budget
        self._totals: Any = [*attrs.astuple(used or Spend())]
        self._between_processes: AbstractContextManager[object] = nullcontext()
        self._store: Callable[[Spend], None] = lambda spend: None
        self._new_lock()
        before_fork(self, LocalLedger._share)
        after_fork(self, LocalLedger._new_lock)

    @property
    def used(self) -> Spend:
        """What is spent, with the reservations of the requests in flight."""
        requests, tokens, cost, unpriced = self._totals[:]
        return Spend(int(requests), int(tokens), cost, int(unpriced))

    @used.setter
    def used(self, spend: Spend) -> None:
        self._totals[:] = attrs.astuple(spend)

    def resume(self, used: Spend, store: Callable[[Spend], None]) -> None:
        """Go on from *used*. A charge is stored before its request, so a killed run loses none."""
        self.used, self._store = used, store

    def reserve(self, wanted: Spend) -> None:
        """Set *wanted* aside in one step, or raise BudgetSpent."""
        with self._lock, self._between_processes:
            if refusal := self.budget.refusal(self.used, wanted):
                raise BudgetSpent(refusal)
            self.used += wanted
        self._store(wanted)

    def settle(self, reserved: Spend, used: Spend) -> None:
        """Replace a reservation with what the request really used."""
        with self._lock, self._between_processes:
            self.used += used - reserved
        self._store(used - reserved)

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def _share(self) -> None:
        """Move the totals to shared memory, or each child could spend the whole budget."""
        import multiprocessing

        with self._lock:
            if isinstance(self._totals, list):
                shared = multiprocessing.get_context("fork").Array("d", self._totals)
                self._totals, self._between_processes = shared.get_obj(), shared.get_lock()


class Meter:
    """Prices the requests of one client, and charges them to a *ledger* if there is one."""

    def __init__(self, ledger: LocalLedger | None = None, prices: Prices | None = None) -> None:
        self.ledger, self.prices = ledger, prices
        # The most by which a request has passed its estimate, which later ones reserve too.
        # With no prices the estimate is nothing, so this is the dearest request so far.
        self._overrun = Spend(cost=0.0 if prices else _LEAST_COST)
        self._knows_cost = bool(prices) or ledger is None or ledger.budget.max_cost is None
        self._uncosted = 0
        self._new_lock()
        after_fork(self, Meter._new_lock)

    def charge(
        self, prompt: Prompt, request: Callable[[], Completion], deadline: float
    ) -> Completion:
        """Make *request*, if the budget allows. *deadline* is on the monotonic clock."""
        if self.ledger is None:
            return priced(request(), self.prices)
        # Until a cost is known, requests go singly: many at once could pass any cap.
        if not self._knows_cost:
            if not self._single.acquire(timeout=max(0.0, deadline - time.monotonic())):
                raise ProviderTimeout("an earlier request took all the time; raise --timeout")
            try:
                if not self._knows_cost:
                    return self._charge(self.ledger, prompt, request)
            finally:
                self._single.release()
        return self._charge(self.ledger, prompt, request)

    def _charge(
        self, ledger: LocalLedger, prompt: Prompt, request: Callable[[], Completion]
    ) -> Completion:
        estimate = most_spend(prompt, self.prices)
        used = reserved = estimate + self._overrun
        ledger.reserve(reserved)
        try:
            completion = priced(request(), self.prices)
        except ProviderError as error:
            # A request that breaks off may still be billed, so its reservation stands.
            if not error.billed:
                used = Spend(requests=1)
            elif not self._knows_cost:
                self._uncosted += 1
                used += Spend(unpriced=int(self._uncosted >= _MOST_UNCOSTED))
            raise
        else:
            used = actual_spend(prompt, completion, self.prices)
            over, before = used - estimate, self._overrun
            self._overrun = Spend(0, max(before.tokens, over.tokens), max(before.cost, over.cost))
            # Those that broke off before any cost was known are taken to have cost the same.
            used += Spend(cost=self._uncosted * used.cost)
            self._knows_cost, self._uncosted = True, 0
            return completion
        finally:
            ledger.settle(reserved, used)

    def _new_lock(self) -> None:
        self._single = threading.Lock()


class MeteredClient(ClientWrapper):
    """Charges each call of any client as one request."""

    def __init__(self, inner: LLMClient, meter: Meter) -> None:
        super().__init__(inner)
        self._meter = meter

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        deadline = time.monotonic() + timeout

        def request() -> Completion:
            # To the hundredth, so that a call that did not wait is given the timeout as it was set.
            return self.inner.complete(
                prompt, timeout=min(timeout, round(deadline - time.monotonic(), 2))
            )

        return self._meter.charge(self.description.as_billed(prompt), request, deadline)
