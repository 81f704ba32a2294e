"""The settings that commands share, where they come from, and how far each source is trusted.

Flags, WARCOACH_* variables and the user's own file are the user's word. A warcoach.toml in the
current folder may be anyone's, so by itself it cannot run code, have a key sent, plant cached
replies, or lead a write out of that folder.
"""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import attrs
from platformdirs import user_config_path

from ..domain.errors import SetupError, known_name
from ..domain.frozen import Json, JsonObject
from ..domain.llm.budget import Budget
from ..domain.llm.options import LIVE_TIMEOUT
from ..domain.structuring import structure
from .llm import is_model
from .llm.profile import load_profiles
from .storage.paths import leaves_folder, no_links, user_path
from .storage.toml_file import BACKSLASH_HINT, read_toml

log = logging.getLogger("warcoach")

SETTINGS_FILE = "warcoach.toml"
DEFAULT_OUT = "warcoach-runs"
HOW_TO_TRUST = f"If you trust that file, add --config {SETTINGS_FILE}"

# Together these decide who is asked, and what that seems to cost.
PRICE_KEYS = ("input_price", "output_price", "cached_input_price")
_SERVER_KEYS = ("llm", "base_url", "model", "profiles", *PRICE_KEYS)
_CAPS = ("max_requests", "max_tokens", "max_cost")


def option(default: Any, about: str, panel: str, metavar: str | None = None) -> Any:
    """A field that is also a flag."""
    return attrs.field(default=default, metadata={"help": about, "panel": panel, "meta": metavar})


@attrs.frozen(kw_only=True)
class Settings:
    """Each is a flag, a variable and a key of a settings file. `gather` reads them."""

    llm: str | None = option(
        None,
        "off, heuristic, fake, chat, chatml or a provider profile. "
        "Default: heuristic, or chat if --base-url is given.",
        "Model",
        "NAME",
    )
    base_url: str | None = option(
        None, "The server's address, often ending in /v1.", "Model", "URL"
    )
    model: str | None = option(None, "The model's name on that server.", "Model", "NAME")
    timeout: float | None = option(
        None,
        "Wall seconds for a request, retries included. Default: 300, or 8 in real time.",
        "Model",
        "SECONDS",
    )
    temperature: float | None = option(None, "Default: the profile's.", "Model")
    thinking: bool = option(False, "Ask the model to think before it answers.", "Model")
    thinking_budget: int | None = option(
        None, "Most tokens for thinking in a request. It implies --thinking.", "Model", "TOKENS"
    )
    profiles: str | None = option(
        None, "A TOML file of your own provider profiles.", "Model", "FILE"
    )
    no_cache: bool = option(False, "Neither read nor store cached replies.", "Cache")
    cache_only: bool = option(False, "Answer from the cache, and use no network.", "Cache")
    cache_dir: str | None = option(None, "Default: your user's cache folder.", "Cache", "DIR")
    max_requests: int | None = option(None, "Most requests in the whole run.", "Budget")
    max_tokens: int | None = option(None, "Most tokens in the whole run.", "Budget")
    max_cost: float | None = option(None, "Most money in the whole run.", "Budget")
    input_price: float | None = option(None, "Money for a million input tokens.", "Budget")
    output_price: float | None = option(None, "Money for a million output tokens.", "Budget")
    cached_input_price: float | None = option(
        None, "Money for a million that the provider had cached. Default: --input-price.", "Budget"
    )
    allow_game: str | None = option(
        None, "Let a stored match load this game of your own.", "Match", "MODULE:FACTORY"
    )
    out: str | None = option(None, "Where results go. Default: warcoach-runs.", "Output", "DIR")
    json: bool = option(False, "Print only JSON, one object a line, the result last.", "Output")

    config: str | None = option(
        None, "A settings file that you trust, in place of your user's own.", "Settings", "FILE"
    )
    # The keys whose values come from the current folder's file.
    untrusted: Sequence[str] = attrs.field(default=(), eq=False)

    def timeout_or(self, default: float = LIVE_TIMEOUT) -> float:
        return default if self.timeout is None else self.timeout

    @property
    def out_folder(self) -> Path:
        """Where to write. Only a path that the user gave may leave this folder, or hold a link."""
        if self.out and "out" not in self.untrusted:
            return user_path(self.out)
        if leaves_folder(out := self.out or DEFAULT_OUT):
            raise SetupError(
                f"{SETTINGS_FILE} may not send results outside its folder, to {out}. "
                f"{HOW_TO_TRUST}, or give --out."
            )
        return no_links(Path(), out)

    @property
    def llm_name(self) -> str:
        """The provider. Any but a profile is code, which the folder's file may not choose."""
        name = self.llm or ("chat" if self.base_url else "heuristic")
        name = known_name(name, ("off", "heuristic", "fake"))
        if not is_model(name):
            return name
        name = known_name(name, profiles := load_profiles(self.profiles))
        if name not in profiles and (keys := self.untrusted_server_keys):
            raise SetupError(
                f"{SETTINGS_FILE} may not set {keys} for {name!r}, which is not a provider "
                f"profile and so may run code. {HOW_TO_TRUST}."
            )
        return name

    @property
    def untrusted_server_keys(self) -> str:
        """What the folder's file says about who is asked, as a list of keys for a message."""
        return ", ".join(key for key in _SERVER_KEYS if key in self.untrusted)

    @property
    def prices(self) -> tuple[float | None, float | None, float | None]:
        return self.input_price, self.output_price, self.cached_input_price

    @property
    def budget(self) -> Budget:
        return Budget(self.max_requests, self.max_tokens, self.max_cost)

    def overridden(self, given: JsonObject) -> Self:
        """With the values *given*, which are the user's own word."""
        untrusted = [key for key in self.untrusted if key not in given]
        return attrs.evolve(self, **given, untrusted=untrusted)

    @classmethod
    def gather(cls, given: JsonObject) -> Self:
        """*given* over the --config file, over the folder's file, over the user's own."""
        named = given.get("config") or os.environ.get("WARCOACH_CONFIG")
        path = user_path(named) if named else user_settings_file()
        own = _read_own(path) if named or path.exists() else {}
        if "allow_game" in own and not named:
            raise SetupError(f"{path}: allow_game would hold in every folder. Use --allow-game.")
        chosen = {**own, **given} if named else given
        here = Path(SETTINGS_FILE)
        found = _harmless(_read(here), chosen) if here.exists() and not _same(here, path) else {}
        # It may lower the user's caps, but not raise them.
        found |= {key: min(found[key], own[key]) for key in _CAPS if key in found and key in own}
        if own.get("out") and not (named or leaves_folder(own["out"])):
            found.setdefault("out", own["out"])  # It leads into whichever folder this is.
        return cls(**{**own, **found}, untrusted=list(found)).overridden(chosen)


