"""One side's state at one moment, in words that a small model can act on. None is unknown."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum

from ....domain.frozen import JsonObject
from ....domain.observation import Observation
from ....games.rts import UNITS, Event, Unit
from ....games.rts.tables import CREEP_PLAYER, FOOD_LIMIT, revival_cost
from .bot.measures import within
from .holdings import Holdings, beside_any, made_by_work
from .offers import codes_of, expansion_code, on_offer
from .situation import Situation
from .strength import food_of, health, shoots, strength
from .unit_types import NAME, role, tally
from .workforce import TASKS

_BASE_RANGE = 1800
_FRESH_SECONDS = 20
_LOW_MINE = 2000
_RECENT_SECONDS = 40
_MOST_PHRASES = 3
_VERBS = ("lost", "killed", "finished")


class Alert(StrEnum):
    """What stands out, most urgent first. Each says how things are, and not what to do."""

    UNDER_ATTACK = "our base is under attack"
    WOUNDED = "our army is badly wounded"
    FOOD_BLOCKED = "food is full"
    MINE_DRY = "a mine of ours is running dry"
    NO_MINE = "we have no mine"
    NO_WOOD = "we are out of wood"
    NO_HERO = "we have no hero"
    OUTNUMBERED = "we are outnumbered"
    STRONGER = "the enemy is weak"
    WOOD_PILE = "too much unused wood"
    IDLE_WORKERS = "some labour is idle"


# A small model copies any "gold" or "lumber" that it sees into the plan's worker counts.
_TASKS = {"gold": "mining", "lumber": "chopping"}


class News:
    """Recent events, as a few short phrases."""

    def __init__(self) -> None:
        self._events: deque[tuple[float, str, str]] = deque(maxlen=200)

    def note(self, event: Event, me: int | None) -> None:
        """Events cover every player, so the enemy's production must be left out."""
        if me is None or event.owner is None or event.clock is None:
            return
        if event.kind == "production.done":
            if event.owner == me and event.done_code and event.done_kind != "training":
                self._events.append((event.clock, "finished", event.done_code))
        elif event.type and role(event.type) != "summon" and event.owner <= CREEP_PLAYER:
            what = "creeps" if event.owner == CREEP_PLAYER else event.type
            self._events.append((event.clock, "lost" if event.owner == me else "killed", what))

    def recent(self, now: float | None, living_heroes: Collection[str]) -> list[str]:
        """Losses first. The death of a hero that still lives was that of its mirror image."""
        counts = Counter(
            (verb, code)
            for clock, verb, code in self._events
            if now is not None and 0 <= now - clock <= _RECENT_SECONDS
            if verb != "lost" or code not in living_heroes
        )
        ranked = sorted(counts.most_common(), key=lambda entry: _VERBS.index(entry[0][0]))
        return [
            f"{verb} {f'{count} ' if count > 1 else ''}{NAME.get(code, code)}"
            for (verb, code), count in ranked[:_MOST_PHRASES]
        ]


