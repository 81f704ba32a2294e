"""Observe a match through OpenWar3's `Game`, with nothing that only the simulated game has."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence

from ....domain.observation import Observation
from ....games.rts import RESEARCH, UNITS, Event, Game, Unit
from ....games.rts.tables import revival_cost
from .describe import describe
from .holdings import Holdings, any_within, beside_any, made_by_work
from .news import EVENT_KINDS, News
from .offers import RealGameOffers, codes_of, expansion_code, on_offer
from .sightings import MineMemory, Sightings
from .situation import Memory
from .strength import food_of, health, shoots, strength
from .survey import Survey
from .unit_types import role, tally
from .workforce import TASKS, Crew, Workforce, soldiers

__all__ = ["EVENT_KINDS", "Observer"]

_BASE_RANGE = 1800
_LOOK_EVERY_SECONDS = 2.0
_INCOME_LOOKS = 16  # half a minute


class Observer:
    """What a Warcraft III coach sees, read from an OpenWar3 `Game`.

    Call `tick` each tick, `note` for each event, and `observe` when the advisor asks for it. It
    gives no order, and never calls `events()`, which would take them from the bot.

    Args:
        g: The game.
    """

    def __init__(self, g: Game) -> None:
        self._g = g
        self.memory = Memory()
        self.saving_for: str | None = None  # what the coach last lacked the resources for
        self.heroes: dict[str, Unit] = {}  # ours, alive or dead, as they were last seen
        self._workforce = Workforce(g)
        self._mines = MineMemory(g)
        self._real_offers = RealGameOffers(g)
        self._news = News()
        self._looked = -_LOOK_EVERY_SECONDS
        self._gathered: deque[tuple[float, int, int]] = deque(maxlen=_INCOME_LOOKS)
        self._levels: tuple[object, Mapping[str, int | None]] = None, {}

    def tick(self) -> None:
        now = self._g.clock()
        if now is None or 0 <= now - self._looked < _LOOK_EVERY_SECONDS:
            return
        if now < self._looked:  # a new game
            self._mines.clear()
            self.memory, self.heroes = Memory(), {}
            self._gathered.clear()
        self._looked = now
        self.heroes |= {unit.type: unit for unit in self._g.my_army() or () if unit.is_hero}
        if stock := self._g.resources():
            self._gathered.append((now, stock["gold_gathered"], stock["lumber_gathered"]))
        self._workforce.look(now)
        self._mines.look()

    def note(self, event: Event) -> None:
        if event.kind not in EVENT_KINDS:
            return
        me = self._g.me()
        self._news.note(event, me)
        if event.kind != "unit.died" or not event.handle or not event.type:
            return
        if event.type == "ngol":
            self._mines.forget(event.handle)
        elif event.owner == me:
            self._workforce.forget(event.handle)

    def observe(self) -> Observation:
        """Changes nothing. Of the reads that wait for the game it makes two, and one a mine."""
        return describe(self.survey())

    def crew(self, own: Holdings) -> Crew:
        return self._workforce.crew(own)

    def note_gather(self, worker: Unit, mine: Unit) -> None:
        self._workforce.sent(worker, mine)

    def sightings(self, own: Holdings) -> Sightings:
        return Sightings(self._g, own, self._mines)

    def levels(self, own: Holdings) -> Mapping[str, int | None]:
        """Our research. That read waits for the game, so it is repeated only if it may differ."""
        moment = [code for code in own.making() if code in RESEARCH], self._looked // 10
        if moment != self._levels[0]:
            self._levels = moment, self._read_levels(own)
        return self._levels[1]

    def _read_levels(self, own: Holdings) -> Mapping[str, int | None]:
        codes = [code for code, one in RESEARCH.items() if own.race and one.race == own.race.code]
        return self._g.tech_many(codes) or {}

    def survey(self) -> Survey:
        g = self._g
        own, now = Holdings(g), g.clock()
        race, crew, making = own.race, self.crew(own), own.making()
        army, seen = soldiers(own), self.sightings(own)
        heroes = {unit.type: unit.level or 1 for unit in army if unit.is_hero}
        levels = self._read_levels(own)
        fallen = {code: hero for code, hero in self.heroes.items() if code not in heroes}
        others = self._real_offers.now(own)
        rising = [(b, work) for b, work in own.work if work.kind != "queue" and not work.blocked]
        workers = {task: crew.count(task) for task in TASKS}
        return Survey(
            race=race.code if race else None,
            seconds=now,
            night=g.is_night(),
            gold=own.stock.get("gold"),
            lumber=own.stock.get("lumber"),
            income=self._income(),
            food_used=own.stock.get("food_used"),
            food_cap=own.stock.get("food_cap"),
            workers=workers,
            workforce=sum(workers.values()) + sum(unit.type == "ugho" for unit in army),
            mines=[g.gold_left(mine) for mine in own.mines],
            free_mines=len(seen.free_mines),
            buildings=tally([building.type for building in own.finished]),
            making=making,
            ready_in={made_by_work(b, work): round(work.remaining or 0) for b, work in rising},
            food_coming=sum(UNITS[b.type].food_made for b in own.foundations if b.type in UNITS),
            expanding=race is not None and bool(making[expansion_code(race)] or making["egol"]),
            research={code: level for code, level in levels.items() if level},
            heroes=heroes,
            hero_health=min((health([u]) or 0 for u in army if u.is_hero), default=None),
            revivals={
                code: revival_cost(UNITS[code], hero.level or 1)[0]
                for code, hero in fallen.items()
                if code in UNITS and not making[code]
            },
            hero_coming=any(role(code) == "hero" for code in making),
            army=tally([unit.type for unit in army if not unit.is_hero]),
            army_food=food_of(army),
            army_strength=round(strength(army)),
            army_health=health(army),
            army_at=_whereabouts(army, own.buildings, seen.buildings),
            led_to=self.memory.leads,
            enemy_army=tally([unit.type for unit in seen.army if not unit.is_hero]),
            enemy_heroes={unit.type: unit.level or 1 for unit in seen.army if unit.is_hero},
            enemy_food=food_of(seen.army),
            enemy_strength=round(strength(seen.army)),
            enemy_seen=None if seen.army_age is None else round(seen.army_age),
            enemy_base=_enemy_base(seen.buildings, seen.base_age),
            raiders=food_of(seen.raiders),
            raid_at=_raid_at(seen.raiders, own),
            creeps=len(seen.creeps),
            events=self._news.recent(now, heroes),
            on_offer=on_offer(own, levels, fallen, others),
            to_keep=[*(codes_of(race) if race else ()), *others, *fallen, *heroes],
        )

    def _income(self) -> tuple[int, int] | None:
        """Gold and lumber a minute, lately."""
        if len(self._gathered) < 2:
            return None
        first, last = self._gathered[0], self._gathered[-1]
        tens = 6 / (last[0] - first[0])
        return 10 * round((last[1] - first[1]) * tens), 10 * round((last[2] - first[2]) * tens)


def _raid_at(raiders: Sequence[Unit], own: Holdings) -> str | None:
    """The main base is where most of our buildings are."""
    if not raiders:
        return None
    beside = sum(any_within(raiders, building, _BASE_RANGE) for building in own.buildings)
    return "main base" if 2 * beside >= len(own.buildings) else "expansion"


def _whereabouts(army: Sequence[Unit], ours: Sequence[Unit], theirs: Sequence[Unit]) -> str | None:
    halls = {
        name: [building for building in buildings if role(building.type) == "hall"]
        for name, buildings in (("home", ours), ("enemy base", theirs))
    }

    def place(unit: Unit) -> str:
        for name in halls:
            if any_within(halls[name], unit, _BASE_RANGE):
                return name
        return "field"

    return Counter(map(place, army)).most_common(1)[0][0] if army else None


def _enemy_base(buildings: Sequence[Unit], age: float) -> Mapping[str, int] | None:
    if not buildings:
        return None
    halls = [building for building in buildings if role(building.type) == "hall"]
    # The Undead expand with a haunted mine alone.
    outposts = sum(b.type == "ugol" and not beside_any(b, halls) for b in buildings)
    tier = max((UNITS[hall.type].tier for hall in halls), default=1)
    return {
        "halls": len(halls) + outposts,
        "tier": tier,
        "towers": sum(shoots(building.type) for building in buildings),
        "buildings": len(buildings),
        "seen": round(age),
    }
