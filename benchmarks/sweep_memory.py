"""Peak memory of a sweep at 1,000 and at 10,000 games, and the time to list them. POSIX only.

It plays the tests' toy game, with random advice, so that the games themselves cost little.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gates import require

from warcoach.adapters.storage.results import Results

# The command reports its own peak, on standard error, since --json keeps the other to itself.
MEASURED = """
import atexit, resource, sys
from warcoach.adapters.cli import main
unit = 2**20 if sys.platform == "darwin" else 2**10
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def main() -> None:
    peaks = []
    for games in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            spec = Path(folder, "spec.toml")
            spec.write_text(
                f'game = "warcoach.tests.helpers.study_games:Valley"\npairs = {games // 4}\n'
                'minutes = 0.5\nmaps = ["flat", "slope"]\n'
            )
            command = [sys.executable, "-c", MEASURED, "sweep", str(spec), "--llm", "fake"]
            command += ["--workers", "2", "--json", "--out", folder]
            done = subprocess.run(command, capture_output=True, check=True)
            parent = float(done.stderr.splitlines()[-1])
            started = time.process_time()
            listed = len(list(Results(folder).games()))
            seconds = time.process_time() - started
        print(
            f"{listed:,} games: {parent:.1f} MiB in the command; "
            f"listed in {seconds:.2f} CPU seconds"
        )
        peaks.append(parent)
    require({"ten times the games take at most 2 MiB more": peaks[1] <= peaks[0] + 2})


if __name__ == "__main__":
    main()
