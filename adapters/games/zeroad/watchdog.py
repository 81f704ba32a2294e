"""Run the engine for as long as standard input stays open: `python watchdog.py HOME COMMAND...`

The pipe closes however its owner ends, so neither the engine nor HOME outlives a kill -9. This
file runs as a script, and imports nothing of warcoach.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading

PAUSE, RESUME, QUIT = b"p", b"r", b"q"
_NOBODY = 65534
_PR_SET_PDEATHSIG = 1


def _die_with_watchdog() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, 9)


def _start(home: str, command: list[str]) -> "subprocess.Popen[bytes]":
    # Anyone on this machine can run scripts in the engine, so it gets none of our keys.
    kept = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    user = None
    if sys.platform != "win32" and os.geteuid() == 0:  # The engine refuses to run as root.
        user = _NOBODY
        os.chown(home, user, user)
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        cwd=home,
        env={**environment, "HOME": home},
        user=user,
        group=user,
        extra_groups=[] if user else None,
        preexec_fn=_die_with_watchdog if sys.platform == "linux" else None,
    )


def _follow_orders(engine: "subprocess.Popen[bytes]") -> None:
    while (order := os.read(0, 1)) in (PAUSE, RESUME):
        if sys.platform != "win32":
            engine.send_signal(signal.SIGSTOP if order == PAUSE else signal.SIGCONT)
    engine.kill()


def main(home: str, *command: str) -> None:
    try:
        engine = _start(home, list(command))
        signal.signal(signal.SIGTERM, lambda *_: engine.kill())
        threading.Thread(target=_follow_orders, args=(engine,), daemon=True).start()
        engine.wait()
    except OSError as error:
        print(error)
    finally:
        shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
