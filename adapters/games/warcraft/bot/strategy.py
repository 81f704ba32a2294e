"""The six postures: which one the bot picks by itself, and what each makes the army do."""

from enum import StrEnum

from .....games.rts import UNITS, Unit
from .army import Army
from .base import Base
from .battle import Battle
from .intel import Camp, Intel
from .measures import Spot, closest, gap, health, place_of, strength, towards, within
from .styles import Style

CREEP_ODDS = 2.3  # at less, a camp costs more in soldiers than it pays
MINE_ODDS = 2.0  # against the guards of the next mine
FULL_FOOD = 90
SMALLEST_PUSH = 450  # the least strength with which the bot attacks by itself


class Posture(StrEnum):
    ATTACK = "attack"
    DEFEND = "defend"
    CREEP = "creep"
    EXPAND = "expand"
    RECOVER = "recover"
    HOLD = "hold"


class Strategy:
    def __init__(self, style: Style, base: Base, intel: Intel, army: Army, battle: Battle) -> None:
        self._style, self._base, self._intel = style, base, intel
        self._army, self._battle = army, battle
        self.posture = Posture.DEFEND
        self.next_mine: Spot | None = None
        self._holding_at = base.home

    @property
    def open_mine(self) -> Spot | None:
        """The next mine, once its creeps will be dead by the time that a builder gets there."""
        guards = self._guards
        if guards is None:
            return self.next_mine
        clearing = self.posture is Posture.EXPAND and gap(guards.spot, self._army.centre) < 1200
        return self.next_mine if clearing else None

    def choose(self, wants_expansion: bool) -> Posture:
        """The posture that the bot takes with no advice."""
        battle = self._battle
        if battle.outmatched:
            return Posture.RECOVER
        if battle.raided or (battle.wary and battle.foes):
            return Posture.DEFEND
        expands = wants_expansion and self.can_expand()
        if battle.wary:
            return Posture.EXPAND if expands else Posture.DEFEND
        if expands and self._guards and not self._base.lasting_mines:
            return Posture.EXPAND
        grows = self._style.greedy and (expands or self._base.mines_coming)
        if grows and self._army.strength < 1.3 * self._intel.known_strength:
            return Posture.EXPAND
        if self._should_attack():
            return Posture.ATTACK
        if expands:
            return Posture.EXPAND
        if self._base.race.code in ("undead", "nightelf") and self._needs_rest():
            return Posture.RECOVER
        return Posture.CREEP if self.camp_to_clear() else Posture.DEFEND

    def waiting_for(self) -> str | None:
        """What keeps the bot from attacking, in words."""
        if self.posture is Posture.ATTACK:
            return None
        if self._battle.raided:
            return "the raid to end"
        if self._battle.wary:
            return "the enemy to stop chasing us"
        if self.posture is Posture.RECOVER:
            return "the army to heal"
        if self.posture is Posture.EXPAND:
            return "a new mine"
        return "a bigger army" if self._army.strength < SMALLEST_PUSH else "better odds"

    def can_expand(self) -> bool:
        guards = self._guards
        return self.next_mine is not None and (guards is None or self._can_clear(guards))

    def camp_to_clear(self) -> Camp | None:
        intel, centre = self._intel, self._army.centre
        camps = [
            camp
            for camp in intel.camps
            if not camp.cleared
            and gap(camp.spot, self._base.start) < 1.15 * gap(camp.spot, intel.enemy_start)
            and self._can_clear(camp)
        ]
        return min(camps, key=lambda c: gap(c.spot, centre) + intel.walk(c.spot) / 2, default=None)

    def carry_out(self, posture: Posture) -> None:
        army = self._army
        if posture is not self.posture:
            self.posture, self._holding_at = posture, army.centre
        if not army.soldiers:
            return
        if posture is Posture.RECOVER:
            rest = self._resting_place()
            (army.charge if gap(army.centre, rest) < 600 else army.flee)(rest)
        elif self._battle.breaking_off:
            army.flee(self._base.home)
        elif foe := self._foe_to_fight():
            army.charge(place_of(foe))
        elif posture is Posture.DEFEND and self._intel.raiders:
            raider = closest(self._intel.raiders, army.centre)
            self._go(place_of(raider))
        else:
            self._go(self._goal(posture))

    @property
    def _guards(self) -> Camp | None:
        return self._intel.guards_of(self.next_mine) if self.next_mine else None

    def _go(self, goal: Spot) -> None:
        """An army that is wanted elsewhere must not stop to fight every building that it passes."""
        army = self._army
        leaving = self.posture is not Posture.ATTACK and gap(army.centre, goal) > 1500
        if leaving and not self._battle.foes and within(self._intel.buildings, army.centre, 900):
            army.flee(goal)
        else:
            army.march(goal)

    def _should_attack(self) -> bool:
        base, intel, style, ours = self._base, self._intel, self._style, self._army.strength
        if self.posture is Posture.ATTACK:
            return ours > max(250, 0.9 * style.odds * intel.known_strength)
        if base.food_used >= FULL_FOOD or not (base.mines or base.mines_coming or base.gold > 400):
            return ours > 250
        if ours < SMALLEST_PUSH:
            return False
        target = self._target()
        towers = intel.defences_at(target) if target else 0
        if ours > style.pounce * intel.likely_strength + towers + 150:
            return True
        return base.seconds >= style.attack and ours > style.odds * (intel.known_strength + towers)

    def _needs_rest(self) -> bool:
        return health(self._army.soldiers) < (0.8 if self.posture is Posture.RECOVER else 0.55)

    def _can_clear(self, camp: Camp) -> bool:
        army = self._army
        if gap(army.centre, camp.spot) < 600:
            return army.strength > 0.8 * camp.strength  # it has begun
        return army.strength > (MINE_ODDS if camp is self._guards else CREEP_ODDS) * camp.strength

    def _foe_to_fight(self) -> Unit | None:
        """The army turns to meet a real force, but does not run after a scout."""
        foes = self._battle.foes
        if not foes or strength(foes) < 0.15 * self._army.strength:
            return None
        foe = closest(foes, self._army.centre)
        if self.posture is Posture.ATTACK or foe in self._intel.raiders:
            return foe
        our_half = gap(foe, self._base.home) < gap(foe, self._intel.enemy_start)
        return foe if our_half and gap(foe, self._army.centre) < 750 else None

    def _goal(self, posture: Posture) -> Spot:
        intel, base = self._intel, self._base
        if posture is Posture.ATTACK:
            worth_a_look = not self._battle.foes and base.seconds > 330
            if worth_a_look and (mine := intel.unscouted_mine(200)):
                return mine
            return self._target() or intel.least_known_place(self._army.centre)
        if posture is Posture.HOLD:
            return self._holding_at
        if posture is Posture.CREEP and (camp := self.camp_to_clear()):
            return camp.spot
        if posture is Posture.EXPAND and self.next_mine and not base.mines_coming:
            guards = self._guards
            return guards.spot if guards else towards(self.next_mine, base.home, 500)
        post = towards(base.home, base.frontier, 0.9 * gap(base.home, base.frontier))
        return towards(post, intel.enemy_start, 200)

    def _target(self) -> Spot | None:
        building = min(self._intel.buildings, key=self._remoteness, default=None)
        return place_of(building) if building else None

    def _remoteness(self, building: Unit) -> float:
        income = UNITS[building.type].role in ("hall", "mine")
        outpost = gap(building, self._intel.enemy_start) > 2000
        return gap(building, self._army.centre) - income * (3500 if outpost else 600)

    def _resting_place(self) -> Spot:
        base = self._base
        if self._battle.outmatched and base.towers:
            tower = closest(base.towers, self._army.centre)
            return place_of(tower)
        wells = [b for b in base.finished if b.type == "emow"]
        well = max(wells, key=lambda b: b.mana // 100, default=None)
        return place_of(well) if well else base.home
