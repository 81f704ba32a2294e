"""Checks a plan against the limits of the moment, and turns what is left into biases."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from .....domain.advisor.plan import Verdict
from .....domain.frozen import Json
from .....games.rts import RESEARCH, UNITS
from .....games.rts.tables import FOOD_LIMIT
from .. import vetoes
from ..vetoes import SMALLEST_ATTACK
from .army import Army
from .base import MINE_PLACES, Base
from .battle import Battle
from .economy import Economy
from .intel import Intel
from .measures import food_of, gap, health
from .planning import RICH, Planner, is_soldier, missing_for
from .strategy import FULL_FOOD, Posture, Strategy

MOST_TOWERS = 4
_NEEDS_COVER = ("caster", "siege", "ranged")
_INVESTMENTS = frozenset(RESEARCH) | {
    code
    for code, kind in UNITS.items()
    if kind.is_building and kind.role not in ("food", "tower", "altar")
}


@attrs.define
class Biases:
    """What the layers take from a plan. The defaults change nothing."""

    miners: int | None = None
    lumberjacks: int | None = None
    priority: Sequence[str] = ()
    posture: Posture | None = None
    avoid: Sequence[str] = ()


@attrs.frozen
class PlanJudge:
    """With *vetoes* off, only the impossible is refused, however foolish the rest is."""

    base: Base
    intel: Intel
    army: Army
    economy: Economy
    planner: Planner
    battle: Battle
    strategy: Strategy
    vetoes: bool

    def of(self, plan: Mapping[str, Json]) -> tuple[Biases, list[Verdict]]:
        biases = Biases()
        checks: dict[str, Callable[[Json, Biases], tuple[bool, str]]] = {
            "workers": self._workers,
            "priority": self._priority,
            "posture": self._posture,
            "avoid": self._avoid,
            "keep": lambda counts, biases: (False, "this bot plans its own purchases"),
        }
        verdicts = [
            Verdict(field, *check(plan[field], biases))
            for field, check in checks.items()
            if plan.get(field)
        ]
        return biases, verdicts

    def _workers(self, split: Mapping[str, int], biases: Biases) -> tuple[bool, str]:
        base = self.base
        places = MINE_PLACES * len(base.mines)
        gold, lumber = split.get("gold", places), split.get("lumber", self.planner.lumberjacks)
        if not places:
            return False, vetoes.NO_MINE
        if self.vetoes:
            undead = base.race.code == "undead"  # acolytes can only mine, and ghouls are soldiers
            able = len(self.economy.workers) - (0 if undead else 2)
            if gold < min(places, able) and base.gold < 600:
                return False, f"gold is short, and {gold} miners would leave places empty"
            if undead and lumber > max(1, self.planner.lumberjacks) + 2 * (base.lumber < 100):
                return False, "so many ghouls cannot be spared from the army"
        biases.miners, biases.lumberjacks = min(gold, places) if self.vetoes else gold, lumber
        if biases.miners < gold:
            return True, f"the mines have room for {places}; the others cut lumber"
        return True, f"{gold} on gold, the others on lumber"

    def _priority(self, codes: Sequence[str], biases: Biases) -> tuple[bool, str]:
        biases.priority, told = vetoes.sift("making {} first", codes, self._fault_in_making)
        return bool(biases.priority), told

    def _avoid(self, notes: Sequence[str], biases: Biases) -> tuple[bool, str]:
        if not (codes := vetoes.codes_in(notes)):
            return False, vetoes.NO_CODE
        biases.avoid, told = vetoes.sift("making no {}", codes, self._fault_in_avoiding)
        return bool(biases.avoid), told

    def _posture(self, name: str, biases: Biases) -> tuple[bool, str]:
        if name not in tuple(Posture):
            return False, "there is no such posture"
        posture = Posture(name)
        fault = self._impossible(posture) or (self.vetoes and self._reckless(posture))
        if fault:
            return False, f"{posture}: {fault}"
        biases.posture = posture
        return True, posture.value

    def _impossible(self, posture: Posture) -> str | None:
        if not self.army.soldiers and posture in (Posture.ATTACK, Posture.CREEP):
            return vetoes.NO_ARMY
        if posture is Posture.EXPAND and not (self.strategy.next_mine or self.base.mines_coming):
            return vetoes.NO_FREE_MINE
        if posture is Posture.CREEP and not self.strategy.camp_to_clear():
            return vetoes.NO_CAMP
        return None

    def _reckless(self, posture: Posture) -> str | None:
        battle, strategy, army, intel = self.battle, self.strategy, self.army, self.intel
        if battle.outmatched and posture is not Posture.RECOVER:
            return "the army is escaping from a stronger one"
        if battle.raided and not battle.outmatched and posture is not Posture.DEFEND:
            return "the base is under attack"
        if battle.wary and posture in (Posture.ATTACK, Posture.CREEP, Posture.HOLD):
            return "the army has just had to run, and may be followed"
        if posture is Posture.ATTACK:
            if fault := vetoes.against_attack(food_of(army.soldiers), self._outgunned):
                return fault
        elif self.base.food_used >= FULL_FOOD and not (battle.raided or battle.outmatched):
            return "the army is at its full size, so waiting only helps the enemy"
        if posture is Posture.EXPAND and not self.base.mines_coming:
            if not strategy.can_expand():
                return "the creeps at the next mine are too strong"
            if waste := self._waste_in_making(self.base.expansion_code):
                return f"a new mine {waste}"
        if posture is Posture.RECOVER and not battle.outmatched and health(army.soldiers) > 0.7:
            return "the army is not hurt"
        in_reach = gap(army.centre, intel.enemy_start) < gap(army.centre, self.base.home) / 2
        if posture is Posture.HOLD and in_reach:
            return "the army would stand idle at the enemy's door"
        return None

    @property
    def _outgunned(self) -> bool:
        return vetoes.is_outgunned(self.army.strength, self.intel.known_strength)

    def _fault_in_making(self, code: str) -> str | None:
        base = self.base
        item = UNITS.get(code) or RESEARCH.get(code)
        if item is None or item.race != base.race.code:
            return "is not of this race"
        if code in RESEARCH and base.level(code) >= len(RESEARCH[code].gold):
            return "is at its last level"
        if need := missing_for(code, base):
            return f"needs {need}"
        if code == base.expansion_code and self.strategy.next_mine is None:
            return "has no free mine to go to"
        return self._waste_in_making(code) if self.vetoes else None

    def _waste_in_making(self, code: str) -> str | None:
        base, race, planner = self.base, self.base.race, self.planner
        role = UNITS[code].role if code in UNITS else "research"
        if code == race.farm:
            enough = planner.spare_food > 12 or base.food_cap >= FOOD_LIMIT
            return "is not needed: there is food to spare" if enough else None
        if code == race.worker:
            enough = len(self.economy.workers) >= planner.workers_wanted + 1
            return "would have no work" if enough else None
        if role in _NEEDS_COVER and code != "earc":  # archers are the elves' first front line
            helpers = [u for u in self.army.soldiers if UNITS[u.type].role in _NEEDS_COVER]
            return "would lack cover" if 3 * len(helpers) >= len(self.army.soldiers) else None
        if is_soldier(code) or role in ("hero", "altar"):
            return None
        if code == base.expansion_code and not base.lasting_mines:
            return None
        if role == "tower" or code == planner.tower_mill:
            return self._waste_in_fortifying(code)
        return self._waste_in_investing(code)

    def _waste_in_fortifying(self, code: str) -> str | None:
        if self.base.count(code) >= MOST_TOWERS:
            return "is one tower too many"
        threatened = self.battle.raided or self.army.strength < self.intel.known_strength
        return None if threatened else self._waste_in_investing(code)

    def _waste_in_investing(self, code: str) -> str | None:
        base = self.base
        if self.battle.raided:
            return "must wait: the base is under attack"
        if code == base.expansion_code and (base.mines_coming or base.lasting_mines > 2):
            return "is one mine too many"
        if code == base.race.barracks and base.count(code) > len(base.mines):
            return "would stand idle on this income"
        if food_of(self.army.soldiers) < SMALLEST_ATTACK:
            return "must wait for an army"
        if self._outgunned:
            return "must wait: the enemy's army is stronger"
        others = sorted(c for c in _INVESTMENTS - {code} if base.coming.get(c))
        if others and base.gold < RICH:
            return f"must wait for {others[0]}"
        return None

    def _fault_in_avoiding(self, code: str) -> str | None:
        base, race = self.base, self.base.race
        if not self.vetoes:
            return None
        if code == base.expansion_code and not base.lasting_mines:
            return "is needed: the gold is running out"
        if is_soldier(code) and self.planner.trainable() == [code]:
            return "is the only soldier that can be trained"
        return vetoes.against_avoiding(
            code,
            race,
            spare_food=self.planner.spare_food,
            short_of_workers=len(self.economy.workers) < self.planner.workers_wanted - 1,
            owned=base.count,
            has_hero=any(unit.is_hero for unit in self.army.soldiers),
        )
