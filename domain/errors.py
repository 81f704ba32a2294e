"""The whole tree of exceptions: a mistake in our setup, or a failure at the other end.

SetupError
MatchCrashed
ProviderError              by itself, how the model answered this one prompt
    ProviderTimeout        the deadline passed
    ServerUnavailable      it may pass
    ServerBlocked          someone must act
    BudgetSpent            one of the user's caps was reached
"""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class SetupError(ValueError):
    """A mistake in settings, a file or a call. Raised at once; says what to change."""


class MatchCrashed(RuntimeError):
    """A match could not go on: its bot hung, or its process died."""


class ProviderError(Exception):
    """A request to a model failed.

    Args:
        message: A cause and a remedy, and never a key.
        billed: False if the model did no work, so that a budget is charged no tokens.
        complaint: The server's own words, if a request with other fields might be accepted.
    """

    billed = True
    complaint = ""

    def __init__(
        self, message: object = "", *more: object, billed: bool = True, complaint: str = ""
    ) -> None:
        super().__init__(message, *more)
        self.billed, self.complaint = billed, complaint


class ProviderTimeout(ProviderError):
    """The total deadline of a request passed."""


class ServerUnavailable(ProviderError):
    """The server cannot answer now, and may later: an outage, a rate limit or a lost connection.

    Args:
        message: A cause and a remedy, and never a key.
        retry_after: The seconds until another try is worth making, if that is known.
        skipped: Whether the request was never sent, because those before it failed.
        billed: As for `ProviderError`.
    """

    retry_after: float | None = None
    skipped = False
    # The server failed, and was not merely busy, so this one prompt may be the cause.
    may_be_prompt = False

    def __init__(
        self,
        message: str,
        retry_after: float | None = None,
        *,
        skipped: bool = False,
        billed: bool = True,
    ) -> None:
        super().__init__(message, billed=billed and not skipped)
        self.retry_after, self.skipped = retry_after, skipped


class ServerBlocked(ProviderError):
    """No request will be answered until someone acts, as with a bad key, quota or model name."""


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


def check_name(what: str, name: object, known: Collection[object], where: str = "") -> None:
    """Raise SetupError, which starts with any *where*, unless *name* is a known *what*."""
    if name not in known:
        raise SetupError(f"{where}: " * bool(where) + unknown_name(what, name, map(str, known)))


def chosen_name(what: str, typed: str, known: Collection[str], where: str = "") -> str:
    """The `known_name` that *typed* spells. If there is none, it raises as `check_name` does."""
    check_name(what, name := known_name(typed, known), known, where)
    return name
