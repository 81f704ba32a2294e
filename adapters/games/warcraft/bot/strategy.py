"""The six postures: which one the bot picks by itself, and what each makes the army do."""

from enum import StrEnum

from .....games.rts import UNITS, Game, Unit
from .army import Army
from .base import Base
from .intel import Camp, Intel
from .measures import ARMED_BUILDINGS, Spot, closest, gap, health, strength, towards, within
from .styles import Style

BATTLE_RADIUS = 1300
RETREAT_SECONDS = 14
CREEP_ODDS = 1.35
FULL_FOOD = 90
MILITIA = 350  # the strength of a town's peasants


class Posture(StrEnum):
    ATTACK = "attack"
    DEFEND = "defend"
    CREEP = "creep"
    EXPAND = "expand"
    RECOVER = "recover"
    HOLD = "hold"


class Strategy:
    def __init__(self, g: Game, style: Style, base: Base, intel: Intel, army: Army) -> None:
        self._g, self._style, self._base, self._intel, self._army = g, style, base, intel, army
        self.posture = Posture.DEFEND
        self.next_mine: Spot | None = None
        self.raided = False  # by enough to need the army
        self.overrun = False  # by enough to need the workers
        self._foes: list[Unit] = []
        self._outmatched_until = 0.0
        self._wary_until = 0.0
        self._holding_at = base.home
        self._alarm: tuple[Unit, float] | None = None

    @property
    def outmatched(self) -> bool:
        return self._g.clock() < self._outmatched_until

    @property
    def open_mine(self) -> Spot | None:
        """The next mine, once no creeps guard it."""
        mine = self.next_mine
        return mine if mine and not self._intel.guards_of(mine) else None

    def assess(self) -> None:
        intel, army, base = self._intel, self._army, self._base
        self._foes = within(intel.fighters, army.centre, BATTLE_RADIUS) if army.body else []
        raid = strength(intel.raiders)
        self.raided = raid > (0.3 if self.posture is Posture.ATTACK else 0.1) * army.strength
        self.overrun = self.raided and raid > 0.9 * strength(
            within(army.soldiers, intel.raiders[0], 1500)
        )
        if gap(base.home, army.centre) < 900:
            self._outmatched_until = 0.0  # there is nowhere left to run
        elif self._foes:
            here = Spot(self._foes[0].x, self._foes[0].y)
            theirs = strength(within(intel.fighters, here, BATTLE_RADIUS)) + intel.defences_at(here)
            towers = [
                b for b in within(base.finished, army.centre, 700) if b.type in ARMED_BUILDINGS
            ]
            ours = strength([*within(army.soldiers, army.centre, 1600), *towers])
            if ours < self._style.nerve * theirs:
                self._outmatched_until = self._g.clock() + RETREAT_SECONDS
                self._wary_until = self._g.clock() + 3 * RETREAT_SECONDS

    def choose(self, wants_expansion: bool) -> Posture:
        """The posture that the bot takes with no advice."""
        if self.outmatched:
            return Posture.RECOVER
        if self.raided:
            return Posture.DEFEND
        if self._g.clock() < self._wary_until:
            return Posture.DEFEND
        must_expand = wants_expansion and not self._base.lasting_mines and not self.open_mine
        if self._should_attack() and not (must_expand and self.can_expand()):
            return Posture.ATTACK
        if wants_expansion and self.can_expand():
            return Posture.EXPAND
        if self._base.race.code in ("undead", "nightelf") and self._needs_rest():
            return Posture.RECOVER
        return Posture.CREEP if self.camp_to_clear() else Posture.DEFEND

    def can_expand(self) -> bool:
        if self.next_mine is None:
            return False
        guards = self._intel.guards_of(self.next_mine)
        return guards is None or self._can_clear(guards)

    def camp_to_clear(self) -> Camp | None:
        intel, centre = self._intel, self._army.centre
        camps = [
            camp
            for camp in intel.camps
            if not camp.cleared
            and self._can_clear(camp)
            and gap(camp.spot, self._base.start) < 1.15 * gap(camp.spot, intel.enemy_start)
        ]
        return min(camps, key=lambda c: gap(c.spot, centre) + intel.walk(c.spot) / 2, default=None)

    def carry_out(self, posture: Posture) -> None:
        army = self._army
        if posture is not self.posture:
            self.posture, self._holding_at = posture, army.centre
        self._sound_alarm()
        if not army.soldiers:
            return
        if posture is Posture.RECOVER:
            rest = self._resting_place()
            (army.charge if gap(army.centre, rest) < 600 else army.flee)(rest)
        elif foe := self._foe_to_fight():
            army.charge(Spot(foe.x, foe.y))
        elif posture is Posture.DEFEND and self._intel.raiders:
            raider = closest(self._intel.raiders, army.centre)
            self._go(Spot(raider.x, raider.y))
        else:
            self._go(self._goal(posture))

    def _go(self, goal: Spot) -> None:
        """An army that is wanted elsewhere must not stop to fight every building that it passes."""
        army = self._army
        leaving = self.posture is not Posture.ATTACK and gap(army.centre, goal) > 1500
        if leaving and not self._foes and within(self._intel.buildings, army.centre, 900):
            army.flee(goal)
        else:
            army.march(goal)

    def _should_attack(self) -> bool:
        base, intel, army, style = self._base, self._intel, self._army, self._style
        if self.posture is Posture.ATTACK:
            return army.strength > 0.9 * intel.known_strength and army.strength > 250
        if base.food_used >= FULL_FOOD or not (base.mines or base.mines_coming or base.gold > 400):
            return army.strength > 250
        if army.strength > 450 and army.strength > style.pounce * intel.likely_strength + 150:
            return True
        return base.food_used >= style.attack and army.strength > style.odds * intel.known_strength

    def _needs_rest(self) -> bool:
        return health(self._army.soldiers) < (0.8 if self.posture is Posture.RECOVER else 0.55)

    def _can_clear(self, camp: Camp) -> bool:
        army = self._army
        odds = 0.8 if gap(army.centre, camp.spot) < 600 else CREEP_ODDS
        return army.strength > odds * camp.strength

    def _foe_to_fight(self) -> Unit | None:
        """The army turns to meet a real force, but does not run after a scout."""
        if not self._foes or strength(self._foes) < 0.15 * self._army.strength:
            return None
        foe = closest(self._foes, self._army.centre)
        if self.posture is Posture.ATTACK or foe in self._intel.raiders:
            return foe
        our_half = gap(foe, self._base.home) < gap(foe, self._intel.enemy_start)
        return foe if our_half and gap(foe, self._army.centre) < 750 else None

    def _goal(self, posture: Posture) -> Spot:
        intel, base = self._intel, self._base
        if posture is Posture.ATTACK:
            if not self._foes and (mine := intel.unscouted_mine()):
                return mine
            if not intel.buildings:
                return intel.least_known_place(self._army.centre)
            target = min(intel.buildings, key=self._remoteness)
            return Spot(target.x, target.y)
        if posture is Posture.HOLD:
            return self._holding_at
        if posture is Posture.CREEP and (camp := self.camp_to_clear()):
            return camp.spot
        outposts = [b for b in base.buildings if UNITS[b.type].role in ("hall", "mine")]
        if posture is Posture.EXPAND and base.mines_coming and outposts:
            return towards(outposts[-1], intel.enemy_start, 200)
        if posture is Posture.EXPAND and self.next_mine:
            guards = intel.guards_of(self.next_mine)
            return guards.spot if guards else towards(self.next_mine, base.home, 500)
        outpost = max(outposts, key=lambda b: gap(b, base.home), default=base.home)
        between = towards(base.home, outpost, gap(base.home, outpost) / 2)
        return towards(between, intel.enemy_start, 450)

    def _remoteness(self, building: Unit) -> float:
        income = UNITS[building.type].role in ("hall", "mine")
        outpost = gap(building, self._intel.enemy_start) > 2000
        return gap(building, self._army.centre) - income * (3500 if outpost else 600)

    def _resting_place(self) -> Spot:
        wells = [b for b in self._base.finished if b.type == "emow"]
        well = max(wells, key=lambda b: b.mana // 100, default=None)
        return Spot(well.x, well.y) if well else self._base.home

    def _sound_alarm(self) -> None:
        """Peasants take up arms, and peons man the burrows."""
        g, base, now = self._g, self._base, self._g.clock()
        if base.race.code not in ("human", "orc") or not base.halls:
            return
        hall = base.halls[0]
        close = within(self._intel.raiders, hall, 1000)
        # Militia who cannot turn the fight would only die sooner.
        helpers = within(self._army.soldiers, hall, 1500)
        hopeless = base.race.code == "human" and strength(close) > strength(helpers) + MILITIA
        if self.overrun and len(close) > 1 and not hopeless:
            if self._alarm is None or now > self._alarm[1]:
                g.call_to_arms(hall)
                self._alarm = hall, now + 10
        elif self._alarm and not close and now > self._alarm[1] - 5:
            g.call_to_arms(self._alarm[0], on=False)
            self._alarm = None
