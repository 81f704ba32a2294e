"""The rules bot. It gives every order; a plan only biases it, a field at a time."""

from collections.abc import Mapping, Sequence

import attrs

from ....domain.frozen import JsonObject
from ....domain.plan import Plan, Verdict
from .army import Army, is_outnumbered
from .labour import Labour, judge_shares, usual_shares
from .memory import Memory
from .orders import Orders
from .spending import SiteFinder, Spending
from .wishes import needs_house, objection, usual_wishes

# Slow or disruptive choices are made on one decision in this many.
_SLOW_BEAT = 3


@attrs.frozen
class Decision:
    commands: Sequence[JsonObject]
    verdicts: Sequence[Verdict]
    news: Sequence[str]


class Bot:
    def __init__(self, memory: Memory, find_site: SiteFinder) -> None:
        self._memory = memory
        self._find_site = find_site
        self.army = Army(memory)
        self._decisions = 0
        self._saving: Mapping[str, int] = {}
        self._no_site: dict[str, float] = {}
        self._plan: Plan | None = None
        self._owed: list[str] = []

    def decide(self, plan: Plan | None) -> Decision:
        memory, view, orders = self._memory, self._memory.view, Orders()
        if plan is not self._plan:
            self._plan, self._owed = plan, list((plan or {}).get("priority", ()))
        slow_beat = self._decisions % _SLOW_BEAT == 0
        self._decisions += 1

        verdicts = self._judge(plan or {})
        adopted = {one.field: plan[one.field] for one in verdicts if plan and one.adopted}
        news = self.army.command(orders, adopted.get("posture"))
        labour = Labour(memory, orders, adopted.get("workers") or usual_shares(view, self._saving))

        spending = Spending(memory, orders, self._find_site, self._no_site)
        spending.finish_foundations()
        if needs_house(view) and "house" in view.offers:
            spending.buy("house")
        verdicts += self._buy_priority(spending)
        threatened = len(memory.raiders) >= 3 or is_outnumbered(memory)
        for code in usual_wishes(
            memory,
            fields_short=labour.fields_short,
            arming=threatened or adopted.get("posture") == "defend",
            surveying=slow_beat,
        ):
            if objection(view, code) is None:
                spending.buy(code)
        if slow_beat:
            spending.barter()
        self._saving = spending.saving

        labour.assign(rebalance=slow_beat)
        return Decision(orders.commands, verdicts, news)

    def _judge(self, plan: JsonObject) -> list[Verdict]:
        verdicts = []
        if "workers" in plan:
            verdicts.append(judge_shares(self._memory.view, plan["workers"]))
        if "posture" in plan:
            verdicts.append(self.army.judge(plan["posture"]))
        return verdicts

    def _buy_priority(self, spending: Spending) -> list[Verdict]:
        """Each code of a plan is bought once, ahead of the rules' own wishes."""
        view, reasons, bought = self._memory.view, [], False
        untouched = self._plan is not None and self._owed == self._plan.get("priority")
        for code in list(self._owed):
            reason = objection(view, code) or ("" if spending.has_site(code) else "no room")
            if reason:
                reasons.append(reason if reason != "no room" else f"there is no place for {code}")
            elif spending.buy(code):
                self._owed.remove(code)
                bought = True
        if bought:
            return [Verdict("priority", True)]
        if untouched and reasons and len(reasons) == len(self._owed):
            self._owed = []
            return [Verdict("priority", False, reasons[0])]
        return []
