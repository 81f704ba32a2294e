"""A seat is the served player's place in a match: it joins the game to its model."""

from collections.abc import Callable
from typing import Protocol

import attrs

from ...domain.advisor.plan import Plan
from ...domain.frozen import JsonObject
from ...domain.game import Step
from ...domain.model.options import ModelOptions
from ...domain.model.status import Status
from ...domain.replay.recording import Recording
from ...ports.game import CoachedMatch
from ...ports.llm import LLMClient
from ..advisor import courier_for
from ..coach import Coach
from ..sources import Courier, RecordedCourier


@attrs.frozen(kw_only=True)
class Counsel:
    """Where replies come from: a client, or a recording of one. With neither, rules play alone.

    *live* asks in the background, as play in real time needs. A *courier* carries a coached
    match's requests in place of the usual one, as in a fork.
    """

    model_options: ModelOptions = ModelOptions()
    llm: LLMClient | None = None
    live: bool = False
    recording: Recording | None = None
    courier: Courier | None = None


class Agent(Protocol):
    @property
    def details(self) -> JsonObject:
        """What the replay's header needs, to seat the same player again."""
        ...

    @property
    def steps_per_hash(self) -> int: ...

    def advance(self) -> Step:
        """Play one step of the match."""
        ...

    def status(self) -> Status: ...

    def close(self) -> None: ...


class AdvisorAgent:
    steps_per_hash = 25

    def __init__(
        self, match: CoachedMatch, counsel: Counsel, record: Callable[[JsonObject], None]
    ) -> None:
        self._match = match
        self._coach = _coach(match, counsel, record)
        self._only = counsel.model_options.only
        self._narrowed: tuple[Plan | None, Plan | None] = None, None
        self.details: JsonObject = {"contract": self._coach and self._coach.contract.to_dict()}

    def advance(self) -> Step:
        match, coach = self._match, self._coach
        if coach is None:
            return match.step(None)
        step = match.step(self._narrow(coach.tick(match.game_seconds, match.observe)))
        for verdict in step.verdicts:
            coach.judge(verdict)
        return step

    def _narrow(self, plan: Plan | None) -> Plan | None:
        if self._only is None or plan is None:
            return plan
        # A game knows a new plan by its identity.
        if plan is not self._narrowed[0]:
            self._narrowed = plan, Plan({k: v for k, v in plan.items() if k == self._only})
        return self._narrowed[1]

    def status(self) -> Status:
        return self._coach.status() if self._coach else Status()

    def last_exchange(self) -> Status:
        return self._coach.last_exchange() if self._coach else Status()

    def close(self) -> None:
        if self._coach:
            self._coach.close()


def _coach(
    match: CoachedMatch, counsel: Counsel, record: Callable[[JsonObject], None]
) -> Coach | None:
    model_options, recording = counsel.model_options, counsel.recording
    if recording is None:
        contract = match.contract
        courier = contract and (
            counsel.courier or courier_for(counsel.llm, model_options, live=counsel.live)
        )
    else:
        contract = recording.contract
        courier = RecordedCourier(
            (record["game_seconds"], recording.reply_in(record))
            for record in recording.of_type("reply")
        )
    if not contract or not courier:
        return None
    return Coach(
        courier,
        contract,
        every=model_options.every,
        strategy=model_options.strategy.text,
        sample=model_options.sample,
        record=record,
    )
