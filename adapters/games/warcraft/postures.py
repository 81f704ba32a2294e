"""What each posture makes the army do, and when that counts as done."""

from collections.abc import Sequence

from ....domain.advisor.plan import Verdict
from ....games.rts import UNITS, Unit
from . import vetoes
from .bot.measures import Spot, place_of, within
from .bot.spells import cast_something
from .holdings import MINE_REACH
from .marching import (
    BODY_RADIUS,
    FIGHT_RADIUS,
    centre_of,
    everywhere,
    foes_near,
    march,
    send,
    towards,
)
from .situation import BASE_RANGE, CAMP_RANGE, Situation, adopted
from .strength import food_of, health, shoots, strength
from .unit_types import role
from .workforce import MINE_PLACES

LEASH = 1100  # from our nearest building
LEAST_CREEPING_FOOD = 9
_CREEP_ODDS, _MINE_ODDS = 2.0, 1.6  # against a camp, and against the guards of a mine that we want
_NERVE = 0.85  # the odds on the spot below which an attack turns back
_RETREAT_SECONDS = 30
_LONGEST_CHASE = 900
_MOST = 0.8  # of an army
_WAVE = 0.25  # reinforcements leave home when they are this share of the attack
_HURT, _HEALED = 60, 75  # percent
_WAY_HOME = "the army to get home"


