"""Add a coach to an existing `openwar3.Bot`."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ....application.advisor import Advisor
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import SetupError, unknown_name
from ....games.rts import Event, Game
from ....ports.llm import LLMClient
from .contract import warcraft_contract
from .following import apply_posture, apply_priority, apply_workers
from .holdings import Holdings
from .observation import Observer
from .offers import expansion_code

if TYPE_CHECKING:
    from ....games.rts import Bot as _Host
else:
    _Host = object  # the real base class is whichever `Bot` follows in the author's class

__all__ = ["Coached", "Observer", "apply_posture", "apply_priority", "apply_workers"]

FIELDS = ("workers", "priority", "posture")
ACT_EVERY_SECONDS = 2.0


class Coached(_Host):
    """Name it before the bot: `class CoachedBot(Coached, MyBot)`.

    In the real game it asks `llm` in the background. Under `warcoach play --bot` the advice comes
    from that command's `--llm`. With no plan in force it gives no order.

    `follows` names the fields that it acts on; the bot can read the others from `self.advice`.
    """

    llm: LLMClient | None = None
    coach_strategy = ""
    follows: Collection[str] = FIELDS

    advisor: Advisor
    observer: Observer
    advice: Plan | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        hooked = [base for base in cls.__mro__ if "on_tick" in vars(base)]
        if hooked[-1] is Coached and not all(issubclass(base, Coached) for base in hooked):
            raise SetupError(f"name Coached first, as in class {cls.__name__}(Coached, YourBot)")
        for field in cls.follows:
            if field not in FIELDS:
                raise SetupError(f"{cls.__name__}.follows: {unknown_name('field', field, FIELDS)}")

    def make_advisor(self, g: Game) -> Advisor:
        """Override this to choose the interval, the deadline, the contract or a replay sink.

        In a match that warcoach runs, this advisor is off, and the command's flags choose those.
        """
        return Advisor(self.llm, warcraft_contract(), strategy=self.coach_strategy)

    def on_start(self, g: Game) -> None:
        self.observer = Observer(g)
        self.advisor = self.make_advisor(g)
        self.advice = None
        self._coach_said: Plan | None = None
        self._coach_wants: list[str] = []
        self._coach_acted = 0.0
        super().on_start(g)

    def on_event(self, g: Game, ev: Event) -> None:
        self.observer.note(ev)
        super().on_event(g, ev)

    def on_tick(self, g: Game) -> None:
        self.observer.tick()
        if (now := g.clock()) is not None:
            plan = self.advisor.tick(now, self.observer.observe)
            if plan is not self._coach_said:
                self._coach_said = plan
                for field, said in self.on_advice(g, plan).items():
                    if said is True:
                        self.advisor.adopt(field)
                    else:
                        self.advisor.veto(field, str(said))
            elif self.advice is not None and not 0 <= now - self._coach_acted < ACT_EVERY_SECONDS:
                self._follow_plan(g, self.advice)
        super().on_tick(g)

    def on_advice(self, g: Game, plan: Plan | None) -> dict[str, bool | str]:
        """Take up a new plan, or drop a stale one. Answers True, or a reason, for each field."""
        self.advice = plan
        if plan is None:
            return {}
        self._coach_wants = list(plan.get("priority", ()))
        if plan.get("posture") == "expand" and (race := Holdings(g).race):
            code = expansion_code(race)
            if code not in (*self._coach_wants, *plan.get("avoid", ())):
                self._coach_wants.insert(0, code)
        return {
            v.field: v.adopted or v.reason for v in self._follow_plan(g, plan) if v.field in plan
        }

    def on_end(self, g: Game, reason: str) -> None:
        try:
            super().on_end(g, reason)
        finally:
            self.advisor.close()

    def _follow_plan(self, g: Game, plan: Plan) -> list[Verdict]:
        verdicts = []
        self._coach_acted = g.clock() or 0.0
        observer, own = self.observer, Holdings(g)
        if "posture" in self.follows and "posture" in plan:
            verdicts.append(apply_posture(g, observer, plan["posture"], own))
        if "workers" in self.follows and "workers" in plan:
            verdicts.append(apply_workers(g, observer, plan["workers"], own))
        # Last, so that the order to build is the one that its worker keeps.
        if "priority" in self.follows and self._coach_wants:
            verdicts.append(apply_priority(g, observer, self._coach_wants, own))
        return verdicts
