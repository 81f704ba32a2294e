"""`warcoach compile`"""

from ..library import compile as library
from .output import emit, say
from .watcher import watched


def compile(given: library.CompileOptions, as_json: bool) -> None:
    """Write a playbook as a Python module, for a place where warcoach cannot be installed.

    Example: warcoach compile learned.toml --to playbook.py
    """
    path = watched(library.compile, given)
    if as_json:
        emit({"file": str(path)})
    else:
        say(f"Wrote {path}. Call its advise(facts) on each turn.")