class Commander:
    """Leads the soldiers for one turn. Unless it is to *aim*, targets are left to the bot."""

    def __init__(self, now: Situation, *, aim: bool) -> None:
        self._now, self._g, self._memory, self._aim = now, now.g, now.memory, aim
        self._army = now.army
        self.in_command = False  # whether the bot's orders are kept from the army for this turn

    def follow(self, posture: str) -> Verdict:
        now = self._now
        rules = {
            **dict.fromkeys(("defend", "hold"), lambda: self._hold(posture)),
            "recover": self._recover,
            "attack": self._attack,
            "creep": self._creep,
            "expand": self._expand,
        }
        if posture not in rules:
            return Verdict("posture", False, f"{posture!r} is not a posture")
        if not self._army and posture != "expand":
            return Verdict("posture", False, vetoes.NO_ARMY)
        if now.seen.raiders:
            self._memory.raid_at = centre_of(now.seen.raiders)
        if veto := self._veto(posture):
            # Left to the bot, it would walk on into what the veto is about.
            if self._army and (self._memory.army_is_out or veto == vetoes.OUTGUNNED):
                self._guard(self._army)
            return Verdict("posture", False, veto)
        return adopted("posture", [rules[posture]()])

    def escort(self) -> bool:
        """Clear the mine at which a hall is wanted, and stay there. False if that cannot be."""
        now, mine = self._now, self._now.escort_to
        if mine is None or not self._army or now.raided or not can_clear(now, mine):
            return False
        guard = self._g.nearest(now.guards_at(mine), mine)
        self._advance(self._army, place_of(guard) if guard else towards(mine, now.home, 300))
        return True

    def _veto(self, posture: str) -> str | None:
        now, seen, food = self._now, self._now.seen, food_of(self._army)
        if posture == "attack":
            if not (seen.buildings or now.enemy_starts):
                return "we know of nowhere to attack"
            outgunned = vetoes.is_outgunned(now.strength, strength(seen.army))
            has_hall = any(role(building.type) == "hall" for building in seen.buildings)
            self._memory.found_enemy |= bool(seen.buildings)
            beaten = self._memory.found_enemy and not has_hall and not outgunned
            return None if beaten else vetoes.against_attack(food, outgunned)
        if posture == "creep":
            if food < LEAST_CREEPING_FOOD:
                return vetoes.TOO_SMALL
            return None if self._camp() else vetoes.NO_CAMP
        if posture == "expand" and not (self._memory.expansion or self._unexplored()):
            return vetoes.NO_FREE_MINE
        return None

    def _hold(self, posture: str) -> str | None:
        if self.escort():
            return "a new mine to be cleared"
        raid_at = self._memory.raid_at if posture == "defend" else None
        return self._guard(self._army, raid_at)

    def _guard(self, army: Sequence[Unit], last_raid: Spot | None = None) -> str | None:
        """Meet the raiders at any base, or else wait at the most exposed. Nobody gives chase."""
        g, now, raiders = self._g, self._now, self._now.seen.raiders
        # A foundation that the bot put down alone is not worth leaving home for.
        bases = [b for b in now.bases if self._memory.has_expanded or b in now.own.finished]
        base = g.nearest(bases, last_raid) if last_raid else next(reversed(bases), None)
        front = g.nearest(now.enemy_starts, now.home) or now.home
        goal = towards(base or now.bases[0], front, 350)
        if raiders:
            goal = place_of(g.nearest(raiders, centre_of(army)) or raiders[0])
            lost = strength(within(raiders, goal, FIGHT_RADIUS)) > 1.5 * now.strength
            goal = now.home if lost else goal  # better to meet them among our buildings
        strays = [unit for unit in army if not within(now.own.buildings, unit, LEASH)]
        self._run(strays, goal)
        march(g, [unit for unit in army if unit not in strays], goal, now.home, aim=self._aim)
        if len(army) == len(self._army):
            self._memory.party.clear()
            self._memory.army_is_out &= len(strays) > (1 - _MOST) * len(army)
        if len(raiders) > 1 and not within(raiders, centre_of(army), FIGHT_RADIUS):
            return "the army to meet the raiders"
        return _WAY_HOME if len(strays) > (1 - _MOST) * len(army) else None

    def _recover(self) -> str | None:
        now, army = self._now, self._army
        wells = [b for b in within(now.own.finished, now.home, BASE_RANGE) if b.type == "emow"]
        well = max(wells, key=lambda well: (well.mana or 0) // 100, default=None)
        goal = place_of(well) if well else now.home
        there = within(army, goal, 700)
        self._run([unit for unit in army if unit not in there], goal)
        march(self._g, there, goal, now.home, aim=self._aim)
        self._memory.party.clear()
        self._memory.army_is_out = len(there) < _MOST * len(army)
        return _WAY_HOME if self._memory.army_is_out else None

    def _attack(self) -> str | None:
        g, now, memory = self._g, self._now, self._memory
        party = [unit for unit in self._army if unit.handle in memory.party]
        if wait := self._reason_to_turn_back(party):
            self._guard(self._army)
            return wait
        reserve = [unit for unit in self._army if unit.handle not in memory.party]
        if strength(party) < strength(reserve):  # a new attack, or what is left of the last one
            centre = centre_of(self._army)
            party = within(self._army, centre, BODY_RADIUS)
            if len(party) < _MOST * len(self._army):
                memory.party.clear()
                self._go_out(self._army, centre)
                return "the army to gather"
        elif strength(reserve) >= _WAVE * strength(party) and not now.seen.raiders:
            party += within(reserve, centre_of(reserve), BODY_RADIUS)
        centre = centre_of(party)
        party += [u for u in within(reserve, centre, 2 * BODY_RADIUS) if u not in party]
        memory.party = {unit.handle for unit in party}
        if reserve := [unit for unit in reserve if unit.handle not in memory.party]:
            self._guard(reserve)
        foes = foes_near(g, centre, BODY_RADIUS)
        foe = g.nearest(foes, centre) if strength(foes) > 0.15 * strength(party) else None
        body = within(party, centre, 2 * BODY_RADIUS)
        self._advance(body, self._target(party), foe)
        self._go_out([unit for unit in party if unit not in body], centre)
        met = foe or within(now.seen.buildings, centre, BODY_RADIUS)
        return None if met else "the army to reach the enemy"

    def _reason_to_turn_back(self, party: Sequence[Unit]) -> str | None:
        now, memory, seen = self._now, self._memory, self._now.seen
        centre = centre_of(party or self._army)
        # An army at the enemy's door would come home too late, so it lets a small raid be.
        limit = 0.6 if within(seen.buildings, centre, 2 * BASE_RANGE) else 0.15
        if strength(seen.raiders) > limit * now.strength:
            return "the raid to be beaten off"
        if party and not within(now.own.buildings, centre, LEASH):
            towers = [building for building in seen.buildings if shoots(building.type)]
            theirs = strength(within(seen.present, centre, FIGHT_RADIUS))
            theirs += strength(within(towers, centre, BODY_RADIUS)) / 2
            if strength(within(party, centre, 2 * BODY_RADIUS)) < _NERVE * theirs:
                memory.retreat_until = now.now + _RETREAT_SECONDS
        return "the army to escape a stronger one" if now.now < memory.retreat_until else None

    def _target(self, party: Sequence[Unit]) -> Spot:
        """The nearest enemy building. If none is known, its starts, and then where one may hide."""
        g, now, tour = self._g, self._now, self._memory.attack_tour
        centre = centre_of(party)

        def remoteness(building: Unit) -> float:
            """An expansion is the least defended, and its loss hurts most."""
            outlying = all(g.dist(building, start) > 2 * BASE_RANGE for start in now.enemy_starts)
            earns = role(building.type) in ("hall", "mine")
            return g.dist(building, centre) - earns * (3000 if outlying else 500)

        if now.seen.buildings:
            return place_of(min(now.seen.buildings, key=remoteness))
        goal = tour.next_of(now.enemy_starts, party)
        if goal is None:
            places = everywhere(g)
            beside = [at for at in places if any(g.dist(at, s) < 1800 for s in now.enemy_starts)]
            mines = list(map(place_of, now.seen.free_mines))
            goal = tour.next_of([*beside, *mines], party) or tour.next_of(places, party)
        if goal is None:
            tour.forget()
        return goal or now.enemy_starts[0]

    def _creep(self) -> str | None:
        now, memory, army = self._now, self._memory, self._army
        if wait := self._reason_to_turn_back(army):
            self._guard(army)
            return wait
        creeps = within(self._g.creeps() or (), centre_of(army), 700)
        fighting = bool(creeps) and any(self._g.current_target(unit) in creeps for unit in army)
        hurt = (health(army) or 100) < (_HEALED if memory.healing else _HURT)
        memory.healing = hurt and (memory.healing or not fighting)
        if memory.healing:
            self._recover()
            return "the army to heal"
        if not self.escort():
            self._advance(self._army, self._camp() or now.home)
        arrived = fighting and 2 * len(within(army, centre_of(creeps), BODY_RADIUS)) > len(army)
        lasts = strength(creeps) > 0.05 * now.strength  # The verdict stands until the next turn.
        return None if arrived and lasts else "the army to reach a camp"

    def _camp(self) -> Spot | None:
        """Creeps on our half that the army can beat, or else a place there where some may be."""
        g, now, centre = self._g, self._now, centre_of(self._army)

        def is_beatable(place: Spot) -> bool:
            begun = g.dist(place, centre) < 500
            return now.strength >= (1 if begun else _CREEP_ODDS) * strength(now.guards_at(place))

        camps = now.on_our_half(map(place_of, now.seen.creeps))
        if camp := g.nearest(list(filter(is_beatable, camps)), centre):
            return camp
        return self._unexplored()

    def _unexplored(self) -> Spot | None:
        """The next place on our half to look at, away from our bases and from known creeps."""
        now = self._now
        places = [
            place
            for place in now.on_our_half(everywhere(self._g))
            if not within(now.own.buildings, place, BODY_RADIUS)
            if not within(now.seen.creeps, place, 1.5 * CAMP_RANGE)
        ]
        return self._memory.explore_tour.next_of(places, self._army) if self._army else None

    def _expand(self) -> str | None:
        """The hall itself is a purchase, which says what it waits for until it is begun."""
        now, army, mine = self._now, self._army, self._memory.expansion
        if army and now.raided:
            self._guard(army)
        elif mine is None:
            self._advance(self._army, self._unexplored() or now.home)
        elif army and not self.escort():
            self._guard(army)
        if mine is None:
            return "a free mine to be found"
        if not (worked := within(now.own.mines, mine, MINE_REACH / 2)):
            return "the new base to be built"
        staffed = now.crew.at_mine.get(worked[0].handle, 0) >= MINE_PLACES - 1
        self._memory.expansion_is_done |= staffed
        return None if staffed else "workers for the new mine"

    def _advance(self, units: Sequence[Unit], goal: Spot, foe: Unit | None = None) -> None:
        """Go there, and fight a *foe* or whoever is met on the way, but do not be led off."""
        if not units:
            return
        memory, centre, dist = self._memory, centre_of(units), self._g.dist
        met = within(self._now.seen.present, centre, FIGHT_RADIUS)
        memory.met_at = (memory.met_at or centre) if met else None
        if memory.met_at and dist(centre, goal) > dist(memory.met_at, goal) + _LONGEST_CHASE:
            self._run(units, goal)
        else:
            self._go_out(units, place_of(foe) if foe else goal)

    def _go_out(self, units: Sequence[Unit], goal: Spot) -> None:
        self.in_command = self._memory.army_is_out = True
        march(self._g, units, goal, self._now.home, aim=self._aim)

    def _run(self, units: Sequence[Unit], goal: Spot) -> None:
        self.in_command = True
        self._now.sent += units
        send(self._g, units, goal, fight=False)


def can_clear(now: Situation, mine: Spot) -> bool:
    """Whether the army is a match for the creeps that are known to guard *mine*, or may."""
    guards = now.guards_at(mine)
    if guards and within(now.army, guards[0], 500):  # it has begun
        return now.strength >= strength(guards)
    enough = not guards or food_of(now.army) >= LEAST_CREEPING_FOOD
    return enough and now.strength >= _MINE_ODDS * strength(guards)


def lead_heroes(now: Situation) -> None:
    """Spend the skill points that the bot leaves, and cast the spells of the heroes so taught."""
    g, memory = now.g, now.memory
    for hero in (unit for unit in now.army if unit.is_hero and unit.type in UNITS):
        if not hero.skill_points:
            memory.unspent.pop(hero.type, None)
        elif now.now - memory.unspent.setdefault(hero.type, now.now) > 3:
            learned = any(g.learn(hero, skill) for skill in UNITS[hero.type].spells)
            memory.taught |= {hero.type} if learned and hero.level == 1 else set()
        if hero.type in memory.taught:
            hostile = [*now.seen.present, *(g.creeps() or ())]
            if foes := [u for u in within(hostile, hero, 750) if u.type in UNITS]:
                cast_something(g, hero, [unit for unit in now.army if unit.type in UNITS], foes)
