"""A match with bot files, held in a process of its own and played from here, tick by tick.

The advisor stays here, with its client and its records. The bot gets a copy that follows it. A
study does without this: its whole match goes to such a process, which is quicker.
"""

import logging
import traceback
from contextlib import suppress
from functools import cached_property, partial, partialmethod
from logging.handlers import BufferingHandler
from typing import Any, cast

from ....application.advisor import Advisor
from ....application.sources import Link, RecordedSource
from ....domain.advisor.contract import Contract
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import MatchCrashed, SetupError
from ....domain.game import Outcome, Setup, Step
from ....domain.llm.options import ModelOptions
from ....domain.text import describe_error
from ...processes.process import Process
from .match import NOTHING, RtsMatch
from .setups import resolve

log = logging.getLogger("warcoach")


class RemoteMatch:
    """An `RtsMatch` in another process. Any call may raise MatchCrashed."""

    game_seconds: float
    outcome: Outcome | None

    def __init__(self, setup: Setup) -> None:
        warm_up = partial(_warm_up, None if "map" in setup.files else setup.map)
        self._process = Process(_serve, for_match=True, terminal=True, warm_up=warm_up)
        self._advisor: Advisor | None = None
        self._plan: Plan | None = None
        self._sent_state: object = None
        try:
            self._call("start", setup)
        except BaseException:
            self._process.stop()
            raise

    @property
    def contract(self) -> Contract | None:
        return self.coach_options.contract if self.coach_options else None

    @cached_property
    def coach_options(self) -> ModelOptions | None:
        return cast("ModelOptions | None", self._call("coach_options"))

    def attach(self, advisor: Advisor) -> None:
        contract = advisor.options.contract or advisor.contract
        self._call("attach", advisor.status().state != "off", contract, advisor.options)
        self._advisor = advisor

    def step(self, plan: Plan | None) -> Step:
        # A game knows a new plan by its identity, so only a new one is sent.
        new, self._plan = [plan] * (plan is not self._plan), plan
        return self._call("step", *new) or NOTHING

    def close(self) -> None:
        try:
            with suppress(MatchCrashed):  # Whatever was wanted of the match has been had.
                self._call("close")
        finally:
            self._process.stop()

    def _call(self, name: str, *arguments: object) -> Any:
        advisor = self._advisor
        state, now = advisor.snapshot() if advisor else (None, 0.0)
        news, self._sent_state = None if state is self._sent_state else state, state
        answer = self._process.ask((name, arguments, news, now))
        result, self.game_seconds, self.outcome, verdicts, logged, title = answer
        for level, text in logged:
            log.log(level, "%s", text)
        if advisor:
            advisor.title = title
            for verdict in verdicts:
                advisor.judge(verdict)
        if isinstance(result, Exception):
            raise result
        return result

    observe = partialmethod(_call, "observe")
    state_hash = partialmethod(_call, "state_hash")
    reseed = partialmethod(_call, "reseed")
    board = partialmethod(_call, "board")
    scene = partialmethod(_call, "scene")
    import_path = partialmethod(_call, "import_path")


class _Served:
    """The other end of a `RemoteMatch`."""

    def __init__(self) -> None:
        self._match: Any = None
        self._advisor: Advisor | None = None
        self._plan: Plan | None = None
        self._verdicts: list[Verdict] = []
        self._log = BufferingHandler(capacity=10_000)
        # The advisor's copy would say again what the advisor says.
        self._log.addFilter(lambda record: record.module != "advisor")
        log.handlers, log.propagate = [self._log], False
        log.setLevel(logging.INFO)

    def answer(self, name: str, arguments: tuple[Any, ...], state: Any, now: float) -> object:
        if self._advisor:
            self._advisor.mirror(state, now)
        try:
            result = getattr(self if hasattr(self, name) else self._match, name)(*arguments)
        except SetupError as error:
            result = SetupError(str(error))
        except BaseException as error:
            result = MatchCrashed(f"{describe_error(error)}\n{traceback.format_exc(limit=-8)}")
        verdicts, self._verdicts = self._verdicts, []
        records, self._log.buffer = self._log.buffer, []
        logged = [(record.levelno, record.getMessage()) for record in records]
        moment = (self._match.game_seconds, self._match.outcome) if self._match else (0.0, None)
        return result, *moment, verdicts, logged, self._advisor and self._advisor.title

    def start(self, setup: Setup) -> None:
        self._match = RtsMatch(setup)

    def coach_options(self) -> object:
        return self._match.coach_options

    def attach(self, is_on: bool, contract: Contract, options: ModelOptions) -> None:
        source = RecordedSource(()) if is_on else None
        self._advisor = advisor = Advisor(None, contract, link=Link(source, options))
        self._match.attach(advisor)
        if note := advisor.on_verdict:

            def note_and_send(verdict: Verdict) -> None:
                note(verdict)
                self._verdicts.append(verdict)

            advisor.on_verdict = note_and_send

    def step(self, *new: Plan | None) -> Step | None:
        self._plan = new[0] if new else self._plan
        step: Step = self._match.step(self._plan)
        return None if step is NOTHING else step


def _warm_up(map_name: str | None) -> None:
    RtsMatch(resolve(Setup(game="rts", map=map_name))).coach_options  # noqa: B018


def _serve(connection: Any) -> None:
    served = _Served()
    while True:
        connection.send(served.answer(*connection.recv()))
