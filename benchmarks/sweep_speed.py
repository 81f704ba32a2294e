"""How much faster a sweep is on two workers than on one. Run it on an idle machine.

The time is the whole command's, starting its processes included.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gates import require


def sweep(spec: Path, workers: int) -> tuple[float, object]:
    command = [sys.executable, "-m", "warcoach", "sweep", str(spec), "--json", "--llm", "off"]
    command += ["--workers", str(workers), "--out", str(spec.with_name(f"out-{workers}"))]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)["cells"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=28, help="of 8 games each")
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.toml")
        spec.write_text(
            f'game = "skirmish"\npairs = {pairs}\n'
            'strategies = ["berserk", "hold"]\nmaps = ["bridge", "hill"]\n'
        )
        (one, alone), (two, shared) = sweep(spec, 1), sweep(spec, 2)
    print(
        f"{8 * pairs} games: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times"
    )
    require({"the results are identical": alone == shared, "two are faster": one / two >= 1.5})


if __name__ == "__main__":
    main()
