"""How the RTS engine's time per tick grows with the number of units, marching and fighting."""

import statistics
import time

from gates import require

from warcoach.games.rts import UNITS, Match, parse_map
from warcoach.games.rts.sim.orders import spawn

USUAL_ARMY = ["hfoo"] * 12 + ["hrif"] * 8 + ["hkni"] * 3 + ["hmpr", "hmtm"]  # 65 food
SCALES = (1, 2, 5, 10)
SEEDS = range(5)
TICKS = 200
FIELD = parse_map(
    {
        "size": [12288, 12288],
        "mirror": True,
        "starts": [[-5120, -5120]],
        "mines": [{"at": [-5888, -5120]}],
        "cliffs": [[-2048, 512, -1536, 1280]],
    }
)


def battle(scale: int, seed: int) -> tuple[float, float, float]:
    """Two armies march at each other and fight, with both sides reading every unit each tick.

    Returns seconds per tick in the engine and in the reads, and the mean number of soldiers alive.
    """
    match = Match(FIELD, ("human", "human"), seed)
    games = [match.game(0), match.game(1)]
    files = round(5 * scale**0.5)
    for side, sign in zip(match.world.players, (-1, 1), strict=True):
        for number, code in enumerate(USUAL_ARMY * scale):
            rank, file = divmod(number, files)
            x, y = 2500.0 + 90 * rank, 90.0 * (file - files / 2)
            spawn(match.world, UNITS[code], side, sign * x, sign * y)
    for game, x in zip(games, (2500, -2500), strict=True):
        game.listen(())
        game.attack_move(game.my_army(), x, 0)
    stepping = reading = soldiers = 0.0
    for _ in range(TICKS):
        start = time.process_time()
        match.step()
        stepped = time.process_time()
        for game in games:
            soldiers += len(game.my_army())
            game.enemies()
        reading += time.process_time() - stepped
        stepping += stepped - start
    return stepping / TICKS, reading / TICKS, soldiers / TICKS


def main() -> None:
    battle(max(SCALES), seed=-1)  # fills the map's caches, as any earlier match would
    print("army  alive  engine ms/tick  reads ms/tick  us/unit  against 1x")
    usual = None
    for scale in SCALES:
        runs = [battle(scale, seed) for seed in SEEDS]
        engine, reads, alive = (statistics.median(column) for column in zip(*runs, strict=True))
        per_unit = (engine + reads) / alive
        usual = usual or per_unit
        print(
            f"{scale:3}x {alive:6.0f} {engine * 1e3:15.3f} {reads * 1e3:14.3f}"
            f" {per_unit * 1e6:8.2f} {per_unit / usual:11.2f}"
        )
    require({"ten times the units cost at most twice as much each": per_unit <= 2 * usual})


if __name__ == "__main__":
    main()