def user_settings_file() -> Path:
    return user_config_path("warcoach", appauthor=False) / SETTINGS_FILE


def _read(path: Path) -> dict[str, Json]:
    # A key may be spelt as its flag is.
    written = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    for key, value in written.items():
        if key in ("config", "untrusted"):
            raise SetupError(f"{path}: {key} cannot be set in a file.")
        if isinstance(value, str) and any(char < " " for char in value):
            raise SetupError(
                f"{path}: {key} is {value!r}, with a control character. {BACKSLASH_HINT}"
            )
    checked = structure(written, Settings, str(path))
    for key in ("out", "profiles", "cache_dir"):
        try:
            os.fsencode(written.get(key, ""))
        except UnicodeEncodeError:
            raise SetupError(f"{path}: {key} needs a UTF-8 locale. Set PYTHONUTF8=1.") from None
    return {key: getattr(checked, key) for key in written}


def _read_own(path: Path) -> dict[str, Json]:
    """What it tells us to read lies beside it, and not in whichever folder is the current one."""
    own = _read(path)
    paths = [key for key in ("profiles", "cache_dir") if own.get(key)]
    return own | {key: str(path.absolute().parent / user_path(own[key])) for key in paths}


def _harmless(found: JsonObject, chosen: JsonObject) -> dict[str, Json]:
    """Leaves out what the folder's file may never set. The rest is checked where it is used."""
    kept = {}
    for key, value in found.items():
        if key not in ("allow_game", "cache_dir") and not (
            key == "profiles" and leaves_folder(value)
        ):
            kept[key] = value
        elif key not in chosen:
            log.warning("%s in %s is ignored. %s.", key, SETTINGS_FILE, HOW_TO_TRUST)
    return kept


def _same(one: Path, other: Path) -> bool:
    return other.is_file() and one.samefile(other)
