"""Make text from models, bots and users safe to show on one line."""

import re

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return re.split(r"[\\/]", path)[-1]


def clock(game_seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(game_seconds), 60))


def quote(value: object) -> str:
    """A short mention of any value, for a reason or an error."""
    if isinstance(value, str):
        return repr(shorten(value, 40))
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and abs(value) >= 10**18:
        return "a huge number"
    if isinstance(value, int | float):
        return str(value)
    return "a list" if isinstance(value, list | tuple) else "an object"


def describe_error(error: BaseException) -> str:
    return shorten(one_line(f"{type(error).__name__}: {error}"), 300)
