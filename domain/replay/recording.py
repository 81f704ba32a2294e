"""A replay that has been read."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import attrs

from ..advisor.contract import Contract
from ..advisor.plan import Plan, Reading
from ..advisor.prompt import Prompter
from ..advisor.state import Script
from ..errors import SetupError
from ..frozen import Json, freeze_object
from ..game import Setup
from ..llm.exchange import Message
from ..llm.options import ModelOptions
from .decisions import Decision, decisions_in
from .records import (
    ArenaEndRecord,
    EndRecord,
    ForbiddenRecord,
    Header,
    InputsRecord,
    PlaybookRecord,
    Record,
    TurnRecord,
)

R = TypeVar("R", bound=Record)


@attrs.frozen
class Recording:
    """A replay, as far as it could be read.

    Attributes:
        source: Its name in messages: usually the file's path.
        header: The setup, the model's options and the contract.
        records: All that follows the header, in order.
        damage: Why the records stop early, or None if the whole file was read.
    """

    source: str
    header: Header
    records: Sequence[Record] = attrs.field(repr=False)
    damage: str | None = None

    def decisions(self) -> list[Decision]:
        """Each request of the advisor, or each turn of the policy, in order."""
        return decisions_in(self.records)

    @cached_property
    def playbook(self) -> "Recording":
        """Only what a playbook did beneath the model. It has no records if none played."""
        return attrs.evolve(self, records=[one.record for one in self.of_type(PlaybookRecord)])

    def of_type(self, kind: type[R]) -> list[R]:
        """The records of one class, such as `EventRecord`."""
        return [record for record in self.records if isinstance(record, kind)]

    @property
    def end(self) -> EndRecord | ArenaEndRecord | None:
        """How the match ended, or None if the replay stops before that."""
        last = self.records[-1] if self.records else None
        return last if isinstance(last, EndRecord | ArenaEndRecord) else None

    @property
    def setup(self) -> Setup:
        """The resolved setup. Raises SetupError for the record of an embedded advisor or policy."""
        if self.header.setup is None:
            raise SetupError(f"{self.source}: holds a model's decisions, but no match to repeat.")
        return self.header.setup

    @property
    def options(self) -> ModelOptions:
        """How the model took part. Raises SetupError for an Arena match."""
        if self.header.arena:
            raise SetupError(f"{self.source}: is an Arena match, which has no model's decisions.")
        return self.header.options or ModelOptions(strategy=self.header.strategy or "")

    @property
    def had_model(self) -> bool:
        """Whether anything but the rules was there to ask."""
        turns = self.of_type(TurnRecord)
        return bool(self.header.contract) or any(turn.source != "rules" for turn in turns)

    @property
    def inputs(self) -> Mapping[int, Json]:
        """What entered the game from outside its seed, by tick."""
        return {record.tick or 0: record.inputs for record in self.of_type(InputsRecord)}

    @cached_property
    def contract(self) -> Contract | None:
        """The advisor's contract as it was then, or None if nothing advised."""
        declared = self.header.contract
        return Contract.from_stored(declared, f"{self.source}: contract") if declared else None

    def is_outdated(self, view_version: str) -> bool:
        """Whether an advisor of today, shown this version of the view, might decide otherwise."""
        return bool(self.header.as_recorded) or self.header.view_version != view_version

    def scripts(self, departs_at: int | None = None) -> tuple[Script, Script]:
        """What its advisor and any playbook beneath did, until a fork *departs_at* a decision."""
        script = self._script(departs_at)
        return script, attrs.evolve(self.playbook._script(None), until=script.until)

    def _script(self, departs_at: int | None) -> Script:
        decisions = {one.number: one for one in self.decisions()}
        readings = {
            number: Reading(
                None if one.plan is None else Plan(freeze_object(one.plan)), tuple(one.corrections)
            )
            for number, one in decisions.items()
            if number < (departs_at or math.inf)
        }
        return Script(
            {one.asked_at for one in decisions.values()},
            readings,
            {record.game_seconds: record.plan for record in self.of_type(ForbiddenRecord)},
            decisions[departs_at].asked_at if departs_at in decisions else math.inf,
        )

    def prefix(self, decision: Decision) -> Sequence[Message] | None:
        """The messages before a decision's view, or None if this release words them otherwise.

        An advisor's replay holds its contract and strategy, not the text that comes of them.
        """
        if self._prompter is None or decision.observation is None:
            return decision.prefix
        if self._prompter.version != decision.prompt_version:
            return None
        return self._prompter.prompt(decision.observation).messages[:-1]

    @cached_property
    def _prompter(self) -> Prompter | None:
        return Prompter(self.contract, self.options.strategy.text) if self.contract else None
