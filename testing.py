"""For your own suites: a check for each port, strategies for any contract, and a fault drill."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from warcoach.adapters.llm import FakeClient, ScriptedClient
from warcoach.adapters.testing.drill import FAULTS, DrillRun, fault_drill
from warcoach.adapters.testing.games import check_game
from warcoach.adapters.testing.limits import check_plan
from warcoach.adapters.testing.ports import check_llm_client, check_replay_sink

if TYPE_CHECKING:
    from warcoach.adapters.testing.strategies import (
        json_values,
        observations,
        plans,
        raw_plans,
        replies,
    )

__all__ = [
    "FAULTS",
    "DrillRun",
    "FakeClient",
    "ScriptedClient",
    "check_game",
    "check_llm_client",
    "check_plan",
    "check_replay_sink",
    "fault_drill",
    "json_values",
    "observations",
    "plans",
    "raw_plans",
    "replies",
]


def __getattr__(name: str) -> Any:
    """Only the strategies need Hypothesis, so they load on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module("warcoach.adapters.testing.strategies"), name)
    except ModuleNotFoundError as error:
        remedy = 'In your clone of warcoach, run: pip install ".[testing]"'
        raise ImportError(f"{name} needs Hypothesis. {remedy}") from error