def describe(
    now: Situation, news: News, income: Mapping[str, int] | None, others: Sequence[str]
) -> Observation:
    """*others* are the codes that the real game offers beyond our tables."""
    g, own, army, seen, seconds = now.g, now.own, now.army, now.seen, now.g.clock()
    race, making, levels, heroes = own.race, own.making(), now.read_levels(), _heroes(army)
    fallen = {code: hero for code, hero in now.memory.heroes.items() if code not in heroes}
    revivals = {
        code: revival_cost(UNITS[code], hero.level or 1)[0]
        for code, hero in fallen.items()
        if code in UNITS and not making[code]
    }
    rising = [(b, work) for b, work in own.work if work.kind != "queue" and not work.blocked]
    labour = {_TASKS.get(task, task): count for task in TASKS if (count := now.crew.count(task))}
    facts = {
        "minute": None if seconds is None else int(seconds // 60),
        "night": g.is_night(),
        "stock": {"coins": own.stock.get("gold"), "wood": own.stock.get("lumber")},
        "income": income,
        "food": {"used": own.stock.get("food_used"), "cap": own.stock.get("food_cap")},
        "upkeep": _upkeep(own.stock.get("food_used")),
        "labour": labour,
        "mines": [g.gold_left(mine) for mine in own.mines],
        "free_mines": len(seen.free_mines),
        "buildings": _counted(own.finished),
        "making": _named(making),
        "ready_in": _named({made_by_work(b, job): round(job.remaining or 0) for b, job in rising}),
        "research": _named(levels),
        "heroes": _named(heroes),
        "hero_health": min((health([u]) or 0 for u in army if u.is_hero), default=None),
        "revival": _named(revivals),
        "army": _counted(army),
        "army_food": food_of(army),
        "army_strength": round(now.strength),
        "army_health": health(army),
        "army_at": _whereabouts(army, own.buildings, seen.buildings),
        "led_to": now.memory.leads or "none",
        "enemy_heroes": _named(_heroes(seen.army)),
        "enemy_army": _counted(seen.army),
        "enemy_food": food_of(seen.army),
        "enemy_strength": round(strength(seen.army)),
        "enemy_seen": None if seen.army_age is None else round(seen.army_age),
        "enemy_base": _enemy_base(seen.buildings, seen.base_age),
        "raiders": food_of(seen.raiders),
        "raid_at": _raid_at(seen.raiders, own),
        "creeps": len(seen.creeps),
        "events": news.recent(seconds, heroes),
    }
    facts["alerts"] = alerts(
        facts,
        minutes=now.now / 60,
        food_coming=sum(UNITS[b.type].food_made for b in own.foundations if b.type in UNITS),
        expanding=race is not None and bool(making[expansion_code(race)] or making["egol"]),
        hero_coming=any(role(code) == "hero" for code in making),
    )
    options = {
        "priority": on_offer(own, levels, fallen, others),
        "keep": [*(codes_of(race) if race else ()), *others, *fallen, *heroes],
    }
    workforce = sum(labour.values()) + sum(unit.type == "ugho" for unit in army)
    return Observation(facts, options, {"workers": workforce}, race.code if race else None)


def alerts(
    facts: JsonObject, *, minutes: float, food_coming: int, expanding: bool, hero_coming: bool
) -> list[Alert]:
    """From the *facts*, and from what is under way. An unknown figure raises no alert."""
    ours, theirs, health = facts["army_strength"], facts["enemy_strength"], facts["army_health"]
    wounded = health is not None and health < 50 and facts["army_food"] >= 5
    # An army is known only if it was seen just now: with its hero, or in its base.
    just_met = (age := facts["enemy_seen"]) is not None and age <= _FRESH_SECONDS
    at_its_base = facts["army_at"] == "enemy base" and (just_met or age is None)
    scouted = (just_met and bool(facts["enemy_heroes"])) or at_its_base
    used, cap = facts["food"]["used"], facts["food"]["cap"]
    is_full = None not in (used, cap) and cap + food_coming < min(FOOD_LIMIT, used + 2)
    running_dry = any(left is not None and left < _LOW_MINE for left in facts["mines"])
    gold, wood = facts["stock"]["coins"], facts["stock"]["wood"]
    knows_stock, choppers = None not in (gold, wood), facts["labour"].get("chopping", 0)
    holds = {
        Alert.UNDER_ATTACK: facts["raiders"] >= 4,
        Alert.WOUNDED: wounded,
        Alert.FOOD_BLOCKED: is_full,
        Alert.MINE_DRY: minutes >= 2 and running_dry and not expanding,
        Alert.NO_MINE: minutes >= 2 and not (facts["mines"] or expanding),
        Alert.NO_WOOD: minutes >= 2 and knows_stock and wood < 50 and gold >= 400,
        Alert.NO_HERO: minutes >= 3 and not facts["heroes"] and not hero_coming,
        Alert.OUTNUMBERED: theirs >= max(ours + 40, 1.4 * ours),
        Alert.STRONGER: scouted and not wounded and ours >= max(120, 1.6 * theirs),
        Alert.WOOD_PILE: knows_stock and wood >= max(700, 2 * gold) and choppers >= 4,
        Alert.IDLE_WORKERS: minutes >= 0.5 and facts["labour"].get("idle", 0) >= 3,
    }
    return [alert for alert in Alert if holds[alert]]


def _upkeep(food: int | None) -> str | None:
    if food is None:
        return None
    return "none" if food <= 50 else "low" if food <= 80 else "high"


def _named(counts: Mapping[str, int | None]) -> dict[str, int]:
    return {NAME.get(code, code): count for code, count in counts.items() if count}


def _counted(units: Iterable[Unit]) -> dict[str, int]:
    """By name, without the heroes."""
    return _named(tally([unit.type for unit in units if not unit.is_hero]))


def _heroes(units: Iterable[Unit]) -> dict[str, int]:
    return {unit.type: unit.level or 1 for unit in units if unit.is_hero}


def _raid_at(raiders: Sequence[Unit], own: Holdings) -> str:
    """The main base is where most of our buildings are."""
    if not raiders:
        return "nowhere"
    beside = sum(bool(within(raiders, building, _BASE_RANGE)) for building in own.buildings)
    return "main base" if 2 * beside >= len(own.buildings) else "expansion"


def _whereabouts(army: Sequence[Unit], ours: Sequence[Unit], theirs: Sequence[Unit]) -> str | None:
    halls = {
        name: [building for building in buildings if role(building.type) == "hall"]
        for name, buildings in (("home", ours), ("enemy base", theirs))
    }

    def place(unit: Unit) -> str:
        for name in halls:
            if within(halls[name], unit, _BASE_RANGE):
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
