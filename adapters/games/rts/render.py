"""The engine's board and frames as the values that spectators get for any game."""

from typing import Any, Literal

from ....domain.game import Board, Piece, Scene
from ....games.rts import UNITS, Match, UnitType
from ....games.rts.ground import CELL

_SEEN_BY = ((), (0,), (1,), (0, 1))  # by the engine's two bits


def board_of(match: Match) -> Board:
    return Board(tuple(reversed(match.board()["terrain"])))


class Painter:
    """Makes the scenes of one match. Most pieces stand still, so it keeps the last ones."""

    def __init__(self, match: Match, size: tuple[int, int]) -> None:
        self._match, self._size = match, size
        self._pieces: dict[tuple[Any, ...], Piece] = {}

    def scene(self) -> Scene:
        frame, before = self._match.frame(), self._pieces
        rows = [(frame["night"], *unit) for unit in frame["units"]]
        self._pieces = {row: before.get(row) or self._piece(row) for row in rows}
        stocks = [self._match.game(player).resources() or {} for player in (0, 1)]
        gauges = {
            "economy": [stock["gold_gathered"] + stock["lumber_gathered"] for stock in stocks],
            "army": [player["army_value"] for player in frame["players"]],
            "food": [stock["food_used"] for stock in stocks],
            "gold": [stock["gold"] for stock in stocks],
            "lumber": [stock["lumber"] for stock in stocks],
        }
        return Scene(list(self._pieces.values()), gauges)

    def _piece(self, row: tuple[Any, ...]) -> Piece:
        night, number, code, owner, x, y, hp, hp_max, seen_by = row
        kind, (width, height) = UNITS[code], self._size
        return Piece(
            id=number,
            label=kind.name,
            kind=_piece_kind(kind),
            side=owner if owner in (0, 1) else None,
            x=(width / 2 + x) / CELL,
            y=(height / 2 - y) / CELL,
            radius=kind.size / 2 / CELL,
            health=min(1.0, hp / (hp_max or 1)),
            sight=kind.sight[night] / CELL,
            seen_by=_SEEN_BY[seen_by],
        )


def _piece_kind(kind: UnitType) -> Literal["unit", "hero", "worker", "building", "resource"]:
    if kind.code == "ngol":
        return "resource"
    if kind.is_building:
        return "building"
    return "hero" if kind.is_hero else "worker" if kind.is_worker else "unit"
