"""The settings that commands share: from flags, then WARCOACH_* variables, then warcoach.toml."""

from pathlib import Path
from typing import Any

import attrs

from ..domain.frozen import JsonObject
from ..domain.model.budget import Budget
from ..domain.structuring import structure
from .storage.paths import user_path
from .storage.toml_file import read_toml

SETTINGS_FILE = "warcoach.toml"


def option(default: Any, about: str, panel: str, metavar: str | None = None) -> Any:
    """A field that is also a flag."""
    return attrs.field(default=default, metadata={"help": about, "panel": panel, "meta": metavar})


@attrs.frozen(kw_only=True)
class Settings:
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
        None, "Wall seconds for a request, retries included. Default: 8.", "Model", "SECONDS"
    )
    temperature: float | None = option(None, "Default: the profile's.", "Model")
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
    allow_game: str | None = option(
        None, "Let a stored match load this game of your own.", "Match", "MODULE:FACTORY"
    )
    out: str | None = option(None, "Where results go. Default: warcoach-runs.", "Output", "DIR")
    json: bool = option(False, "Print only JSON, one object a line, the result last.", "Output")

    def timeout_or(self, default: float = 8.0) -> float:
        return default if self.timeout is None else self.timeout

    @property
    def out_folder(self) -> Path:
        return user_path(self.out or "warcoach-runs")

    @property
    def llm_name(self) -> str:
        return self.llm or ("chat" if self.base_url else "heuristic")

    @property
    def budget(self) -> Budget:
        return Budget(self.max_requests, self.max_tokens, self.max_cost)

    @classmethod
    def gather(cls, given: JsonObject) -> "Settings":
        """The settings of warcoach.toml in the current folder, overridden by *given*."""
        path = Path(SETTINGS_FILE)
        written = read_toml(path) if path.exists() else {}
        # A key may be spelt as its flag is.
        stored = {key.replace("-", "_"): value for key, value in written.items()}
        return attrs.evolve(structure(stored, cls, SETTINGS_FILE), **given)
