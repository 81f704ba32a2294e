"""Strategies and manuals in TOML files."""

from difflib import get_close_matches
from os import PathLike
from pathlib import Path

from ...domain.errors import SetupError, unknown_name
from ...domain.policy.rulebook import Manual
from ...domain.policy.strategy import StrategySpec
from ...domain.structuring import structure
from .paths import user_path
from .toml_file import locate, read_toml, shipped


def strategy_names() -> list[str]:
    return list(shipped("strategies"))


def load_strategy(given: str | PathLike[str], folder: Path = Path()) -> StrategySpec:
    """A shipped strategy by name, a file (relative to *folder*), or else plain language."""
    if isinstance(given, str):
        known, word = shipped("strategies"), given.strip()
        if word.lower() in known:
            return structure(read_toml(known[word.lower()]), StrategySpec, word)
        if not word.lower().endswith(".toml"):
            _refuse_near_miss(word)
            return StrategySpec(given)
    path = folder / user_path(given)
    return structure(read_toml(path), StrategySpec, str(path))


def _refuse_near_miss(word: str) -> None:
    """A misspelt name would pass for a strategy in one word, and silently lose its levers."""
    problem = unknown_name("strategy", word, strategy_names())
    if len(word.split()) == 1 and get_close_matches(word.lower(), strategy_names(), cutoff=0.8):
        raise SetupError(f"{problem} Or write a sentence.")


def load_manual(name_or_path: str | PathLike[str]) -> Manual:
    """A shipped manual, such as "skirmish", or the one in a TOML file."""
    path = locate("manual", "manuals", name_or_path)
    return structure(read_toml(path), Manual, str(path))
