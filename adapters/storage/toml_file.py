"""Read the text and TOML files that users write, and those that ship in `config/`."""

import os
import tomllib
from importlib.resources import files
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path

from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import JsonObject
from ...domain.text import shorten
from .paths import failing_as, user_path

MAX_BYTES = 1024 * 1024
BACKSLASH_HINT = r"Put a Windows path in single quotes, as in 'C:\bots'."


def read_text(path: Path | Traversable) -> str:
    """A user's UTF-8 file. Raises SetupError."""
    with failing_as(f"{shorten(str(path), 300)}: cannot be read"), path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise SetupError(f"{path}: larger than the limit of 1 MiB.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{path}: is not UTF-8 text. Save it again as UTF-8.") from None


def read_toml(path: Path | Traversable) -> JsonObject:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path | Traversable) -> JsonObject:
    """*path* names the file in any error."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: is not valid TOML: {error}.{_hint(error, text)}") from None
    except ValueError:
        raise SetupError(f"{path}: has a number with too many digits.") from None
    except RecursionError:
        raise SetupError(f"{path}: is nested too deeply.") from None


def _hint(error: tomllib.TOMLDecodeError, text: str) -> str:
    if text.lstrip().startswith("```"):
        return " Take out the ``` lines around it."
    if any(pair in text for pair in ("\n\xa0", "=\xa0", "\xa0=")):
        return " It has no-break spaces, as from a web page. Type plain ones."
    if "hex value" in str(error) or "Unescaped '\\'" in str(error):
        return f" {BACKSLASH_HINT}"
    if "Invalid value" in str(error):
        return ' Text needs straight quotes, as in name = "value".'
    return ""


def shipped(folder: str) -> dict[str, Traversable]:
    """The TOML files of `config/<folder>`, by name."""
    entries = sorted((files("warcoach.config") / folder).iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".toml"): entry for entry in entries if entry.name.endswith(".toml")
    }


def locate(
    what: str, folder: str, name_or_path: str | PathLike[str], start: Path = Path()
) -> Path | Traversable:
    """A shipped file by its name, or the user's own by its path from *start*."""
    known = shipped(folder)
    if isinstance(name_or_path, str) and name_or_path in known:
        return known[name_or_path]
    path = start / (typed := user_path(name_or_path))
    if typed.suffix or len(typed.parts) > 1 or os.path.exists(path):  # noqa: PTH110 - takes any text
        return path
    raise SetupError(f"{unknown_name(what, name_or_path, known)} Or give a TOML file's path.")
