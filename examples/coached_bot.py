"""A coach added to a bot that trains an army but leaves it at home.

warcoach play --bot examples/coached_bot.py --race orc --opponent idle
"""

from bots.economy_bot import EconomyBot
from openwar3 import run

import warcoach

# By starting hall: a barracks, and the soldier that it trains.
TROOPS = {
    "htow": ("hbar", "hfoo"),
    "ogre": ("obar", "ogru"),
    "unpl": ("usep", "ugho"),
    "etol": ("eaom", "earc"),
}


class HomeGuard(EconomyBot):
    """An ordinary bot, which knows nothing of coaches."""

    def on_tick(self, g):
        super().on_tick(g)
        barracks, soldier = TROOPS[self.home.type]
        built = g.my_buildings([barracks])
        if not built:
            self.build(g, barracks)
        for building in built:
            if not g.queue(building):
                g.train(building, soldier)


class CoachedBot(warcoach.Coached, HomeGuard):
    name = "coached"
    coach_contract = "coached_bot.toml"
    # For the real game. Under a warcoach command, --llm chooses the model.
    llm = warcoach.connect("chat", base_url="http://127.0.0.1:8080/v1", model="local")


if __name__ == "__main__":
    run(CoachedBot, fair=True)
