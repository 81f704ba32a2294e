"""Play one match of any game, and record it."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Self

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.game import Outcome, Setup
from ...domain.model.status import Status
from ...domain.replay.recording import header
from ...domain.structuring import unstructure
from ...ports.game import CoachedMatch, GameFacade, Match
from ...ports.replay import ReplaySink
from ...ports.turns import TurnMatch
from ..recorder import Recorder
from .agents import AdvisorAgent, Agent, Counsel
from .turns import PolicyAgent


@attrs.frozen
class MatchResult:
    outcome: Outcome
    game_seconds: float
    state_hash: str
    status: Status
    errors: int = 0
    first_error: str | None = None

    def to_dict(self) -> JsonObject:
        return {
            **attrs.asdict(self.outcome),
            "game_seconds": self.game_seconds,
            "state_hash": self.state_hash,
            "status": self.status.to_dict(),
        }


class MatchRun:
    """A match that goes one step at a time. *setup* is resolved."""

    def __init__(
        self, game: GameFacade, setup: Setup, counsel: Counsel, sink: ReplaySink | None = None
    ) -> None:
        self.tick = 0
        self.errors = 0
        self.first_error: str | None = None
        self._recorder = None if sink is None else Recorder(sink)
        inputs = counsel.recording.inputs if counsel.recording else None
        with ExitStack() as opened:
            self.match = opened.enter_context(closing(game.start(setup, inputs)))
            self.agent = opened.enter_context(closing(self._agent(counsel)))
            if self._recorder:
                self._recorder.write(
                    header(
                        game_version=game.info.version,
                        setup=unstructure(setup),
                        coaching=unstructure(counsel.model_options),
                        live=counsel.live,
                        **self.agent.details,
                    )
                )
            self._opened = opened.pop_all()

    def _agent(self, counsel: Counsel) -> Agent:
        if isinstance(self.match, CoachedMatch):
            return AdvisorAgent(self.match, counsel, self._record)
        if isinstance(self.match, TurnMatch):
            return PolicyAgent(self.match, counsel, self._record)
        raise SetupError(f"{type(self.match).__name__} is neither a CoachedMatch nor a TurnMatch")

    def step(self) -> None:
        if self._recorder and self.tick % self.agent.steps_per_hash == 0:
            self._record({"t": "state", "hash": self.match.state_hash()})
        step = self.agent.advance()
        if step.inputs is not None:
            self._record({"t": "inputs", "inputs": step.inputs})
        for text in step.events:
            self._record({"t": "event", "text": text})
        for text in step.notices:
            self._record({"t": "notice", "text": text})
        if step.errors:
            self.errors += len(step.errors)
            self.first_error = self.first_error or step.errors[0]
        self.tick += 1

    def finish(
        self, speed: float | None = None, watch: Callable[[Match], None] | None = None
    ) -> MatchResult:
        """Play to the end: at *speed* times real time, or with None as fast as it goes.

        *watch* sees the match before each step.
        """
        started, first_second = time.monotonic(), self.match.game_seconds
        while (outcome := self.match.outcome) is None:
            if watch:
                watch(self.match)
            self.step()
            if speed is not None:
                due = started + (self.match.game_seconds - first_second) / speed
                time.sleep(max(0.0, due - time.monotonic()))
        result = MatchResult(
            outcome,
            self.match.game_seconds,
            self.match.state_hash(),
            self.agent.status(),
            self.errors,
            self.first_error,
        )
        self._record({"t": "end", **result.to_dict()})
        return result

    def _record(self, record: JsonObject) -> None:
        if self._recorder:
            stamp = {"t": record["t"], "tick": self.tick, "game_seconds": self.match.game_seconds}
            self._recorder.write({**stamp, **record})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()


def play(
    game: GameFacade,
    setup: Setup,
    counsel: Counsel,
    sink: ReplaySink | None = None,
    speed: float | None = None,
) -> MatchResult:
    with MatchRun(game, game.resolve(setup), counsel, sink) as run:
        return run.finish(speed)
