"""Run the tests that depend on the system against the warcoach that this Python has installed.

Arguments go to pytest. The tests import `warcoach.tests`, which the wheel lacks, so they run
beside a copy of the installed package.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

FILES = [
    "tests/test_system.py",
    "tests/test_locks.py",
    "tests/llm/test_cache.py",
    "tests/rts/test_bot_processes.py",
]

if __name__ == "__main__":
    clone = Path(__file__).resolve().parents[1]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        package = Path(scratch, "warcoach")
        shutil.copytree(distribution("warcoach").locate_file("warcoach"), package)
        for folder in ("tests", "examples"):
            shutil.copytree(clone / folder, package / folder, ignore=lambda *_: ["__pycache__"])
        shutil.copy(clone / "pyproject.toml", package)
        print(sys.version, "on", sys.platform, flush=True)
        command = [sys.executable, "-P", "-m", "pytest", "-q", "-rs", *FILES, *sys.argv[1:]]
        told = {**os.environ, "PYTHONPATH": scratch}
        sys.exit(subprocess.run(command, cwd=package, env=told, check=False).returncode)
