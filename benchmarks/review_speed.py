"""The time and memory that `warcoach review` takes for a study of 100 games. POSIX only.

For 1,000 games, the records of those 100 are stored ten times over. The study's replays are also
reviewed as a plain folder, for which each is played again.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs

import warcoach
from warcoach.adapters.storage.results import Results, ResultsWriter

BOT = Path(__file__).parents[1] / "examples/bots/army_bot.py"


def measure(label: str, folder: Path) -> None:
    started, command = time.perf_counter(), [sys.executable, "-m", "warcoach", "review", folder]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"{label}: {time.perf_counter() - started:.1f} s, {used.ru_utime + used.ru_stime:.1f} CPU "
        f"seconds, {used.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.1f} MiB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        spec, small, large = (Path(scratch, name) for name in ("spec.toml", "small", "large"))
        spec.write_text(f"game = 'rts'\npairs = 50\nopponents = ['level-2']\nbots = ['{BOT}']\n")
        warcoach.sweep(spec, out=small)
        played = Results(small)
        with ResultsWriter(large, attrs.evolve(played.study, pairs=500)) as store:
            for first in range(0, 1000, 100):
                for game in played.games():
                    store.keep(attrs.evolve(game, index=first + game.index), b"")
        measure("100 games", small)
        measure("1,000 games", large)
        measure("100 loose replays", small / "replays")


if __name__ == "__main__":
    main()
