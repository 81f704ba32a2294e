"""The mutable records of a match: units, their orders, and the sides that own them."""

from collections import deque
from collections.abc import Callable, Mapping
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import attrs

from ..api.values import EVENT_KINDS, Event, Unit
from ..ground import Point
from ..placement import Plot
from ..tables import CREEP_PLAYER, NEUTRAL_PLAYER, UnitType

if TYPE_CHECKING:
    from .world import World

CREEPS, NEUTRAL = 2, 3  # indexes of the sides that follow the two players
EXPOSED = 1 << CREEPS  # creeps have no fog: this bit of `shown` means "not invisible"
MAX_UNREAD_EVENTS = 4096

# One step of an activity. It runs when its unit wakes, and books the next waking itself.
Act = Callable[["World", "Entity"], None]


class Order(NamedTuple):
    act: Act
    id: int  # as the SDK numbers it
    x: float = 0.0
    y: float = 0.0
    target: "Entity | None" = None
    code: str = ""


def do_nothing(world: "World", unit: "Entity") -> None:
    pass


NO_ORDER = Order(do_nothing, 0)


@attrs.define(eq=False)
class Job:
    """One paid entry of a building's queue."""

    code: str
    gold: int
    lumber: int
    ticks: int
    food: int = 0
    hero: "Entity | None" = None  # whom it revives
    started: int | None = None


@attrs.define(eq=False)
class Camp:
    members: list["Entity"] = attrs.Factory(list)
    roused: bool = False
    harmed_at: int = 0


@attrs.define(eq=False, repr=False)
class Entity:
    """A unit, building or mine. Whoever changes what a player can read of it clears `snapshot`."""

    serial: int
    kind: UnitType
    side: "Side"
    x: float
    y: float
    cell: int = -1  # of the fog grid
    addrs: list[int] = attrs.Factory(lambda: [0, 0, 0, 0])  # what each side calls it
    shown: int = 0  # the bits of the sides that can see and target it
    alive: bool = True
    hidden: bool = True  # inside something, or not yet placed
    snapshot: Unit | None = None

    hp: float = 0.0
    mana: float = 0.0
    level: int = 0
    xp: int = 0
    skills: dict[str, int] = attrs.Factory(dict)  # rank by code
    castable_at: dict[str, int] = attrs.Factory(dict)
    buffs: dict[str, tuple[int, float]] = attrs.Factory(dict)  # last tick and strength, by name

    # Worked out by `condition.refresh`; times are in ticks.
    hp_max: float = 0.0
    mana_max: float = 0.0
    regen: float = 0.0
    mana_regen: float = 0.0
    speed: float = 0.0
    radius: float = 0.0
    reach: float = 0.0  # from its centre; 0 if it cannot attack
    acquire: float = 0.0  # how far it looks for a foe
    damage: int = 0
    dice: int = 0
    might: float = 1.0
    period: float = 0.0
    soak: float = 1.0
    lure: float = 0.0  # added to its distance when enemies choose a target
    eye: Mapping[int, int] = attrs.Factory(dict)
    scan: Mapping[int, int] = attrs.Factory(dict)

    wake: int = -1
    held_until: int = 0
    act: Act = do_nothing
    order: Order = NO_ORDER
    order_id: int = 0
    queued: list[Order] = attrs.Factory(list)  # the next one last
    path: list[Point] = attrs.Factory(list)  # likewise
    walked_to: int = 0  # the tick that x and y are true for, while it has a path
    stepped_at: int = -10
    spot: int = 0  # the standing room that it has claimed
    foe: "Entity | None" = None
    shunned: "Entity | None" = None  # a foe that it found no room to reach
    ready_at: float = 0.0
    patrols_to: Point = (0.0, 0.0)
    serves_until: int = 0  # as militia
    camp: Camp | None = None

    gold: int = 0  # carried, or left in a mine
    lumber: int = 0
    tree: int = -1
    chore: Order | None = None  # the harvest that it goes back to
    depot: "Entity | None" = None  # where it last took a load
    post: "Entity | None" = None  # the building whose crew it is in

    finished: bool = True
    progress: float = 0.0
    debt: Point = (0.0, 0.0)  # gold and lumber owed for work, less than one of each
    crew: list["Entity"] = attrs.Factory(list)
    jobs: list[Job] = attrs.Factory(list)
    rally: Order | None = None
    partner: "Entity | None" = None  # links a mine with what haunts or entangles it
    free_at: int = 0  # when a mine admits the next worker
    born_at: int = 0
    died_at: int = 0


