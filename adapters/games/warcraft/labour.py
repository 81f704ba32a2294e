"""What the coach has the workers do: gather by a split, staff new mines and finish buildings."""

from collections.abc import Mapping

from ....domain.advisor.plan import Verdict
from ....games.rts import Race, Unit
from ....games.rts.placement import ENTANGLE_RANGE
from . import vetoes
from .bot.measures import place_of, within
from .offers import expansion_code
from .situation import Situation, adopted
from .unit_types import role
from .workforce import MINE_PLACES

USUAL_CHOPPERS = 4
_LONGEST_WALK_SECONDS = 60.0
_HALL_CREW = 2  # of peasants, who build faster together


def follow_split(now: Situation, race: Race, split: Mapping[str, int]) -> Verdict:
    """It is followed when each task has its share. Workers beyond the split stay at theirs."""
    if not now.own.mines:
        return Verdict("workers", False, vetoes.NO_MINE)
    places = MINE_PLACES * len(now.own.mines)
    short = [task for task in ("gold", "lumber") if now.crew.count(task) < split[task]]
    assign(now, race, min(split["gold"], places), split["lumber"], exact=True)
    if split["gold"] > places:
        return adopted("workers", [f"more mines: ours have room for {places}"])
    doing = {"gold": "mine", "lumber": "chop"}
    return adopted("workers", [f"workers free to {doing[task]}" for task in short])


def staff(now: Situation, race: Race, *, lacks_lumber: bool) -> None:
    """With no split advised: fill the mines, and find the lumber that a purchase waits for."""
    crew, places = now.crew, MINE_PLACES * len(now.own.mines)
    gatherers = sum(map(crew.count, ("gold", "lumber", "idle")))
    if race.lumberjack != race.worker:
        assign(now, race, places, 3 * lacks_lumber, exact=False)
    else:
        choppers = min(USUAL_CHOPPERS, gatherers // 3) if lacks_lumber else min(2, gatherers // 4)
        miners = min(places, gatherers - choppers)
        assign(now, race, miners, gatherers - miners, exact=False)


def assign(now: Situation, race: Race, miners: int, choppers: int, *, exact: bool) -> None:
    """Move idle and surplus gatherers to the task that is short, with at most five to a mine.

    If it is *exact*, spare ghouls go back to the army, and spare wisps leave their mine.
    """
    g, crew, mines = now.g, now.crew, now.own.mines
    short = {"gold": miners - crew.count("gold"), "lumber": choppers - crew.count("lumber")}
    surplus = [unit for task in short for unit in crew.visible[task][: max(0, -short[task])]]
    at_mine = {mine.handle: crew.at_mine.get(mine.handle, 0) for mine in mines}
    crowded: list[Unit] = []
    for mine in mines if min(at_mine.values(), default=0) < MINE_PLACES else ():
        if (too_many := at_mine[mine.handle] - MINE_PLACES) > 0:
            crowded += within(crew.visible["gold"], mine, 900)[:too_many]
    spare = [*crew.visible["idle"], *surplus, *(u for u in now.army if u.type == "ugho")]

    def take(code: str, count: int) -> list[Unit]:
        taken = [unit for unit in spare if unit.type == code][: max(0, count)]
        spare[:] = [unit for unit in spare if unit not in taken]
        return taken

    to_gold = [*take(race.worker, short["gold"]), *(u for u in crowded if u not in surplus)]
    to_lumber = take(race.lumberjack, short["lumber"])
    if exact:
        if released := [unit for unit in surplus if unit.type == "ugho"]:
            g.stop(released)
        if race.mine == "egol" and short["gold"] < 0 < short["lumber"] - len(to_lumber):
            now.unloading = bool(g.cast(mines[0], "unload"))  # a wisp inside takes no order
    for miner in to_gold if mines else ():
        mine = min(mines, key=lambda mine: at_mine[mine.handle])
        at_mine[mine.handle] += 1
        if g.gather(miner, mine):
            now.memory.workforce.sent(miner, mine)
    trees = g.trees(*now.home, limit=len(to_lumber)) if to_lumber else ()
    for chopper, tree in zip(to_lumber, trees or (), strict=False):
        g.gather(chopper, tree)
    now.sent += [*to_gold, *to_lumber]
    now.army = [unit for unit in now.army if unit not in to_lumber]


def mind_builders(now: Situation, race: Race) -> None:
    """Give back those who are done, and call back one who would walk into creeps."""
    g, memory, mine = now.g, now.memory, None
    for handle, (sent, code) in list(memory.builders.items()):
        worker = next((unit for unit in now.own.workers if unit.handle == handle), None)
        expands, is_busy = code == expansion_code(race), worker and g.is_constructing(worker)
        if worker and expands and now.own.planned()[code]:
            now.escort_to = mine = now.next_mine()
        if worker and mine and expands and now.guards_at(mine):
            g.move(worker, *now.home)
        elif now.now - sent < (_LONGEST_WALK_SECONDS if is_busy else 1):
            continue
        del memory.builders[handle]


def finish_buildings(now: Situation, race: Race) -> None:
    """Send a peasant to each foundation that has lost its own, and entangle mines again."""
    g, own = now.g, now.own
    for site in own.foundations if race.code == "human" else ():
        crew = [
            worker
            for worker in now.crew.visible["building"]
            if site.handle in (worker.order_target, worker.task_target)
            or g.dist(worker, site) < 400
        ]
        wanted = _HALL_CREW if role(site.type) == "hall" and now.memory.has_expanded else 1
        if len(crew) < wanted and not within(now.seen.present, site, 700):
            worker = now.crew.lend(race.worker, place_of(site))
            if worker and g.repair(worker, site):
                now.memory.builders[worker.handle] = now.now, ""
    for tree in own.halls if race.mine == "egol" else ():
        mines = within([*own.known_mines, *own.buildings], tree, ENTANGLE_RANGE)
        kinds = {mine.type: mine for mine in mines}
        if "ngol" in kinds and "egol" not in kinds:
            g.cast(tree, "entangle", kinds["ngol"])
