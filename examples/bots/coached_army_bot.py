"""A first bot with a coach, and nothing else changed.

warcoach learn --bot examples/bots/coached_army_bot.py
"""

from army_bot import ArmyBot
from openwar3 import run

import warcoach


class CoachedArmyBot(warcoach.Coached, ArmyBot):
    pass


if __name__ == "__main__":
    run(CoachedArmyBot, fair=True)
