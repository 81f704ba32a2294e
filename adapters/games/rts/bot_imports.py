"""Keeps the folders that one match's bots put on `sys.path` from the next match's bots."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_INSTALLED = ("site-packages", "dist-packages")


@contextmanager
def undoing_imports() -> Iterator[None]:
    """Afterwards, folders that were added to `sys.path` are gone, with the modules from them.

    Left there, they would pass for installed code, and two versions of a bot would share whichever
    `helpers.py` came first.
    """
    usual_path, usual_modules = set(sys.path), set(sys.modules)
    try:
        yield
    finally:
        # A library's extension modules cannot be loaded twice, so libraries stay.
        added = [p for p in sys.path if p not in usual_path and Path(p).name not in _INSTALLED]
        if added:
            sys.path[:] = [folder for folder in sys.path if folder not in added]
            _forget(set(sys.modules) - usual_modules, {Path(p).resolve() for p in added})


def _forget(modules: set[str], folders: set[Path]) -> None:
    tops = {name for name in modules if "." not in name and _found_in(name) & folders}
    for name in modules:
        if name.partition(".")[0] in tops:
            sys.modules.pop(name, None)


def _found_in(name: str) -> set[Path]:
    module = sys.modules.get(name)
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    return {Path(place).parent.resolve() for place in places if place}
