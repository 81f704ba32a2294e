"""Adds a hero and a stream of soldiers to the economy bot, and attacks in waves.

warcoach play --bot examples/bots/army_bot.py --enemy-bot examples/bots/focus_bot.py
"""

from economy_bot import EconomyBot
from openwar3 import run

# By starting hall: altar, barracks, soldier, hero and the hero's skills.
ARMIES = {
    "htow": ("halt", "hbar", "hfoo", "Hpal", ["AHhb", "AHad"]),
    "ogre": ("oalt", "obar", "ogru", "Obla", ["AOcr", "AOwk", "AOmi"]),
    "unpl": ("uaod", "usep", "ugho", "Udea", ["AUdc", "AUau"]),
    "etol": ("eate", "eaom", "earc", "Edem", ["AEev", "AEmb"]),
}


class ArmyBot(EconomyBot):
    name = "army"
    wave = 10

    def on_start(self, g):
        super().on_start(g)
        self.altar, self.barracks, self.soldier, self.hero, self.skills = ARMIES[self.home.type]
        self.enemy_start = max(g.map().starts, key=lambda start: g.dist(start, self.home))

    def on_tick(self, g):
        super().on_tick(g)
        self.recruit(g)
        self.march(g)

    def recruit(self, g):
        for code in (self.altar, self.barracks):
            if not g.my_buildings([code]) and self.build(g, code):
                return
        for altar in g.my_buildings([self.altar]):
            if not g.my_heroes() and not g.revive(altar):
                g.train(altar, self.hero)
        for barracks in g.my_buildings([self.barracks]):
            if not g.queue(barracks):
                g.train(barracks, self.soldier)
        for hero in g.my_heroes():
            if hero.skill_points:
                any(g.learn(hero, skill) for skill in self.skills)

    def march(self, g):
        army = [unit for unit in g.my_army() if unit.handle not in self.cutters]
        idle = [unit for unit in army if not unit.has_task and not g.current_target(unit)]
        if len(army) >= self.wave and idle:
            buildings = [unit for unit, _, _ in g.last_seen() if not g.stats(unit).speed]
            target = g.nearest(buildings, idle[0])
            g.attack_move(idle, *((target.x, target.y) if target else self.enemy_start))


if __name__ == "__main__":
    run(ArmyBot)
