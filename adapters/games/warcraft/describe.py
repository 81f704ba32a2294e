"""Put a survey into words that a small model can act on."""

from collections.abc import Mapping
from enum import StrEnum

from ....domain.observation import Observation
from ....games.rts.tables import FOOD_LIMIT
from .catalog import NAME
from .survey import Survey

_FRESH_SECONDS = 20
_LOW_MINE = 2000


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


def describe(survey: Survey) -> Observation:
    facts = {
        "minute": None if survey.seconds is None else int(survey.seconds // 60),
        "night": survey.night,
        "stock": {"coins": survey.gold, "wood": survey.lumber},
        "income": survey.income and dict(zip(("coins", "wood"), survey.income, strict=True)),
        "food": {"used": survey.food_used, "cap": survey.food_cap},
        "upkeep": _upkeep(survey.food_used),
        "labour": {_TASKS.get(task, task): n for task, n in survey.workers.items() if n},
        "mines": survey.mines,
        "free_mines": survey.free_mines,
        "buildings": _named(survey.buildings),
        "making": _named(survey.making),
        "ready_in": _named(survey.ready_in),
        "research": _named(survey.research),
        "heroes": _named(survey.heroes),
        "hero_health": survey.hero_health,
        "revival": _named(survey.revivals),
        "army": _named(survey.army),
        "army_food": survey.army_food,
        "army_strength": survey.army_strength,
        "army_health": survey.army_health,
        "army_at": survey.army_at,
        "led_to": survey.led_to or "none",
        "enemy_heroes": _named(survey.enemy_heroes),
        "enemy_army": _named(survey.enemy_army),
        "enemy_food": survey.enemy_food,
        "enemy_strength": survey.enemy_strength,
        "enemy_seen": survey.enemy_seen,
        "enemy_base": survey.enemy_base,
        "raiders": survey.raiders,
        "raid_at": survey.raid_at or "nowhere",
        "creeps": survey.creeps,
        "events": survey.events,
        "alerts": alerts(survey),
    }
    options = {"priority": survey.on_offer, "keep": [*dict.fromkeys(survey.to_keep)]}
    return Observation(facts, options, {"workers": survey.workforce}, survey.race)


def alerts(survey: Survey) -> list[Alert]:
    """An unknown figure raises no alert."""
    minutes = (survey.seconds or 0) / 60
    ours, theirs, health = survey.army_strength, survey.enemy_strength, survey.army_health
    wounded = health is not None and health < 50 and survey.army_food >= 5
    # An army is known only if it was seen just now: with its hero, or in its base.
    just_met = survey.enemy_seen is not None and survey.enemy_seen <= _FRESH_SECONDS
    at_its_base = survey.army_at == "enemy base" and (just_met or survey.enemy_seen is None)
    scouted = (just_met and bool(survey.enemy_heroes)) or at_its_base
    short_of_wood, wood_pile = _wood(survey)
    holds = {
        Alert.UNDER_ATTACK: survey.raiders >= 4,
        Alert.WOUNDED: wounded,
        Alert.FOOD_BLOCKED: _food_blocked(survey),
        Alert.MINE_DRY: minutes >= 2 and _running_dry(survey),
        Alert.NO_MINE: minutes >= 2 and not (survey.mines or survey.expanding),
        Alert.NO_WOOD: minutes >= 2 and short_of_wood,
        Alert.NO_HERO: minutes >= 3 and not survey.heroes and not survey.hero_coming,
        Alert.OUTNUMBERED: theirs >= max(ours + 40, 1.4 * ours),
        Alert.STRONGER: scouted and not wounded and ours >= max(120, 1.6 * theirs),
        Alert.WOOD_PILE: wood_pile,
        Alert.IDLE_WORKERS: minutes >= 0.5 and survey.workers.get("idle", 0) >= 3,
    }
    return [alert for alert in Alert if holds[alert]]


def _food_blocked(survey: Survey) -> bool:
    if survey.food_used is None or survey.food_cap is None:
        return False
    cap = survey.food_cap + survey.food_coming
    return cap < FOOD_LIMIT and cap - survey.food_used < 2


def _running_dry(survey: Survey) -> bool:
    low = (left is not None and left < _LOW_MINE for left in survey.mines)
    return not survey.expanding and any(low)


def _wood(survey: Survey) -> tuple[bool, bool]:
    """Whether lumber is what holds spending back, and whether it only piles up."""
    if survey.gold is None or survey.lumber is None:
        return False, False
    choppers = survey.workers.get("lumber", 0)
    return (
        survey.lumber < 50 and survey.gold >= 400,
        survey.lumber >= max(700, 2 * survey.gold) and choppers >= 4,
    )


def _upkeep(food: int | None) -> str | None:
    if food is None:
        return None
    return "none" if food <= 50 else "low" if food <= 80 else "high"


def _named(counts: Mapping[str, int]) -> dict[str, int]:
    return {NAME.get(code, code): count for code, count in counts.items() if count}
