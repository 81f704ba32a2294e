"""The mean characters in a Warcraft prompt, over twelve minutes of a match with a silent model.

python benchmarks/prompt_size.py
"""

from pathlib import Path
from statistics import fmean

import warcoach
from warcoach.testing import ScriptedClient

EXAMPLES = Path(__file__).parents[1] / "examples"
BOTS = {
    "human": "ordinary/human_bot.py",
    "orc": "ordinary/orc_bot.py",
    "undead": "bots/coached_army_bot.py",
    "nightelf": "bots/coached_army_bot.py",
}


def size(**options: str) -> float:
    llm = ScriptedClient(["{}"])
    warcoach.play("rts", llm, seed=5, opponent="level-1", every=30, minutes=12, **options)
    return fmean(sum(len(one.content) for one in prompt.messages) for prompt in llm.prompts)


if __name__ == "__main__":
    for race, path in BOTS.items():
        print(f"{race}: {size(race=race, bot=str(EXAMPLES / path)):,.0f}")
    print(f"the reference bot: {size():,.0f}")
