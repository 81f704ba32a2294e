"""The modules that a bot file gets in place of `openwar3`."""

from collections.abc import Mapping
from copy import deepcopy
from types import ModuleType
from typing import NoReturn

from ..stats import UnitStats, stats_of, time_to_kill
from ..tables import MINE_CODES, RACES, UNITS
from .bot import Bot
from .game import Game, Pending
from .order_ids import ALIASES, CONSTANTS, ORDER, ORDER_NAME, order_table
from .values import NotSimulated, Receipt, code_of, rawcode, unit_table


class Mod:
    """A file may import or subclass this, but mods change the game itself and cannot run here."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotSimulated("openwar3.Mod is not simulated.")


def run(*args: object, **kwargs: object) -> NoReturn:
    raise NotSimulated(
        "openwar3.run() attaches to the real game, which is not simulated. "
        'Call it only under `if __name__ == "__main__":`; warcoach runs the bot itself.'
    )


def _stats(
    code: str, tech: Mapping[str, int] | None = None, hero_level: int | None = None
) -> UnitStats | None:
    return stats_of(UNITS[code], hero_level or 1, tech or {}) if code in UNITS else None


def _module(name: str, **names: object) -> ModuleType:
    def missing(attribute: str) -> NoReturn:
        raise NotSimulated(f"{name}.{attribute} is not simulated.")

    module = ModuleType(name)
    vars(module).update(names, __all__=list(names), __getattr__=missing)
    return module


def sdk_modules() -> dict[str, ModuleType]:
    """Fresh modules by name, so that what one bot does to them reaches no other."""
    ids, names, table = deepcopy((ORDER, ORDER_NAME, unit_table()))
    codes = {"ORDER": ids, "ORDER_NAME": names, "rawcode": rawcode, "code_of": code_of}
    shared = {**codes, "Game": Game, "unit_table": lambda: table}
    parts = {
        "game": _module(
            "openwar3.game",
            **shared,
            Receipt=Receipt,
            Pending=Pending,
            WORKERS=frozenset(race.worker for race in RACES.values()),
            HALLS=frozenset(hall for race in RACES.values() for hall in race.halls),
            GOLD_MINES=frozenset(MINE_CODES),
        ),
        "bot": _module("openwar3.bot", Bot=Bot, run=run),
        "combat": _module(
            "openwar3.combat", time_to_kill=time_to_kill, UnitStats=UnitStats, stats=_stats
        ),
        "orders": _module(
            "openwar3.orders", **codes, **CONSTANTS, ALIASES=dict(ALIASES), table=order_table
        ),
    }
    top = _module("openwar3", **shared, **parts, Bot=Bot, Mod=Mod, run=run)
    return {module.__name__: module for module in (top, *parts.values())}
