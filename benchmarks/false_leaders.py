"""How often a sweep shows a leader that is no better than the second, and finds one that is."""

import argparse
import random

from gates import require

from warcoach.domain.study.balance import balance
from warcoach.tests.helpers.sweeps import simulated_sweep

# Each strategy's true win rate, and the number of pairs.
NO_LEADER = {
    "2 equal, 10 pairs": ([0.5] * 2, 10),
    "2 equal, 100 pairs": ([0.5] * 2, 100),
    "3 equal, 30 pairs": ([0.5] * 3, 30),
    "16 equal, 10 pairs": ([0.5] * 16, 10),
    "2 equal and 1 hopeless, 30 pairs": ([0.6, 0.6, 0.05], 30),
}
LEADER = {
    "30 points ahead of 2 others, 30 pairs": ([0.8, 0.5, 0.5], 30),
    "30 points ahead of 2 others, 60 pairs": ([0.8, 0.5, 0.5], 60),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, chance = parser.parse_args().runs, random.Random(1)
    claims = {}
    for name, (rates, pairs) in (NO_LEADER | LEADER).items():
        found = [balance(simulated_sweep(chance, rates, pairs=pairs)) for _ in range(runs)]
        shown = sum(bool(one.ranking and one.ranking.leader_shown) for one in found)
        line = f"{name}: a leader is shown in {shown / runs:.1%}"
        if len(set(rates)) == 1:
            anything = sum(any(f.stands_out for f in one.findings) for one in found)
            line += f", and any finding in {anything / runs:.1%}"
        print(line)
        if name in NO_LEADER:
            claims[f"{name}: at most 5% show a leader"] = shown <= 0.05 * runs
        else:
            claims[f"{name}: at least 40% show the leader"] = shown >= 0.4 * runs
    require(claims)


if __name__ == "__main__":
    main()
