"""Does each level beat the one below? Can a first bot beat level 1? Is level 5 the reference bot?

python benchmarks/rts_levels.py --matches 96
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from rts_matches import MATCHUPS, rate

from warcoach.adapters.games.rts.levels import LEVELS, HandicappedBot
from warcoach.adapters.games.rts.setups import DEFAULT_MINUTES, MIXED
from warcoach.adapters.games.warcraft.bot import STYLES, ReferenceBot
from warcoach.games.rts import MAP_NAMES, Bot, BotRunner, Match, load_bot, load_map

FIRST_SEED = 105_000  # the levels were tuned on seeds from 100,000 to 104,999
FIRST_BOT = Path(__file__).parent.parent / "examples" / "bots" / "army_bot.py"
Maker = Callable[[str], Bot]  # from a style


def level(name: str, style: str) -> Bot:
    return HandicappedBot(STYLES[style], LEVELS[name])


def nth_result(n: int, first_seed: int, ours: Maker, theirs: Maker) -> str:
    """Any 48 in a row hold each matchup against each of their styles once."""
    game_map = load_map(MAP_NAMES[n // 3 % 3])
    match = Match(
        game_map, MATCHUPS[n % 16], first_seed + n, swap=n // 16 % 2 == 1, minutes=DEFAULT_MINUTES
    )
    bots = ours(MIXED[(n + n // 9) % 3]), theirs(MIXED[n % 3])
    runners = [BotRunner(bot, match.game(at), strict=True) for at, bot in enumerate(bots)]
    while match.outcome is None:
        for runner in runners:
            runner.tick()
        match.step()
    return match.outcome.result(0)


def main() -> None:
    players: dict[str, Maker] = {name: partial(level, name) for name in LEVELS}
    players["army_bot"] = lambda _, bot=load_bot(FIRST_BOT): bot()
    players["rules"] = lambda _: ReferenceBot()
    pairs = [f"{upper}:{lower}" for lower, upper in pairwise(LEVELS)]
    pairs += ["army_bot:level-1", "rules:level-5"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=pairs, help="such as level-2:level-1")
    parser.add_argument("--matches", type=int, default=96, help="for each pair")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first seed")
    args = parser.parse_args()
    for pair in args.pairs:
        ours, theirs = pair.split(":")
        results = Counter(
            nth_result(n, args.seed, players[ours], players[theirs]) for n in range(args.matches)
        )
        won = rate(results["win"], args.matches)
        print(f"{ours} beats {theirs}: {won}, with {results['draw']} draws", flush=True)


if __name__ == "__main__":
    main()
