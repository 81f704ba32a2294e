"""The ground: what it costs to cross, and what it hides."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from .grid import (
    MAX_SIDE,
    POINT,
    STRIDE,
    Square,
    bits,
    corner_lines,
    distance,
    offset,
    steps_apart,
)


class Terrain(StrEnum):
    """The kinds of ground."""

    OPEN = "open"
    WALL = "wall"
    TREE = "tree"
    WATER = "water"
    DIFFICULT = "difficult"


class Cell(NamedTuple):
    """What one square of a map holds."""

    terrain: Terrain
    height: int = 0


LEGEND = {
    ".": Cell(Terrain.OPEN),
    "#": Cell(Terrain.WALL),
    "T": Cell(Terrain.TREE),
    "w": Cell(Terrain.WATER),
    "~": Cell(Terrain.DIFFICULT),
    **{str(height): Cell(Terrain.OPEN, height) for height in range(1, 10)},
}

# Costs are in half squares: rounding their sum down gives diagonals of 1, 2, 1, 2.
_STRAIGHT, _DIAGONAL, _CLIMB = 2, 3, 2
_DIRECTIONS = [(0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1)]


class Routes(NamedTuple):
    """The cheapest ways out of one square."""

    halves: Mapping[Square, int]
    previous: Mapping[Square, Square]

    def path(self, end: Square) -> list[Square]:
        """Without the starting square."""
        path = []
        while end in self.previous:
            path.append(end)
            end = self.previous[end]
        return path[::-1]


class Ground:
    """A map's squares, with the routes and lines of sight across them.

    Never changes, so battles on one map share it, and what it has worked out.
    """

    def __init__(self, rows: Sequence[str]) -> None:
        _check_rows(rows)
        self.rows = tuple(rows)
        self.cells = {
            y * STRIDE + x: LEGEND[mark] for y, row in enumerate(rows) for x, mark in enumerate(row)
        }
        self._walls = self._of(Terrain.WALL)
        self._solid = self._of(Terrain.WALL, Terrain.TREE)
        self._wall_bits = bits(self._walls) | _pinches(self._walls)
        self._solid_bits = bits(self._solid) | _pinches(self._solid)
        self.passable = self._of(Terrain.OPEN, Terrain.DIFFICULT)
        self.exits = {square: self._exits(square) for square in self.passable}
        self._walks: dict[Square, Mapping[Square, int]] = {}
        self._around: dict[tuple[Square, int], Sequence[Square]] = {}

    def _of(self, *terrains: Terrain) -> frozenset[Square]:
        return frozenset(square for square, cell in self.cells.items() if cell.terrain in terrains)

    def _exits(self, start: Square) -> Mapping[Square, int]:
        exits = {}
        for across, down in _DIRECTIONS:
            end = start + across + down * STRIDE
            if end not in self.passable or self._corner_walls(start, end):
                continue
            cost = _DIAGONAL if across and down else _STRAIGHT
            if self.cells[end].terrain is Terrain.DIFFICULT:
                cost *= 2
            exits[end] = cost + _CLIMB * max(0, self.cells[end].height - self.cells[start].height)
        return exits

    def _corner_walls(self, start: Square, end: Square) -> int:
        across, down = offset(start, end)
        if not (across and down):
            return 0
        return (start + across in self._walls) + (start + down * STRIDE in self._walls)

    def is_easy(self, start: Square, end: Square) -> bool:
        """Whether *end* is one unhindered step away: no difficult ground, and no climb."""
        return self.exits[start].get(end) in (_STRAIGHT, _DIAGONAL)

    def routes(
        self,
        start: Square,
        squares: int,
        blocked: Collection[Square] = (),
        dead_ends: Collection[Square] = (),
    ) -> Routes:
        """Everywhere within *squares*, never entering *blocked* or leaving one of *dead_ends*."""
        beyond = 2 * squares + 2
        halves, previous, queue = {start: 0}, {}, [(0, start)]
        while queue:
            spent, here = heapq.heappop(queue)
            if spent > halves[here] or (here in dead_ends and here != start):
                continue
            for there, cost in self.exits[here].items():
                if spent + cost < halves.get(there, beyond) and there not in blocked:
                    halves[there], previous[there] = spent + cost, here
                    heapq.heappush(queue, (spent + cost, there))
        return Routes(halves, previous)

    def walk(self, start: Square, end: Square) -> int:
        """Half squares on foot over empty ground, counted from *end*. Large if there is no way."""
        if end not in self._walks:
            self._walks[end] = self.routes(end, 10_000).halves
        return self._walks[end].get(start) or (0 if start == end else 1000 + distance(start, end))

    def has_line(self, start: Square, end: Square) -> bool:
        """Whether some line between the two squares meets no wall."""
        if steps_apart(start, end) <= 1:
            return self._corner_walls(start, end) < 2
        shift, corners = corner_lines(start, end)
        walls = self._wall_bits >> shift
        return any(not line & walls for lines in corners for line in lines)

    def in_sight(self, centre: Square, radius: int) -> Sequence[Square]:
        """The squares within *radius* that a line from *centre* reaches."""
        if (centre, radius) not in self._around:
            self._around[centre, radius] = [
                square
                for square in self.cells
                if distance(centre, square) <= radius
                and square not in self._walls
                and self.has_line(centre, square)
            ]
        return self._around[centre, radius]

    def gives_cover(self, start: Square, end: Square, bodies: int = 0) -> bool:
        """Whether every corner of *start* has a line to *end* that meets an obstacle or a body."""
        shift, corners = corner_lines(start, end)
        obstacles = (self._solid_bits | bodies) >> shift
        return all((a | b | c | d) & obstacles for a, b, c, d in corners)

    def round_a_corner(self, start: Square, end: Square) -> bool:
        """Cover between neighbours in melee, for which only walls count."""
        return self._corner_walls(start, end) > 0


@lru_cache(maxsize=16)
def ground_of(rows: tuple[str, ...]) -> Ground:
    return Ground(rows)


def _pinches(solid: frozenset[Square]) -> int:
    """The grid points at which two solid squares touch by their corners."""
    falling = [square + STRIDE + 1 for square in solid if square + STRIDE + 1 in solid]
    rising = [square + STRIDE for square in solid if square + STRIDE - 1 in solid]
    return bits(point + POINT for point in falling + rising)


def _check_rows(rows: Sequence[str]) -> None:
    if not 0 < len(rows) <= MAX_SIDE or not 0 < len(rows[0]) <= MAX_SIDE:
        raise ValueError(f"the grid must have 1 to {MAX_SIDE} rows and columns")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the grid has {len(row)} squares, and row 1 has {len(rows[0])}"
            )
        for mark in row:
            if mark not in LEGEND:
                raise ValueError(
                    f"row {number} of the grid has {mark!r}. Use . for open ground, # wall, "
                    "T tree, w water, ~ difficult, or a height from 1 to 9"
                )
