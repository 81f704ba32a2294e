"""Scout, defend and attack. Soldiers with nothing to fight go back to work."""

from collections.abc import Sequence
from math import dist

from ....domain.advisor.plan import Verdict
from .build_order import FULL_POPULATION, RAMS_FOR_A_SIEGE
from .catalog import FIGHTERS, FORTIFIED, SOLDIERS
from .orders import Orders
from .view import GameObject, Memory, Place, View, middle, nearest, towards, within

SMALLEST_ATTACK = 35
_USUAL_ATTACK = 50
_HOME_GUARD = 8
_REINFORCEMENT = 12
_REST_SECONDS = 60
_SCOUT_SECONDS = 200
_ARROW_METRES = 80
_BATTLE_METRES = 70
_SEARCH_METRES = 64
_SQUAD = 6


def is_outnumbered(memory: Memory) -> bool:
    return len(memory.fighters) > max(5, 1.2 * len(memory.view.own(*FIGHTERS)))


def is_raided(memory: Memory) -> bool:
    """A scout or two are no raid."""
    return len(memory.raiders) >= 3


def is_threatened(memory: Memory) -> bool:
    return is_raided(memory) or is_outnumbered(memory)


def is_ready(view: View) -> bool:
    """Whether the rules would attack unasked. Without rams a manned centre hardly falls."""
    has_rams = len(view.own("ram")) >= RAMS_FOR_A_SIEGE
    stuck = view.population >= FULL_POPULATION and view.seconds > 22 * 60
    return len(view.own(*SOLDIERS)) >= _USUAL_ATTACK and (has_rams or stuck)


