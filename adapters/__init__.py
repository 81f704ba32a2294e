"""What fills the ports: model clients, games, storage and the command line."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """`warcoach.adapters.llm` is public, so `import warcoach` is enough to reach it."""
    if name != "llm":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.llm")
