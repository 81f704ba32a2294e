"""Play one match of any game, through an advisor or a policy, and record it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.fields import Text
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.game import GameInfo, Notice, Outcome, Setup, Step
from ...domain.llm.options import ModelOptions
from ...domain.llm.status import Status
from ...domain.replay.frames import FramePacker
from ...domain.replay.recording import Recording
from ...domain.replay.records import (
    EndRecord,
    EventRecord,
    FramesRecord,
    Header,
    InputsRecord,
    NoticeRecord,
    PrefixRecord,
    Record,
    StateRecord,
)
from ...domain.text import describe_error
from ...ports import ClosesOnExit
from ...ports.game import (
    BotMatch,
    CoachedMatch,
    GameFacade,
    Match,
    board_of,
    has,
    opened_match,
    scene_of,
)
from ...ports.llm import LLMClient
from ...ports.replay import ReplaySink
from ...ports.turns import TurnMatch
from ..advisor import Advisor
from ..policy import Policy
from ..recorder import Recorder, WriteRecord
from ..sources import Link, ReplySource, source_for

_TICKS_PER_HASH, _TURNS_PER_HASH = 100, 4
_SECONDS_PER_FRAME = 6.0
_FRAMES_PER_RECORD = 20
# Of the advisor, always off, of a bot that takes no advice.
_NO_ADVICE = Contract(name="none", fields={"none": Text()})


class AdvisorAgent:
    """Steps a coached match under the plan in force."""

    def __init__(self, match: CoachedMatch, advisor: Advisor) -> None:
        self._match, self.subject = match, advisor

    def advance(self) -> Step:
        match, advisor = self._match, self.subject
        step = match.step(advisor.tick(match.game_seconds, match.observe))
        for verdict in step.verdicts:
            advisor.judge(verdict)
        for traceback in reversed(step.errors):  # Show the first, which may cause the rest.
            advisor.note_error(traceback.rstrip().rpartition("\n")[2])
        for text in step.notices:
            if isinstance(text, Notice) and text.kind == "failure" and not match.outcome:
                advisor.note_stop(f"{text[:1].upper()}{text[1:]}.")
        return step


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


@attrs.frozen
class MatchResult:
    """How a match went, for the served player.

    Attributes:
        outcome: Who won, how, and by what margin.
        game_seconds: How long it lasted.
        state_hash: A hash of the game's final state. The same match gives the same hash.
        status: How the model did.
        errors: How many exceptions the users' bots raised.
        first_error: The traceback of the first.
        replay: The replay's file, if one was saved.
    """

    outcome: Outcome
    game_seconds: float
    state_hash: str
    status: Status = attrs.field(repr=False)
    errors: int = 0
    first_error: str | None = None
    replay: Path | None = None

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `warcoach play --json` prints them."""
        return {
            **attrs.asdict(self.outcome),
            "game_seconds": self.game_seconds,
            "state_hash": self.state_hash,
            "status": self.status.to_dict(),
            "errors": self.errors,
            "first_error": self.first_error,
            "replay": self.replay and str(self.replay),
        }


