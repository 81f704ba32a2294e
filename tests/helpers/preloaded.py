"""A Python that has imported the command, and forks a process for each run of it. Linux only.

Each line of input asks for a run, and is answered with its exit code. Imports are most of the time
that a short command takes.
"""

import importlib
import io
import json
import os
import signal
import sys
from contextlib import redirect_stdout

from warcoach.adapters.cli import app, main
from warcoach.adapters.llm.profile import load_profiles
from warcoach.adapters.workers.worker import warm_up

# What a command imports only when it needs it. None may keep anything of this process, as the
# cache does its id.
LATE = "httpcore httpx jsonschema tenacity warcoach.adapters.games.skirmish"


def become(arguments, cwd, environment, streams, seconds):
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_RDWR | os.O_APPEND)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    signal.alarm(seconds)


if __name__ == "__main__":
    for name in LATE.split():
        importlib.import_module(name)
    with redirect_stdout(io.StringIO()):
        app(["--version"], standalone_mode=False)
    warm_up("rts", None)
    load_profiles(None)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            become(**json.loads(line))
            main()
            break
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
