"""The coarse grid that serves for sight and for finding what is near a point."""

from collections.abc import Iterable
from functools import cache, lru_cache
from math import isqrt, sqrt, trunc

FOG_CELL = 256


class Discs(dict[int, int]):
    """For each cell, the bits of the cells whose centres are within a radius of its own."""

    def __init__(self, cols: int, rows: int, radius: int) -> None:
        self._cols, self._rows, self._radius = cols, rows, radius

    def __missing__(self, cell: int) -> int:
        row, col = divmod(cell, self._cols)
        reach, mask = self._radius // FOG_CELL, 0
        for y in range(max(0, row - reach), min(self._rows, row + reach + 1)):
            half = isqrt(self._radius**2 - ((y - row) * FOG_CELL) ** 2) // FOG_CELL
            left, right = max(0, col - half), min(self._cols - 1, col + half)
            mask |= (2 << right - left) - 1 << y * self._cols + left
        self[cell] = mask
        return mask


_shared_discs = lru_cache(maxsize=128)(Discs)


@cache
def _bits(cells: int) -> list[int]:
    return [1 << cell for cell in range(cells)]


@cache
def _least_distances(cols: int) -> dict[int, float]:
    """For each step to a cell nearby, the least distance between points that it can mean."""
    span = range(-7, 8)
    return {
        dy * cols + dx: sqrt(dx * dx + dy * dy) * FOG_CELL - sqrt(2) * FOG_CELL
        for dx in span
        for dy in span
    }


class FogGrid:
    def __init__(self, size: tuple[int, int]) -> None:
        self.cols, self.rows = size[0] // FOG_CELL, size[1] // FOG_CELL
        self.half_width, self.half_height = size[0] / 2, size[1] / 2
        self.everything = (1 << self.cols * self.rows) - 1
        self.bits = _bits(self.cols * self.rows)  # by cell: shifting a long integer is slow
        self._least = _least_distances(self.cols)

    def cell(self, x: float, y: float) -> int:
        """Like the ground's cells, these treat both halves of the map alike at their edges."""
        cols, across, up = self.cols, self.half_width, self.half_height
        if (y or x) > 0:
            return trunc((up + y) / FOG_CELL) * cols + trunc((across + x) / FOG_CELL)
        return (self.rows - trunc((up - y) / FOG_CELL)) * cols - 1 - trunc((across - x) / FOG_CELL)

    def by_nearness(self, cells: Iterable[int], to: int) -> list[tuple[float, int]]:
        """Those of *cells* near cell *to*, nearest first, each after its least distance."""
        least = self._least
        found = []
        for cell in cells:
            if cell - to in least:
                found.append((least[cell - to], cell))
        found.sort()
        return found

    def cells_in(self, mask: int) -> list[int]:
        """The cells whose bits are set, highest first."""
        cells, bits = [], self.bits
        while mask:
            cell = mask.bit_length() - 1
            mask ^= bits[cell]
            cells.append(cell)
        return cells

    def discs(self, radius: float) -> Discs:
        return _shared_discs(self.cols, self.rows, int(radius))

    def cells_near(self, x: float, y: float, radius: float) -> list[int]:
        x, y, radius, cols = x + self.half_width, y + self.half_height, radius + 1, self.cols
        left = max(0, int((x - radius) / FOG_CELL))
        right = min(cols, int((x + radius) / FOG_CELL) + 1)
        cells: list[int] = []
        for row in range(max(0, int((y - radius) / FOG_CELL)), int((y + radius) / FOG_CELL) + 1):
            cells += range(row * cols + left, row * cols + right)
        return cells
