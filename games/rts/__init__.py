"""A headless, deterministic RTS with Warcraft III's figures, behind the OpenWar3 bot API."""

from .api.bot import Bot, BotRunner
from .api.desk import Desk, is_order
from .api.game import Game, Pending
from .api.knowledge import Command, Knowledge
from .api.loader import BotFileError, load_bot
from .api.order_ids import ORDER, ORDER_NAME
from .api.reads import MapInfo
from .api.sdk_gaps import SdkGaps
from .api.values import (
    Event,
    Handle,
    NotSimulated,
    Production,
    Receipt,
    Status,
    Tree,
    Unit,
    Verdict,
    code_of,
    rawcode,
    unit_table,
)
from .maps import MAP_NAMES, GameMap, MapError, load_map, parse_map
from .match import Match, Outcome
from .stats import UnitStats, time_to_kill
from .tables import RACES, RESEARCH, SPELLS, TICK_SECONDS, UNITS, Race, Research, Spell, UnitType

__all__ = [
    "MAP_NAMES", "ORDER", "ORDER_NAME", "RACES", "RESEARCH", "SPELLS", "TICK_SECONDS", "UNITS",
    "Bot", "BotFileError", "BotRunner", "Command", "Desk", "Event", "Game", "GameMap", "Handle",
    "Knowledge", "MapError", "MapInfo", "Match", "NotSimulated", "Outcome", "Pending", "Production",
    "Race", "Receipt", "Research", "SdkGaps", "Spell", "Status", "Tree", "Unit", "UnitStats",
    "UnitType", "Verdict", "code_of", "is_order", "load_bot", "load_map", "parse_map", "rawcode",
    "time_to_kill", "unit_table",
]  # fmt: skip
