"""How often do `learn` and `tune` claim a gain where there can be none?

    python benchmarks/false_gains.py

In both games any change shuffles the luck and does nothing else, so a search always finds
something that seems to help. Only the test on fresh seeds stands between that and a claim.
"""

import random
import tempfile
from pathlib import Path

import attrs
from gates import require

import warcoach
from warcoach.tests.helpers.learning_games import DEAF

SEEDS = range(521, 541)


class Toss:
    """A game of one toss of a coin, which the bot's constants help to seed."""

    info = warcoach.GameInfo(name="toss", sides=1)

    def resolve(self, setup: warcoach.Setup) -> warcoach.Setup:
        return attrs.evolve(setup, files={"bot": {"path": setup.options["bot"], "sha256": ""}})

    def start(self, setup: warcoach.Setup, inputs: object = None) -> "TossMatch":
        return TossMatch(f"{setup.seed} {setup.options.get('constant')}")


class TossMatch:
    contract, outcome, game_seconds = None, None, 0.0

    def __init__(self, luck: str) -> None:
        self._toss = random.Random(luck).uniform(-1, 1)

    def observe(self) -> warcoach.Observation:
        return warcoach.Observation()

    def step(self, plan: object) -> warcoach.Step:
        self.outcome = warcoach.Outcome("win" if self._toss > 0 else "loss", "victory", self._toss)
        return warcoach.Step()

    def state_hash(self) -> str:
        return str(self._toss)


def main() -> None:
    claims = {"learn": 0, "tune": 0}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as name:
            (bot := Path(name, "bot.py")).write_text("A, B, C, D = 10, 200, 0.5, 3\n", "utf-8")
            usual = {"games": 100, "pairs": 100, "seed": seed}
            tuned = warcoach.tune(Toss(), bot=bot, out=f"{name}/tune", **usual)
            learned = warcoach.learn(DEAF, out=f"{name}/learn", to=f"{name}/new.toml", **usual)
        print(seed, dict(tuned.values), tuned.test.verdict, learned.test.verdict, flush=True)
        claims["learn"] += bool(learned.file)
        claims["tune"] += bool(tuned.changes)
    print(f"Claims of a gain in {len(SEEDS)} runs: {claims}")
    require({f"{name} claims at most one gain": count <= 1 for name, count in claims.items()})


if __name__ == "__main__":
    main()
