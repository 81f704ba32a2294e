"""Run the installed command in another process, as a user does."""

import json
import os
import subprocess
import sys


def warcoach(*arguments, cwd, exits=0, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "warcoach", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def last_json(done):
    return [json.loads(line) for line in done.stdout.splitlines()][-1]
