"""Small rules that act on one field of a plan. Call each every second or two, not every tick.

Rules that run together can share one `Holdings`, as *own*, up to and including `apply_priority`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from ....domain.advisor.plan import Verdict
from ....games.rts import RESEARCH, UNITS, Game, Unit
from . import vetoes
from .holdings import Holdings, strength
from .marching import Point, centre_of, flee, march, ring_around
from .observation import Observer
from .offers import expansion_code
from .sightings import Sightings
from .unit_types import role, sdk_table
from .workforce import MINE_PLACES, soldiers

LEAST_CREEPING_FOOD = 9
_OUTINGS = ("attack", "creep", "expand")
_CAMP_RANGE = 800
_BASE_RANGE = 1500
_HALL_CLEARANCE = 750
_SHORT_OF_RESOURCES = (8, 9)  # verdicts
_NOT_OFFERED = 221


def apply_workers(
    g: Game, observer: Observer, split: Mapping[str, int], own: Holdings | None = None
) -> Verdict:
    """Move idle and surplus gatherers towards *split*, with at most five to a mine.

    Builders are left alone, and so are wisps inside a mine.
    """
    own = own or Holdings(g)
    if own.race is None or not own.buildings:
        return Verdict("workers", False, "we have no base")
    if not own.mines:
        return Verdict("workers", False, vetoes.NO_MINE)
    crew = observer.crew(own)
    wanted = {"gold": min(split["gold"], MINE_PLACES * len(own.mines)), "lumber": split["lumber"]}
    short = {task: count - crew.count(task) for task, count in wanted.items()}
    if not any(short.values()):
        return Verdict("workers", True)
    surplus = [unit for task in short for unit in crew.visible[task][: max(0, -short[task])]]
    ghouls = [unit for unit in soldiers(own) if unit.type == "ugho"]
    spare = [*crew.visible["idle"], *surplus, *ghouls]

    def take(code: str, count: int) -> list[Unit]:
        if count <= 0:
            return []
        taken = [unit for unit in spare if unit.type == code][:count]
        spare[:] = [unit for unit in spare if unit not in taken]
        return taken

    for miner in take(own.race.worker, short["gold"]):
        mine = min(own.mines, key=lambda mine: crew.at_mine.get(mine.handle, 0))
        crew.at_mine[mine.handle] = crew.at_mine.get(mine.handle, 0) + 1
        if g.gather(miner, mine):
            observer.note_gather(miner, mine)
    if choppers := take(own.race.lumberjack, short["lumber"]):
        home = _home(own)
        for chopper, tree in zip(choppers, g.trees(home.x, home.y) or (), strict=False):
            g.gather(chopper, tree)
    if released := [unit for unit in surplus if unit.type == "ugho"]:
        g.stop(released)
    return Verdict("workers", True)


def apply_priority(
    g: Game, observer: Observer, wanted: list[str], own: Holdings | None = None
) -> Verdict:
    """Start the first of *wanted* that can be started, and take it off the list.

    It buys nothing further down while it is short of gold or lumber for one.
    """
    own, observer.saving_for = own or Holdings(g), None
    if own.race is None or not own.buildings:
        return Verdict("priority", False, "we have no base")
    for code in wanted:
        kind = UNITS.get(code)
        if kind and kind.is_building and not kind.upgrades_from:
            started = _build(g, observer, own, code)
        else:
            started = _train(g, own, code)
        if started:
            wanted.remove(code)
        elif started is None and (own.stock.get("gold") or 0) < _most_gold(code):
            observer.saving_for = code
        if started is not False:
            return Verdict("priority", True)
    return Verdict("priority", False, "none of these can be started now")


def apply_posture(
    g: Game, observer: Observer, posture: str, own: Holdings | None = None, *, aim: bool = True
) -> Verdict:
    """Send the army where *posture* says, unless that would throw it or the base away.

    It keeps together, and in a fight focuses its fire. Without *aim*, targets are left to you.
    An army that is out when its posture comes to be vetoed is sent home.
    """
    own = own or Holdings(g)
    army = soldiers(own)
    if not army or not own.buildings:
        return Verdict("posture", False, vetoes.NO_ARMY if own.buildings else "we have no base")
    goal = _goal(g, observer, own, army, posture)
    was_out, observer.army_is_out = observer.army_is_out, False
    if isinstance(goal, str):
        if was_out:  # Left to its last order, it would walk on into what the veto is about.
            flee(g, army, _place(_home(own)))
        return Verdict("posture", False, goal)
    observer.army_is_out = posture in _OUTINGS
    if posture == "recover":
        flee(g, army, goal)
    else:
        march(g, army, goal, _place(_home(own)), aim=aim)
    return Verdict("posture", True)


def sift_avoided(own: Holdings, notes: Sequence[str]) -> tuple[list[str], Verdict]:
    """The codes among *notes* that the bot can do without."""
    if (race := own.race) is None or not (codes := vetoes.codes_in(notes)):
        return [], Verdict("avoid", False, vetoes.NO_CODE if race else "we have no base")
    fault_in = partial(
        vetoes.against_avoiding,
        race=race,
        spare_food=(own.stock.get("food_cap") or 0) - (own.stock.get("food_used") or 0),
        short_of_workers=len(own.workers) < MINE_PLACES,
        owned=Counter(building.type for building in own.buildings).__getitem__,
        has_hero=any(unit.is_hero for unit in own.army),
    )
    kept, told = vetoes.sift("making no {}", codes, fault_in)
    return kept, Verdict("avoid", bool(kept), told)


def _most_gold(code: str) -> int:
    return (
        UNITS[code].gold if code in UNITS else max(RESEARCH[code].gold) if code in RESEARCH else 0
    )


def _home(own: Holdings) -> Unit:
    halls = sorted(own.halls, key=lambda hall: -UNITS[hall.type].tier)
    return (halls or own.buildings)[0]


def _makers(g: Game, own: Holdings, code: str) -> list[Unit]:
    """Our finished buildings of the types that make *code*."""
    if item := UNITS.get(code) or RESEARCH.get(code):
        types = (*item.made_by, getattr(item, "upgrades_from", None))
        return [building for building in own.finished if building.type in types]
    if code not in sdk_table():
        return []
    if role(code) == "hero":  # the game would not name the altar for a dead one
        return [building for building in own.finished if role(building.type) == "altar"]
    verdicts = g.can_do_many([(building, code) for building in own.finished]) or ()
    answers = zip(own.finished, verdicts, strict=False)
    return [building for building, verdict in answers if verdict not in (None, _NOT_OFFERED)]


def _train(g: Game, own: Holdings, code: str) -> bool | None:
    """True if it started, None if it waits for gold or lumber, False if it cannot start."""
    buildings = _makers(g, own, code)
    if not buildings:
        return False
    maker = min(buildings, key=lambda building: len(g.queue(building) or ()))
    is_hero = role(code) == "hero"
    if is_hero and own.making()[code]:
        return True
    receipts = [g.train(maker, code)]
    if is_hero and not receipts[0]:
        receipts.append(g.revive(maker))
    if any(receipts):
        return True
    short = any(one is not None and one.verdict in _SHORT_OF_RESOURCES for one in receipts)
    return None if short else False


def _build(g: Game, observer: Observer, own: Holdings, code: str) -> bool | None:
    assert own.race is not None
    crew = observer.crew(own)
    hands = (unit for task in ("idle", "lumber", "gold") for unit in crew.visible[task])
    builder = next((unit for unit in hands if unit.type == own.race.worker), None)
    if builder is None or own.making()[code]:
        return False
    if not g.can_afford(code):
        return None
    home = _home(own)
    if code != expansion_code(own.race):
        started = g.build_near(builder, code, home.x, home.y) is not None
    else:
        started = _expand(g, observer, own, builder, code)
    if started:
        observer.builders[builder.handle] = g.clock() or 0.0
    return started


def _expand(g: Game, observer: Observer, own: Holdings, builder: Unit, code: str) -> bool:
    home, seen = _home(own), observer.sightings(own)
    mine = g.nearest(seen.free_mines, home)
    if mine is None or any(g.dist(creep, mine) <= _CAMP_RANGE for creep in seen.creeps):
        return False
    if role(code) == "mine":
        return bool(g.build(builder, code, mine.x, mine.y))
    return g.build_near(builder, code, mine.x, mine.y, min_r=_HALL_CLEARANCE) is not None


def _place(unit: Unit) -> Point:
    return unit.x, unit.y


def _goal(
    g: Game, observer: Observer, own: Holdings, army: list[Unit], posture: str
) -> Point | str:
    """Where the army should go, or why it should not."""
    home, ours, seen = _home(own), strength(army), observer.sightings(own)
    raided = vetoes.is_raid(strength(seen.raiders), ours, attacking=posture == "attack")
    if raided and (fault := vetoes.while_raided(posture)):
        return fault
    if posture in ("defend", "hold", "recover"):
        return _place((posture == "defend" and g.nearest(seen.raiders, home)) or home)
    if posture not in _OUTINGS:
        return f"{posture!r} is not a posture"
    theirs = enemy_starts(g, home, seen.buildings)
    if posture == "attack":
        outgunned = vetoes.is_outgunned(ours, strength(seen.army))
        return vetoes.against_attack(ours, outgunned) or _target(g, observer, seen, army, theirs)
    if ours < LEAST_CREEPING_FOOD:
        return "the army is too small"
    if posture == "expand":
        mine = g.nearest(seen.free_mines, home)
        return _place(mine) if mine else vetoes.NO_FREE_MINE
    return _camp(g, observer, seen, army, _place(home), theirs)


def enemy_starts(g: Game, home: Unit, buildings: Sequence[Unit]) -> list[Point]:
    """Where the enemy may have started: any other start, until one of its *buildings* shows which.

    The SDK lists twelve starts, with (0, 0) for each that the map lacks.
    """
    terrain = g.map()
    starts = [(x, y) for x, y in terrain.starts if x or y] if terrain else []
    others = sorted(starts, key=lambda start: g.dist(start, home))[1:]
    built_on = [start for start in others if any(g.dist(b, start) < _BASE_RANGE for b in buildings)]
    return built_on or others


def _target(
    g: Game, observer: Observer, seen: Sightings, army: list[Unit], theirs: list[Point]
) -> Point | str:
    """The nearest enemy building. If none is known, its starts, and then where one may hide."""
    if building := g.nearest(seen.buildings, centre_of(army)):
        return _place(building)
    if not theirs:
        return "we know of nowhere to attack"
    tour = observer.tours["attack"]
    hideouts = [place for start in theirs for place in ring_around(start, 1300)]
    hideouts += map(_place, seen.free_mines)
    if not (goal := tour.next_of(theirs, army) or tour.next_of(hideouts, army)):
        tour.forget()
    return goal or theirs[0]


def _camp(
    g: Game,
    observer: Observer,
    seen: Sightings,
    army: list[Unit],
    home: Point,
    theirs: list[Point],
) -> Point | str:
    """Creeps on our half that the army can beat, or else a mine there, since most are guarded."""

    def on_our_half(units: Sequence[Unit]) -> list[Unit]:
        return [u for u in units if all(g.dist(u, home) < g.dist(u, start) for start in theirs)]

    def is_beatable(place: Unit) -> bool:
        camp = (creep.hp for creep in seen.creeps if g.dist(creep, place) <= _CAMP_RANGE)
        return math.fsum(camp) <= 0.7 * math.fsum(unit.hp for unit in army)

    if creep := g.nearest(
        list(filter(is_beatable, on_our_half(g.creeps() or ()))), centre_of(army)
    ):
        return _place(creep)
    places = filter(is_beatable, on_our_half([*seen.creeps, *seen.free_mines]))
    return observer.tours["creep"].next_of(list(map(_place, places)), army) or vetoes.NO_CAMP
