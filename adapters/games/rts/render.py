"""The engine's board and world as the values that spectators get for any game."""

from functools import cache
from typing import Any, Literal

from ....domain.game import Board, Piece, Scene
from ....games.rts import Match, UnitType
from ....games.rts.ground import CELL

_SEEN_BY = ((), (0,), (1,), (0, 1))  # by the engine's two bits


class Painter:
    """Draws one match. Most pieces stand still, so it keeps those of the last scene."""

    def __init__(self, match: Match) -> None:
        self._match, self._size = match, match.world.game_map.size
        self._pieces: dict[tuple[Any, ...], Piece] = {}

    def board(self) -> Board:
        return Board(tuple(reversed(self._match.board()["terrain"])))

    def scene(self) -> Scene:
        world, before = self._match.world, self._pieces
        rows = [
            (world.night, e.serial, e.kind, e.side.player, e.x, e.y, e.hp, e.hp_max, e.shown & 3)
            for e in world.entities()
            if not e.hidden
        ]
        self._pieces = {row: before.get(row) or self._piece(row) for row in rows}
        stocks = [self._match.game(player).resources() or {} for player in (0, 1)]
        gauges = {
            "economy": [stock["gold_gathered"] + stock["lumber_gathered"] for stock in stocks],
            "army": [self._match.army_value(player) for player in (0, 1)],
            "food": [stock["food_used"] for stock in stocks],
            "gold": [stock["gold"] for stock in stocks],
            "lumber": [stock["lumber"] for stock in stocks],
        }
        return Scene(list(self._pieces.values()), gauges)

    def _piece(self, row: tuple[Any, ...]) -> Piece:
        night, number, kind, owner, x, y, hp, hp_max, seen_by = row
        width, height = self._size
        side = owner if owner in (0, 1) else None
        at = (width / 2 + round(x)) / CELL, (height / 2 - round(y)) / CELL
        health = min(1.0, max(1, round(hp)) / (round(hp_max) or 1))
        radius, sight, seers = kind.size / 2 / CELL, kind.sight[night] / CELL, _SEEN_BY[seen_by]
        return Piece(number, kind.name, _piece_kind(kind), side, *at, radius, health, sight, seers)


@cache
def _piece_kind(kind: UnitType) -> Literal["unit", "hero", "worker", "building", "resource"]:
    if kind.code == "ngol":
        return "resource"
    if kind.is_building:
        return "building"
    return "hero" if kind.is_hero else "worker" if kind.is_worker else "unit"
