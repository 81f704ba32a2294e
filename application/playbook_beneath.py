"""With `playbook_plays`, the playbook goes on playing beneath a model, which only overrides it.

A second advisor plays it, so that a silent model leaves the very game of `heuristic`.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs

from ..domain.advisor.contract import Contract
from ..domain.advisor.fields import Counts
from ..domain.advisor.plan import Plan
from ..domain.llm.exchange import Completion, Reply
from ..domain.observation import Observation
from ..domain.replay.records import (
    AskRecord,
    Header,
    PlaybookRecord,
    Record,
    ReplyRecord,
    VerdictRecord,
)
from .sources import Deliver, Link, ReplySource, Request

if TYPE_CHECKING:
    from .advisor import Advisor


class PlaybookBeneath:
    """Joins a model's plan with that of the *advisor* that plays the playbook of *contract*."""

    def __init__(self, advisor: "Advisor", contract: Contract) -> None:
        self.advisor, self._contract = advisor, contract
        self._advice: Plan | None = None
        self._plan: Plan | None = None
        self._joined: Plan | None = None

    def tick(
        self, now: float, observe: Callable[[], Observation], plan: Plan | None
    ) -> Plan | None:
        """The model's *plan* over the playbook's. It stays one object until there is news."""
        advice = self.advisor.tick(now, observe)
        if plan is self._plan and advice is self._advice:
            return self._joined
        if not (fields := self._contract.advice_in(plan or {})):
            self._joined = advice
        elif plan is not self._plan or advice != self._advice:
            self._joined = self._contract.overridden(advice or {}, plan or {})
        for name in fields:
            if advice and name in advice and not self.shares(name):
                self.advisor.veto(name, "the model overrides it")
        self._advice, self._plan = advice, plan
        return self._joined

    def shares(self, field: str) -> bool:
        """Whether the playbook keeps a part in *field* when the model sets it too."""
        return isinstance(self._contract.fields[field], Counts)


def link_beneath(model: Link, observe_every: float) -> Link:
    """For the playbook's advisor. Its records go among the *model*'s, as `PlaybookRecord`s."""

    def write(record: Header | Record) -> None:
        if isinstance(record, AskRecord | ReplyRecord | VerdictRecord):
            model.write(PlaybookRecord(game_seconds=record.game_seconds, record=record))

    options = attrs.evolve(model.options.at_once(observe_every), only=None)
    return Link(PlaybookSource(), options, write)


class PlaybookSource(ReplySource):
    """Answers as the `heuristic` client does, for a contract that allows silence."""

    def send(self, request: Request, deliver: Deliver) -> None:
        deliver(Reply(completion=Completion(request.prompt.playbook_reply or "")), -math.inf)
