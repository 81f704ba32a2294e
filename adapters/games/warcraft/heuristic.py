"""An offline Warcraft adviser. It is no model: a page of rules reads the facts of the view.

The reference bot follows one build order whoever it faces. This adviser reads the scouting, and
says when to be safe, when to be greedy, when to strike and what to strike with.
"""

import json
from collections.abc import Mapping, Sequence

import attrs

from ....domain.errors import ProviderError
from ....domain.exchange import Completion, Prompt
from ....domain.frozen import Json, JsonObject
from ....domain.observation import Observation
from ....games.rts import RACES, RESEARCH, UNITS
from .catalog import CODE

MINE_PLACES = 5
# What a tower needs, in the order that it is built.
_TO_A_TOWER = {
    "human": ("hlum", "hwtw", "hgtw"),
    "orc": ("ofor", "owtw"),
    "undead": ("ugrv", "uzg1"),
    "nightelf": ("edob", "etrp"),
}


class HeuristicClient:
    """Stateless: the same observation always gets the same reply."""

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        fields = (prompt.schema or {}).get("properties", {"posture": {}})
        if prompt.observation is None or "posture" not in fields:
            raise ProviderError(
                "the heuristic adviser knows only the warcraft contract. "
                "Use a model (--llm chat), or --llm fake to try the wiring."
            )
        return Completion(json.dumps(advise(prompt.observation)))

    def close(self) -> None:
        pass


@attrs.frozen(kw_only=True)
class _View:
    """The facts that the rules use. One that is missing or of another shape counts as unknown."""

    race: str | None
    offered: Sequence[str]
    workers: int
    wood: int
    spare_food: int
    mines: Sequence[int]
    free_mines: int
    owned: Mapping[str, int]  # buildings, and all that is being made
    has_hero: bool
    ours: int  # food
    theirs: int
    health: int
    at_their_base: bool
    scouted: bool
    raiders: int
    their_army: Mapping[str, int]
    their_halls: int
    their_tier: int
    their_towers: int

    def offers(self, *roles: str) -> list[str]:
        return [c for role in roles for c in self.offered if c in UNITS and UNITS[c].role == role]

    def share_in(self, armor: str) -> float:
        foes = [(UNITS[code], n) for code, n in self.their_army.items() if code in UNITS]
        return sum(k.food * n for k, n in foes if k.armor_type == armor) / max(1, self.theirs)

    @property
    def they_invest(self) -> bool:
        return self.their_halls > 1 or self.their_tier > 1 or self.their_towers > 0


@attrs.frozen
class _Call:
    diagnosis: str
    posture: str | None = None
    priority: Sequence[str] = ()


def advise(observation: Observation) -> JsonObject:
    """A field is left out where the bot's own choice is as good."""
    view = _read(observation)
    call = _judge(view)
    farm = view.offers("food") if view.spare_food < 2 else []
    plan = {
        "diagnosis": call.diagnosis,
        "workers": _split(view),
        "priority": list(dict.fromkeys([*farm, *call.priority, *_counters(view)]))[:4],
        "posture": call.posture,
    }
    if not (plan["workers"] or plan["priority"] or plan["posture"]):
        plan["posture"] = "hold"
    return {field: value for field, value in plan.items() if value}


def _judge(view: _View) -> _Call:
    ours, theirs = view.ours, view.theirs
    odds = f"our {ours} food faces their {theirs}"
    rushed = not view.they_invest and theirs >= max(10, 0.95 * ours)
    if view.raiders >= max(6, ours / 3):
        return _Call(f"The base is under attack: {odds}.", "defend", _tower(view) * rushed)
    if view.health < 62 and theirs > 0.4 * ours:
        return _Call(f"The army is down to {view.health}% health.", "recover")
    if rushed:
        posture = "defend" if theirs > 1.1 * ours or not view.has_hero else None
        return _Call(f"The enemy is all army on one base: {odds}.", posture, _tower(view))
    if view.mines and max(view.mines) < 1500 and view.free_mines:
        return _Call("The gold is running out.", "expand")
    ahead = view.their_halls > max(1, len(view.mines)) or view.their_tier > _tier(view)
    if ahead and view.has_hero and ours >= max(18, 1.15 * theirs):
        return _Call(f"The enemy is investing and can be punished: {odds}.", "attack")
    if view.scouted and ours >= max(20, 1.3 * theirs + 4) and not view.at_their_base:
        return _Call(f"It is safe to invest: {odds}.", None, _investment(view))
    if not view.scouted:
        return _Call(f"The enemy's army has not been seen lately; we have {ours} food.")
    return _Call(f"Nothing is urgent: {odds}.")


