"""The two ways in which things fail: our setup, or the other end."""

from collections.abc import Iterable
from difflib import get_close_matches


class SetupError(ValueError):
    """A mistake in settings, a file or a call. Raised at once; says what to change."""


class ProviderError(Exception):
    """A request to a model failed. The message gives a cause and a remedy, and never a key."""


class ProviderTimeout(ProviderError):
    """The total deadline of a request passed."""


class ServerUnavailable(ProviderError):
    """The server cannot answer now, and may later: after *retry_after* seconds, if it said so."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ServerBlocked(ProviderError):
    """No request will be answered until someone acts, as with a bad key or a spent quota."""


class BudgetSpent(ProviderError):
    """A cap on requests, tokens or money was reached, so the request was not made."""


def known_name(typed: str, known: Iterable[str]) -> str:
    """The name in *known* that *typed* spells, but for case and spacing, or else *typed*.

    >>> known_name("Night Elf", ["orc", "nightelf"]), known_name("troll", ["orc"])
    ('nightelf', 'troll')
    """
    names = list(known)
    alike = (name for name in names if _letters(name) == _letters(typed))
    return typed if typed in names else next(alike, typed)


def _letters(name: str) -> str:
    return name.casefold().translate(str.maketrans("", "", " _-"))


def unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    """Say that *name* is not a known *what*, with the nearest right one.

    >>> unknown_name("race", "humna", ["human", "orc"])
    "unknown race 'humna'. Did you mean 'human'? Choose from: human, orc."
    """
    choices = list(known)
    typed = str(name)[:80]
    nearest = get_close_matches(typed, choices, n=1) or get_close_matches(typed.lower(), choices, 1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 30 else ""
    return f"unknown {what} {typed!r}.{hint}{listing}"
