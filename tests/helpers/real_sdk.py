"""A stand-in for the `Game` of OpenWar3 0.1.0: its definitions, wrapped round a simulated side."""

from collections import Counter, namedtuple

from warcoach.games.rts import ORDER, UNITS, Unit

MINES = ("ngol", "ugol", "egol")
WORKERS = ("hpea", "opeo", "uaco", "ewsp")
SLOW_READS = {"tech_many", "gold_left", "can_do_many"}
READS = sorted(
    SLOW_READS
    | {"clock", "me", "resources", "is_night", "my_workers", "my_army", "my_buildings"}
    | {"all_production", "gold_mines", "last_seen", "is_constructing", "is_building"}
)
_FOR_ACTING = {
    *("nearest", "trees", "queue", "can_afford", "current_target", "map", "idle_workers"),
    *("gather", "stop", "move", "attack_move", "train", "revive", "build", "build_near"),
    *("enemies", "creeps", "attack", "learn", "cast", "repair"),
    *("listen", "events", "result"),  # for the runner
}


class SdkUnit(namedtuple("SdkUnit", Unit._fields[: Unit._fields.index("viewer")])):
    seen = True

    def visible_to(self, player):
        return self.seen


class Sdk:
    """Only the real SDK's calls and fields, with its worst habits.

    A worker with cargo points at the hall, and the reads named in *broken* give None.
    """

    def __init__(self, g, broken=(), fair=True):
        self.g, self.broken, self.fair, self.calls, self.dist = g, broken, fair, Counter(), g.dist

    def __getattr__(self, name):
        if name == "coach_purchases":  # The coach looks for it, and does without.
            raise AttributeError(name)
        assert name in READS or name in _FOR_ACTING, f"the coach used {name}"

        def call(*args, **kwargs):
            self.calls[name] += 1
            if name in self.broken:
                return None
            if name == "train":  # as a tuple, it would be taken for a list of two buildings
                args = self.g.unit(args[0].handle), *args[1:]
            method = getattr(Definitions(self.g, self.fair), name, None) or getattr(self.g, name)
            return self.strip(method(*args, **kwargs))

        return call

    def strip(self, value):
        if type(value) is Unit:
            if value.order == ORDER["returnresources"]:
                hall = self.g.my_buildings()[0].handle
                value = value._replace(order_target=hall, task_target=hall)
            unit = SdkUnit(*value[: len(SdkUnit._fields)])
            unit.seen = value.visible_to(self.g.me())
            unit.order_x, unit.order_y = value.goal
            return unit
        return type(value)(map(self.strip, value)) if type(value) in (list, tuple) else value


class Definitions:
    """The reads that the SDK defines otherwise than the simulated game does."""

    def __init__(self, g, fair):
        self._g, self._fair = g, fair

    def is_building(self, u):
        kind = UNITS.get(u.type)
        return bool(kind) and not (kind.speed or kind.ancient or u.type in MINES)

    def my_buildings(self, types=None):
        return [unit for unit in self._g.units("me", types) if self.is_building(unit)]

    def my_army(self):
        return [u for u in self._g.units("me") if u.type not in WORKERS and not self.is_building(u)]

    def gold_mines(self):
        mines = [m for m in self._g.gold_mines() if not self._fair or self._g.unit(m.handle)]
        beneath = [
            m._replace(type="ngol", owner=15, addr=-m.addr, handle=(-m.addr, 0))
            for m in mines
            if m.type == "egol"
        ]
        return [*mines, *beneath]

    def last_seen(self, owner="enemy", max_age=None):
        seen = self._g.last_seen(owner, max_age)
        return [entry for entry in seen if entry[0].owner <= 12 and entry[0].owner != self._g.me()]
