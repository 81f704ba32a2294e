"""The time and memory that `warcoach review` takes for a study of 100 games. POSIX only.

For 1,000 games, the records of those 100 are stored ten times over. The study's replays are also
reviewed as a plain folder, for which each is played again. First, it measures what keeping a review
adds to a match of the built-in bots.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
from gates import require

import warcoach
from warcoach.adapters.storage.results import Results, ResultsWriter
from warcoach.adapters.wiring import open_game
from warcoach.application.match.review import finish_reviewed
from warcoach.application.match.run import MatchRun

BOT = Path(__file__).parents[1] / "examples/bots/army_bot.py"


def measure(label: str, folder: Path) -> float:
    """Print what reviewing *folder* takes, and return its peak memory."""
    started, command = time.perf_counter(), [sys.executable, "-m", "warcoach", "review", folder]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"{label}: {time.perf_counter() - started:.1f} s, {used.ru_utime + used.ru_stime:.1f} CPU "
        f"seconds, {used.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.1f} MiB"
    )
    return used.ru_maxrss


def cpu_of_a_match(seed: int, *, reviewed: bool) -> tuple[float, str]:
    game, written = open_game("rts"), []
    setup = game.resolve(warcoach.Setup(game="rts", seed=seed, opponent="level-2"))
    started = time.process_time()
    with MatchRun(game, setup, write=written.append) as run:
        if reviewed:
            finish_reviewed(run, written)[1].compact()
        else:
            run.finish()
        return time.process_time() - started, run.match.state_hash()


def cost_during_play() -> None:
    """The least of three tries each, in turns."""
    totals = [0.0, 0.0]
    for seed in range(1, 5):
        tries = [cpu_of_a_match(seed, reviewed=bool(turn % 2)) for turn in range(6)]
        assert len({state_hash for _, state_hash in tries}) == 1
        totals = [total + min(tries[at::2])[0] for at, total in enumerate(totals)]
    print(f"A match takes {totals[1] / totals[0]:.3f} times the CPU with its review")


def main() -> None:
    cost_during_play()
    with tempfile.TemporaryDirectory() as scratch:
        spec, small, large = (Path(scratch, name) for name in ("spec.toml", "small", "large"))
        spec.write_text(f"game = 'rts'\npairs = 50\nopponents = ['level-2']\nbots = ['{BOT}']\n")
        warcoach.sweep(spec, out=small)
        played = Results(small)
        with ResultsWriter(large, attrs.evolve(played.study, pairs=500)) as store:
            for first in range(0, 1000, 100):
                for game in played.games():
                    store.keep(attrs.evolve(game, index=first + game.index), b"")
        peaks = measure("100 games", small), measure("1,000 games", large)
        measure("100 loose replays", small / "replays")
    require({"ten times the games take at most 5% more memory": peaks[1] <= 1.05 * peaks[0]})


if __name__ == "__main__":
    main()
