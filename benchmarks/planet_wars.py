"""Learn a playbook in Kaggle's Planet Wars, compile it, and judge the file in Kaggle's runner.

    pip install kaggle-environments
    python benchmarks/planet_wars.py FOLDER [--seed 1] [--games 800] [--matches 100]

With no advice, the bot below plays move for move as the bundled `nearest_enemy`, which is also its
opponent. The submission is the compiled playbook with that bot's source after it.
"""

import argparse
import inspect
import math
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from kaggle_environments import make

import warcoach
from warcoach.domain.study.statistics import wilson

FIRST_FRESH_SEED = 500_001
CONTRACT = warcoach.Contract(
    name="planet-wars",
    fields={
        "share": warcoach.Number(range=(0.1, 1), about="The part of a planet's ships to send."),
        "least": warcoach.Number(range=(2, 60), whole=True, about="Ships needed to send any."),
        "caution": warcoach.Number(range=(0, 1), about="How much a defender adds to a distance."),
        "greed": warcoach.Number(range=(0, 5), about="How much growth takes off a distance."),
    },
)


def moves(seen, advise):
    me, planets = seen["player"], seen["planets"]  # A planet is id, x, y, owner, ships, growth.
    ours = [planet for planet in planets if planet[3] == me]
    targets = [planet for planet in planets if planet[3] != me]
    facts = {
        "turn": seen["step"],
        "planets": len(ours),
        "neutral": sum(planet[3] == 0 for planet in planets),
        "ships": sum(planet[4] for planet in ours),
    }
    plan = {"share": 0.5, "least": 2, "caution": 0, "greed": 0, **advise(facts)}

    def order(source):
        def cost(target):
            distance = math.hypot(source[1] - target[1], source[2] - target[2])
            return distance + plan["caution"] * target[4] - plan["greed"] * target[5]

        return [source[0], min(targets, key=cost)[0], max(1, int(source[4] * plan["share"]))]

    return [order(planet) for planet in ours if targets and planet[4] >= plan["least"]]


def run(seed, agent):
    """The agent's reward, from the seat that the seed gives it, and every step of the match."""
    seat, agents = seed % 2, ["nearest_enemy", "nearest_enemy"]
    agents[seat] = agent
    steps = make("planet_wars", {"seed": seed}).run(agents)
    return steps[-1][seat].reward, steps


def match(seed, advise):
    # The runner spends most of its time on checking its own schema, again for every action.
    with mock.patch("jsonschema.Draft202012Validator.check_schema"):
        return run(seed, lambda seen, _: moves(seen, advise))[0]


def check_the_bot_is_the_bundled_one():
    for seed in range(4):
        agents = ("nearest_enemy", lambda seen, _: moves(seen, lambda facts: {}))
        theirs, ours = ([[p.action for p in step] for step in run(seed, x)[1]] for x in agents)
        assert ours == theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for name, default in {"seed": 1, "games": 800, "matches": 100, "workers": None}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given, started = parser.parse_args(), time.perf_counter()
    check_the_bot_is_the_bundled_one()
    given.folder.mkdir(parents=True, exist_ok=True)
    learned = warcoach.learn(
        match,
        contract=CONTRACT,
        seed=given.seed,
        games=given.games,
        workers=given.workers,
        out=given.folder / "study",
        to=given.folder / "learned.toml",
    )
    print(f"{learned}\n{learned.games} games, {time.perf_counter() - started:.0f} s", flush=True)
    if learned.file is None:
        return
    submission = warcoach.compile(learned.file, given.folder / "submission.py")
    with submission.open("a", encoding="utf-8") as file:
        file.write(f"\n\nimport math\n\n\n{inspect.getsource(moves)}\n\n")
        file.write("def agent(seen, configuration):\n    return moves(seen, advise)\n")
    seeds = range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + given.matches)
    for name, agent in {"submission": str(submission), "bundled bot": "nearest_enemy"}.items():
        rewards = Counter(run(seed, agent)[0] for seed in seeds)
        low, high = wilson(rewards[1], len(seeds), z=1.96)
        print(
            f"The {name}: {rewards[1]} wins ({low:.0%} to {high:.0%}), {rewards[0]} draws, "
            f"{rewards[-1]} losses, {rewards[None]} forfeits.",
            flush=True,
        )


if __name__ == "__main__":
    main()
