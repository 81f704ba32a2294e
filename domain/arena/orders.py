"""Which actions of an act reach the game: ownership, then budgets, then the last order a unit."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from .messages import Act, BotAction, Malformed
from .rules import MAX_ORDERS


class ActionStatus(NamedTuple):
    """Whether an action was accepted, as its bot is told in the next observation."""

    ok: bool
    reason: str


ACCEPTED = ActionStatus(True, "accepted")
# One answer for the enemy's, the dead and what never was, so that asking reveals nothing.
NOT_OWNER = ActionStatus(False, "not_owner: you have no unit with that id")
OVER_BUDGET = ActionStatus(False, "over_budget: too many actions or orders")
SUPERSEDED = ActionStatus(False, "superseded: a later action of this tick replaced it")


def screen_actions(
    act: Act, owned: Set[int], budget: int, lane: Callable[[BotAction], str]
) -> list[BotAction | ActionStatus]:
    """For each action sent: a refusal, or the action with the units that are to obey it.

    An action replaces a unit's earlier ones in its *lane*, unless it is queued after them.
    """
    screened = [_own_part(action, owned) for action in act.actions]
    orders = 0
    for index, entry in enumerate(screened):
        if isinstance(entry, BotAction):
            orders += entry.orders
            if index >= budget or orders > MAX_ORDERS:
                screened[index] = OVER_BUDGET
    return [*_last_orders(screened, lane), *[OVER_BUDGET] * act.cut]


def _own_part(action: BotAction | Malformed, owned: Set[int]) -> BotAction | ActionStatus:
    if isinstance(action, Malformed):
        return ActionStatus(False, f"malformed: {action.reason}")
    return _only(action, [unit for unit in action.units if unit in owned], NOT_OWNER)


def _only(
    action: BotAction, units: Sequence[int], if_none: ActionStatus
) -> BotAction | ActionStatus:
    if len(units) == len(action.units):
        return action
    return action._replace(units=tuple(units)) if units else if_none


def _last_orders(
    screened: Sequence[BotAction | ActionStatus], lane: Callable[[BotAction], str]
) -> list[BotAction | ActionStatus]:
    ordered_later: dict[str, set[int]] = {}
    kept: list[BotAction | ActionStatus] = []
    for entry in reversed(screened):
        if isinstance(entry, ActionStatus):
            kept.append(entry)
            continue
        taken = ordered_later.setdefault(lane(entry), set())
        units = [unit for unit in entry.units if unit not in taken]
        if entry.params.get("queue") != "after":
            taken.update(units)
        kept.append(_only(entry, units, SUPERSEDED))
    return kept[::-1]
