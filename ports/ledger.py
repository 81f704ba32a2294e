"""The account that a budget is kept in."""

from typing import Protocol

from ..domain.llm.budget import Budget, Spend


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
