"""How the fighting stands: who is near, whether to run, and when to call the workers to arms."""

from .....games.rts import Game, Unit
from ..vetoes import is_raid
from .army import Army
from .base import Base
from .intel import Intel
from .measures import ARMED_BUILDINGS, Spot, gap, strength, within

BATTLE_RADIUS = 1300
NERVE = 0.95  # the odds below which the army runs from a fight
RETREAT_SECONDS = 14
WARY_SECONDS = 56
LONGEST_CHASE = 1500
MILITIA = 350  # the strength of a town's peasants


class Battle:
    def __init__(self, g: Game, base: Base, intel: Intel, army: Army) -> None:
        self._g, self._base, self._intel, self._army = g, base, intel, army
        self.foes: list[Unit] = []  # near the army
        self.raided = False  # by enough to need the army
        self.overrun = False  # by enough to need the workers
        self._outmatched_until = self._wary_until = self._breaking_off_until = 0.0
        self._met_at: Spot | None = None

    @property
    def outmatched(self) -> bool:
        return self._g.clock() < self._outmatched_until

    @property
    def wary(self) -> bool:
        """The army has lately had to run, and the enemy's may be close behind."""
        return self._g.clock() < self._wary_until

    @property
    def breaking_off(self) -> bool:
        return self._g.clock() < self._breaking_off_until

    def assess(self, *, attacking: bool) -> None:
        intel, army = self._intel, self._army
        self.foes = within(intel.fighters, army.centre, BATTLE_RADIUS) if army.body else []
        raid = strength(intel.raiders) if intel.raiders else 0.0
        self.raided = is_raid(raid, army.strength, attacking=attacking)
        self.overrun = self.raided and raid > 0.9 * strength(
            within(army.soldiers, intel.raiders[0], 1500)
        )
        self._weigh_the_odds()
        self._mind_the_chase(pressing=attacking or bool(intel.raiders))

    def _weigh_the_odds(self) -> None:
        intel, army, base, now = self._intel, self._army, self._base, self._g.clock()
        if gap(base.home, army.centre) < 900 or within(base.towers, army.centre, 500):
            self._outmatched_until = 0.0  # there is nowhere better to run to
        elif self.foes:
            here = Spot(self.foes[0].x, self.foes[0].y)
            theirs = strength(within(intel.fighters, here, BATTLE_RADIUS)) + intel.defences_at(here)
            cover = [
                b for b in within(base.finished, army.centre, 1000) if b.type in ARMED_BUILDINGS
            ]
            if strength([*within(army.soldiers, army.centre, 1600), *cover]) < NERVE * theirs:
                self._outmatched_until = now + RETREAT_SECONDS
                self._wary_until = now + WARY_SECONDS

    def _mind_the_chase(self, *, pressing: bool) -> None:
        """Left alone, soldiers follow a fleeing army across the map, and never catch it."""
        centre = self._army.centre
        if pressing:
            self._met_at, self._breaking_off_until = None, 0.0
        elif not self.foes or self.outmatched:
            self._met_at = None
        elif self._met_at is None:
            self._met_at = centre
        elif gap(self._met_at, centre) > LONGEST_CHASE:
            self._met_at, self._breaking_off_until = None, self._g.clock() + 4


class Alarm:
    """Calls the workers to arms: peasants become militia, and peons man the burrows."""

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
