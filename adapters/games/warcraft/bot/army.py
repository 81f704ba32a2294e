"""Moves the army as one body. It is told where to go, and knows nothing of why."""

from statistics import median_low

from .....games.rts import Game, Handle, Unit
from .base import Base
from .measures import Spot, closest, gap, middle, strength, within
from .roster import Owner, Roster

BODY_RADIUS = 1000
ARRIVED = 300
LEAD = 450  # how far a fast unit may run ahead
_AWAY = (Owner.ECONOMY, Owner.SCOUTING)


class Army:
    def __init__(self, g: Game, base: Base, roster: Roster) -> None:
        self._g, self._roster = g, roster
        self.everyone: list[Unit] = []  # lumberjacks and scouts too
        self.soldiers: list[Unit] = []
        self.body: list[Unit] = []  # the soldiers that are together
        self.centre = base.home
        self.strength = 0.0
        self._orders: dict[Handle, tuple[bool, Spot]] = {}

    def muster(self) -> None:
        self.everyone = self._g.my_army()
        self.soldiers = soldiers = self._roster.not_owned_by(_AWAY, self.everyone)
        self.strength = strength([u for u in soldiers if u.type != "hmil"])
        self.body = within(soldiers, self.centre, BODY_RADIUS)
        if 3 * len(self.body) < len(soldiers):
            median = Spot(median_low(u.x for u in soldiers), median_low(u.y for u in soldiers))
            self.body = within(soldiers, closest(soldiers, median), BODY_RADIUS)
        if self.body:
            self.centre = middle(self.body)

    def forget(self, handle: Handle) -> None:
        """The unit has died, or has had orders from another layer."""
        self._orders.pop(handle, None)

    def march(self, goal: Spot) -> None:
        """Fight the way to *goal*. Fast units and hurt heroes keep to the middle."""
        units = self._roster.owned_by(Owner.ARMY, self.soldiers)
        way_left = gap(self.centre, goal)
        if way_left > 2 * LEAD and len(self.body) > 2:
            near_goal = {u.handle for u in within(self.body, goal, way_left - LEAD)}
            near_goal |= {u.handle for u in self.body if u.is_hero and u.hp < u.hp_max / 2}
            if near_goal:
                self._send([u for u in units if u.handle in near_goal], self.centre, fight=True)
                units = [u for u in units if u.handle not in near_goal]
        self._send(units, goal, fight=True)

    def charge(self, goal: Spot) -> None:
        self._send(self._roster.owned_by(Owner.ARMY, self.soldiers), goal, fight=True)

    def flee(self, goal: Spot) -> None:
        self._send(self._roster.owned_by(Owner.ARMY, self.soldiers), goal, fight=False)

    def _send(self, units: list[Unit], goal: Spot, *, fight: bool) -> None:
        g, orders = self._g, self._orders
        x, y = goal
        told = []
        for unit in units:
            last = orders.get(unit.handle)
            if last and last[0] == fight:
                was_x, was_y = last[1]
                same_goal = abs(was_x - x) + abs(was_y - y) < ARRIVED
                if same_goal and (unit.order or abs(unit.x - x) + abs(unit.y - y) < ARRIVED):
                    continue
                if fight and g.current_target(unit):
                    continue
            orders[unit.handle] = fight, goal
            told.append(unit)
        if told:
            (g.attack_move if fight else g.move)(told, x, y)
