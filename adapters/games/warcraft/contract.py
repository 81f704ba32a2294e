"""The shipped Warcraft contract."""

from functools import cache

from ....domain.advisor.contract import Contract
from ...storage.contracts import load_contract


@cache
def warcraft_contract() -> Contract:
    """Read once, because every simulated match and every coached bot asks for it."""
    return load_contract("warcraft")
