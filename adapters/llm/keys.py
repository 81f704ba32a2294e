"""Find the key for a server, and keep it out of everything else."""

import os
import re
from fnmatch import fnmatchcase
from functools import lru_cache

import attrs

from ...domain.errors import ProviderError, SetupError
from ...domain.llm.exchange import Completion, Prompt
from ...domain.text import describe_error
from ...ports.llm import ClientWrapper, LLMClient
from .address import origin_of
from .profile import Profile

SHARED_VARIABLE = "WARCOACH_API_KEY"

# Local servers take a placeholder such as "none", and hiding that word would damage advice.
_SHORTEST_SECRET = 8


def key_variable(profile: Profile | None, base_url: str | None) -> str:
    """The variable meant for this address. A provider's own is used on its own hosts only."""
    url = base_url or (profile and profile.base_url)
    if profile is None or profile.key_variable is None or not url:
        return SHARED_VARIABLE
    origin = origin_of(url)
    at_home = any(origin == home or fnmatchcase(origin, home) for home in profile.key_origins)
    return profile.key_variable if at_home else SHARED_VARIABLE


def find_key(given: str | None, profile: Profile | None, base_url: str | None) -> str | None:
    if given is not None:
        return _clean(given, "api_key")
    variable = key_variable(profile, base_url)
    # The shared key goes only to an address that the user chose.
    for name in (variable, SHARED_VARIABLE) if base_url else (variable,):
        if key := _clean(os.environ.get(name, ""), name):
            return key
    return None


def _clean(key: str, source: str) -> str | None:
    # The Windows `set` command keeps quotes, and a key read from a file may keep a BOM.
    key = key.strip().strip("\ufeff\"'")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{source} has a line break or a non-ASCII character in it. Set it again.")
    return key or None


def redact(text: str, key: str | None) -> str:
    """Hide *key*, also as JSON, HTML or a URL would spell it. A short one only as a whole word."""
    return _finder(key).sub("[key]", text) if key else text


@lru_cache(maxsize=8)
def _finder(key: str) -> re.Pattern[str]:
    pattern = "".join(char if char.isalnum() else _spellings(char) for char in key)
    return re.compile(pattern if len(key) >= _SHORTEST_SECRET else rf"(?<!\w){pattern}(?!\w)")


def _spellings(char: str) -> str:
    code = ord(char)
    return rf"(?i:\\?{re.escape(char)}|(?:\\u00|%){code:02x}|&#(?:{code}|x{code:02x});)"


class RedactedClient(ClientWrapper):
    """Hides the key in any client's replies and errors."""

    def __init__(self, inner: LLMClient, key: str) -> None:
        super().__init__(inner)
        self._key = key

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        try:
            completion = self.inner.complete(prompt, timeout=timeout)
        except ProviderError as error:
            error.args = (self._hide(str(error)),)
            # Whatever caused it may hold the key, and would show in a traceback.
            error.__cause__ = error.__context__ = None
            raise
        except Exception as error:
            error.args = (redact(str(error), self._key),)
            failure = f"the client has a bug: {self._hide(describe_error(error))}"
        else:
            return attrs.evolve(completion, text=self._hide(completion.text))
        raise ProviderError(failure)

    def _hide(self, text: str) -> str:
        return redact(text, self._key) if len(self._key) >= _SHORTEST_SECRET else text
