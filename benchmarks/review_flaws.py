"""Does the review of a study name a flaw that was planted in a bot?

Each flaw is a patch to the ordinary Orc bot, played in a sweep of its own. The bot as it is plays
the same seeds against the same opponents.

    python benchmarks/review_flaws.py [--games 20] [--seed 1] [--out DIR] [FLAW ...]
"""

import argparse
import tempfile
from pathlib import Path

from gates import require

import warcoach

BOT = Path(__file__).parents[1] / "examples/ordinary/orc_bot.py"
STALLING = """\
        if not g.my_buildings(["osld"]):
            return "osld"
        if len(g.my_buildings(["obar"]))"""
CREEPING = """\
        camps = [one for one in g.map().camps if 3000 < g.dist(one, self.home) < 6200]
        if 200 <= g.clock() < 360 and not raiders:
            camp = sorted(camps, key=lambda one: one.level)[int(g.clock() - 200) // 45 % len(camps)]
            g.attack_move([unit for unit in guards if not g.current_target(unit)], camp.x, camp.y)
        elif raiders:
"""
# By the cause that should be named: the opponent, the text to replace, and what to put there.
FLAWS = {
    "stall": ("level-3", '        if len(g.my_buildings(["obar"]))', STALLING),
    "food": ("level-3", 'min(100, stock["food_used"] + 5)', "20"),
    "creeping": ("rush", "        if raiders:\n", CREEPING),
    "piecemeal": ("level-3", "360, 180, 5", "0, 0, 1"),
    "upgrades": ("level-3", '["gold"] > 500', '["gold"] < 0'),
    "idle_workers": ("level-3", "in g.idle_workers():", "in g.idle_workers() * (g.clock() < 5):"),
}


def reviewed(
    folder: Path, code: str, opponent: str, games: int, seed: int
) -> "warcoach.StudyReview":
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.py").write_text(code)
    (folder / "sweep.toml").write_text(
        f'game = "rts"\nseed = {seed}\npairs = {games // 2}\nopponents = ["{opponent}"]\n'
        f"[options]\nbot = '{folder / 'bot.py'}'\nrace = 'orc'\nenemy_race = 'random'\n"
    )
    warcoach.sweep(folder / "sweep.toml", llm="off", workers=1, out=folder / "study")
    return warcoach.review(folder / "study")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flaws", nargs="*", default=[*FLAWS, "none"])
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path)
    given, sound = parser.parse_args(), BOT.read_text()
    runs = [(name, *FLAWS[name]) for name in given.flaws if name != "none"]
    if "none" in given.flaws:
        runs += [("none", one, "", "") for one in sorted({flaw[0] for flaw in FLAWS.values()})]
    claims = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, opponent, old, new in runs:
            assert not old or sound.count(old) == 1, f"{BOT} has changed: mend the flaw {name}"
            folder = (given.out or Path(scratch)).absolute() / f"{name}-{opponent}"
            found = reviewed(folder, sound.replace(old, new), opponent, given.games, given.seed)
            first = [cause.kind for cause in found.causes[:2]]
            is_right = name in first if old else not FLAWS.keys() & first
            causes = ", ".join(f"{c.kind} {c.losses + c.draws}/{c.wins}" for c in found.causes)
            record = f"{found.wins}-{found.draws}-{found.losses}"
            print(
                f"{name:13}{opponent:9}{record:9}{'right' if is_right else 'WRONG':7}{causes}",
                flush=True,
            )
            claims[f"{name}, against {opponent}: the first two causes are right"] = is_right
    require(claims)


if __name__ == "__main__":
    main()
