"""What the referee tells a bot's process through its environment."""

import json
import os
from collections.abc import Mapping

import attrs

from ...domain.errors import SetupError
from ...domain.game import TICK_LIMIT_SECONDS
from ...domain.structuring import structure
from ..settings import Model, Settings
from ..storage.paths import user_path

URL = "WARCOACH_ARENA_URL"
SOCKET = "WARCOACH_ARENA_SOCKET"
LUCK = "WARCOACH_ARENA_LUCK"  # the seed of the bot's global random generators
TICK_LIMIT = "WARCOACH_ARENA_TICK_LIMIT"
_SETTINGS = "WARCOACH_ARENA_SETTINGS"
_STRATEGY = "WARCOACH_ARENA_STRATEGY"

# Output arrives as it is written, and a set of texts has the same order in every match.
PYTHON = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}


def model_environment(settings: Model, strategy: str, processes: int) -> Mapping[str, str]:
    """A budget is for the whole run, so each of the *processes* that may use it gets a share."""
    parts = max(1, processes)
    requests, tokens, cost = settings.max_requests, settings.max_tokens, settings.max_cost
    if any(cap and cap < parts for cap in (requests, tokens)):
        raise SetupError(f"the model's budget is too small to be split among {parts} runs of bots.")
    share = Settings.of(
        settings,
        max_requests=requests and requests // parts,
        max_tokens=tokens and tokens // parts,
        max_cost=cost and cost / parts,
        # A bot starts in its own folder.
        cache_dir=settings.cache_dir and user_path(settings.cache_dir).absolute(),
        profiles=settings.profiles and user_path(settings.profiles).absolute(),
    )
    return {
        _SETTINGS: json.dumps(attrs.asdict(share, filter=attrs.filters.exclude("watcher"))),
        _STRATEGY: strategy,
    }


def bot_settings() -> Settings:
    """In a bot's process: the model flags of the command that started it, or the defaults."""
    return structure(json.loads(os.environ.get(_SETTINGS, "{}")), Settings, _SETTINGS)


def bot_luck() -> str:
    return os.environ.get(LUCK) or os.urandom(8).hex()


def bot_tick_limit() -> float | None:
    """None in the sandbox, which limits CPU time and threads."""
    return None if SOCKET in os.environ else float(os.environ.get(TICK_LIMIT, TICK_LIMIT_SECONDS))


def bot_strategy() -> str:
    return os.environ.get(_STRATEGY, "")
