"""Coarse pictures of a match, so that it can be watched when it can no longer be played again.

They form one zlib stream of JSON lines, cut into base64 pieces. The first line is the board's
rows. Each later one is a frame, and holds only what changed, column by column, as differences:
most pieces stand still for most of a match, and small numbers compress well.
"""

import base64
import json
import math
import zlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import sub
from typing import TypeAlias

from ..errors import SetupError
from ..frozen import Json
from ..game import Board, Piece, Scene

MAX_BYTES = 256 * 1024 * 1024
_STEPS_A_CELL = 2
_HEALTH_STEPS = 10

# A piece's look (its number among those seen so far), x, y, health and who sees it.
_Row: TypeAlias = tuple[int, ...]
_ABSENT: _Row = (0, 0, 0, 0, 0)


class FramePacker:
    """Takes the scenes of one match in order, and gives them back as compressed text."""

    def __init__(self, board: Board | None) -> None:
        self._zlib = zlib.compressobj(9)
        self._lines: list[Json] = [board and list(board.rows)]
        self._looks: dict[tuple[Json, ...], int] = {}
        self._rows: dict[int, _Row] = {}
        self._pieces: dict[int, Piece] = {}

    def add(self, game_seconds: float, scene: Scene) -> None:
        known, rows, last = len(self._looks), self._rows, self._pieces
        self._pieces = pieces = {int(piece.id): piece for piece in scene.pieces}
        new = {key: self._row(one) for key, one in pieces.items() if one is not last.get(key)}
        ids = sorted([key for key, row in new.items() if rows.get(key) != row])
        changes = [map(sub, new[key], rows.get(key, _ABSENT)) for key in ids]
        columns = list(zip(*changes, strict=True)) or [()] * len(_ABSENT)
        gaps = list(map(sub, ids, [0, *ids]))
        gauges = {name: [_short(value) for value in row] for name, row in scene.gauges.items()}
        looks, gone = list(self._looks)[known:], sorted(last.keys() - pieces.keys())
        self._rows = {key: new.get(key) or rows[key] for key in pieces}
        self._lines.append([_short(game_seconds), looks, gaps, columns, gone, gauges, scene.text])

    def take(self) -> str:
        """All that was added since the last call."""
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in self._lines)
        self._lines.clear()
        packed = self._zlib.compress(text.encode()) + self._zlib.flush(zlib.Z_SYNC_FLUSH)
        return base64.b64encode(packed).decode()

    def _row(self, piece: Piece) -> _Row:
        look = piece.label, piece.kind, piece.side, piece.radius, piece.sight
        return (
            self._looks.setdefault(look, len(self._looks)),
            round(piece.x * _STEPS_A_CELL),
            round(piece.y * _STEPS_A_CELL),
            math.ceil(piece.health * _HEALTH_STEPS),
            (0 in piece.seen_by) + 2 * (1 in piece.seen_by),
        )


def _short(number: float) -> float:
    return int(number) if number == int(number) else round(float(number), 3)


def unpack_frames(pieces: Iterable[str]) -> Iterator[Board | tuple[float, Scene]]:
    """The board if there is one, then each game time and scene. Raises SetupError for damage."""
    try:
        packed = b"".join(map(base64.b64decode, pieces))
        board, *frames = zlib.decompressobj().decompress(packed, MAX_BYTES).splitlines()
        if board_rows := json.loads(board):
            yield Board(board_rows)
        looks: list[Json] = []
        rows: dict[int, _Row] = {}
        for frame in frames:
            game_seconds, new_looks, gaps, columns, gone, gauges, text = json.loads(frame)
            looks += new_looks
            for key in gone:
                del rows[key]
            for key, *changes in zip(accumulate(gaps), *columns, strict=True):
                rows[key] = tuple(map(sum, zip(rows.get(key, _ABSENT), changes, strict=True)))
            yield game_seconds, Scene([_piece(*item, looks) for item in rows.items()], gauges, text)
    except (ValueError, TypeError, LookupError, RecursionError, zlib.error):
        raise SetupError("the replay's pictures are damaged.") from None


def _piece(key: int, row: _Row, looks: list[Json]) -> Piece:
    look, x, y, health, seen = row
    label, kind, side, radius, sight = looks[look]
    x_cells, y_cells = x / _STEPS_A_CELL, y / _STEPS_A_CELL
    seen_by = [viewer for viewer in (0, 1) if seen >> viewer & 1]
    return Piece(
        key, label, kind, side, x_cells, y_cells, radius, health / _HEALTH_STEPS, sight, seen_by
    )
