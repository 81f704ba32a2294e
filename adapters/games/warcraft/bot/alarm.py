"""Calls the workers to arms: peasants become militia, and peons man the burrows."""

from .....games.rts import Game, Unit
from .army import Army
from .base import Base
from .intel import Intel
from .measures import strength, within

MILITIA = 350  # the strength of a town's peasants


class Alarm:
    def __init__(self, g: Game, base: Base, intel: Intel, army: Army) -> None:
        self._g, self._base, self._intel, self._army = g, base, intel, army
        self._rung: tuple[Unit, float] | None = None  # at which hall, and when to ring again

    def think(self, *, overrun: bool) -> None:
        g, base, now = self._g, self._base, self._g.clock()
        if base.race.code not in ("human", "orc") or not base.halls:
            return
        if not (self._intel.raiders or self._rung):
            return
        hall = base.halls[0]
        close = within(self._intel.raiders, hall, 1000)
        # Militia who cannot turn the fight would only die sooner.
        helpers = within(self._army.soldiers, hall, 1500)
        hopeless = base.race.code == "human" and strength(close) > strength(helpers) + MILITIA
        if overrun and len(close) > 1 and not hopeless:
            if self._rung is None or now > self._rung[1]:
                g.call_to_arms(hall)
                self._rung = hall, now + 10
        elif self._rung and not close and now > self._rung[1] - 5:
            g.call_to_arms(self._rung[0], on=False)
            self._rung = None
