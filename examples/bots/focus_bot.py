"""Adds focus fire to the army bot: soldiers gang up on whichever enemy will die soonest.

warcoach play --bot examples/bots/focus_bot.py --race nightelf
"""

from army_bot import ArmyBot
from openwar3 import run
from openwar3.combat import time_to_kill


class FocusBot(ArmyBot):
    name = "focus"

    def on_tick(self, g):
        super().on_tick(g)
        enemies = g.enemies(fighters_only=True)
        with g.batch():
            for soldier in g.my_army() if enemies else ():
                self.aim(g, soldier, enemies)

    def aim(self, g, soldier, enemies):
        stats = g.stats(soldier)
        reach = stats.weapons[0].range + 100
        in_reach = [enemy for enemy in enemies if g.dist(soldier, enemy) < reach]
        if in_reach:
            weakest = min(in_reach, key=lambda e: time_to_kill([stats], g.stats(e), e.hp))
            current = g.current_target(soldier)
            if current is None or current.handle != weakest.handle:
                g.attack(soldier, weakest)


if __name__ == "__main__":
    run(FocusBot)
