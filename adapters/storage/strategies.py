"""Strategies and manuals in files."""

import os
import re
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

from ...domain.errors import SetupError, unknown_name
from ...domain.policy.rulebook import Manual
from ...domain.policy.strategy import StrategySpec
from ...domain.structuring import structure
from .paths import user_path
from .toml_file import locate, parse_toml, read_text, read_toml, shipped

_LOOKS_LIKE_PATH = re.compile(
    r"""
    .*\.(toml|txt|md|text)      # a usual suffix
    | (~|\.\.?|[a-z]:)?[/\\].*  # starts at a root, at home or here
    | [!-~]+(\\[!-~]*|/)        # one word, with a backslash or a last slash
    | [\w/-]+\.[a-z]{1,4}       # one word, with any suffix
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Its first line, after any comments, sets `text`, or sets a key to a quote, a list or one word.
_SETS_A_KEY = re.compile(
    r"""(?:\s|#.*+)*+(?:text[ \t]*=|[\w-]+[ \t]*=[ \t]*(?:["'\[]|\S+[ \t\r]*$))""", re.MULTILINE
)


def strategy_names() -> list[str]:
    return list(shipped("strategies"))


def load_strategy(given: str | PathLike[str], folder: Path = Path()) -> StrategySpec:
    """A strategy, as `--strategy` takes it. Raises SetupError for a path that leads to no file.

    Args:
        given: A shipped name, a file of TOML or plain text, or else plain language.
        folder: Where a relative path starts.
    """
    if not isinstance(given, str):
        return _read(folder / user_path(given))
    known, word = shipped("strategies"), given.strip()
    if word.lower() in known:
        return structure(read_toml(known[word.lower()]), StrategySpec, word)
    if "\0" not in word:
        path = folder / user_path(word)
        # A link that merely lies in the folder must not turn a plain word into a private file.
        is_file = os.path.isfile(path) and not path.is_symlink()  # noqa: PTH113 - takes any text
        # "rush/expand" is plain language, unless there is a folder called rush.
        top, slash, _ = word.partition("/")
        in_folder = slash and " " not in word and os.path.isdir(folder / top)  # noqa: PTH112
        if is_file or in_folder or _LOOKS_LIKE_PATH.fullmatch(word):
            return _read(path)
    _refuse_near_miss(word)
    return StrategySpec(given)


def _read(path: Path) -> StrategySpec:
    text = read_text(path)
    if not text.strip() or "\0" in text:
        raise SetupError(f"{path}: holds no text. Write the strategy in it, and save it as UTF-8.")
    if path.suffix.lower() == ".toml" or _is_toml(text, path):
        return structure(parse_toml(text, path), StrategySpec, str(path))
    lines = (line.rstrip() for line in text.strip().splitlines())
    return structure({"text": "\n".join(lines)}, StrategySpec, str(path))


def _is_toml(text: str, path: Path) -> bool:
    """Prose may start with "Priority = gold first". One that starts as TOML does has a slip."""
    try:
        return bool(parse_toml(text, path))
    except SetupError:
        return bool(_SETS_A_KEY.match(text))


def _refuse_near_miss(word: str) -> None:
    """A misspelt name would pass for a strategy in one word, and silently lose its levers."""
    problem = unknown_name("strategy", word, strategy_names())
    if len(word.split()) == 1 and get_close_matches(word.lower(), strategy_names(), cutoff=0.8):
        raise SetupError(f"{problem} Or write a sentence.")


def load_manual(name_or_path: str | PathLike[str]) -> Manual:
    """A shipped manual, such as "skirmish", or the one in a TOML file."""
    path = locate("manual", "manuals", name_or_path)
    return structure(read_toml(path), Manual, str(path))