def _split(view: _View) -> dict[str, int] | None:
    gold = min(MINE_PLACES * max(1, len(view.mines)), view.workers - 1, 25)
    lumber = min(view.workers - gold, 20)
    if view.race == "undead":  # each ghoul in the forest is missing from the army
        if view.wood >= 300:
            return None  # the bot takes them out by itself
        lumber = min(lumber, 2)
    return {"gold": gold, "lumber": lumber} if gold >= MINE_PLACES else None


def _tower(view: _View) -> list[str]:
    """The next step towards two towers."""
    if view.race is None:
        return []
    mill, *steps = _TO_A_TOWER[view.race]
    if view.owned.get(steps[-1], 0) >= 2:
        return []
    if not view.owned.get(mill):
        return [code for code in (mill, *steps[:-1]) if code in view.offered]
    waiting = sum(view.owned.get(code, 0) for code in steps[:-1])
    return [code for code in steps[::-1][: 1 if waiting else 2] if code in view.offered][:1]


def _tier(view: _View) -> int:
    return max((UNITS[code].tier for code in view.owned if code in UNITS), default=1)


def _investment(view: _View) -> list[str]:
    if view.race is None:
        return []
    halls = RACES[view.race].halls
    expansion = "ugol" if view.race == "undead" else halls[0]
    if len(view.mines) < 2:
        return [expansion] if expansion in view.offered and view.free_mines else []
    if halls[1] in view.offered:
        return [halls[1]]
    front = view.offers("melee")[:1]
    return [c for c in view.offered if c in RESEARCH and {*front} & {*RESEARCH[c].applies_to}][:1]


def _counters(view: _View) -> list[str]:
    """Arrows go through the unarmoured, and magic through heavy armour."""
    front = (view.offers("heavy") if view.race != "nightelf" else []) or view.offers("melee")
    if view.theirs < 10 or not front:
        return []
    if view.share_in("unarmored") > 0.4 and (shooters := view.offers("ranged")):
        return [*shooters, *front]
    if view.share_in("heavy") > 0.5 and (casters := view.offers("caster")):
        return [*front, *casters]
    return []


def _read(observation: Observation) -> _View:
    facts = observation.facts
    food, base, mines = facts.get("food"), facts.get("enemy_base"), facts.get("mines")
    built, making = _counts(facts.get("buildings")), _counts(facts.get("making"))
    coming = sum(UNITS[code].food_made * n for code, n in making.items() if code in UNITS)
    return _View(
        race=observation.brief if observation.brief in RACES else None,
        offered=observation.options.get("priority", ()),
        workers=observation.totals.get("workers", 0),
        wood=_figure(facts.get("stock"), "wood"),
        spare_food=_figure(food, "cap", 100) + coming - _figure(food, "used"),
        mines=[_whole(left, 9999) for left in mines] if isinstance(mines, list) else [],
        free_mines=_figure(facts, "free_mines"),
        owned={code: built.get(code, 0) + making.get(code, 0) for code in (*built, *making)},
        has_hero=bool(facts.get("heroes")),
        ours=_figure(facts, "army_food"),
        theirs=_figure(facts, "enemy_food"),
        health=_figure(facts, "army_health", 100),
        at_their_base=facts.get("army_at") == "enemy base",
        scouted=_figure(facts, "enemy_seen", 999) < 60,
        raiders=_figure(facts, "raiders"),
        their_army=_counts(facts.get("enemy_army")),
        their_halls=_figure(base, "halls"),
        their_tier=_figure(base, "tier"),
        their_towers=_figure(base, "towers"),
    )


def _whole(value: Json, unknown: int = 0) -> int:
    return int(value) if type(value) in (int, float) and 0 <= value < 1e9 else unknown


def _figure(table: Json, key: str, unknown: int = 0) -> int:
    return _whole(table.get(key), unknown) if isinstance(table, Mapping) else unknown


def _counts(named: Json) -> dict[str, int]:
    items = named.items() if isinstance(named, Mapping) else ()
    return {CODE[name]: _whole(count) for name, count in items if name in CODE}
