"""Run the installed command in another process, as a user does."""

import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

SECONDS = 300
# Two Pythons take turns, so that one command and the next have different hash seeds, as new ones
# would. Each ends when this process does, since that closes its input.
_IDLE = deque([None, None])


def _lasting(environment):
    """The variables that a Python or an import might read. Ours are read by the command."""
    passing = ("WARCOACH_", "PYTEST_")
    return {
        name: value
        for name, value in environment.items()
        if not (name.startswith(passing) or name.endswith("_API_KEY"))
    }


_USUAL = _lasting(os.environ)


def warcoach(*arguments, cwd, exits=0, fresh=False, **environment):
    """With *fresh*, or a variable that Python might read, the command starts from nothing."""
    arguments, environment = [*map(str, arguments)], {**os.environ, **environment}
    may_fork = sys.platform == "linux" and _IDLE and _lasting(environment) == _USUAL
    done = (_forked if may_fork and not fresh else _started)(arguments, cwd, environment)
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def _started(arguments, cwd, environment):
    return subprocess.run(
        [sys.executable, "-m", "warcoach", *arguments],
        cwd=cwd,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=SECONDS,
    )


def _forked(arguments, cwd, environment):
    python = _IDLE.popleft() or subprocess.Popen(
        [sys.executable, "-P", "-m", "warcoach.tests.helpers.preloaded"],
        env=_USUAL,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        run = {"arguments": arguments, "cwd": str(Path(cwd).absolute()), "environment": environment}
        run |= {"streams": [os.devnull, out.name, err.name], "seconds": SECONDS}
        print(json.dumps(run), file=python.stdin, flush=True)
        code = int(python.stdout.readline())
        _IDLE.append(python)
        texts = (file.read().decode(errors="replace") for file in (out, err))
        return subprocess.CompletedProcess(arguments, code, *texts)


def last_json(done):
    return [json.loads(line) for line in done.stdout.splitlines()][-1]
