"""Put a language model into a game bot safely, and measure whether it helps."""

import sys

# `python -m warcoach` searches the current folder first, where a file could pose as a library.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] in ("warcoach", "-mwarcoach"):
    sys.path[:] = sys.path if sys.flags.safe_path else sys.path[1:]

from importlib import import_module
from typing import TYPE_CHECKING

from warcoach.adapters.llm import Budget, connect
from warcoach.adapters.storage.contracts import load_contract
from warcoach.adapters.storage.replay_file import JsonlSink, read_replay
from warcoach.adapters.storage.strategies import load_manual, load_strategy
from warcoach.application.advisor import Advisor
from warcoach.domain.advisor.clamp import clamp
from warcoach.domain.advisor.contract import Contract, Example
from warcoach.domain.advisor.fields import Allocation, Choice, Notes, Number, Ranking, Text
from warcoach.domain.advisor.plan import Correction, Fault, Plan, Reading, Verdict
from warcoach.domain.advisor.playbook import Rule
from warcoach.domain.errors import (
    ProviderError,
    ProviderTimeout,
    ServerBlocked,
    ServerUnavailable,
    SetupError,
)
from warcoach.domain.game import Board, GameInfo, Outcome, Piece, Scene, Setup, Step
from warcoach.domain.llm.exchange import Completion, Message, Prompt, Reply
from warcoach.domain.llm.status import Status
from warcoach.domain.observation import Observation
from warcoach.domain.policy.actions import Action, ActionResult, Offer, Played, Refusal
from warcoach.domain.policy.rulebook import ActionKind, Lever, Manual, Rulebook, Turn
from warcoach.domain.policy.strategy import StrategySpec
from warcoach.domain.reading import read_plan
from warcoach.domain.replay.decisions import Decision
from warcoach.domain.replay.recording import Recording
from warcoach.domain.replay.records import Attempt, TurnRecord
from warcoach.domain.review import Finding, Review
from warcoach.ports.game import CoachedMatch, GameFacade
from warcoach.ports.llm import LLMClient
from warcoach.ports.replay import ReplaySink
from warcoach.ports.turns import TurnMatch

if TYPE_CHECKING:
    from warcoach import testing as testing
    from warcoach.adapters.games.warcraft.coached import (
        Coached,
        Observer,
        apply_posture,
        apply_priority,
        apply_workers,
    )
    from warcoach.adapters.library.compare import Comparison, compare
    from warcoach.adapters.library.learn import Learned, learn
    from warcoach.adapters.library.play import play
    from warcoach.adapters.library.review import review
    from warcoach.adapters.storage.live_publisher import Publication, publish
    from warcoach.application.match.run import MatchResult
    from warcoach.application.policy import Policy
    from warcoach.application.study.estimate import Estimate
    from warcoach.domain.study.summary import CellSummary, Effect, Summary
else:
    # A bot that only takes advice should not wait for these to load.
    _LAZY = {
        "adapters.library.compare": ["Comparison", "compare"],
        "adapters.library.learn": ["Learned", "learn"],
        "adapters.library.play": ["play"],
        "adapters.library.review": ["review"],
        "adapters.games.warcraft.coached": [
            *("Coached", "Observer", "apply_posture", "apply_priority", "apply_workers")
        ],
        "adapters.storage.live_publisher": ["Publication", "publish"],
        "application.match.run": ["MatchResult"],
        "application.policy": ["Policy"],
        "application.study.estimate": ["Estimate"],
        "domain.study.summary": ["CellSummary", "Effect", "Summary"],
    }

    def __getattr__(name):
        if name == "testing":
            return import_module("warcoach.testing")
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"warcoach.{module}"), name)
        raise AttributeError(f"module 'warcoach' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "Action",
    "ActionKind",
    "ActionResult",
    "Advisor",
    "Allocation",
    "Attempt",
    "Board",
    "Budget",
    "CellSummary",
    "Choice",
    "Coached",
    "CoachedMatch",
    "Comparison",
    "Completion",
    "Contract",
    "Correction",
    "Decision",
    "Effect",
    "Estimate",
    "Example",
    "Fault",
    "Finding",
    "GameFacade",
    "GameInfo",
    "JsonlSink",
    "LLMClient",
    "Learned",
    "Lever",
    "Manual",
    "MatchResult",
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
    "Publication",
    "Ranking",
    "Reading",
    "Recording",
    "Refusal",
    "ReplaySink",
    "Reply",
    "Review",
    "Rule",
    "Rulebook",
    "Scene",
    "ServerBlocked",
    "ServerUnavailable",
    "Setup",
    "SetupError",
    "Status",
    "Step",
    "StrategySpec",
    "Summary",
    "Text",
    "Turn",
    "TurnMatch",
    "TurnRecord",
    "Verdict",
    "apply_posture",
    "apply_priority",
    "apply_workers",
    "clamp",
    "compare",
    "connect",
    "learn",
    "load_contract",
    "load_manual",
    "load_strategy",
    "play",
    "publish",
    "read_plan",
    "read_replay",
    "review",
]
