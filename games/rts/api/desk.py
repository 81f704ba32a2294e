"""Where a side hands in commands: each is judged at once, and kept for the next tick."""

from collections.abc import Callable
from functools import lru_cache

from ..tables import UNITS
from .knowledge import Command, Knowledge, PendingOrders
from .legality import RULES, not_simulated, refusal
from .order_ids import ORDER
from .values import Receipt, Status, Verdict, rawcode

_ORDER_IDS = {
    "move": ORDER["move"],
    "attack_move": ORDER["attack"],
    "attack": ORDER["attack"],
    "patrol": ORDER["patrol"],
    "hold": ORDER["hold"],
    "gather": ORDER["harvest"],
    "repair": ORDER["repair"],
    "stop": 0,
}
# One answer for the dead, the unseen and what never was, so that asking reveals nothing.
_NO_SUCH_UNIT = refusal("you see no such unit", Status.BAD_UNIT)
_NOT_YOURS = refusal("that unit is not yours", Status.NOT_OWNER)


class Desk:
    """A local bot, a remote bot and its referee each use one, and so get the same answers."""

    def __init__(self, know: Knowledge) -> None:
        self.pending = PendingOrders(know)
        self.accepted: list[Command] = []  # in order, since the last `take`
        self.on_refusal: Callable[[Command, Receipt], None] | None = None

    def submit(self, command: Command) -> list[Receipt]:
        """One receipt for each of the command's units, whatever its fields hold."""
        if (refused := _malformed(command)) is not None:
            if self.on_refusal:
                self.on_refusal(command, refused)
            return [refused] * len(command.units)
        pending = self.pending
        find, player = pending.know.find, pending.know.player
        rule, order = RULES[command.do][0], _order_id(command)
        receipts, obeying = [], []
        for addr in command.units:
            unit = find(addr) if type(addr) is int else None
            if unit is None:
                receipt = _NO_SUCH_UNIT
            elif unit.owner != player:
                receipt = _NOT_YOURS
            elif (refused := rule(pending, unit, command)) is not None:
                receipt = refused
            else:
                before = after = pending.orders.get(addr, unit.order)
                if order is not None and not (command.queue and before):
                    after = pending.orders[addr] = order
                receipt = _accepted(before, after)
                obeying.append(addr)
            receipts.append(receipt)
        if obeying:
            everyone = len(obeying) == len(receipts)
            self.accepted.append(command if everyone else command._replace(units=tuple(obeying)))
        elif receipts and self.on_refusal:
            self.on_refusal(command, receipts[0])
        return receipts

    def take(self) -> list[Command]:
        """Hand over the accepted commands and start afresh. Call it once for each tick."""
        if not self.accepted:
            return []
        commands, self.accepted = self.accepted, []
        self.pending.turn_page()
        return commands if len(commands) == 1 else _without_replaced_orders(commands)


def is_order(command: Command) -> bool:
    """Whether *command* sets what its units are doing, and so can replace or be replaced."""
    if command.do == "cast":
        return command.code not in ("windwalk", "unload", "entangle")
    return command.do in _ORDER_IDS or command.do == "build"


def _without_replaced_orders(commands: list[Command]) -> list[Command]:
    """An order that a later one replaces within the tick leaves no trace on the match."""
    kept: list[Command] = []
    replaced: set[int] = set()
    for command in reversed(commands):
        if is_order(command):
            if not replaced.isdisjoint(command.units):
                units = tuple(addr for addr in command.units if addr not in replaced)
                command = command._replace(units=units)
            if command.queue is None:
                replaced.update(command.units)
        if command.units:
            kept.append(command)
    return kept[::-1]


@lru_cache(maxsize=1024)
def _accepted(before: int | None, after: int | None) -> Receipt:
    return Receipt(Status.ACCEPTED, "", Verdict.ALLOWED, before, after)


def _order_id(command: Command) -> int | None:
    if command.do == "build" and command.code is not None and command.code in UNITS:
        return rawcode(command.code)
    return _ORDER_IDS.get(command.do)


def _malformed(command: Command) -> Receipt | None:
    do, _, x, y, target, code, queue, force, on = command
    if do not in RULES:
        return not_simulated(f"the command {do[:40]!r}")
    for field in RULES[do][1]:
        if getattr(command, field) is None:
            return refusal(f"{do} needs {field}", Status.BAD_ARGS)
    for number in (x, y):
        if number is not None and not (type(number) in (float, int) and -1e9 < number < 1e9):
            return refusal("x and y must be finite numbers", Status.BAD_ARGS)
    if target is not None and type(target) is not int:
        return refusal("the target must be a unit or a tree", Status.BAD_TARGET)
    if code is not None and not (type(code) is str and len(code) <= 40):
        return refusal("a code must be a short text", Status.BAD_ARGS)
    if queue not in (None, "after") or type(force) is not bool or type(on) is not bool:
        return refusal("queue is 'after' or absent; force and on are booleans", Status.BAD_ARGS)
    return None
