"""Does the view's strength predict who wins a fight better than food does?

    python benchmarks/strength.py --matches 720
    python benchmarks/strength.py --matches 160 --seed 0 --fit

It records the fights of matches between built-in bots of one level, in every matchup. The armies
are the soldiers near the place when the first blow falls, at least three a side. The winner is the
one that loses the smaller share of its hit points. `--fit` tries other values of the constants.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import dist
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from rts_matches import MATCHUPS

from warcoach.adapters.games.rts.levels import LEVELS, HandicappedBot
from warcoach.adapters.games.warcraft import strength as measures
from warcoach.adapters.games.warcraft.bot import STYLES
from warcoach.games.rts import MAP_NAMES, BotRunner, Match, load_map

RADIUS, QUIET_SECONDS, LEAST_LOSS = 1500, 6, 0.15


class Soldier(NamedTuple):
    type: str
    level: int
    hp: float


class Fight(NamedTuple):
    match: int
    winners: list[Soldier]
    losers: list[Soldier]
    in_the_open: bool


def fights_in(seed: int) -> Iterator[Fight]:
    chance = Random(seed)
    match = Match(load_map(MAP_NAMES[seed % 3]), MATCHUPS[seed % 16], seed, minutes=18)
    level = LEVELS[chance.choice(["level-3", "level-5"])]
    styles = [STYLES[chance.choice(["rush", "expand", "tech"])] for _ in range(2)]
    runners = [BotRunner(HandicappedBot(one, level), match.game(p)) for p, one in enumerate(styles)]
    armies: list[dict[Any, Soldier]] = []
    last_blow, in_the_open = 0.0, False
    while match.outcome is None:
        for runner in runners:
            runner.tick()
        match.step()
        if match.tick % 5:
            continue
        sides = [[u for u in side.groups[1] if u.kind.food > 1] for side in match.world.players]
        striker = next((u for u in sides[0] if u.foe in sides[1]), None)
        if striker and not armies:
            near = [
                [u for u in one if dist((u.x, u.y), (striker.x, striker.y)) < RADIUS]
                for one in sides
            ]
            if min(map(len, near)) >= 3:
                armies = [{u: Soldier(u.kind.code, u.level, u.hp) for u in one} for one in near]
                buildings = (b for side in match.world.players for b in side.groups[2])
                in_the_open = all(
                    dist((b.x, b.y), (striker.x, striker.y)) > 1200 for b in buildings
                )
        if striker:
            last_blow = match.seconds
        elif armies and match.seconds - last_blow > QUIET_SECONDS:
            lost = [
                1 - sum(u.hp * u.alive for u in army) / sum(was.hp for was in army.values())
                for army in armies
            ]
            if max(lost) >= LEAST_LOSS:
                won = int(lost[1] < lost[0])
                winners, losers = list(armies[won].values()), list(armies[1 - won].values())
                yield Fight(seed, winners, losers, in_the_open)
            armies = []


def right(fight: Fight, measure: Callable[[Any], float]) -> float:
    """A tie counts as half."""
    winners, losers = measure(fight.winners), measure(fight.losers)
    return 0.5 if winners == losers else float(winners > losers)


def report(name: str, fights: Sequence[Fight]) -> None:
    """The interval resamples whole matches, since the fights of one are alike."""
    gains: dict[int, list[float]] = {}
    for fight in fights:
        gain = right(fight, measures.strength) - right(fight, measures.food_of)
        gains.setdefault(fight.match, []).append(gain)
    chance, matches = Random(0), list(gains.values())
    draws = sorted(
        fmean(gain for one in chance.choices(matches, k=len(matches)) for gain in one)
        for _ in range(1000)
    )
    food, strength = (
        fmean(right(fight, one) for fight in fights)
        for one in (measures.food_of, measures.strength)
    )
    print(
        f"{name}: {len(fights)} fights; food is right in {food:.1%}, strength in {strength:.1%}; "
        f"gain {100 * (strength - food):+.1f} points "
        f"({100 * draws[25]:+.1f} to {100 * draws[974]:+.1f})"
    )


def fit(fights: Sequence[Fight]) -> None:
    names, scores = ("_HERO_HARM", "_HERO_HARM_PER_LEVEL", "_SHOOTER_BONUS"), {}
    for values in product((20, 40, 60, 90), (0, 9, 20, 35), (0.8, 1.0, 1.2, 1.5)):
        vars(measures).update(zip(names, values, strict=True))
        measures.harm.cache_clear()
        scores[values] = fmean(right(fight, measures.strength) for fight in fights)
    for values in sorted(scores, key=scores.__getitem__, reverse=True)[:8]:
        print(dict(zip(names, values, strict=True)), f"{scores[values]:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=720)
    parser.add_argument("--seed", type=int, default=250_000)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    fights = [one for n in range(args.matches) for one in fights_in(args.seed + n)]
    report("all", fights)
    report("away from buildings", [fight for fight in fights if fight.in_the_open])
    foods = [sorted(map(measures.food_of, fight[1:3])) for fight in fights]
    close = [fight for fight, (a, b) in zip(fights, foods, strict=True) if b <= 1.25 * a]
    report("food within 25%", close)
    if args.fit:
        fit(fights)


if __name__ == "__main__":
    main()
