"""Put a language model into a game bot safely, and measure whether it helps."""

from warcoach.adapters.storage.contracts import load_contract
from warcoach.adapters.storage.replay_file import JsonlSink
from warcoach.application.advisor import Advisor
from warcoach.domain.clamp import clamp
from warcoach.domain.contract import Contract, Example
from warcoach.domain.errors import ProviderError, ProviderTimeout, SetupError
from warcoach.domain.exchange import Completion, Message, Prompt
from warcoach.domain.fields import Allocation, Choice, Notes, Number, Ranking, Text
from warcoach.domain.game import Board, GameInfo, Outcome, Piece, Scene, Setup, Step
from warcoach.domain.observation import Observation
from warcoach.domain.plan import Correction, Fault, Plan, Reading, Verdict
from warcoach.domain.reading import read_plan
from warcoach.domain.status import Status
from warcoach.ports.game import CoachedMatch, GameFacade
from warcoach.ports.llm import LLMClient
from warcoach.ports.replay import ReplaySink

__all__ = [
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
    "Message",
    "Notes",
    "Number",
    "Observation",
    "Outcome",
    "Piece",
    "Plan",
    "Prompt",
    "ProviderError",
    "ProviderTimeout",
    "Ranking",
    "Reading",
    "ReplaySink",
    "Scene",
    "Setup",
    "SetupError",
    "Status",
    "Step",
    "Text",
    "Verdict",
    "clamp",
    "load_contract",
    "read_plan",
]
