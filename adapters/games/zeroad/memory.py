"""What we know of the opponent beyond this moment, and the news between two moments."""

from collections import Counter
from collections.abc import Iterator
from math import dist

from .catalog import FIGHTERS
from .view import GameObject, Place, View, middle, within

FORGET_SECONDS = 180
_RAID_METRES = 55
# No unit covers this between two looks, so one that vanishes this deep in our sight is gone.
_STRIDE_METRES = 35
_NOTABLE = ("centre", "barracks", "forge", "market", "arsenal", "tower", "fortress")


class Memory:
    """What the bot remembers of the opponent.

    Units are remembered here. Buildings stay in the view itself, as they were last seen.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.home: Place = middle(view.buildings or view.ours)
        self.last_contact: float | None = None
        self._units: dict[int, tuple[float, GameObject]] = {}
        self.raiders: list[GameObject] = []
        self._raided_at: float | None = None
        self._found_base = False
        self.enemy_home_visited = False
        self.update(view)

    @property
    def units(self) -> list[GameObject]:
        """Enemy units in sight, and those seen lately and not seen to go."""
        return [unit for _, unit in self._units.values()]

    @property
    def fighters(self) -> list[GameObject]:
        return [unit for unit in self.units if unit.code in FIGHTERS]

    @property
    def buildings(self) -> list[GameObject]:
        return [each for each in self.view.theirs if each.building]

    @property
    def enemy_home(self) -> Place:
        """Until it is seen, the guess is that it lies across the map from ours."""
        centres = [each.at for each in self.buildings if each.code == "centre"]
        return centres[0] if centres else [self.view.size - axis for axis in self.home]

    def update(self, view: View) -> list[str]:
        """Take in a new view, and give the news."""
        before, self.view = self.view, view
        in_sight = {each.id: each for each in view.theirs if not each.building}
        self._units = {
            unit.id: (seen, unit)
            for seen, unit in self._units.values()
            if unit.id not in in_sight
            and view.seconds - seen <= FORGET_SECONDS
            and not (seen == before.seconds and self._watched(unit.at))
        } | {unit.id: (view.seconds, unit) for unit in in_sight.values()}
        fighters = [unit for unit in in_sight.values() if unit.code in FIGHTERS]
        if fighters:
            self.last_contact = view.seconds
        self.enemy_home_visited |= self._watched(self.enemy_home)
        # What we capture abroad is no part of the base.
        base = within(view.buildings, self.home, dist(self.home, self.enemy_home) / 2)
        self.raiders = [unit for unit in fighters if within(base, unit.at, _RAID_METRES)]
        return list(self._news(before))

    def _watched(self, place: Place) -> bool:
        return any(dist(one.at, place) < one.sight - _STRIDE_METRES for one in self.view.ours)

    def _news(self, before: View) -> Iterator[str]:
        view = self.view
        if view.phase != before.phase:
            yield f"reached the {view.phase} phase"
        had, have = (Counter(one.code for one in v.own(*_NOTABLE)) for v in (before, view))
        yield from (f"new {code}" for code in have - had)
        yield from (f"lost our {code}" for code in had - have)
        knew, know = (sum(one.code == "centre" for one in v.theirs) for v in (before, view))
        if know and not self._found_base:
            self._found_base = self.enemy_home_visited = True
            yield "found the enemy's centre"
        if know < knew:
            yield "the enemy lost a centre"
        if self.raiders:
            if self._raided_at is None or view.seconds - self._raided_at > 60:
                yield "the enemy is in our base"
            self._raided_at = view.seconds
