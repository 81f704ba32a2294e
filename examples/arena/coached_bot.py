"""The reference bot with a coach. The model is the one that the command names.

warcoach arena match examples/arena/coached_bot.py rules --lockstep --llm chat --base-url URL

Any bot file with an `on_advice(g, plan)` method is coached. In real time the model is asked in
the background; in lockstep each reply lands two game seconds after it was asked for.
"""

from warcoach.adapters.games.warcraft.bot import ReferenceBot


class CoachedBot(ReferenceBot):
    name = "coached"

    def on_advice(self, g, plan):
        if plan is not None:
            g.message(f"advice: {dict(plan)}")
        super().on_advice(g, plan)