@attrs.define(eq=False, repr=False)
class Side:
    """A player, the creeps or the mines: what it owns, and what it knows."""

    index: int
    bit: int = attrs.field(init=False)
    player: int = attrs.field(init=False)  # as the SDK numbers it
    dice: Random = attrs.Factory(Random)
    luck: Random = attrs.Factory(Random)
    loot: Random = attrs.Factory(Random)

    gold: int = 0
    lumber: int = 0
    gold_gathered: int = 0
    lumber_gathered: int = 0
    food_used: int = 0
    food_cap: int = 0
    bought: list[tuple[int, str]] = attrs.Factory(list)  # each tick and code, for spectators
    research: dict[str, int] = attrs.Factory(dict)
    tech: dict[str, int] = attrs.Factory(dict)  # research, and counts of finished buildings
    # Dicts serve as sets here because they keep their order.
    groups: tuple[dict[Entity, None], ...] = attrs.Factory(lambda: ({}, {}, {}))
    heroes: list[Entity] = attrs.Factory(list)  # the fallen too
    finished: list[Plot] = attrs.Factory(list)
    depots: dict[str, list[Entity]] = attrs.Factory(dict)
    cells: dict[int, list[Entity]] = attrs.Factory(dict)
    occupied: int = 0  # those cells, as bits
    spots: set[int] = attrs.Factory(set)

    full_sight: bool = False
    by_addr: list[Entity | None] = attrs.Factory(lambda: [None])
    mine_addrs: list[int] = attrs.Factory(list)  # of every mine that it has met
    building_sight: int | None = None  # None: to be worked out again
    revealed: int = 0  # cells from which it was struck since the last look
    revealed_before: int = 0
    visible: dict[Entity, None] = attrs.Factory(dict)
    targets: dict[int, list[Entity]] = attrs.Factory(dict)  # visible hostiles, by cell
    prey: int = 0  # those cells, as bits
    threats: int = 0  # those of them with something that moves
    memory: dict[int, tuple[Unit, int]] = attrs.Factory(dict)
    ghosts: list[Entity] = attrs.Factory(list)  # remembered buildings that are gone
    tree_life: dict[int, int] = attrs.Factory(dict)
    unseen_cuts: dict[int, set[int]] = attrs.Factory(dict)  # trees by fog cell
    unseen_cut_cells: int = 0
    listens: frozenset[str] = EVENT_KINDS
    events: deque[Event] = attrs.Factory(lambda: deque(maxlen=MAX_UNREAD_EVENTS))
    events_sent: int = 0

    def __attrs_post_init__(self) -> None:
        self.bit = 1 << self.index
        self.player = (0, 1, CREEP_PLAYER, NEUTRAL_PLAYER)[self.index]

    def name(self, entity: Entity) -> None:
        """Addrs count up in the order that this side met things, so they tell it nothing new."""
        if not entity.addrs[self.index]:
            entity.addrs[self.index] = len(self.by_addr)
            if entity.kind.role == "mine":
                self.mine_addrs.append(len(self.by_addr))
            self.by_addr.append(entity)

    def pay(self, gold: int, lumber: int) -> bool:
        if gold > self.gold or lumber > self.lumber:
            return False
        self.gold -= gold
        self.lumber -= lumber
        return True

    def refund(self, gold: int, lumber: int) -> None:
        self.gold += gold
        self.lumber += lumber
