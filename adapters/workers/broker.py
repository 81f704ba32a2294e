"""Every worker's requests go through one desk, in the process that runs the study.

So there is one budget, one cache and one limit on requests in flight, and no key leaves it.
"""

import threading
import time
from collections.abc import Callable, Mapping

import attrs

from ...application.budget import LocalLedger
from ...domain.errors import BudgetSpent, ProviderError, ProviderTimeout
from ...domain.model.budget import Budget, Spend
from ...domain.text import describe_error
from ...ports.llm import LLMClient
from .worker import RelayedReply, Request


class RequestBroker:
    def __init__(self, clients: Mapping[str, LLMClient], in_flight: int) -> None:
        self.clients = clients
        self.in_flight = in_flight
        self._slots = threading.Semaphore(in_flight)
        self._closed = False

    def ask(self, request: Request, deliver: Callable[[RelayedReply], None]) -> None:
        """Returns at once. The request's timeout starts when its turn comes."""

        def serve() -> None:
            with self._slots:
                if self._closed:
                    return
                answer = self._answer(request)
            if not self._closed:
                deliver(answer)

        # A daemon, so that Ctrl-C does not wait for a slow server.
        threading.Thread(target=serve, name="warcoach-request", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for client in self.clients.values():
            client.close()

    def _answer(self, request: Request) -> RelayedReply:
        started = time.monotonic()
        try:
            reply = self.clients[request.advisor].complete(request.prompt, timeout=request.timeout)
            return attrs.evolve(reply, seconds=round(time.monotonic() - started, 4))
        except ProviderError as error:
            # A provider's own subclass may not survive the trip to a worker.
            kinds = (BudgetSpent, ProviderTimeout, ProviderError)
            return next(kind for kind in kinds if isinstance(error, kind))(str(error))
        except Exception as error:
            return ProviderError(f"the client has a bug: {describe_error(error)}")


class StoredLedger(LocalLedger):
    """Stores each charge before its request is made, so a killed run forgets none."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self._store: Callable[[Spend], None] = lambda spend: None

    def resume(self, used: Spend, store: Callable[[Spend], None]) -> None:
        self.used, self._store = used, store

    def reserve(self, wanted: Spend) -> None:
        super().reserve(wanted)
        self._store(wanted)

    def settle(self, reserved: Spend, used: Spend) -> None:
        super().settle(reserved, used)
        self._store(used - reserved)
