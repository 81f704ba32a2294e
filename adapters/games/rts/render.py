"""The engine's board and frames as the values that spectators get for any game."""

from typing import Literal

from ....domain.game import Board, Piece, Scene
from ....games.rts import UNITS, Match, UnitType
from ....games.rts.ground import CELL


def board_of(match: Match) -> Board:
    return Board(tuple(reversed(match.board()["terrain"])))


def scene_of(match: Match, size: tuple[int, int]) -> Scene:
    frame = match.frame()
    pieces = [
        Piece(
            id=number,
            label=UNITS[code].name,
            kind=_piece_kind(UNITS[code]),
            side=owner if owner in (0, 1) else None,
            x=(size[0] / 2 + x) / CELL,
            y=(size[1] / 2 - y) / CELL,
            radius=UNITS[code].size / 2 / CELL,
            health=min(1.0, hp / (hp_max or 1)),
            sight=UNITS[code].sight[frame["night"]] / CELL,
            seen_by=tuple(side for side in (0, 1) if seen_by >> side & 1),
        )
        for number, code, owner, x, y, hp, hp_max, seen_by in frame["units"]
    ]
    stocks = [match.game(player).resources() or {} for player in (0, 1)]
    gauges = {
        "economy": [stock["gold_gathered"] + stock["lumber_gathered"] for stock in stocks],
        "army": [player["army_value"] for player in frame["players"]],
        "food": [stock["food_used"] for stock in stocks],
        "gold": [stock["gold"] for stock in stocks],
        "lumber": [stock["lumber"] for stock in stocks],
    }
    return Scene(pieces, gauges)


def _piece_kind(kind: UnitType) -> Literal["unit", "hero", "worker", "building", "resource"]:
    if kind.code == "ngol":
        return "resource"
    if kind.is_building:
        return "building"
    return "hero" if kind.is_hero else "worker" if kind.is_worker else "unit"
