"""The settings that commands share, where they come from, and how far each source is trusted.

Flags, WARCOACH_* variables and the user's own file are the user's word. A warcoach.toml in the
current folder may be anyone's, so by itself it cannot run code, have a key sent, plant cached
replies, or lead a write out of that folder.
"""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
from platformdirs import user_config_path

from ..application.watcher import Watcher
from ..domain.errors import SetupError, known_name
from ..domain.frozen import Json, JsonObject
from ..domain.llm.budget import Budget
from ..domain.llm.options import LIVE_TIMEOUT
from ..domain.structuring import converted_by, structure
from ..ports.llm import LLMClient, describe
from .flags import FilePath, flag, options
from .llm import is_model
from .llm.profile import load_profiles
from .storage.paths import leaves_folder, no_links, user_path
from .storage.toml_file import BACKSLASH_HINT, read_toml

log = logging.getLogger("warcoach")

SETTINGS_FILE = "warcoach.toml"
DEFAULT_OUT = "warcoach-runs"
HOW_TO_TRUST = f"If you trust that file, add --config {SETTINGS_FILE}"

# Together these decide who is asked, and what that seems to cost.
_PRICE_KEYS = ("input_price", "output_price", "cached_input_price")
_SERVER_KEYS = ("llm", "base_url", "model", "profiles", *_PRICE_KEYS)
_CAPS = ("max_requests", "max_tokens", "max_cost")


# A settings file has only text where Python may also give a path or a client.
for _kind in (FilePath | None, str | LLMClient | None):
    converted_by(_kind, lambda text: structure(text, str | None), lambda text: text)  # type: ignore[arg-type]
converted_by(Watcher, lambda _: Watcher(), lambda _: None)


@options("Settings")
class Options:
    """The base of every command's options.

    Attributes:
        watcher: Follows the command as it runs.
        untrusted: The keys whose values come from the current folder's file.
    """

    __attrs_attrs__: ClassVar[Any]  # Type checkers do not see that `options` makes an attrs class.
    config: FilePath | None = flag(
        "A settings file that you trust, in place of your user's own.", "FILE", default=None
    )
    watcher: Watcher = attrs.field(default=Watcher(), kw_only=True, eq=False, repr=False)
    untrusted: Sequence[str] = attrs.field(default=(), kw_only=True, eq=False)

    @classmethod
    def with_config(cls, given: JsonObject) -> Self:
        """*given* over the file that its `config` names. The library reads no other."""
        own = _read_own(user_path(given["config"])) if given.get("config") else {}
        return cls(**{**cls._own_keys(own), **given})

    @classmethod
    def of(cls, other: "Options", **changes: object) -> Self:
        """With those of *other*'s values that this class has."""
        return cls(**{**cls._own_keys(attrs.asdict(other, recurse=False)), **changes})

    @classmethod
    def _own_keys(cls, values: JsonObject) -> dict[str, Json]:
        return {key: value for key, value in values.items() if key in attrs.fields_dict(cls)}

    def overridden(self, given: JsonObject) -> Self:
        """With the values *given*, which are the user's own word."""
        untrusted = [key for key in self.untrusted if key not in given]
        return attrs.evolve(self, **given, untrusted=untrusted)  # type: ignore[misc]


@options("Model")
class Server:
    """Who is asked. A model of a sweep's spec has these keys too."""

    llm: str | LLMClient | None = flag(
        "off, heuristic, fake, chat, chatml or a provider profile. "
        "Default: heuristic, or chat if --base-url is given.",
        "NAME",
        default=None,
        kw_only=False,
    )
    base_url: str | None = flag("The server's address, often ending in /v1.", "URL", default=None)
    model: str | None = flag("The model's name on that server.", "NAME", default=None)
    timeout: float | None = flag(
        "Wall seconds for a request, retries included. Default: 300, or 8 in real time.",
        "SECONDS",
        default=None,
    )
    temperature: float | None = flag("For sampling. Default: the profile's.", default=None)
    thinking: bool = flag("Ask the model to think before it answers.", default=False)
    thinking_budget: int | None = flag(
        "Most tokens for thinking in a request. It implies --thinking.", "TOKENS", default=None
    )
    input_price: float | None = flag("Money for a million input tokens.", default=None)
    output_price: float | None = flag("Money for a million output tokens.", default=None)
    cached_input_price: float | None = flag(
        "Money for a million cached input tokens. Default: --input-price.", default=None
    )


