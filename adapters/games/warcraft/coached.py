"""Add a coach to an existing `openwar3.Bot`."""

import inspect
import logging
from collections.abc import Callable, Collection, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ....application.advisor import Advisor
from ....domain.advisor.contract import Contract
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import SetupError, unknown_name
from ....domain.frozen import JsonObject
from ....domain.observation import Observation
from ....games.rts import Event, Game
from ....ports.llm import LLMClient
from ...storage.contracts import contract_from
from .following import FIELDS, follow
from .observation import Observer
from .overrides import CommandFilter, Overrides

if TYPE_CHECKING:
    from ....games.rts import Bot as _Host
else:
    _Host = object  # the real base class is whichever `Bot` follows in the author's class

log = logging.getLogger("warcoach")

ACT_EVERY_SECONDS, FIGHT_EVERY_SECONDS = 2.0, 1.0
OBSERVE_EVERY_SECONDS = 4.0  # by a playbook, in the real game as in the simulated one
_UNSET = object()


class Coached(_Host):
    """A mixin that gives an OpenWar3 bot a coach: `class CoachedBot(Coached, MyBot)`.

    With no plan in force it gives no order, and holds none back. The attributes act alike in the
    real game and under any warcoach command, where flags such as `--contract` override them.

    Attributes:
        llm: The model, in the real game. Under a warcoach command it is that command's `--llm`.
        coach_contract: A shipped name, a `Contract`, or a path from the file that names it.
        coach_strategy: Your own words, for the prompt.
        follows: The fields that the mixin acts on. Read any other from `advice`.
        advice: The plan in force, or None.
        advisor: The `Advisor`, for `status`, `adopt`, `veto` and `publish`.
        observer: The `Observer` that the mixin's rules use.
        coach_advisor, coach_observer: The same two, for a bot that uses those names for its own.
    """

    llm: LLMClient | None = None
    coach_contract: Contract | str | PathLike[str] = "warcraft"
    coach_strategy = ""
    follows: Collection[str] = FIELDS

    advisor: Advisor
    observer: Observer
    advice: Plan | None = None
    coach_advisor: Advisor
    coach_observer: Observer

    _coach_folder = Path()
    _coach_is_hosted = False
    _coach_shared: Mapping[str, object] = {"advice": None}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        hooked = [base for base in cls.__mro__ if "on_tick" in vars(base)]
        if hooked[-1] is Coached and not all(issubclass(base, Coached) for base in hooked):
            raise SetupError(f"name Coached first, as in class {cls.__name__}(Coached, YourBot)")
        for field in cls.follows:
            if field not in FIELDS:
                raise SetupError(f"{cls.__name__}.follows: {unknown_name('field', field, FIELDS)}")
        if "coach_contract" in vars(cls) or cls._coach_folder == Path():
            cls._coach_folder = _folder_of(cls)

    def coach_facts(self, g: Game) -> JsonObject:
        """Override this to add facts to the view, such as what the bot is doing and waiting for."""
        inherited = getattr(super(), "coach_facts", None)
        return inherited(g) if inherited else {}

    def make_advisor(self, g: Game) -> Advisor:
        """Override this to choose a fixed interval, the deadline or a replay sink.

        A warcoach command takes the contract, strategy and interval from it, before `on_start`.
        """
        contract = contract_from(self.coach_contract, self._coach_folder)
        return Advisor(self.llm, contract, every=None, strategy=self.coach_strategy)

    def use_advisor(self, advisor: Advisor) -> None:
        """Called by a warcoach command, which ticks *advisor* itself and calls `on_advice`."""
        self.coach_advisor, self._coach_is_hosted = advisor, True
        self._coach_share("advisor", advisor)

    def on_start(self, g: Game) -> None:
        self.coach_observer = Observer(g)
        if not self._coach_is_hosted:
            self.coach_advisor = self.make_advisor(g)
            self.coach_advisor.set_observe_every(OBSERVE_EVERY_SECONDS)
            for name in ("on_tick", "on_event"):
                if not isinstance(hook := getattr(self, name), partial):  # from an earlier match
                    setattr(self, name, partial(self._coach_call, hook))
            if self.coach_advisor.status().state == "off":
                log.warning("%s has no coach. Set llm in its class.", type(self).__name__)
        self._coach_plan: Plan | None = None
        self._coach_share("observer", self.coach_observer)
        self._coach_share("advisor", self.coach_advisor)
        self._coach_share("advice", None)
        self._coach_filter = CommandFilter(g)
        self._coach_said: Plan | None = None
        self._coach_wants: list[str] = []
        self._coach_asked: Collection[str] = ()
        self._coach_acted = 0.0
        super().on_start(g)

    def on_event(self, g: Game, ev: Event) -> None:
        self.coach_observer.note(ev)
        super().on_event(g, ev)

    def on_tick(self, g: Game) -> None:
        self.coach_observer.tick()
        if (now := g.clock()) is not None:
            if not self._coach_is_hosted:
                self._tick_advisor(g, now)
            in_a_fight = self.coach_observer.memory.in_a_fight
            pause = FIGHT_EVERY_SECONDS if in_a_fight else ACT_EVERY_SECONDS
            if self._coach_plan is not None and not 0 <= now - self._coach_acted < pause - 0.01:
                for verdict in self._follow_plan(g, self._coach_plan):
                    self.coach_advisor.judge(verdict)
        super().on_tick(g)

    def on_advice(self, g: Game, plan: Plan | None) -> dict[str, bool | str | Verdict]:
        """Take up a new plan, or drop the last. Its answer is as `verdicts_in` reads it."""
        self._coach_plan = plan
        self._coach_share("advice", plan)
        memory = self.coach_observer.memory
        if plan is None:
            memory.leads = None
            self._coach_filter.set(Overrides())
            return {}
        # What has waited since the last plan goes first, or a code that is asked for again and
        # again would starve it.
        asked, waiting = plan.get("priority", ()), self._coach_wants
        fresh = [code for code in asked if code not in self._coach_asked or code in waiting]
        self._coach_wants, self._coach_asked = [*dict.fromkeys([*fresh, *asked])], asked
        if memory.expansion_is_done or plan.get("posture") != "expand":
            memory.expansion, memory.expansion_is_done = None, False
        verdicts = self._follow_plan(g, plan)
        return {v.field: v if v.under_way else v.adopted or v.reason for v in verdicts}

    def on_end(self, g: Game, reason: str) -> None:
        try:
            self._coach_filter.set(Overrides())
            super().on_end(g, reason)
        finally:
            if not self._coach_is_hosted:
                self.coach_advisor.close()

    def _coach_call(self, hook: Callable[..., None], *arguments: object) -> None:
        """The real game's runner survives a bot's exceptions, so only this tells the console."""
        try:
            hook(*arguments)
        except Exception as error:
            if type(error).__name__ != "FastLaneUnavailable":  # The SDK's, as the game closes.
                self.coach_advisor.note_error(error)
            raise

    def _coach_share(self, name: str, value: object) -> None:
        """Set the attribute *name*, unless the bot keeps something of its own there."""
        if getattr(self, name, _UNSET) is self._coach_shared.get(name, _UNSET):
            setattr(self, name, value)
            self._coach_shared = {**self._coach_shared, name: value}

    def _tick_advisor(self, g: Game, now: float) -> None:
        def observe() -> Observation:
            return self.coach_observer.observe().with_facts(self.coach_facts(g))

        if (plan := self.coach_advisor.tick(now, observe)) is not self._coach_said:
            self._coach_said = plan
            for verdict in verdicts_in(self.on_advice(g, plan), plan):
                self.coach_advisor.judge(verdict)

    def _follow_plan(self, g: Game, plan: Plan) -> Collection[Verdict]:
        self._coach_acted = g.clock() or 0.0
        followed = {field: plan[field] for field in self.follows if field in plan}
        if "priority" in followed:
            followed["priority"] = self._coach_wants
        commands, leads = self._coach_filter, "posture" in self.follows
        with commands.lifted():
            aim = not commands.bot_aims
            verdicts, overrides = follow(g, self.coach_observer, followed, aim=aim, may_lead=leads)
        commands.set(overrides)
        return verdicts.values()


def verdicts_in(answer: object, plan: Plan | None) -> list[Verdict]:
    """What `on_advice` answered: for each field, True, a reason to veto it, or a `Verdict`."""
    return [
        said
        if isinstance(said, Verdict)
        else Verdict(field, said is True, said if isinstance(said, str) else "")
        for field, said in (answer.items() if isinstance(answer, dict) else ())
        if plan and field in plan
    ]


def _folder_of(cls: type) -> Path:
    """Launchers load a bot's file without `sys.modules`, so ask the frame that defines *cls*."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") != cls.__module__:
        frame = frame.f_back
    return Path(frame.f_globals.get("__file__") or "").absolute().parent if frame else Path.cwd()
