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
class Entity:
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
    """Something that the things with a code in *makers* can make now."""

    template: str
    cost: Mapping[str, int]
    makers: Sequence[str]
    radius: float = 0.0


@attrs.frozen(kw_only=True)
class View:
    seconds: float
    state: str
    size: float
    stock: Mapping[str, int]
    population: int
    housing: int
    researched: Sequence[str]
    ours: Sequence[Entity]
    theirs: Sequence[Entity]
    supplies: Sequence[Supply]
    offers: Mapping[str, Purchase]

    @classmethod
    def parse(cls, look: JsonObject) -> "View":
        parts = {
            "ours": [Entity(**thing) for thing in look["ours"]],
            "theirs": [Entity(**thing) for thing in look["theirs"]],
            "supplies": [Supply(*supply) for supply in look["supplies"]],
            "offers": {code: Purchase(**offer) for code, offer in look["offers"].items()},
        }
        return cls(**{**look, **parts})

    def own(self, *codes: str) -> list[Entity]:
        """Our finished things of these kinds."""
        return [thing for thing in self.ours if thing.code in codes and thing.finished]

    @cached_property
    def making(self) -> Counter[str]:
        begun = Counter(thing.code for thing in self.ours if not thing.finished)
        return begun + Counter(code for thing in self.ours for code in thing.queue)

    @cached_property
    def counts(self) -> Counter[str]:
        """All that we have or have paid for."""
        finished = Counter(thing.code for thing in self.ours if thing.finished)
        return finished + self.making + Counter(self.researched)

    @cached_property
    def buildings(self) -> list[Entity]:
        return [thing for thing in self.ours if thing.building]

    @property
    def phase(self) -> str:
        return next((one for one in ("city", "town") if one in self.researched), "village")


def nearest(things: Iterable[Entity], place: Place) -> Entity | None:
    return min(things, key=lambda thing: dist(thing.at, place), default=None)


def within(things: Iterable[Entity], place: Place, reach: float) -> list[Entity]:
    return [thing for thing in things if dist(thing.at, place) <= reach]


def middle(things: Sequence[Entity]) -> Place:
    """Where most of them are: stragglers do not move it."""
    centre = median_low(one.at[0] for one in things), median_low(one.at[1] for one in things)
    return min((one.at for one in things), key=lambda place: dist(place, centre))


def towards(start: Place, goal: Place, metres: float) -> Place:
    share = min(1.0, metres / max(dist(start, goal), 1.0))
    return [round(a + (b - a) * share, 1) for a, b in zip(start, goal, strict=True)]
