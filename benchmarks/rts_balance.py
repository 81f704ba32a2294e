"""Rules against rules: do matches end, are the start positions even, can every race win?

python benchmarks/rts_balance.py --matches 192 --mirrors 288
"""

from statistics import median

import attrs
from rts_matches import Matches, arguments, nth_setup, rate

from warcoach.games.rts import MAP_NAMES, RACES


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--matches", type=int, default=192, help="over all 16 matchups")
    parser.add_argument("--mirrors", type=int, default=288, help="more matches of one race")
    args = parser.parse_args()
    matches = Matches(args.results)
    setups = [nth_setup(n, "rules") for n in range(args.matches)]
    for n in range(args.matches, args.matches + args.mirrors):
        race = list(RACES)[n % 4]
        mirror = {"race": race, "enemy_race": race}
        setups.append(attrs.evolve(nth_setup(n, "rules"), options=mirror))
    played = list(zip(setups, matches.play(setups), strict=True))

    rows = [row for _, row in played[: args.matches]]
    print("ended by destruction:", rate(sum(r["ended_by"] == "victory" for r in rows), len(rows)))
    print(f"median length: {median(row['game_seconds'] for row in rows) / 60:.1f} minutes")
    speeds = [row["game_seconds"] / row["cpu_seconds"] for row in rows]
    print(f"times real time on one core: median {median(speeds):,.0f}, slowest {min(speeds):,.0f}")

    mirrors = [
        (setup.map, (row["result"] == "win") == (setup.side == 0))
        for setup, row in played
        if setup.options["race"] == setup.options["enemy_race"] and row["result"] != "draw"
    ]
    for name in (None, *MAP_NAMES):
        if won := [first for where, first in mirrors if name in (None, where)]:
            print(f"first start position, {name or 'all maps'}:", rate(sum(won), len(won)))

    for race in RACES:
        won = [
            row["result"] == ("win" if setup.options["race"] == race else "loss")
            for setup, row in played
            if [setup.options["race"], setup.options["enemy_race"]].count(race) == 1
        ]
        if won:
            print(f"{race} against the other races, a draw being no win:", rate(sum(won), len(won)))


if __name__ == "__main__":
    main()
