"""The reference bot: all four races, through the OpenWar3 API and what it can see."""

from .reference import ReferenceBot
from .styles import STYLES, Style

__all__ = ["STYLES", "ReferenceBot", "Style"]