class MatchRun(ClosesOnExit):
    """A match that goes one step at a time.

    Args:
        game: The game.
        setup: A setup that the game has resolved.
        options: How the model takes part.
        source: Where its replies come from. With None the rules play alone.
        write: Takes the header, and then each record.
        header: What the header says besides, such as that the match is live.
        original: The replay that this match repeats or forks. Its contract is used.
        bots: With an *original*, whether the users' bots are "run", or their "recorded" commands
            stand in for them. A replay may come from anyone, so its code is not run unasked.
        departs_at: With an *original*, the decision from which this match may go another way.
        frames: Whether to record pictures too.
    """

    def __init__(
        self,
        game: GameFacade,
        setup: Setup,
        options: ModelOptions = ModelOptions(),
        source: ReplySource | None = None,
        write: WriteRecord | None = None,
        *,
        header: Header = Header(),
        original: Recording | None = None,
        bots: Literal["recorded", "run"] = "recorded",
        departs_at: int | None = None,
        frames: bool = True,
    ) -> None:
        self.tick = 0
        self.game_seconds = 0.0  # of the latest record
        self.errors = 0
        self.first_error: str | None = None
        self._write = write
        inputs = original.inputs if original and bots == "recorded" else None
        with ExitStack() as opened:
            self.match = match = opened.enter_context(opened_match(game.start(setup, inputs)))
            header = attrs.evolve(
                header,
                game_version=game.info.version,
                view_version=game.info.view_version,
                setup=setup,
            )
            self.agent, header = self._agent(game.info, source, options, header, original)
            outdated = original and original.is_outdated(game.info.view_version)
            if original and outdated and isinstance(self.agent.subject, Advisor):
                self.agent.subject.follow(*original.scripts(departs_at))
                header = attrs.evolve(header, as_recorded=True)
            opened.callback(self.agent.subject.close)
            self._steps_per_hash = header.steps_per_hash or 1
            drawn = write and frames and has(match, "scene")
            self._frames = _FrameRecorder(match, self._record) if drawn else None
            if write:
                write(header)
            self._opened = opened.pop_all()

    def _agent(
        self,
        info: GameInfo,
        source: ReplySource | None,
        options: ModelOptions,
        header: Header,
        original: Recording | None,
    ) -> tuple[AdvisorAgent | PolicyAgent, Header]:
        # The heuristic is the default, so where it has nothing to play the rules play alone.
        match, by_playbook = self.match, options.llm == "heuristic" and not original
        if isinstance(match, TurnMatch):
            if options.contract:
                raise SetupError(
                    "this game is played in turns, so it has a manual and no contract."
                )
            manual, steps = match.rulebook.manual.name, _TURNS_PER_HASH
            agent = PolicyAgent(match, None if by_playbook else source, options, self._record)
            return agent, attrs.evolve(header, options=options, manual=manual, steps_per_hash=steps)
        if not isinstance(match, CoachedMatch):
            raise SetupError(f"{type(match).__name__} is neither a CoachedMatch nor a TurnMatch")
        if original:
            steps = original.header.steps_per_hash or _TICKS_PER_HASH
            options = attrs.evolve(options, contract=original.contract)
        else:
            steps, options = _TICKS_PER_HASH, options_in(match, options)
        if by_playbook and options.observe_every is None:
            options = options.at_once(info.observe_every)
        if not options.contract or (by_playbook and not options.contract.has_heuristic):
            source = None
        link = Link(source, options, self._record)
        advisor = Advisor(
            None, options.contract or _NO_ADVICE, observe_every=info.observe_every, link=link
        )
        if isinstance(match, BotMatch):
            match.attach(advisor)
        return AdvisorAgent(match, advisor), attrs.evolve(
            header,
            options=attrs.evolve(options, contract=None),
            contract=advisor.contract.to_dict() if source else None,
            steps_per_hash=steps,
        )

    def step(self) -> None:
        match = self.match
        if self._write and self.tick % self._steps_per_hash == 0:
            self._record(StateRecord(game_seconds=match.game_seconds, hash=match.state_hash()))
        if self._frames and match.game_seconds >= self._frames.due_at:
            self._frames.add()
        step = self.agent.advance()
        if step.inputs is not None:
            self._record(InputsRecord(game_seconds=match.game_seconds, inputs=step.inputs))
        for text in step.events:
            self._record(EventRecord(game_seconds=match.game_seconds, text=text))
        for text in step.notices:
            kind = text.kind if isinstance(text, Notice) else "note"
            self._record(NoticeRecord(game_seconds=match.game_seconds, text=str(text), kind=kind))
        if step.errors:
            self.errors += len(step.errors)
            self.first_error = self.first_error or step.errors[0]
        self.tick += 1

    def finish(
        self, speed: float | None = None, watch: Callable[[], None] | None = None
    ) -> MatchResult:
        """Play to the end: at *speed* times real time, or with None as fast as it goes.

        *watch* is called before each step.
        """
        match = self.match
        started, first_second = time.perf_counter(), match.game_seconds
        while (outcome := match.outcome) is None:
            if watch:
                watch()
            self.step()
            if speed is not None:
                due = started + (match.game_seconds - first_second) / speed
                time.sleep(max(0.0, due - time.perf_counter()))
        if self._frames:
            self._frames.add(last=True)
        seconds, state_hash, status = float(match.game_seconds), match.state_hash(), self.status()
        ending = {**attrs.asdict(outcome), "state_hash": state_hash, "status": status.to_dict()}
        self._record(EndRecord(game_seconds=seconds, **ending))
        return MatchResult(outcome, seconds, state_hash, status, self.errors, self.first_error)

    def status(self) -> Status:
        return self.agent.subject.status()

    def _record(self, record: Header | Record) -> None:
        if self._write and isinstance(record, Record):
            self.game_seconds = float(record.game_seconds)
            self._write(attrs.evolve(record, tick=self.tick, game_seconds=self.game_seconds))

    def close(self) -> None:
        self._opened.close()


def options_in(match: CoachedMatch, options: ModelOptions) -> ModelOptions:
    """*options*, filled in from the match's bot. Their contract is None if it takes no advice."""
    if match.contract is None:
        return attrs.evolve(options, contract=None)
    own = (match.coach_options if isinstance(match, BotMatch) else None) or ModelOptions()
    return options.over(attrs.evolve(own, contract=match.contract))


def contract_in(game: GameFacade, setup: Setup, options: ModelOptions) -> Contract | None:
    """The contract that a match of the resolved *setup* would have, if it takes advice."""
    with opened_match(game.start(setup)) as match:
        return options_in(match, options).contract if isinstance(match, CoachedMatch) else None


class _FrameRecorder:
    """Records a picture now and then, or at every turn. One that fails ends them, not the match."""

    def __init__(self, match: Match, write: WriteRecord) -> None:
        self.due_at = 0.0
        self._match, self._write = match, write
        self._gap = 0.0 if isinstance(match, TurnMatch) else _SECONDS_PER_FRAME
        self._packer: FramePacker | None = None
        self._count = 0

    def add(self, *, last: bool = False) -> None:
        match, now = self._match, self._match.game_seconds
        if self.due_at == float("inf"):
            return
        self.due_at, self._count = now + self._gap - 1e-6, self._count + 1
        try:
            self._packer = self._packer or FramePacker(board_of(match))
            self._packer.add(now, scene_of(match))
            if last or self._count % _FRAMES_PER_RECORD == 0:
                self._write(FramesRecord(game_seconds=now, data=self._packer.take()))
        except Exception as error:
            self.due_at = float("inf")
            text = f"the match cannot be drawn: {describe_error(error)}"
            self._write(NoticeRecord(game_seconds=now, text=text))


def play(
    game: GameFacade,
    setup: Setup,
    llm: LLMClient | None = None,
    options: ModelOptions = ModelOptions(),
    sink: ReplaySink | None = None,
    speed: float | None = None,
) -> MatchResult:
    """Play a whole match: headless, or live at *speed* times real time."""
    write = None if sink is None else Recorder(sink).write
    setup, live = game.resolve(setup), speed is not None
    source = source_for(llm, None if live else options.latency)
    with MatchRun(game, setup, options, source, write, header=Header(live=live)) as run:
        return run.finish(speed)
