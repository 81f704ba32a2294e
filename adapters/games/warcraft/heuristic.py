"""An offline Warcraft advisor. It is no model: a page of rules reads the facts of the view.

The reference bot follows one build order whoever it faces. This advisor reads the scouting, and
says when to be safe, when to be greedy and when to strike.
"""

import json
from collections.abc import Sequence

import attrs

from ....domain.errors import ProviderError
from ....domain.frozen import JsonObject
from ....domain.model.exchange import Completion, Prompt
from ....domain.observation import Observation
from ....games.rts import UNITS
from .offers import expansion_code
from .situation import Situation, read_situation
from .workforce import MINE_PLACES

TOWERS = 3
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
        if prompt.playbook_reply is not None:
            return Completion(prompt.playbook_reply)
        fields = (prompt.schema or {}).get("properties", {"posture": {}})
        if prompt.observation is None or "posture" not in fields:
            raise ProviderError(
                "the heuristic advisor knows only the warcraft contract. "
                "Use a model (--llm chat), or --llm fake to try the wiring."
            )
        return Completion(json.dumps(advise(prompt.observation)))

    def close(self) -> None:
        pass


@attrs.frozen
class _Call:
    diagnosis: str
    posture: str | None = None
    priority: Sequence[str] = ()
    avoid: Sequence[str] = ()


def advise(observation: Observation) -> JsonObject:
    """A field is left out where the bot's own choice is as good."""
    now = read_situation(observation)
    call = _judge(now)
    farm = [now.race.farm] if now.race and now.spare_food < 2 else []
    wanted = [*farm, *call.priority, *_counters(now)]
    plan = {
        "diagnosis": call.diagnosis,
        "workers": _split(now),
        "priority": [code for code in dict.fromkeys(wanted) if code in now.offered][:4],
        "posture": call.posture,
        "avoid": [code for code in call.avoid if code in now.offered],
    }
    if not (plan["workers"] or plan["priority"] or plan["posture"] or plan["avoid"]):
        plan["posture"] = "hold"
    return {field: value for field, value in plan.items() if value}


def _judge(now: Situation) -> _Call:
    ours, theirs = now.ours, now.theirs
    odds = f"our {ours} food faces their {theirs}"
    they_expanded = now.their_halls > 1
    they_dug_in = not they_expanded and (now.their_tier > 1 or now.their_towers > 0)
    behind = now.minute >= 4 and theirs >= max(8, 1.15 * ours) and not they_expanded
    towers, spared = (_towers(now), _investments(now)) if behind else ([], [])
    expanding = now.race is not None and expansion_code(now.race) in now.making
    may_expand = now.free_mines and not expanding

    if now.raiders >= max(6, ours / 3):
        return _Call(f"The base is under attack: {odds}.", "defend", towers, spared)
    if now.health < 40 and theirs > 0.4 * ours:
        return _Call(f"The army is down to {now.health}% health.", "recover", towers, spared)
    if may_expand and now.mines and max(now.mines) < 1500:
        return _Call("The gold is running out.", "expand")
    if expanding and not they_expanded and ours < 1.3 * theirs:
        return _Call(f"The new base needs a guard: {odds}.", "defend", towers)
    if behind:
        return _Call(f"The enemy's army is the larger: {odds}.", None, towers, spared)
    if they_expanded and now.has_hero and ours >= 0.8 * theirs:
        return _Call(f"The enemy has spent its gold on a second base: {odds}.", "attack")
    safe = they_dug_in and now.minute >= 4 and ours >= 0.9 * theirs
    if safe and may_expand and len(now.mines) < 2:
        return _Call(f"The enemy has dug in, so a second mine is safe: {odds}.", "expand")
    if ours >= max(30, 2 * theirs) and (now.has_hero or not theirs):
        return _Call(f"No army that we know of can stop ours: {odds}.", "attack")
    return _Call(f"Nothing is urgent: {odds}.")


def _split(now: Situation) -> dict[str, int] | None:
    gold = min(MINE_PLACES * max(1, len(now.mines)), now.workers - 1, 25)
    lumber = min(now.workers - gold, 20)
    if now.race and now.race.code == "undead":  # each ghoul in the forest is missing from the army
        lumber = min(lumber, 2 if now.wood < 300 else 1)
    return {"gold": gold, "lumber": lumber} if gold >= MINE_PLACES else None


def _towers(now: Situation) -> list[str]:
    """The next steps towards a few towers, which are worth twice their price in soldiers."""
    if now.race is None:
        return []
    mill, *shells, tower = _TO_A_TOWER[now.race.code]
    if now.owned(tower) >= TOWERS:
        return []
    return [
        *([] if now.owned(mill) else [mill]),
        tower,
        *(shell for shell in shells if now.built.get(tower, 0) + now.owned(shell) < TOWERS),
    ]


def _investments(now: Situation) -> list[str]:
    """What adds nothing to the next fight."""
    return [expansion_code(now.race), now.race.halls[1]] if now.race else []


def _counters(now: Situation) -> list[str]:
    """Archers beat huntresses. The other races' shooters lose to their own front line."""
    elves = any(UNITS[code].race == "nightelf" for code in now.their_army if code in UNITS)
    return ["earc"] if elves else []
