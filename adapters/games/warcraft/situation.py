"""What the coach's rules act on: one moment of the game, and what they remember of the last."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from ....domain.advisor.plan import Verdict
from ....games.rts import Game, Unit
from . import vetoes
from .holdings import Holdings, beside_any
from .marching import Point, Tour, near, place_of
from .sightings import Sightings
from .strength import strength
from .unit_types import role
from .workforce import Crew, Handle, soldiers

if TYPE_CHECKING:
    from .observation import Observer

BASE_RANGE = 1500
CAMP_RANGE = 800


@attrs.define
class Memory:
    """What the rules that follow a plan keep between their turns.

    Attributes:
        builders: For each worker that was sent to build: when, and what.
        expansion: The mine that the posture `expand` is taking.
        expansion_is_done: Whether that is worked, so that the next plan may take another.
        has_expanded: Whether the coach has begun a hall, whose mine it must then staff.
        raid_at: Where raiders were last seen.
        found_enemy: Whether an attack has known of any enemy building.
        party: The soldiers that have been sent to attack. The others gather at home.
        army_is_out: Whether the army has been led away from our bases, and is not back yet.
        met_at: Where it met the enemy that is near it now.
        retreat_until: Until when it keeps away from an enemy that was too strong for it.
        healing: Whether it has stopped creeping to heal.
        leads: The posture under which the coach has the army.
        in_a_fight: Whether the army needs orders more often than usual.
        split_at: When the workers were last shared out by advice.
        taught: The heroes whose skills the bot left to the coach.
        unspent: When each hero was first seen with its unspent skill point.
        tours: By purpose, the places that the army has searched.
    """

    builders: dict[Handle, tuple[float, str]] = attrs.Factory(dict)
    expansion: Point | None = None
    expansion_is_done: bool = False
    has_expanded: bool = False
    raid_at: Point | None = None
    found_enemy: bool = False
    party: set[Handle] = attrs.Factory(set)
    army_is_out: bool = False
    met_at: Point | None = None
    retreat_until: float = 0.0
    healing: bool = False
    leads: str | None = None
    in_a_fight: bool = False
    split_at: float = -math.inf
    taught: set[str] = attrs.Factory(set)
    unspent: dict[str, float] = attrs.Factory(dict)
    tours: dict[str, Tour] = attrs.Factory(dict)


class Situation:
    """One moment, read once and shared by the rules. All but *own* needs us to have a base.

    Attributes:
        can_escort: Whether the army is free to go and clear a mine.
        escort_to: The mine at which it is needed, so that a hall can be built there.
        sent: The units that have had an order in this turn, which the bot must not replace.
        unloading: Whether wisps have been let out of their mine, to be shared out in the next turn.
    """

    def __init__(self, g: Game, observer: "Observer", *, can_escort: bool = False) -> None:
        self.g, self.observer, self.memory = g, observer, observer.memory
        self.own, self.now = Holdings(g), g.clock() or 0.0
        self.can_escort = can_escort
        self.escort_to: Point | None = None
        self.sent: list[Unit] = []
        self.unloading = False

    @cached_property
    def seen(self) -> Sightings:
        return self.observer.sightings(self.own)

    @cached_property
    def crew(self) -> Crew:
        return self.observer.crew(self.own)

    @cached_property
    def army(self) -> list[Unit]:
        return soldiers(self.own)

    @cached_property
    def strength(self) -> float:
        return strength(self.army)

    @cached_property
    def raided(self) -> bool:
        """Whether the enemy in our bases is enough to need the army."""
        return vetoes.is_raid(strength(self.seen.raiders), self.strength)

    @cached_property
    def bases(self) -> list[Unit]:
        """Our halls, finished or not, and the mines that need none. The main base is first."""
        buildings = self.own.buildings
        halls = [building for building in buildings if role(building.type) == "hall"]
        lone = [b for b in buildings if b.type == "ugol" and not beside_any(b, halls)]
        bases = [*halls, *lone] or buildings[:1]
        return sorted(bases, key=lambda base: -len(near(buildings, place_of(base), BASE_RANGE)))

    @cached_property
    def home(self) -> Point:
        return place_of(self.bases[0])

    @cached_property
    def enemy_starts(self) -> list[Point]:
        """Where the enemy may have started: any other start, until a building shows which.

        The SDK lists twelve starts, with (0, 0) for each that the map lacks.
        """
        terrain = self.g.map()
        starts = [(x, y) for x, y in terrain.starts if x or y] if terrain else []
        others = sorted(starts, key=lambda start: self.g.dist(start, self.home))[1:]
        return [start for start in others if near(self.seen.buildings, start, BASE_RANGE)] or others

    def on_our_half(self, places: Iterable[Point]) -> list[Point]:
        dist, starts = self.g.dist, self.enemy_starts
        return [at for at in places if all(dist(at, self.home) < dist(at, one) for one in starts)]

    def guards_at(self, place: Point) -> list[Unit]:
        """The creeps that are known to be there."""
        return near(self.seen.creeps, place, CAMP_RANGE)

    def next_mine(self) -> Point | None:
        """The free mine that is nearest to us, and not in the enemy's own base."""
        dist, starts = self.g.dist, self.enemy_starts
        mines = list(map(place_of, self.seen.free_mines))
        safe = [at for at in mines if all(dist(at, start) > BASE_RANGE for start in starts)]
        return self.g.nearest(self.on_our_half(safe) or safe, self.home)

    def tour(self, purpose: str) -> Tour:
        return self.memory.tours.setdefault(purpose, Tour(self.g))


def adopted(field: str, waits_for: Sequence[str | None]) -> Verdict:
    """Followed if it waits for nothing, and otherwise under way."""
    waits = [*dict.fromkeys(filter(None, waits_for))]
    return Verdict(field, True, "; ".join(waits[:3]), under_way=bool(waits))
