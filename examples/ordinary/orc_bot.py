"""An ordinary Orc bot with a coach: grunts and a blademaster, in timed waves. It is not tuned.

warcoach play --bot examples/ordinary/orc_bot.py --race orc --enemy-race human --opponent level-2
"""

from openwar3 import Bot, run

import warcoach

HALLS = ["ogre", "ostr", "ofrt"]
PEONS, MINERS = 9, 5
FIRST_WAVE_SECONDS, SECONDS_BETWEEN_WAVES, SMALLEST_WAVE = 360, 180, 5


class OrcBot(Bot):
    name = "ordinary orc"

    def on_start(self, g):
        self.home = g.my_buildings(HALLS)[0]
        self.enemy_start = max(g.map().starts, key=lambda start: g.dist(start, self.home))
        self.jobs = {}  # by handle, since a peon in a mine or a foundation is in no read
        self.wave = set()
        self.next_wave = FIRST_WAVE_SECONDS
        self.next_building = 0
        self.ticks = 0

    def on_event(self, g, ev):
        if ev.kind == "unit.died" and ev.owner == g.me():
            self.jobs.pop(ev.handle, None)
            self.wave.discard(ev.handle)

    def on_tick(self, g):
        self.ticks += 1
        if self.ticks % 5 == 0:
            self.economy(g)
            self.buildings(g)
            self.troops(g)
            self.fight(g)

    def economy(self, g):
        for peon in g.idle_workers():
            self.jobs[peon.handle] = None
            mine = g.nearest(g.gold_mines(), self.home)
            if mine and list(self.jobs.values()).count("gold") < MINERS:
                g.gather(peon, mine)
                self.jobs[peon.handle] = "gold"
            elif trees := g.trees(self.home.x, self.home.y, limit=4):
                g.gather(peon, trees[len(self.jobs) % len(trees)])
                self.jobs[peon.handle] = "lumber"
        for hall in g.my_buildings(HALLS):
            if len(self.jobs) < PEONS and not g.queue(hall):
                g.train(hall, "opeo")

    def wanted_building(self, g):
        stock, minute = g.resources(), g.clock() / 60
        rising = {b.type for b, work in g.all_production() if work.kind == "construction"}
        if not g.my_buildings(["oalt"]):
            return "oalt"
        if stock["food_cap"] < min(100, stock["food_used"] + 5) and "otrb" not in rising:
            return "otrb"
        if len(g.my_buildings(["obar"])) < (2 if minute > 7 else 1):
            return "obar"
        if minute > 4 and not g.my_buildings(["ofor"]):
            return "ofor"
        return None

    def buildings(self, g):
        code = self.wanted_building(g)
        if code and g.clock() >= self.next_building and g.can_afford(code):
            peons = sorted(g.my_workers(), key=lambda peon: self.jobs.get(peon.handle) == "gold")
            if peons and g.build_near(peons[0], code, self.home.x, self.home.y):
                self.jobs[peons[0].handle] = None
                self.next_building = g.clock() + 10

    def troops(self, g):
        for altar in g.my_buildings(["oalt"]):
            if not g.my_heroes() and not g.queue(altar) and not g.revive(altar):
                g.train(altar, "Obla")
        for hero in g.my_heroes():
            if hero.skill_points:
                any(g.learn(hero, skill) for skill in ("AOcr", "AOwk", "AOmi"))
        for barracks in g.my_buildings(["obar"]):
            if not g.queue(barracks):
                wants_spears = len(g.my_units(["ogru"])) > 2 * len(g.my_units(["ohun"])) + 2
                if not (wants_spears and g.train(barracks, "ohun")):
                    g.train(barracks, "ogru")
        for mill in g.my_buildings(["ofor"]):
            if g.resources()["gold"] > 500 and not g.queue(mill):
                any(g.research(mill, code) for code in ("Rome", "Roar", "Rora"))

    def fight(self, g):
        army = g.my_army()
        guards = [unit for unit in army if unit.handle not in self.wave]
        raiders = [enemy for enemy in g.enemies() if g.dist(enemy, self.home) < 1500]
        if raiders:
            free = [unit for unit in guards if not g.current_target(unit)]
            g.attack_move(free, raiders[0].x, raiders[0].y)
        elif g.clock() >= self.next_wave and len(guards) >= SMALLEST_WAVE:
            self.wave |= {unit.handle for unit in guards}
            self.next_wave = g.clock() + SECONDS_BETWEEN_WAVES
        attackers = [unit for unit in army if unit.handle in self.wave]
        if idle := [unit for unit in attackers if not unit.has_task and not g.current_target(unit)]:
            known = [unit for unit, _, _ in g.last_seen() if not g.stats(unit).speed]
            target = g.nearest(known, idle[0])
            g.attack_move(idle, *((target.x, target.y) if target else self.enemy_start))


class CoachedOrcBot(warcoach.Coached, OrcBot):
    pass


if __name__ == "__main__":
    run(CoachedOrcBot, fair=True)
