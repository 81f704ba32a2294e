"""Keep a bot's own orders from undoing the advice that its coach has adopted.

The bot may keep its `Game` anywhere, or save or wrap one of its methods. So the commands are
wrapped on that very object, once, before the bot starts. With no advice they only pass calls on.
"""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any

import attrs

from ....games.rts import Game, Handle, Pending, Receipt, Status, Unit
from .unit_types import is_soldier, price, role

# The commands that may be held back, with the SDK's names for their first parameters.
_ORDERS = {
    **dict.fromkeys(("move", "attack_move", "attack_ground", "patrol"), ("units", "x", "y")),
    **dict.fromkeys(("stop", "hold"), ("units",)),
    "attack": ("units", "target"),
    "gather": ("workers", "target", "queue"),
    "repair": ("workers",),
}
_PURCHASES = {
    **dict.fromkeys(("train", "research", "upgrade"), ("building", "code")),
    **dict.fromkeys(("build", "build_near"), ("worker", "code")),
}
_PARAMETERS = _ORDERS | _PURCHASES
_ESSENTIAL = {"food", "worker", "hero", "altar"}
_FIGHTING_RANGE = 900


@attrs.frozen(kw_only=True)
class Overrides:
    """What the coach has taken over."""

    posture: str | None = None  # the adopted posture, which commands the soldiers
    gathering: bool = False  # whether the adopted split says who gathers what
    holds_idle: bool = False  # whether even idle workers must wait for the coach's word
    taken: Collection[Handle] = ()  # who takes no order from the bot: builders, runaways and so on
    avoided: Collection[str] = ()  # the codes that the bot may not buy
    reserved: tuple[int, int] = (0, 0)  # gold and lumber that only its essentials may draw on


class CommandFilter:
    """Holds back those of a bot's commands that go against the `Overrides`.

    Such a command answers as the SDK's does when another layer holds the unit: with a false
    receipt whose status is 98, or with None from `build_near`.
    """

    def __init__(self, g: Game) -> None:
        self._g = g
        self._overrides: Overrides | None = None
        self.bot_aims = False  # whether the bot has been seen to choose its soldiers' targets
        for name in _PARAMETERS:
            if command := getattr(g, name, None):
                setattr(g, name, update_wrapper(partial(self._filter, name, command), command))

    def set(self, overrides: Overrides) -> None:
        self._overrides = None if overrides == Overrides() else overrides

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """For the coach's own commands, which are neither held back nor put in the bot's batch."""
        overrides, self._overrides = self._overrides, None
        # The coach needs its receipts at once. The SDK's `build_near` leaves a batch this way too.
        batch = vars(self._g).get("_batch")
        if batch is not None:
            self._g._batch = None
        try:
            yield
        finally:
            self._overrides = overrides
            if batch is not None:
                self._g._batch = batch

    def _filter(self, name: str, command: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        overrides, first = self._overrides, _PARAMETERS[name][0]
        if overrides is None or not (given or first in named):
            return command(*given, **named)
        call = dict(zip(_PARAMETERS[name], given, strict=False)) | named
        many = _is_many(call[first])
        units = call[first] if many else [call[first]]
        reasons = [self._reason_to_hold(overrides, name, self._unit(unit), call) for unit in units]
        if not any(reasons):
            return command(*given, **named)
        if name == "build_near":
            return None
        named.pop(first, None)
        free = [unit for unit, reason in zip(units, reasons, strict=True) if not reason]
        sent = iter((command(free, *given[1:], **named) if free else None) or ())
        answers = [self._held(reason) if reason else next(sent, None) for reason in reasons]
        if not self._in_batch():
            vars(self._g)["last_receipts"] = answers
        return answers if many else answers[0]

    def _reason_to_hold(
        self, overrides: Overrides, name: str, unit: Unit | None, call: dict[str, Any]
    ) -> str | None:
        """Why the command *name*, with the arguments in *call*, is held back from *unit*."""
        if unit is not None and unit.handle in overrides.taken:
            return "this unit is working for the coach"
        if name in _PURCHASES:
            code = str(call.get("code"))
            if code in overrides.avoided:
                return f"the coach says how many {code} are made"
            return "the coach is saving" if self._needs_reserve(overrides, code) else None
        if unit is None:
            return None
        if name == "gather":
            # An idle worker may be put to work, and so may a busy one when it has done.
            # A ghoul is a soldier until it is sent.
            busy = overrides.holds_idle or self._g.order_of(unit)
            interrupts = overrides.gathering and not call.get("queue") and busy
            return "the coach says who gathers what" if interrupts else None
        if overrides.posture is None or not is_soldier(unit.type):
            return None
        # Choosing a target in a fight is the bot's own skill, and takes nobody off the posture.
        if self._aims_nearby(name, unit, call):
            self.bot_aims = True
            return None
        return f"the coach leads the army ({overrides.posture})"

    def _needs_reserve(self, overrides: Overrides, code: str) -> bool:
        if not any(overrides.reserved) or role(code) in _ESSENTIAL:
            return False
        stock = self._g.resources() or {}
        funds = zip(("gold", "lumber"), price(code), overrides.reserved, strict=True)
        return any(cost and kept and (stock.get(of) or 0) < cost + kept for of, cost, kept in funds)

    def _aims_nearby(self, name: str, unit: Unit, call: dict[str, Any]) -> bool:
        if name == "attack_ground":
            x, y = call.get("x", math.inf), call.get("y", math.inf)
        elif name == "attack" and (foe := self._unit(call.get("target"))):
            x, y = foe.x, foe.y
        else:
            return False
        return math.dist((unit.x, unit.y), (x, y)) <= _FIGHTING_RANGE

    def _held(self, reason: str) -> Receipt | Pending:
        receipt = Receipt(Status.HELD, reason, None, 0, 0, (0,) * 8)
        return Pending(receipt) if self._in_batch() else receipt

    def _in_batch(self) -> bool:
        return vars(self._g).get("_batch") is not None

    def _unit(self, reference: Any) -> Unit | None:
        """The unit that a unit, an addr or a handle stands for. None for a tree or an item."""
        if type(reference) is int:  # the SDK's `unit` takes only a handle
            snapshot = self._g.snapshot() if hasattr(self._g, "snapshot") else None
            return snapshot.unit_by_addr(reference) if snapshot else None
        if _is_handle(reference):
            return self._g.unit(reference)
        return reference if hasattr(reference, "handle") else None


def _is_handle(reference: Any) -> bool:
    return type(reference) is tuple and len(reference) == 2 and isinstance(reference[0], int)


def _is_many(units: Any) -> bool:
    """A simulated unit is a tuple itself, and so is a handle."""
    return isinstance(units, list | tuple) and not (hasattr(units, "addr") or _is_handle(units))
