"""What the rules want made, most urgent first."""

from collections.abc import Iterator

from .catalog import INFANTRY, UNITS
from .memory import Memory
from .sites import unserved
from .view import View

FULL_POPULATION = 150
RAMS_FOR_A_SIEGE = 3
_WOMEN = 45
# A house holds 5 or 10, by the race.
_BEDS = 8
# No advice takes us past these.
_MOST = {
    "woman": 70,
    "cavalry": 20,
    "ram": 8,
    "field": 14,
    "storehouse": 10,
    "farmstead": 4,
    "barracks": 4,
    "tower": 4,
    "forge": 2,
    "market": 1,
    "arsenal": 2,
}


def room(view: View) -> int:
    return view.housing - view.population


def objection(view: View, code: str) -> str | None:
    """Why making *code* now would be a waste, if it would."""
    if code not in view.offers:
        return f"nothing can make {code} now"
    if view.counts[code] >= _MOST.get(code, 1000):
        return f"we have enough of {code}"
    if code == "house" and room(view) + _BEDS * view.making["house"] > 35:
        return "there is housing to spare"
    if code in UNITS and code != "ram" and view.population >= FULL_POPULATION:
        return "the population is full"
    return None


def needs_house(view: View) -> bool:
    trainers = len(view.own("centre", "barracks", "arsenal"))
    coming = _BEDS * view.making["house"]
    return view.housing + coming < FULL_POPULATION + 15 and room(view) + coming < 3 + 5 * trainers


def _soldiers(view: View) -> list[str]:
    """A batch from each trainer: of the rarer kind, or of the other if that cannot be paid for."""
    kinds = sorted(INFANTRY, key=view.counts.__getitem__)
    return [code for code in kinds for _ in view.own("centre", "barracks")]


def usual_purchases(
    memory: Memory, *, fields_short: int, arming: bool, surveying: bool
) -> Iterator[str]:
    """With *arming*, soldiers come first. *surveying* allows the slow search for new dropsites."""
    view = memory.view
    have, people, phase = view.counts, view.population, view.phase
    if arming:
        yield from _soldiers(view)
    if fields_short > 0 and view.making["field"] < 2:
        yield "field"
    for code in ("storehouse", "farmstead"):
        if surveying and not view.making[code] and unserved(view, code):
            yield code
    if people >= 62:
        yield from ("town", "city")
    if have["woman"] < _WOMEN:
        yield "woman"
    targets = {
        "axes": (people >= 24) + (phase != "village" and have["city"]),
        "barracks": (people >= 28) + (people >= 48) + (people >= 75),
        "farmstead": have["field"] >= 3,
        "plows": (have["field"] >= 3) + have["city"],
        "arsenal": 1,
        "ram": RAMS_FOR_A_SIEGE + 1,
        # The city phase takes three buildings of the town phase.
        "forge": 2,
        "market": 1,
        "baskets": people >= 55,
        "weapons": 4 * have["city"] if have["ram"] else 2 * have["city"],
        "armour": 4 * have["city"] if have["ram"] else 2 * have["city"],
    }
    yield from (code for code, target in targets.items() if have[code] < target)
    yield from _soldiers(view)
