"""What our player is shown at one moment, what it remembers, and the news between two moments.

Places are (x, z) in metres.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import dist
from statistics import median_low
from typing import NamedTuple, TypeAlias

import attrs

from ....domain.frozen import JsonObject
from .catalog import FIGHTERS

Place: TypeAlias = Sequence[float]
FORGET_SECONDS = 180
_RAID_METRES = 55
# No unit covers this between two looks, so one that vanishes this deep in our sight is gone.
_STRIDE_METRES = 35
_NOTABLE = ("centre", "barracks", "forge", "market", "arsenal", "tower", "fortress")


@attrs.frozen(kw_only=True)
class GameObject:
    """A unit or a building. One *in_fog* is as it was last seen.

    Only ours have a *queue*, or a *task*: idle, walk, march, fight, build, shelter or a resource.
    The match is lost with the last thing that is *vital*.
    """

    id: int
    code: str
    at: Place
    building: bool = False
    health: float = 1.0
    finished: bool = True
    in_fog: bool = False
    vital: bool = True
    radius: float = 1.0
    sight: float = 0.0
    worth: float = 0.0
    task: str = ""
    target: int | None = None
    queue: Sequence[str] = ()


class Supply(NamedTuple):
    """A tree, bush, mine or harmless animal."""

    id: int
    resource: str
    game: bool
    at: Place
    amount: int
    in_territory: bool


@attrs.frozen(kw_only=True)
class Purchase:
    """Something that the units or buildings with a code in *makers* can make now."""

    template: str
    cost: Mapping[str, int]
    makers: Sequence[str]
    radius: float = 0.0


@attrs.frozen(kw_only=True)
class View:
    """What our player sees at one moment."""

    seconds: float
    state: str
    size: float
    stock: Mapping[str, int]
    population: int
    housing: int
    researched: Sequence[str]
    ours: Sequence[GameObject]
    theirs: Sequence[GameObject]
    supplies: Sequence[Supply]
    offers: Mapping[str, Purchase]

    @classmethod
    def parse(cls, look: JsonObject) -> "View":
        parts = {
            "ours": [GameObject(**each) for each in look["ours"]],
            "theirs": [GameObject(**each) for each in look["theirs"]],
            "supplies": [Supply(*supply) for supply in look["supplies"]],
            "offers": {code: Purchase(**offer) for code, offer in look["offers"].items()},
        }
        return cls(**{**look, **parts})

    def own(self, *codes: str) -> list[GameObject]:
        """Our finished units and buildings of these kinds."""
        return [each for each in self.ours if each.code in codes and each.finished]

    @cached_property
    def making(self) -> Counter[str]:
        begun = Counter(each.code for each in self.ours if not each.finished)
        return begun + Counter(code for each in self.ours for code in each.queue)

    @cached_property
    def counts(self) -> Counter[str]:
        """All that we have or have paid for."""
        finished = Counter(each.code for each in self.ours if each.finished)
        return finished + self.making + Counter(self.researched)

    @cached_property
    def buildings(self) -> list[GameObject]:
        return [each for each in self.ours if each.building]

    @property
    def phase(self) -> str:
        return next((one for one in ("city", "town") if one in self.researched), "village")


def nearest(objects: Iterable[GameObject], place: Place) -> GameObject | None:
    return min(objects, key=lambda each: dist(each.at, place), default=None)


def within(objects: Iterable[GameObject], place: Place, reach: float) -> list[GameObject]:
    return [each for each in objects if dist(each.at, place) <= reach]


def middle(objects: Sequence[GameObject]) -> Place:
    """Where most of them are: stragglers do not move it."""
    centre = median_low(one.at[0] for one in objects), median_low(one.at[1] for one in objects)
    return min((one.at for one in objects), key=lambda place: dist(place, centre))


def towards(start: Place, goal: Place, metres: float) -> Place:
    share = min(1.0, metres / max(dist(start, goal), 1.0))
    return [round(a + (b - a) * share, 1) for a, b in zip(start, goal, strict=True)]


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
