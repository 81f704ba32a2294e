"""How often `compare` finds an effect that is not there, and how soon it finds one that is.

Each simulated comparison is looked at after every pair, as the real one is.
"""

import argparse
import math
import random
import statistics
from collections import Counter

from gates import require

from warcoach.domain.study.statistics import answer, mean, wilson

# A pair's possible differences, and their weights. Each has a mean of 0.
NO_EFFECT = {
    "half the pairs disagree": ((-1.0, 0.0, 1.0), (1, 2, 1)),
    "four even games a pair": ((-1.0, -0.5, 0.0, 0.5, 1.0), (1, 4, 6, 4, 1)),
    "rare routs, small gains": ((-1.0, 0.25), (1, 4)),
}
NO_MARGIN = 1e-6


def pairs_until_found(draws: list[float]) -> int | None:
    sample = Counter[float]()
    for pairs, value in enumerate(draws, 1):
        sample[value] += 1
        if answer(sample, NO_MARGIN) != "undecided":
            return pairs
    return None


def fools_an_ordinary_interval(draws: list[float]) -> bool:
    sample = Counter[float]()
    for pairs, value in enumerate(draws, 1):
        sample[value] += 1
        middle = mean(sample)
        squares = sum(count * (seen - middle) ** 2 for seen, count in sample.items())
        if pairs >= 10 and abs(middle) > 1.96 * math.sqrt(squares / (pairs - 1) / pairs):
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--pairs", type=int, default=200)
    options, chance = parser.parse_args(), random.Random(1)
    claims = {}
    for name, shape in NO_EFFECT.items():
        runs = [chance.choices(*shape, k=options.pairs) for _ in range(options.runs)]
        ours = sum(pairs_until_found(draws) is not None for draws in runs)
        ordinary = sum(map(fools_an_ordinary_interval, runs))
        low, high = wilson(ours, len(runs), z=1.96)
        print(
            f"{name}: {ours / len(runs):.1%} false findings ({low:.1%} to {high:.1%}); "
            f"an ordinary 95% interval gives {ordinary / len(runs):.1%}"
        )
        claims[f"{name}: at most 5% are false findings"] = ours <= 0.05 * len(runs)
    for gain in (0.3, 0.2, 0.1):
        weights = (0.25 - gain / 2, 0.5, 0.25 + gain / 2)
        needed = [
            pairs_until_found(chance.choices((-1.0, 0.0, 1.0), weights, k=3000)) or math.inf
            for _ in range(options.runs // 10)
        ]
        print(f"a gain of {gain:.0%} takes a median of {statistics.median(needed):.0f} pairs")
        claims[f"a gain of {gain:.0%} is found"] = statistics.median(needed) < math.inf
    require(claims)


if __name__ == "__main__":
    main()
