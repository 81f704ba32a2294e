"""What our player is shown at one moment. Places are (x, z) in metres."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import dist
from statistics import median_low
from typing import NamedTuple, TypeAlias

import attrs

from ....domain.frozen import JsonObject

Place: TypeAlias = Sequence[float]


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
