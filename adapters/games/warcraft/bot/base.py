"""What the bot owns: its stock, buildings and mines, read afresh every few seconds."""

from collections.abc import Mapping
from functools import lru_cache

from .....games.rts import RACES, RESEARCH, UNITS, Game, Handle, Production, Unit
from ..unit_types import tally
from .measures import TOWERS, Spot, gap, place_of, within

MINE_PLACES = 5
HALL_TO_MINE = 1200
NEARLY_DRY = 1500


@lru_cache(maxsize=256)
def _standing(types: tuple[str, ...]) -> Mapping[str, int]:
    """For every code, how many of *types* count as it. The answer seldom changes in a match."""
    counted = [code for building in types for code in UNITS[building].counts_as]
    return dict.fromkeys([*UNITS, *RESEARCH], 0) | tally(counted)


class Base:
    def __init__(self, g: Game) -> None:
        self._g = g
        self.seconds = 0.0
        hall = next(b for b in g.my_buildings() if UNITS[b.type].role == "hall")
        self.race = RACES[UNITS[hall.type].race]
        self.expansion_code = "ugol" if self.race.code == "undead" else self.race.halls[0]
        self.tier = 0
        self.start = self.home = place_of(hall)
        self.gold = self.lumber = self.food_used = self.food_cap = 0
        self.buildings: list[Unit] = []
        self.finished: list[Unit] = []
        self.foundations: list[Unit] = []
        self.halls: list[Unit] = []
        self.towers: list[Unit] = []  # those that can shoot
        self.work: dict[Handle, Production] = {}
        self.standing = _standing(())  # finished, under every code that they count as
        self.coming: dict[str, int] = {}  # foundations, upgrades and queues
        self.mines: list[Unit] = []  # those that can be worked now
        self.mines_coming = 0
        self.lasting_mines = 0  # ours, workable or not yet, and not about to run dry
        self.known_mines: dict[Spot, Unit] = {}
        self.upgrading: dict[Handle, str] = {}  # the API does not say what a building will become
        self._levels: dict[str, int] = {}
        self._surveyed = -1e9
        self.survey()

    @property
    def frontier(self) -> Spot:
        """The newest hall or mine, finished or not: the place that an enemy will strike first."""
        posts = (*self.race.halls, "ugol")
        outposts = [b for b in self.buildings if b.type in posts and gap(b, self.home) > 2000]
        return place_of(outposts[-1]) if outposts else self.home

    def count(self, code: str) -> int:
        return self.standing[code] + self.coming.get(code, 0)

    def level(self, research: str) -> int:
        if research not in self._levels:
            self._levels[research] = self._g.tech(research) or 0
        return self._levels[research]

    def note_finished(self, code: str | None) -> None:
        self._levels.pop(code or "", None)

    def survey(self) -> None:
        g = self._g
        self.seconds = g.clock()
        if stock := g.resources():
            self.gold, self.lumber = stock["gold"], stock["lumber"]
            self.food_used, self.food_cap = stock["food_used"], stock["food_cap"]
        self.buildings = g.my_buildings()
        self.work = {building.handle: work for building, work in g.all_production()}
        self._sort_buildings()
        if (now := g.clock()) - self._surveyed >= 6:
            self._surveyed = now
            self._survey_mines()

    def _sort_buildings(self) -> None:
        self.finished, self.foundations = [], []
        coming: list[str] = []
        for building in self.buildings:
            work = self.work.get(building.handle)
            if work and work.kind == "construction":
                self.foundations.append(building)
                coming.append(building.type)
                continue
            self.finished.append(building)
            if work and work.kind == "upgrade":
                coming.append(self.upgrading.get(building.handle, ""))
            elif work:
                coming += work.queue
        self.coming = tally(coming)
        self.standing = _standing(tuple([building.type for building in self.finished]))
        self.halls = [b for b in self.finished if b.type in self.race.halls]
        self.tier = max([UNITS[hall.type].tier for hall in self.halls], default=0)
        self.towers = [b for b in self.finished if b.type in TOWERS]
        if homes := self.halls or self.buildings:
            self.home = place_of(homes[0])

    def _survey_mines(self) -> None:
        g = self._g
        listed = {place_of(mine): mine for mine in g.gold_mines()}
        # The real game lists only the mines in sight, so one is gone only if we stand beside it.
        self.known_mines = {
            spot: mine
            for spot, mine in (self.known_mines | listed).items()
            if spot in listed or not within(self.buildings, spot, 800)
        }
        me, halls = g.me(), () if self.race.code == "undead" else self.race.halls
        claimers = [b for b in self.buildings if b.type in halls]
        ours = [
            mine
            for mine in listed.values()
            if mine.owner == me
            or (mine.type == "ngol" and any(gap(mine, b) < HALL_TO_MINE for b in claimers))
        ]
        self.mines = [mine for mine in ours if self._is_workable(mine)]
        self.mines_coming = len(ours) - len(self.mines)
        lefts = [g.gold_left(mine) for mine in ours]
        self.lasting_mines = sum(left is None or left > NEARLY_DRY for left in lefts)

    def _is_workable(self, mine: Unit) -> bool:
        if self.race.mine is None:
            return bool(within(self.halls, mine, HALL_TO_MINE))
        work = self._g.production(mine)
        return mine.type == self.race.mine and not (work and work.kind == "construction")