@options("Model")
class UncachedModel(Server, Options):
    """A model and its budget."""

    profiles: FilePath | None = flag(
        "A TOML file of your own provider profiles.", "FILE", default=None
    )
    max_requests: int | None = flag("Most requests in the whole run.", default=None)
    max_tokens: int | None = flag("Most tokens in the whole run.", default=None)
    max_cost: float | None = flag("Most money in the whole run.", default=None)

    def timeout_or(self, default: float = LIVE_TIMEOUT) -> float:
        return default if self.timeout is None else self.timeout

    @property
    def client(self) -> LLMClient | None:
        """The client that a caller gave in place of a name. It stays the caller's to close."""
        if self.llm is None or isinstance(self.llm, str):
            return None
        if not callable(getattr(self.llm, "complete", None)):
            raise SetupError('llm must be a name, or a client as from connect("fake")')
        return self.llm

    @property
    def llm_name(self) -> str:
        """The provider. Any but a profile is code, which the folder's file may not choose."""
        if client := self.client:
            return describe(client).provider
        name = str(self.llm or ("chat" if self.base_url else "heuristic"))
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

    def varied(self, given: JsonObject) -> Self:
        """With these keys of `Server`. Another server inherits no key or price of this one."""
        if given.get("llm") or given.get("base_url"):
            given = {**dict.fromkeys(("llm", "base_url", "model", *_PRICE_KEYS)), **given}
        if given.get("thinking") is False:  # A budget would turn it on again.
            given = {**given, "thinking_budget": None}
        return self.overridden(given)


@options("Cache")
class Model(UncachedModel):
    """A model, its budget and its cache."""

    no_cache: bool = flag("Neither read nor store cached replies.", default=False)
    cache_only: bool = flag("Answer from the cache, and use no network.", default=False)
    cache_dir: FilePath | None = flag("Default: your user's cache folder.", "DIR", default=None)


@options("Output")
class Output(Options):
    out: FilePath | None = flag("Where results go. Default: warcoach-runs.", "DIR", default=None)

    @property
    def out_folder(self) -> Path:
        """Where to write. Only a path that the user gave may leave this folder, or hold a link."""
        if self.out and "out" not in self.untrusted:
            return user_path(self.out)
        if leaves_folder(out := str(self.out or DEFAULT_OUT)):
            raise SetupError(
                f"{SETTINGS_FILE} may not send results outside its folder, to {out}. "
                f"{HOW_TO_TRUST}, or give --out."
            )
        return no_links(Path(), out)


@options("Match")
class StoredGames(Options):
    allow_game: str | None = flag(
        "Let a stored match load this game of your own.", "MODULE:FACTORY", default=None
    )


@options("Output")
class Settings(Model, Output, StoredGames):
    """All the options that may also be a variable, or a key of a settings file."""

    json: bool = flag("Print only JSON, one object a line, the result last.", default=False)


def gathered(given: JsonObject) -> dict[str, Json]:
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
    untrusted = [key for key in found if key not in chosen]
    return {**own, **found, **chosen, "config": None, "untrusted": untrusted}


def user_settings_file() -> Path:
    return user_config_path("warcoach", appauthor=False) / SETTINGS_FILE


def _read(path: Path) -> dict[str, Json]:
    # A key may be spelt as its flag is.
    written = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    for key, value in written.items():
        if key in ("config", "untrusted", "watcher"):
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
