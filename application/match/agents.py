"""An agent plays the served player's part in a match: through an advisor, or through a policy."""

from typing import Protocol

import attrs

from ...domain.advisor.plan import Plan
from ...domain.errors import SetupError
from ...domain.game import Step
from ...domain.llm.options import ModelOptions
from ...domain.replay.records import Header, PrefixRecord, Record
from ...ports.game import CoachedMatch
from ...ports.turns import TurnMatch
from ..advisor import Advisor
from ..policy import Policy
from ..recorder import WriteRecord
from ..sources import Link, ReplySource


class Agent(Protocol):
    """What `MatchRun` needs, whichever way the model takes part."""

    @property
    def subject(self) -> Advisor | Policy:
        """What talks to the model."""
        ...

    def advance(self) -> Step:
        """Play one step of the match."""
        ...


class AdvisorAgent:
    """Steps a coached match under the plan in force. With *only*, under that field of it."""

    def __init__(self, match: CoachedMatch, advisor: Advisor, only: str | None) -> None:
        self._match, self.subject, self._only = match, advisor, only
        self._narrowed: tuple[Plan | None, Plan | None] = None, None

    def advance(self) -> Step:
        match, advisor = self._match, self.subject
        step = match.step(self._narrow(advisor.tick(match.game_seconds, match.observe)))
        for verdict in step.verdicts:
            advisor.judge(verdict)
        return step

    def _narrow(self, plan: Plan | None) -> Plan | None:
        if self._only is None or plan is None:
            return plan
        # A game knows a new plan by its identity.
        if plan is not self._narrowed[0]:
            self._narrowed = plan, Plan({k: v for k, v in plan.items() if k == self._only})
        return self._narrowed[1]


class PolicyAgent:
    """Takes the served player's turns of a turn-based match, and lets the game take the rest."""

    def __init__(
        self,
        match: TurnMatch,
        source: ReplySource | None,
        options: ModelOptions,
        write: WriteRecord,
    ) -> None:
        self._match, self._write = match, write
        self.subject = Policy(None, match.rulebook, link=Link(source, options, self._write_prefix))

    def advance(self) -> Step:
        match = self._match
        if not match.awaits_actions:
            return match.advance()
        turn = self.subject.decide(match.observe())
        played = match.play(turn.actions)
        self._write(attrs.evolve(turn, game_seconds=match.game_seconds, results=played.results))
        if played.results[0].refused:
            # The match has not moved, so going on would ask the same question for ever.
            raise SetupError(
                f"the game refused {turn.actions[0]} ({played.results[0].reason}), though its "
                "rulebook offered it. Run warcoach.testing.check_game on the game."
            )
        return Step(events=played.events)

    def _write_prefix(self, record: Header | Record) -> None:
        """The turn itself is recorded once it has its results."""
        if isinstance(record, PrefixRecord):
            self._write(attrs.evolve(record, game_seconds=self._match.game_seconds))
