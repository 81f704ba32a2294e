"""Put a language model into a game bot safely, and measure whether it helps."""

from warcoach.adapters.storage.contracts import load_contract
from warcoach.adapters.storage.replay_file import JsonlSink
from warcoach.adapters.storage.strategies import load_manual, load_strategy
from warcoach.application.advisor import Advisor
from warcoach.application.policy import Policy
from warcoach.domain.clamp import clamp
from warcoach.domain.contract import Contract, Example
from warcoach.domain.errors import ProviderError, ProviderTimeout, SetupError
from warcoach.domain.exchange import Completion, Message, Prompt
from warcoach.domain.fields import Allocation, Choice, Notes, Number, Ranking, Text
from warcoach.domain.game import Board, GameInfo, Outcome, Piece, Scene, Setup, Step
from warcoach.domain.observation import Observation
from warcoach.domain.plan import Correction, Fault, Plan, Reading, Verdict
from warcoach.domain.policy.actions import Action, ActionResult, Offer, Played, Refusal
from warcoach.domain.policy.rulebook import ActionKind, Manual, Rulebook, Turn
from warcoach.domain.policy.strategy import StrategySpec
from warcoach.domain.reading import read_plan
from warcoach.domain.status import Status
from warcoach.ports.game import CoachedMatch, GameFacade
from warcoach.ports.llm import LLMClient
from warcoach.ports.replay import ReplaySink
from warcoach.ports.turns import TurnMatch

__all__ = [
    "Action",
    "ActionKind",
    "ActionResult",
    "Advisor",
    "Allocation",
    "Board",
    "Choice",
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
    "clamp",
    "load_contract",
    "load_manual",
    "load_strategy",
    "read_plan",
]