class ArmyControl:
    """The part of the bot that orders its soldiers."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._away: set[int] = set()
        self._rest_until = 0.0
        self._scout: int | None = None
        self._scouted_at = 0.0
        size = memory.view.size
        line = range(_SEARCH_METRES // 2, int(size), _SEARCH_METRES)
        self._unsearched = [
            (x, z) for x in line for z in line if dist((x, z), (size / 2, size / 2)) < size / 2 - 8
        ]
        self._searched: list[tuple[int, int]] = []

    @property
    def away(self) -> list[GameObject]:
        """The units of the attack, if there is one."""
        return [unit for unit in self._memory.view.ours if unit.id in self._away]

    def judge(self, posture: str) -> Verdict:
        reason = self._objection(posture)
        return Verdict("posture", reason is None, reason or "")

    def _objection(self, posture: str) -> str | None:
        memory, view = self._memory, self._memory.view
        if posture != "defend" and not self._away and is_raided(memory):
            return "the enemy is in our base"
        if posture == "attack":
            if self._away:
                return None
            if len(view.own(*SOLDIERS)) < SMALLEST_ATTACK:
                return f"an attack takes {SMALLEST_ATTACK} soldiers"
            if view.seconds < self._rest_until:
                return "the army has just come back"
            return "the enemy's army is larger" if is_outnumbered(memory) else None
        threatened = posture == "defend" and is_threatened(memory)
        if self._away and not threatened:
            return "the attack is under way"
        if is_ready(view) and view.population >= FULL_POPULATION and not threatened:
            return "the army is ready, and cannot grow"
        return None

    def command(self, orders: Orders, posture: str | None) -> list[str]:
        """Give this decision's orders under an adopted *posture*, and return the news."""
        news = self._decide(orders, posture)
        if away := self.away:
            self._advance(orders, away)
            orders.keep(away)
        self._defend(orders)
        self._send_scout(orders)
        return news

    def _decide(self, orders: Orders, posture: str | None) -> list[str]:
        memory, view, away = self._memory, self._memory.view, self.away
        if self._away and (posture == "defend" or self._is_beaten(away)):
            orders.walk(away, towards(memory.home, memory.enemy_home, 30))
            self._away, self._rest_until = set(), view.seconds + _REST_SECONDS
            return [f"the army falls back with {len(away)} units"]
        at_home = [unit for unit in view.own(*FIGHTERS) if unit.id not in self._away]
        at_home.sort(key=lambda unit: (unit.code not in SOLDIERS, unit.id))
        spare = at_home[_HOME_GUARD if len(at_home) > 2 * _HOME_GUARD else 0 :]
        if is_raided(memory) or view.seconds < self._rest_until:
            return []
        if self._away:
            if len(at_home) >= 2 * _HOME_GUARD + _REINFORCEMENT:
                self._away |= {unit.id for unit in spare}
        elif spare and (posture == "attack" or (posture is None and is_ready(view))):
            self._away = {unit.id for unit in spare}
            return [f"the army sets out with {len(spare)} units"]
        return []

    def _is_beaten(self, away: Sequence[GameObject]) -> bool:
        if len(away) < 10:
            return True
        here = middle(away)
        foes = [unit for unit in self._memory.view.theirs if unit.code in FIGHTERS]
        if len(within(foes, here, _BATTLE_METRES)) > 1.5 * len(away):
            return True
        forts = [one for one in self._memory.buildings if one.code in ("centre", "fortress")]
        toothless = len(away) < 20 and not any(unit.code == "ram" for unit in away)
        return toothless and bool(within(forts, here, _ARROW_METRES))

    def _advance(self, orders: Orders, away: Sequence[GameObject]) -> None:
        memory = self._memory
        rams = [unit for unit in away if unit.code == "ram"]
        troops = [unit for unit in away if unit.code != "ram"] or away
        here = middle(troops)
        target = self._target(here)
        in_sight = [each for each in memory.view.theirs if not each.building]
        self._fight(orders, troops, in_sight)
        if target is None and memory.enemy_home_visited:
            self._search(orders, troops, in_sight)
            return
        goal = target.at if target else memory.enemy_home
        for ram in rams:
            if target and dist(ram.at, goal) < _ARROW_METRES + 30 and dist(ram.at, here) < 100:
                orders.attack([ram], target)
            elif dist(ram.at, goal) > dist(here, goal) - 10:
                orders.walk([ram], goal)
            else:
                orders.walk([ram], here)
        if target and dist(here, goal) < _ARROW_METRES + 20:
            if rams and target.code in FORTIFIED:
                post = towards(goal, here, _ARROW_METRES)
                orders.march([unit for unit in troops if dist(unit.at, post) > 20], post)
            else:
                orders.attack(troops, target, capture=True)
            return
        # Hops keep the army together, and with its slow rams.
        lead = nearest(rams, here)
        start = lead.at if lead and dist(lead.at, goal) > dist(here, goal) else here
        orders.march([unit for unit in troops if unit.task != "march"], towards(start, goal, 45))

    def _target(self, here: Place) -> GameObject | None:
        buildings = [one for one in self._memory.buildings if one.vital or one.code in FORTIFIED]
        forts = within([one for one in buildings if one.code in FORTIFIED], here, _ARROW_METRES)
        centres = [one for one in buildings if one.code == "centre"]
        if not centres and not self._memory.enemy_home_visited:
            return nearest(forts, here)
        return nearest(forts or centres or buildings, here)

    def _fight(
        self, orders: Orders, troops: Sequence[GameObject], foes: Sequence[GameObject]
    ) -> None:
        """Units before buildings: a soldier that is capturing does not strike back."""
        engaged = {foe.id for foe in foes}
        forts = [one for one in self._memory.buildings if one.code in ("centre", "fortress")]
        worthwhile = [
            foe for foe in foes if foe.code in FIGHTERS or not within(forts, foe.at, _ARROW_METRES)
        ]
        for unit in troops:
            foe = nearest(worthwhile, unit.at)
            if unit.task == "fight" and unit.target in engaged:
                orders.keep([unit])
            elif foe and dist(foe.at, unit.at) < (_BATTLE_METRES if foe.code in FIGHTERS else 30):
                orders.march([unit], foe.at)

    def _search(
        self, orders: Orders, troops: Sequence[GameObject], in_sight: Sequence[GameObject]
    ) -> None:
        """The match is won only when the last unit is found."""
        for foe in in_sight:
            hunters = sorted(troops, key=lambda unit: dist(unit.at, foe.at))
            orders.attack(hunters[:_SQUAD], foe)
            orders.keep(hunters[:_SQUAD])
        idle = [unit for unit in orders.free(troops) if unit.task not in ("march", "fight")]
        for first in range(0, len(idle), _SQUAD):
            squad = idle[first : first + _SQUAD]
            if not self._unsearched:
                self._unsearched, self._searched = self._searched, []
            place = min(self._unsearched, key=lambda one: dist(one, squad[0].at))
            self._unsearched.remove(place)
            self._searched.append(place)
            orders.march(squad, place)

    def _defend(self, orders: Orders) -> None:
        view, raiders = self._memory.view, self._memory.raiders
        shelters = view.own("centre", "house")
        if not raiders:
            if any(unit.task == "shelter" for unit in view.ours):
                orders.empty(view.buildings)
            return
        raid = middle(raiders)
        guards = sorted(orders.free(view.own(*SOLDIERS)), key=lambda unit: dist(unit.at, raid))
        guards = guards[: 3 * len(raiders) + 2]
        self._fight(orders, guards, raiders)
        orders.march(guards, raid)
        for woman in view.own("woman") if is_raided(self._memory) else ():
            shelter = nearest(shelters, woman.at)
            if shelter and woman.task != "shelter" and within(raiders, woman.at, 35):
                orders.shelter([woman], shelter)

    def _send_scout(self, orders: Orders) -> None:
        memory, view = self._memory, self._memory.view
        riders = orders.free(view.own("cavalry"))
        scout = next((rider for rider in riders if rider.id == self._scout), None)
        lookout = towards(memory.enemy_home, memory.home, _ARROW_METRES - 8)
        if scout is None:
            if riders and view.seconds - self._scouted_at >= _SCOUT_SECONDS:
                self._scout, self._scouted_at = riders[0].id, view.seconds
                orders.walk(riders[:1], lookout)
        elif scout.task != "walk" or within(memory.fighters, scout.at, 45):
            self._scout = None
            orders.walk([scout], towards(memory.home, lookout, 25))
        else:
            orders.keep([scout])
