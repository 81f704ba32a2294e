"""Does advice win matches? An arm plays a fixed number of matches, as do the rules alone.

    python benchmarks/rts_advice.py --matches 864
    python benchmarks/rts_advice.py --matches 144 --llm fake
    python benchmarks/rts_advice.py --bot my_bot.py --contract learned.toml --opponent level-2

Unlike `warcoach compare` it never stops early, so its interval is narrower, and its estimate is
not flattered by stopping at a lucky moment. It also shows how soon each measure finds the gain.
"""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

import attrs
from rts_matches import Matches, arguments, nth_setup, rate

from warcoach.adapters.games.rts.setups import style_of
from warcoach.domain.frozen import JsonObject
from warcoach.domain.study.records import SCORES, GameRecord
from warcoach.domain.study.statistics import answer, fixed_interval

Pairs = Sequence[tuple[JsonObject, JsonObject]]
MOST_PAIRS = 3000


def report(name: str, pairs: Pairs) -> None:
    """A draw counts as no win. Intervals are 95%."""
    wins = [(rules["result"] == "win", arm["result"] == "win") for rules, arm in pairs]
    alone, advised = (sum(column) for column in zip(*wins, strict=True))
    low, high = fixed_interval(Counter(float(arm - rules) for rules, arm in wins))
    gain = 100 * (advised - alone) / len(pairs)
    print(
        f"{name}: {rate(advised, len(pairs))}; rules alone {alone / len(pairs):.0%}; "
        f"gain {gain:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})",
        flush=True,
    )


def graded(row: JsonObject) -> float:
    kept = {"result": row["result"], "lead": row["margin"], "game_seconds": row["game_seconds"]}
    return (1 + GameRecord(index=0, **kept).score(30)) / 2


def pairs_to_find(differences: Sequence[float], runs: int = 60) -> float:
    """The median length of a comparison whose games are drawn from these, two to a pair."""
    chance, lengths = random.Random(0), []
    for _ in range(runs):
        sample = Counter()
        while sample.total() < MOST_PAIRS and answer(sample, margin=1e-6) == "undecided":
            for _ in range(1 + sample.total() // 30):
                sample[round(fmean(chance.choices(differences, k=2)), 2)] += 1
        lengths.append(sample.total())
    return median(lengths)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--matches", type=int, default=864)
    parser.add_argument("--seed", type=int, default=130_000)
    parser.add_argument("--llm", default="heuristic", choices=["heuristic", "fake"])
    parser.add_argument("--contract")
    parser.add_argument("--opponent", nargs="+", default=["mixed"], help="they take turns")
    parser.add_argument("--bot", help="a file; it plays one matchup on the first map")
    parser.add_argument("--races", nargs=2, default=["human", "orc"], help="with --bot")
    args = parser.parse_args()
    setups = []
    for n in range(args.matches):
        setup = nth_setup(n, args.opponent[n % len(args.opponent)], args.seed)
        own = {"bot": args.bot, "race": args.races[0], "enemy_race": args.races[1]}
        setups.append(attrs.evolve(setup, map=None, options=own) if args.bot else setup)
    matches = Matches(args.results)
    advised = matches.play(setups, args.llm, args.contract)
    pairs = list(zip(matches.play(setups), advised, strict=True))
    report(args.llm, pairs)
    styles = [style_of(setup) for setup in setups if setup.opponent == "mixed"]
    for style in sorted(set(styles)) if len(styles) == len(pairs) else ():
        against = [pair for pair, each in zip(pairs, styles, strict=True) if each == style]
        report(f"  against {style}", against)
    for name, measure in (("result", lambda row: SCORES[row["result"]]), ("score", graded)):
        needed = pairs_to_find([measure(arm) - measure(rules) for rules, arm in pairs])
        print(f"  --measure {name} finds it in about {needed:.0f} pairs")


if __name__ == "__main__":
    main()
