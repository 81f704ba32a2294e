"""Which actions of an act reach the game: ownership, then budgets, then the last order a unit."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from .messages import Act, Action, Fault
from .rules import MAX_ORDERS, Terms

_MINUTE_MS = 60_000

# The game time and number of the actions of each recent act.
Spending = Sequence[tuple[int, int]]


class Result(NamedTuple):
    ok: bool
    reason: str


ACCEPTED = Result(True, "accepted")
# One answer for the enemy's, the dead and what never was, so that asking reveals nothing.
NOT_OWNER = Result(False, "not_owner: you have no unit with that id")
OVER_BUDGET = Result(False, "over_budget: too many actions or orders")
SUPERSEDED = Result(False, "superseded: a later action of this tick replaced it")


def actions_left(terms: Terms, spending: Spending, game_ms: int) -> int:
    if terms.actions_per_minute is None:
        return terms.actions_per_tick
    spent = sum(count for _, count in _recent(spending, game_ms))
    return min(terms.actions_per_tick, terms.actions_per_minute - spent)


def spend(terms: Terms, spending: Spending, game_ms: int, act: Act) -> Spending:
    if terms.actions_per_minute is None:
        return spending
    count = min(len(act.actions), actions_left(terms, spending, game_ms))
    return [*_recent(spending, game_ms), (game_ms, count)]


def _recent(spending: Spending, game_ms: int) -> Spending:
    return [entry for entry in spending if entry[0] > game_ms - _MINUTE_MS]


def admit(
    act: Act, owned: Set[int], budget: int, lane: Callable[[Action], str]
) -> list[Action | Result]:
    """For each action sent: a refusal, or the action with the units that are to obey it.

    An action replaces a unit's earlier ones in its *lane*, unless it is queued after them.
    """
    rulings = [_own_part(action, owned) for action in act.actions]
    orders = 0
    for index, ruling in enumerate(rulings):
        if isinstance(ruling, Action):
            orders += ruling.orders
            if index >= budget or orders > MAX_ORDERS:
                rulings[index] = OVER_BUDGET
    return [*_last_orders(rulings, lane), *[OVER_BUDGET] * act.cut]


def _own_part(action: Action | Fault, owned: Set[int]) -> Action | Result:
    if isinstance(action, Fault):
        return Result(False, f"malformed: {action.reason}")
    return _only(action, [unit for unit in action.units if unit in owned], NOT_OWNER)


def _only(action: Action, units: Sequence[int], if_none: Result) -> Action | Result:
    if len(units) == len(action.units):
        return action
    return action._replace(units=tuple(units)) if units else if_none


def _last_orders(
    rulings: Sequence[Action | Result], lane: Callable[[Action], str]
) -> list[Action | Result]:
    ordered_later: dict[str, set[int]] = {}
    kept: list[Action | Result] = []
    for ruling in reversed(rulings):
        if isinstance(ruling, Result):
            kept.append(ruling)
            continue
        taken = ordered_later.setdefault(lane(ruling), set())
        units = [unit for unit in ruling.units if unit not in taken]
        if ruling.params.get("queue") != "after":
            taken.update(units)
        kept.append(_only(ruling, units, SUPERSEDED))
    return kept[::-1]
