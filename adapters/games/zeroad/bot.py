"""The rules bot. It gives every order; a plan only biases it, a field at a time."""

from collections.abc import Mapping, Sequence

import attrs

from ....domain.advisor.plan import Plan, Verdict
from ....domain.frozen import JsonObject
from .army import ArmyControl, is_ready, is_threatened
from .build_order import SiteFinder, Spending, needs_house, usual_purchases
from .labour import WorkerAssignment, judge_shares, usual_shares
from .orders import Orders
from .view import Memory

# Slow or disruptive choices are made on one decision in this many.
_SLOW_BEAT = 3


@attrs.frozen
class BotStep:
    """What the bot decided in one step: commands, verdicts on the plan, and news."""

    commands: Sequence[JsonObject]
    verdicts: Sequence[Verdict]
    news: Sequence[str]


class ZeroAdBot:
    """The rules bot for 0 A.D."""

    def __init__(self, memory: Memory, find_site: SiteFinder) -> None:
        self._memory = memory
        self._find_site = find_site
        self.army = ArmyControl(memory)
        self._decisions = 0
        self._saving: Mapping[str, int] = {}
        self._no_site: dict[str, float] = {}
        self._plan: Plan | None = None
        self._owed: list[str] = []

    def decide(self, plan: Plan | None) -> BotStep:
        memory, view, orders = self._memory, self._memory.view, Orders()
        if plan is not self._plan:
            self._plan, self._owed = plan, list(plan.get("priority", ()) if plan else ())
        slow_beat = self._decisions % _SLOW_BEAT == 0
        self._decisions += 1

        verdicts = self._judge(plan or {})
        adopted = {one.field: plan[one.field] for one in verdicts if plan and one.adopted}
        news = self.army.command(orders, adopted.get("posture"))
        labour = WorkerAssignment(
            memory, orders, adopted.get("workers") or usual_shares(view, self._saving)
        )

        spending = Spending(memory, orders, self._find_site, self._no_site)
        spending.finish_foundations()
        if needs_house(view):
            spending.buy("house")
        verdicts += self._buy_priority(spending)
        if (
            labour.fields_short > 0
            and spending.lacks_site("field")
            and not view.making["farmstead"]
        ):
            spending.buy("farmstead")
        for code in usual_purchases(
            memory,
            fields_short=labour.fields_short,
            arming=is_threatened(memory) or adopted.get("posture") == "defend",
            surveying=slow_beat,
        ):
            spending.buy(code)
        if slow_beat:
            spending.barter()
        self._saving = spending.saving

        labour.assign(rebalance=slow_beat)
        return BotStep(orders.commands, verdicts, news)

    def facts(self) -> JsonObject:
        """What it is doing and waiting for, so that an advisor can leave well alone."""
        memory, attacking = self._memory, bool(self.army.away)
        waiting_for = "the enemy to leave" if is_threatened(memory) else "a large army with rams"
        return {
            "doing": "attack" if attacking else "defend" if is_threatened(memory) else "grow",
            "waiting_for": "nothing" if attacking or is_ready(memory.view) else waiting_for,
            "saving": sorted(name for name, amount in self._saving.items() if amount),
        }

    def _judge(self, plan: JsonObject) -> list[Verdict]:
        verdicts = []
        if "workers" in plan:
            verdicts.append(judge_shares(self._memory.view, plan["workers"]))
        if "posture" in plan:
            verdicts.append(self.army.judge(plan["posture"]))
        return verdicts

    def _buy_priority(self, spending: Spending) -> list[Verdict]:
        """Each code of a plan is bought once, ahead of the rules' own purchases."""
        reasons = [spending.objection(code) for code in self._owed]
        if self._plan and reasons and all(reasons) and self._owed == self._plan["priority"]:
            self._owed = []
            return [Verdict("priority", False, "; ".join(map(str, reasons)))]
        bought = [code for code in self._owed if spending.buy(code)]
        self._owed = [code for code in self._owed if code not in bought]
        return [Verdict("priority", True)] if bought else []
