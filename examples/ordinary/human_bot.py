"""An ordinary Human bot with a coach: footmen and riflemen behind an archmage. It is not tuned.

warcoach play --bot examples/ordinary/human_bot.py --opponent level-2
"""

from openwar3 import Bot, run

import warcoach

HALLS = ["htow", "hkee", "hcas"]
# What to build, how many of it, and from how much food on.
BUILD_ORDER = [
    ("halt", 1, 0),
    ("hbar", 1, 0),
    ("hbla", 1, 22),
    ("hbar", 2, 32),
    ("hlum", 1, 40),
]
UPGRADES = ["Rhme", "Rhra", "Rhar", "Rhla"]
SKILLS = ["AHwe", "AHab", "AHbz"]
MINERS, CUTTERS = 5, 5
CREEP_AT_FOOD, ATTACK_AT_FOOD, RETREAT_AT_FOOD = 13, 36, 12
BASE_RADIUS = 1600


class HumanBot(Bot):
    name = "ordinary human"

    def on_start(self, g):
        self.home = g.my_buildings(HALLS)[0]
        self.enemy_start = max(g.map().starts, key=lambda start: g.dist(start, self.home))
        # A worker inside a mine is missing from every read, so keep a ledger.
        self.miners, self.cutters = set(), set()
        self.state = "gather"
        self.thought_at = self.built_at = -100.0

    def on_event(self, g, ev):
        if ev.kind == "unit.died" and ev.owner == g.me():
            self.miners.discard(ev.handle)
            self.cutters.discard(ev.handle)

    def on_tick(self, g):
        if g.clock() - self.thought_at < 1:
            return
        self.thought_at = g.clock()
        self.employ_workers(g)
        self.train_workers(g)
        self.lead_hero(g)
        self.construct(g)
        self.train_army(g)
        self.research(g)
        self.command_army(g)

    def employ_workers(self, g):
        for worker in g.idle_workers():
            self.miners.discard(worker.handle)
            self.cutters.discard(worker.handle)
            mine = g.nearest(g.gold_mines(), self.home)
            if mine and len(self.miners) < MINERS and g.gather(worker, mine):
                self.miners.add(worker.handle)
                continue
            trees = g.trees(self.home.x, self.home.y, limit=6)
            if trees and g.gather(worker, trees[len(self.cutters) % len(trees)]):
                self.cutters.add(worker.handle)

    def train_workers(self, g):
        everyone = self.miners | self.cutters | {worker.handle for worker in g.my_workers()}
        for hall in g.my_buildings(HALLS):
            if len(everyone) < MINERS + CUTTERS and not g.queue(hall):
                g.train(hall, "hpea")

    def construct(self, g):
        if g.clock() - self.built_at < 8:  # the last builder is still on its way
            return
        stock = g.resources()
        rising = [b.type for b, work in g.all_production() if work.kind == "construction"]
        if stock["food_cap"] < min(100, stock["food_used"] + 6) and "hhou" not in rising:
            self.build(g, "hhou")
            return
        for code, count, food in BUILD_ORDER:
            if stock["food_used"] >= food and len(g.my_buildings([code])) < count:
                self.build(g, code)
                return

    def build(self, g, code):
        free = [worker for worker in g.my_workers() if not g.is_constructing(worker)]
        builder = min(free, key=lambda worker: worker.handle in self.miners, default=None)
        if builder and g.can_afford(code) and g.build_near(builder, code, self.home.x, self.home.y):
            self.built_at = g.clock()
            self.miners.discard(builder.handle)
            self.cutters.discard(builder.handle)

    def lead_hero(self, g):
        heroes = g.my_heroes()
        for altar in g.my_buildings(["halt"]):
            if not heroes and not g.queue(altar) and not g.revive(altar):
                g.train(altar, "Hamg")
        for hero in heroes:
            if hero.skill_points:
                any(g.learn(hero, skill) for skill in SKILLS)
            if g.current_target(hero):
                g.cast(hero, "waterelemental")

    def next_soldier(self, g):
        has_blacksmith = any(not g.under_construction(b) for b in g.my_buildings(["hbla"]))
        fewer_riflemen = len(g.my_units(["hrif"])) < len(g.my_units(["hfoo"]))
        return "hrif" if has_blacksmith and fewer_riflemen else "hfoo"

    def train_army(self, g):
        for barracks in g.my_buildings(["hbar"]):
            if not g.queue(barracks):
                g.train(barracks, self.next_soldier(g))

    def research(self, g):
        if g.resources()["gold"] > 400:
            for blacksmith in g.my_buildings(["hbla"]):
                if not g.queue(blacksmith):
                    any(g.research(blacksmith, code) for code in UPGRADES)

    def army_food(self, g):
        return sum({"hfoo": 2, "hrif": 3, "Hamg": 5}.get(unit.type, 0) for unit in g.my_army())

    def command_army(self, g):
        army, food = g.my_army(), self.army_food(g)
        raiders = [enemy for enemy in g.enemies() if g.dist(enemy, self.home) < BASE_RADIUS]
        camp = g.nearest([unit for unit, _, _ in g.last_seen("creep")], self.home)
        if raiders:
            state, goal = "defend", (raiders[0].x, raiders[0].y)
        elif food >= ATTACK_AT_FOOD or (self.state == "attack" and food > RETREAT_AT_FOOD):
            state, goal = "attack", self.enemy_building(g)
        elif food >= CREEP_AT_FOOD and camp:
            state, goal = "creep", (camp.x, camp.y)
        else:
            state, goal = "gather", (self.home.x, self.home.y)
        # Fighting units are left alone, unless the whole army has a new job.
        idle = [unit for unit in army if not unit.has_task and not g.current_target(unit)]
        movers = army if state != self.state else idle
        self.state = state
        if movers := [unit for unit in movers if g.dist(unit, goal) > 500]:
            g.attack_move(movers, *goal)

    def enemy_building(self, g):
        buildings = [unit for unit, _, _ in g.last_seen() if not g.stats(unit).speed]
        target = g.nearest(buildings, self.home)
        return (target.x, target.y) if target else self.enemy_start


class CoachedHumanBot(warcoach.Coached, HumanBot):
    """The coach has one field of this bot's own, `soldier`, and is told two facts."""

    coach_contract = "human_bot.toml"

    def coach_facts(self, g):
        lacking = max(0, ATTACK_AT_FOOD - self.army_food(g))
        return {"doing": self.state, "food_until_attack": lacking}

    def next_soldier(self, g):
        wanted = self.advice and self.advice.get("soldier")
        if wanted == "rifleman" and not g.my_buildings(["hbla"]):
            self.advisor.veto("soldier", "there is no blacksmith")
        elif wanted:
            self.advisor.adopt("soldier")
            return {"footman": "hfoo", "rifleman": "hrif"}[wanted]
        return super().next_soldier(g)


if __name__ == "__main__":
    run(CoachedHumanBot, fair=True)
