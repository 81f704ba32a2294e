"""Put a language model into a game bot safely, and measure whether it helps."""

from importlib import import_module
from typing import TYPE_CHECKING

from warcoach.adapters.llm import Budget, connect
from warcoach.adapters.storage.contracts import load_contract
from warcoach.adapters.storage.live_publisher import publish
from warcoach.adapters.storage.replay_file import JsonlSink
from warcoach.adapters.storage.strategies import load_manual, load_strategy
from warcoach.application.advisor import Advisor
from warcoach.application.policy import Policy
from warcoach.domain.advisor.clamp import clamp
from warcoach.domain.advisor.contract import Contract, Example
from warcoach.domain.advisor.fields import Allocation, Choice, Notes, Number, Ranking, Text
from warcoach.domain.advisor.plan import Correction, Fault, Plan, Reading, Verdict
from warcoach.domain.errors import ProviderError, ProviderTimeout, SetupError
from warcoach.domain.game import Board, GameInfo, Outcome, Piece, Scene, Setup, Step
from warcoach.domain.model.exchange import Completion, Message, Prompt
from warcoach.domain.model.status import Status
from warcoach.domain.observation import Observation
from warcoach.domain.policy.actions import Action, ActionResult, Offer, Played, Refusal
from warcoach.domain.policy.rulebook import ActionKind, Manual, Rulebook, Turn
from warcoach.domain.policy.strategy import StrategySpec
from warcoach.domain.reading import read_plan
from warcoach.ports.game import CoachedMatch, GameFacade
from warcoach.ports.llm import LLMClient
from warcoach.ports.replay import ReplaySink
from warcoach.ports.turns import TurnMatch

if TYPE_CHECKING:
    from warcoach.adapters.games.warcraft.coached import (
        Coached,
        Observer,
        apply_posture,
        apply_priority,
        apply_workers,
    )
else:

    def __getattr__(name):
        # The Warcraft helpers load its unit tables, which other games should not pay for.
        if name in __all__:
            return getattr(import_module("warcoach.adapters.games.warcraft.coached"), name)
        raise AttributeError(f"module 'warcoach' has no attribute {name!r}")


__all__ = [
    "Action",
    "ActionKind",
    "ActionResult",
    "Advisor",
    "Allocation",
    "Board",
    "Budget",
    "Choice",
    "Coached",
    "CoachedMatch",
    "Completion",
    "Contract",
    "Correction",
    "Example",
    "Fault",
    "GameFacade",
    "GameInfo",
    "JsonlSink",
    "LLMClient",
    "Manual",
    "Message",
    "Notes",
    "Number",
    "Observation",
    "Observer",
    "Offer",
    "Outcome",
    "Piece",
    "Plan",
    "Played",
    "Policy",
    "Prompt",
    "ProviderError",
    "ProviderTimeout",
    "Ranking",
    "Reading",
    "Refusal",
    "ReplaySink",
    "Rulebook",
    "Scene",
    "Setup",
    "SetupError",
    "Status",
    "Step",
    "StrategySpec",
    "Text",
    "Turn",
    "TurnMatch",
    "Verdict",
    "apply_posture",
    "apply_priority",
    "apply_workers",
    "clamp",
    "connect",
    "load_contract",
    "load_manual",
    "load_strategy",
    "publish",
    "read_plan",
]
