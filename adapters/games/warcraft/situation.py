"""What the coach's rules act on: one moment of the game, and what they remember of the last."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ....domain.advisor.plan import Verdict
from ....games.rts import RESEARCH, Game, Handle, Unit
from . import vetoes
from .bot.measures import Spot, place_of, within
from .holdings import Holdings, beside_any
from .marching import Tour
from .sightings import MineMemory, Sightings
from .strength import strength
from .unit_types import role
from .workforce import Crew, Workforce, soldiers

BASE_RANGE = 1500
CAMP_RANGE = 800


class Memory:
    """What the observer, and the rules that follow a plan, keep from one turn to the next."""

    def __init__(self, g: Game) -> None:
        self.looked = -100.0  # when the observer last did
        self.heroes: dict[str, Unit] = {}  # ours, alive or dead, as they were last seen
        self.workforce, self.mines = Workforce(g), MineMemory(g)
        self.levels: tuple[object, Mapping[str, int | None]] = None, {}  # when read, and as what
        self.builders: dict[Handle, tuple[float, str]] = {}  # when each was sent, and to build what
        self.split_at = -math.inf  # when the workers were last shared out by advice
        self.expansion: Spot | None = None  # the mine that the posture `expand` is taking
        self.expansion_is_done = False  # it is worked, so the next plan may take another
        self.has_expanded = False  # the coach has begun a hall, whose mine it must then staff
        self.leads: str | None = None  # the posture under which the coach has the army
        self.in_a_fight = False  # so the army needs orders more often than usual
        self.raid_at: Spot | None = None  # where raiders were last seen
        self.found_enemy = False  # an attack has known of an enemy building
        self.party: set[Handle] = set()  # the soldiers sent to attack; the others gather at home
        self.army_is_out = False  # it has been led away from our bases, and is not back yet
        self.met_at: Spot | None = None  # where it met the enemy that is near it now
        self.retreat_until = 0.0  # from an enemy that was too strong for it
        self.healing = False  # it has stopped creeping to heal
        self.attack_tour, self.explore_tour = Tour(g), Tour(g)  # the places that it has searched
        self.taught: set[str] = set()  # the heroes whose skills the bot left to the coach
        self.unspent: dict[str, float] = {}  # since when each hero has had a skill point to spend


class Situation:
    """One moment, read once for the view or the rules. `home`, and what uses it, needs a base."""

    def __init__(self, g: Game, memory: Memory, *, can_escort: bool = False) -> None:
        self.g, self.memory = g, memory
        self.own, self.now = Holdings(g), g.clock() or 0.0
        self.can_escort = can_escort  # whether the army is free to go and clear a mine
        self.escort_to: Spot | None = None  # the mine at which it is needed, for a hall's sake
        self.sent: list[Unit] = []  # those with an order of this turn, which the bot must leave
        self.unloading = False  # wisps have been let out of their mine, to be shared out next turn

    def read_levels(self) -> Mapping[str, int | None]:
        """Our research. This read waits for the game."""
        race = self.own.race
        codes = [code for code, one in RESEARCH.items() if race and one.race == race.code]
        return self.g.tech_many(codes) or {}

    @cached_property
    def levels(self) -> Mapping[str, int | None]:
        """As `read_levels`, which is repeated only if it may differ."""
        moment = [code for code in self.own.making() if code in RESEARCH], self.memory.looked // 10
        if moment != self.memory.levels[0]:
            self.memory.levels = moment, self.read_levels()
        return self.memory.levels[1]

    @cached_property
    def seen(self) -> Sightings:
        return Sightings(self.g, self.own, self.memory.mines)

    @cached_property
    def crew(self) -> Crew:
        return self.memory.workforce.crew(self.own)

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
        return sorted(bases, key=lambda base: -len(within(buildings, base, BASE_RANGE)))

    @cached_property
    def home(self) -> Spot:
        return place_of(self.bases[0])

    @cached_property
    def enemy_starts(self) -> list[Spot]:
        """Where the enemy may have started: any other start, until a building shows which.

        The SDK lists twelve starts, with (0, 0) for each that the map lacks.
        """
        terrain = self.g.map()
        starts = [Spot(x, y) for x, y in terrain.starts if x or y] if terrain else []
        others = sorted(starts, key=lambda start: self.g.dist(start, self.home))[1:]
        return [
            start for start in others if within(self.seen.buildings, start, BASE_RANGE)
        ] or others

    def on_our_half(self, places: Iterable[Spot]) -> list[Spot]:
        dist, starts = self.g.dist, self.enemy_starts
        return [at for at in places if all(dist(at, self.home) < dist(at, one) for one in starts)]

    def guards_at(self, place: Spot) -> list[Unit]:
        """The creeps that are known to be there."""
        return within(self.seen.creeps, place, CAMP_RANGE)

    def next_mine(self) -> Spot | None:
        """The free mine that is nearest to us, and not in the enemy's own base."""
        dist, starts = self.g.dist, self.enemy_starts
        mines = list(map(place_of, self.seen.free_mines))
        safe = [at for at in mines if all(dist(at, start) > BASE_RANGE for start in starts)]
        return self.g.nearest(self.on_our_half(safe) or safe, self.home)


def adopted(field: str, waits_for: Sequence[str | None]) -> Verdict:
    """Followed if it waits for nothing, and otherwise under way."""
    waits = [*dict.fromkeys(filter(None, waits_for))]
    return Verdict(field, True, "; ".join(waits[:3]), under_way=bool(waits))
