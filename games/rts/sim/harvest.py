"""Gold and lumber, in each race's way."""

from ..api.order_ids import ORDER
from ..ground import CELL, distance
from ..stats import research_bonus
from ..tables import gold_kept, ticks
from .entity import Entity, Order, Side
from .motion import reached, walks
from .orders import begin, finish, join, show_order
from .world import World

LOAD = 10
MINE_SLOTS = 5
ARM = 16  # how far from an edge a worker stands
_INSIDE = ticks(1)
_SLOT_CYCLE = ticks(MINE_SLOTS)  # a full haunted or entangled mine gives one load a second
_TREE_REACH = 110
_NEXT_TREE_RINGS = 8
_HARVEST, _RETURN = ORDER["harvest"], ORDER["returnresources"]


def gold_order(mine: Entity) -> Order:
    return Order(_to_mine, _HARVEST, mine.x, mine.y, mine)


def lumber_order(x: float, y: float) -> Order:
    return Order(_choose_tree, _HARVEST, x, y, code="lumber")


def back_to_work(world: World, worker: Entity) -> None:
    if worker.chore is None or worker.queued:
        finish(world, worker)
    else:
        begin(world, worker, worker.chore)


@walks
def _to_mine(world: World, worker: Entity) -> None:
    order = worker.chore = worker.order
    mine = order.target
    assert mine is not None
    if not reached(world, worker, order.x, order.y, mine.radius + ARM):
        return
    if not mine.alive or (mine.partner is not None and not mine.kind.is_building):
        finish(world, worker)
    elif mine.kind.is_building:
        _take_slot(world, worker, mine)
    elif worker.gold:
        _carry_home(world, worker)
    elif world.tick < mine.free_at:
        world.sleep(worker, mine.free_at - world.tick)
    else:
        mine.free_at = world.tick + _INSIDE
        world.hide(worker)
        worker.act = _leave_mine
        world.sleep(worker, _INSIDE)


def _leave_mine(world: World, worker: Entity) -> None:
    assert worker.order.target is not None
    worker.gold, worker.lumber = _dig(world, worker.order.target), 0
    world.show(worker)
    _carry_home(world, worker)


def _dig(world: World, mine: Entity) -> int:
    taken = min(LOAD, mine.gold)
    mine.gold -= taken
    if mine.partner is not None:
        mine.partner.snapshot = None
    if taken and not mine.gold:
        world.doomed += [mine.partner, mine] if mine.partner else [mine]
    return taken


def _bank_gold(side: Side, gold: int) -> None:
    kept = gold * gold_kept(side.food_used) // LOAD
    side.gold += kept
    side.gold_gathered += kept


def _bank_lumber(side: Side, lumber: int) -> None:
    side.lumber += lumber
    side.lumber_gathered += lumber


def _take_slot(world: World, worker: Entity, mine: Entity) -> None:
    if not mine.finished:
        world.sleep(worker, _INSIDE)
    elif len(mine.crew) == MINE_SLOTS:
        finish(world, worker)
    else:
        join(worker, mine)
        if mine.kind.code == "egol":
            world.hide(worker)
        worker.act = _work_slot
        world.sleep(worker, _SLOT_CYCLE)


def _work_slot(world: World, worker: Entity) -> None:
    assert worker.post is not None and worker.post.partner is not None
    _bank_gold(worker.side, _dig(world, worker.post.partner))
    if worker.queued:
        finish(world, worker)
    else:
        world.sleep(worker, _SLOT_CYCLE)


def _carry_home(world: World, worker: Entity) -> None:
    depots = worker.side.depots["gold" if worker.gold else "lumber"]
    if not depots:
        finish(world, worker)
        return
    worker.depot = depots[0]
    if len(depots) > 1:
        worker.depot = min(depots, key=lambda d: distance(worker.x, worker.y, d.x, d.y) - d.radius)
    worker.act = _to_depot
    show_order(world, worker, _RETURN)
    _to_depot(world, worker)


@walks
def _to_depot(world: World, worker: Entity) -> None:
    depot = worker.depot
    assert depot is not None
    if not reached(world, worker, depot.x, depot.y, depot.radius + ARM):
        return
    if not depot.alive:
        _carry_home(world, worker)
        return
    _bank_gold(worker.side, worker.gold)
    _bank_lumber(worker.side, worker.lumber)
    worker.gold = worker.lumber = 0
    if worker.queued:
        finish(world, worker)
    else:
        worker.act = _to_mine if worker.order.target else _to_tree
        show_order(world, worker, _HARVEST)
        worker.act(world, worker)


def _choose_tree(world: World, worker: Entity) -> None:
    worker.chore = worker.order
    worker.tree, worker.act = world.ground.cell(worker.order.x, worker.order.y), _to_tree
    if _find_tree(world, worker):
        _to_tree(world, worker)


def _find_tree(world: World, worker: Entity) -> bool:
    """Keep the worker's tree if it can be cut, or else pick the closest that can."""
    ground = world.ground
    if _can_cut(world, worker.tree):
        return True
    x, y = ground.centre(worker.tree)
    for radius in range(1, _NEXT_TREE_RINGS):
        if trees := [cell for cell in ground.around(worker.tree, radius) if _can_cut(world, cell)]:
            break
    else:
        trees = [cell for cell in ground.trees if _can_cut(world, cell)]
    if not trees:
        finish(world, worker)
        return False
    toward_x, toward_y = x, y
    if (depot := worker.depot) is not None and (apart := distance(x, y, depot.x, depot.y)):
        # Leaning towards the depot makes workers eat along a forest's edge, not tunnel into it.
        toward_x, toward_y = x + (depot.x - x) * CELL / apart, y + (depot.y - y) * CELL / apart
    worker.tree = min(trees, key=lambda cell: ground.closeness(cell, toward_x, toward_y))
    return True


def _can_cut(world: World, cell: int) -> bool:
    """A standing tree with open ground or a stump on one of its four sides."""
    if not world.lumber_in(cell):
        return False
    ground = world.ground
    col = cell % ground.cols
    sides = [cell - ground.cols, cell + ground.cols]
    sides += [cell + dx for dx in (-1, 1) if 0 <= col + dx < ground.cols]
    return any(side in ground.open or world.tree_life.get(side) == 0 for side in sides)


@walks
def _to_tree(world: World, worker: Entity) -> None:
    x, y = world.ground.trees[worker.tree]
    if not reached(world, worker, x, y, _TREE_REACH):
        return
    if worker.lumber:
        _carry_home(world, worker)
    elif world.lumber_in(worker.tree):
        assert worker.kind.chops is not None
        worker.act = _chop
        world.sleep(worker, ticks(worker.kind.chops[1] * _load(worker) / worker.kind.chops[0]))
    elif _find_tree(world, worker):
        world.sleep(worker, 1)


def _load(worker: Entity) -> int:
    assert worker.kind.chops is not None
    more = research_bonus(worker.kind.code, "lumber_capacity", worker.side.research)
    return worker.kind.chops[0] + more


def _chop(world: World, worker: Entity) -> None:
    if worker.kind.race == "nightelf":
        _bank_lumber(worker.side, _load(worker))
        worker.act = _to_tree
        (finish if worker.queued else _to_tree)(world, worker)
        return
    # Several workers may share a tree: whoever finds it gone fills the load from the next.
    worker.gold, load = 0, _load(worker)
    while worker.lumber < load:
        if not _find_tree(world, worker):
            return
        worker.lumber += world.cut(worker.tree, load - worker.lumber)
    _carry_home(world, worker)
