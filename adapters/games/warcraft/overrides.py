"""Keep a bot's own orders from undoing the advice that its coach has adopted.

The bot may keep its `Game` anywhere, so the commands are wrapped on that very object, and only
while there is something to hold back. With no advice the bot runs untouched.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import attrs

from ....games.rts import Game, Unit
from .unit_types import is_soldier, role
from .workforce import Handle

_UNIT_ORDERS = ("move", "attack_move", "attack", "patrol", "stop", "hold", "gather", "repair")
_PURCHASES = ("train", "research", "upgrade", "build", "build_near")
_ESSENTIAL = {"food", "worker", "hero", "altar"}
_FIGHTING_RANGE = 900


@attrs.frozen(kw_only=True)
class Overrides:
    """What the coach has taken over.

    Attributes:
        posture: The adopted posture, which commands the soldiers.
        gathering: Whether the adopted split says who gathers what.
        builders: Workers that are on their way to build for the coach.
        avoided: Codes that may not be bought.
        saving_for: The code for which gold is kept. Only what no bot can do without is bought.
    """

    posture: str | None = None
    gathering: bool = False
    builders: Collection[Handle] = ()
    avoided: Collection[str] = ()
    saving_for: str | None = None


class CommandFilter:
    """Drops those of a bot's commands that go against the `Overrides`. Such a one answers None."""

    def __init__(self, g: Game) -> None:
        self._g = g
        self._overrides = Overrides()
        self.bot_aims = False  # whether the bot has been seen to choose its soldiers' targets

    def set(self, overrides: Overrides) -> None:
        was_on, self._overrides = self._overrides != Overrides(), overrides
        if was_on == (overrides != Overrides()):
            return
        for name in (*_UNIT_ORDERS, *_PURCHASES):
            if was_on:
                vars(self._g).pop(name, None)
            elif command := getattr(self._g, name, None):
                wrapper = self._purchase if name in _PURCHASES else self._order
                setattr(self._g, name, partial(wrapper, name, command))

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """For the coach's own commands."""
        overrides = self._overrides
        self.set(Overrides())
        try:
            yield
        finally:
            self.set(overrides)

    def _purchase(self, name: str, command: Callable[..., Any], *given: Any, **named: Any) -> Any:
        maker = given[0] if given else named.get("worker", named.get("building"))
        code = given[1] if len(given) > 1 else named.get("code")
        overrides = self._overrides
        if code in overrides.avoided or self._handle(maker) in overrides.builders:
            return None
        if overrides.saving_for not in (None, code) and role(str(code)) not in _ESSENTIAL:
            return None
        return command(*given, **named)

    def _order(self, name: str, command: Callable[..., Any], *given: Any, **named: Any) -> Any:
        units = given[0] if given else named.pop("units" if "units" in named else "workers", None)
        target = given[1] if len(given) > 1 else named.get("target")
        if not _is_many(units):
            return (
                None if self._is_taken(units, name, target) else command(units, *given[1:], **named)
            )
        free = [not self._is_taken(unit, name, target) for unit in units]
        kept = [unit for unit, is_free in zip(units, free, strict=True) if is_free]
        answers = iter((command(kept, *given[1:], **named) if kept else None) or ())
        return [next(answers, None) if is_free else None for is_free in free]

    def _is_taken(self, reference: Any, order: str, target: Any) -> bool:
        overrides, unit = self._overrides, self._unit(reference)
        if unit is None:
            return False
        if unit.handle in overrides.builders:
            return True
        if order == "gather":
            # An idle worker may always be put to work. A ghoul is a soldier until it is sent.
            return overrides.gathering and bool(unit.order)
        if overrides.posture is None or not is_soldier(unit.type):
            return False
        # Choosing a target in a fight is the bot's own skill, and takes nobody off the posture.
        foe = self._unit(target) if order == "attack" and overrides.posture != "recover" else None
        aims = foe is not None and self._g.dist(unit, foe) <= _FIGHTING_RANGE
        self.bot_aims |= aims
        return not aims

    def _unit(self, reference: Any) -> Unit | None:
        return reference if hasattr(reference, "handle") else self._g.unit(reference)

    def _handle(self, reference: Any) -> Handle | None:
        unit = self._unit(reference)
        return unit.handle if unit else None


def _is_many(units: Any) -> bool:
    """A unit may be a tuple itself, and so is a handle: a pair of numbers."""
    if hasattr(units, "handle") or not isinstance(units, list | tuple):
        return False
    return not (isinstance(units, tuple) and len(units) == 2 and isinstance(units[0], int))
