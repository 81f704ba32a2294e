"""A coach added to a bot that only gathers. The advice builds its army and sends it out.

warcoach play --bot examples/coached_bot.py --race orc
"""

from bots.economy_bot import EconomyBot
from openwar3 import run

import warcoach
from warcoach.adapters.games.warcraft.coached import Coached


class CoachedBot(Coached, EconomyBot):
    name = "coached"


if __name__ == "__main__":
    CoachedBot.llm = warcoach.connect("chat", base_url="http://127.0.0.1:8080/v1", model="local")
    run(CoachedBot, fair=True)
