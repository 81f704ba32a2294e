"""Put a language model into a game bot safely, and measure whether it helps."""

import sys

# `python -m warcoach` searches the current folder first, where a file could pose as a library.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] in ("warcoach", "-mwarcoach"):
    sys.path[:] = sys.path if sys.flags.safe_path else sys.path[1:]

import dis
from importlib import import_module
from typing import TYPE_CHECKING

# The public names. Editors and type checkers read these imports; Python runs each on first use.
if TYPE_CHECKING:
    # isort: off
    from . import testing as testing
    from .adapters.games.warcraft.coached import Coached as Coached
    from .adapters.games.warcraft.following import (
        apply_keep as apply_keep,
        apply_posture as apply_posture,
        apply_priority as apply_priority,
        apply_workers as apply_workers,
    )
    from .adapters.games.warcraft.observation import Observer as Observer
    from .adapters.library.arena import arena_join as arena_join, arena_match as arena_match
    from .adapters.library.compare import Comparison as Comparison, compare as compare
    from .adapters.library.compile import compile as compile
    from .adapters.library.stored import console as console
    from .adapters.library.doctor import doctor as doctor
    from .adapters.library.stored import export as export
    from .adapters.library.fork import Forked as Forked, fork as fork
    from .adapters.library.ladder import (
        arena_host as arena_host,
        arena_ladder as arena_ladder,
        arena_standings as arena_standings,
        arena_token as arena_token,
    )
    from .adapters.library.tune import Tuned as Tuned, tune as tune
    from .adapters.library.learn import Learned as Learned, learn as learn
    from .adapters.library.play import play as play
    from .adapters.library.stored import replay as replay
    from .adapters.library.stored import Report as Report, report as report
    from .adapters.library.review import review as review
    from .adapters.library.sweep import sweep as sweep
    from .adapters.llm import Budget as Budget, Endpoint as Endpoint, connect as connect
    from .adapters.storage.contracts import load_contract as load_contract
    from .adapters.storage.live import Publication as Publication, publish as publish
    from .adapters.storage.replay_file import JsonlSink as JsonlSink, read_replay as read_replay
    from .adapters.storage.strategies import (
        load_manual as load_manual,
        load_strategy as load_strategy,
    )
    from .application.advisor import Advisor as Advisor
    from .application.doctor import Diagnosis as Diagnosis
    from .application.match.run import MatchResult as MatchResult
    from .application.policy import Policy as Policy
    from .application.study.checks import Estimate as Estimate
    from .application.study.run import StudyResult as StudyResult
    from .application.watcher import Watcher as Watcher
    from .domain.advisor.clamp import clamp as clamp
    from .domain.advisor.contract import Contract as Contract
    from .domain.advisor.declaration import Example as Example
    from .domain.advisor.facts import Fact as Fact
    from .domain.advisor.fields import (
        Allocation as Allocation,
        Choice as Choice,
        Counts as Counts,
        Notes as Notes,
        Number as Number,
        Ranking as Ranking,
        Text as Text,
    )
    from .domain.advisor.plan import (
        Correction as Correction,
        Fault as Fault,
        Plan as Plan,
        Reading as Reading,
        Verdict as Verdict,
    )
    from .domain.advisor.playbook import Rule as Rule
    from .domain.advisor.playbook import Suggestion as Suggestion
    from .domain.errors import (
        MatchCrashed as MatchCrashed,
        ProviderError as ProviderError,
        ProviderTimeout as ProviderTimeout,
        ServerBlocked as ServerBlocked,
        ServerUnavailable as ServerUnavailable,
        SetupError as SetupError,
    )
    from .domain.game import (
        Board as Board,
        GameInfo as GameInfo,
        Outcome as Outcome,
        Piece as Piece,
        Scene as Scene,
        Setup as Setup,
        Step as Step,
    )
    from .domain.llm.exchange import (
        Completion as Completion,
        Message as Message,
        Prompt as Prompt,
        Reply as Reply,
    )
    from .domain.llm.status import Status as Status
    from .domain.observation import Observation as Observation
    from .domain.policy.actions import (
        Action as Action,
        ActionResult as ActionResult,
        Offer as Offer,
        Played as Played,
        Refusal as Refusal,
    )
    from .domain.policy.rulebook import (
        ActionKind as ActionKind,
        Lever as Lever,
        Manual as Manual,
        Rulebook as Rulebook,
        Turn as Turn,
    )
    from .domain.policy.strategy import StrategySpec as StrategySpec
    from .domain.reading import read_plan as read_plan
    from .domain.replay.decisions import Decision as Decision
    from .domain.replay.recording import Recording as Recording
    from .domain.replay.records import Attempt as Attempt, TurnRecord as TurnRecord
    from .domain.review.match import Details as Details, Finding as Finding, Review as Review
    from .domain.review.study import StudyReview as StudyReview
    from .domain.study.summary import (
        CellSummary as CellSummary,
        Effect as Effect,
        Summary as Summary,
    )
    from .ports.game import CoachedMatch as CoachedMatch, GameFacade as GameFacade
    from .ports.llm import LLMClient as LLMClient
    from .ports.replay import ReplaySink as ReplaySink
    from .ports.turns import TurnMatch as TurnMatch
else:

    def _declared(code):
        """Each name above, with its module. From the bytecode: a frozen program has no source."""
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME":
                module = step.argval
            elif step.opname == "IMPORT_FROM" and "." in module:  # not typing or importlib
                yield step.argval, module

    _MODULES = dict(_declared(sys._getframe().f_code))
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name in ("adapters", "testing"):
            return import_module(f"{__name__}.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return value

    def __dir__():
        return __all__
