"""An offline Warcraft adviser. It is no model: a page of rules reads the facts of the view.

The reference bot follows one build order whoever it faces. This adviser reads the scouting, and
says when to be greedy, when to be safe and when to strike.
"""

import json
from collections.abc import Mapping, Sequence

import attrs

from ....domain.errors import ProviderError
from ....domain.exchange import Completion, Prompt
from ....domain.frozen import Json, JsonObject
from ....domain.observation import Observation
from ....games.rts import RACES, UNITS
from .catalog import CODE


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


def advise(observation: Observation) -> JsonObject:
    offered = list(observation.options.get("priority", ()))
    total = observation.totals.get("workers", 0)
    soldiers = [c for c in offered if c in UNITS and UNITS[c].role == "melee"]
    raid = observation.facts.get("raiders")
    plan = {"diagnosis": "The army needs to grow.", "posture": "defend" if raid else "creep"}
    if total > 5:
        plan["workers"] = {"gold": 5 if total < 13 else 10, "lumber": min(3, total - 5)}
    if soldiers and raid:
        plan["priority"] = soldiers
    return plan
