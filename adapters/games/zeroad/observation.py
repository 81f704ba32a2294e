"""What the model is told: our side, and what we have seen of the other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import dist

from ....domain.observation import Observation
from .army import is_outnumbered, is_raided, is_ready
from .build_order import FULL_POPULATION, objection, room
from .catalog import CODES, FIGHTERS, RESOURCES, WORKERS
from .labour import gatherers
from .memory import Memory
from .view import GameObject, middle

_PILE = 900
_SHORT = 100


def observe(memory: Memory, away: Sequence[GameObject]) -> Observation:
    view = memory.view
    workers = {unit.id for unit in view.own(*WORKERS)} - {unit.id for unit in away}
    contact = memory.last_contact
    facts = {
        "minute": int(view.seconds // 60),
        "phase": view.phase,
        # As text, since a small model copies {"food": 300} into its worker counts.
        "stock": ", ".join(f"{view.stock[one]} {one}" for one in RESOURCES),
        "population": f"{view.population} of {view.housing}",
        "gathering": {one: gatherers(view)[one] for one in RESOURCES},
        "buildings": _tally([one for one in view.buildings if one.finished]),
        "making": view.making,
        "army": _tally(view.own(*FIGHTERS)),
        "army_at": _whereabouts(memory, away),
        "enemy_army": None if contact is None else _tally(memory.fighters),
        "enemy_seen": "never" if contact is None else f"{view.seconds - contact:.0f} s ago",
        "enemy_buildings": _tally(memory.buildings) or None,
        "raiders": len(memory.raiders),
        "alerts": list(_alerts(memory)),
    }
    return Observation(
        facts,
        options={"priority": [code for code in CODES if objection(view, code) is None]},
        totals={"workers": len(workers)},
    )


def _tally(objects: Sequence[GameObject]) -> Counter[str]:
    return Counter(each.code for each in objects)


def _whereabouts(memory: Memory, away: Sequence[GameObject]) -> str:
    if not away:
        return "home"
    return "enemy base" if dist(middle(away), memory.enemy_home) < 120 else "on the march"


def _alerts(memory: Memory) -> Iterator[str]:
    view = memory.view
    if is_raided(memory):
        yield "our base is under attack"
    if is_outnumbered(memory):
        yield "the enemy's army is larger"
    elif is_ready(view):
        yield "our army is strong and ready"
    if room(view) <= 2 and view.population < FULL_POPULATION and not view.making["house"]:
        yield "we need houses"
    most = max(RESOURCES, key=view.stock.__getitem__)
    if view.stock[most] >= _PILE:
        yield f"too much {most}"
        yield from (f"short of {one}" for one in RESOURCES if view.stock[one] < _SHORT)
