"""Terrain on a grid of 128-unit cells, and shortest routes across it.

A set of cells is one big integer, so testing a straight line is a shift and an AND. A route that
must bend does so only at the corners of obstacles, so the search runs over those few cells. Every
cache holds a pure function of the map: what was asked before never changes an answer.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial
from heapq import heappop, heappush
from math import sqrt, trunc

CELL = 128
Point = tuple[float, float]
Rect = tuple[float, float, float, float]


def distance(ax: float, ay: float, bx: float, by: float) -> float:
    """Unlike `math.hypot`, this gives the same bits on every platform and Python version."""
    return sqrt((ax - bx) * (ax - bx) + (ay - by) * (ay - by))


@cache
def ring(radius: int) -> tuple[tuple[int, int], ...]:
    """The steps to the cells on the edge of a square, *radius* cells from its middle."""
    span = range(-radius, radius + 1)
    return tuple((dx, dy) for dy in span for dx in span if max(abs(dx), abs(dy)) == radius)


@lru_cache(maxsize=30_000)
def _line(cols: int, dx: int, dy: int) -> int:
    """The cells that a line touches between its ends, as bits; its start is bit *cols*."""
    mask, across = 0, abs(dx)
    for row in range(dy + 1):
        low = -((dy - across * (2 * row - 1)) // (2 * dy)) if row else 0
        high = (across * (2 * row + 1) + dy) // (2 * dy) if row < dy else across
        mask |= (2 << high - low) - 1 << (row + 1) * cols + (low if dx > 0 else -high)
    return mask & ~(1 << cols | 1 << (dy + 1) * cols + dx)


class Ground:
    """The terrain at the start of a match. Ground that is cut off from *home* counts as solid."""

    def __init__(
        self, size: tuple[int, int], cliffs: Iterable[Rect], forests: Iterable[Rect], home: Point
    ) -> None:
        self.half_width, self.half_height = size[0] / 2, size[1] / 2
        self.cols, self.rows = size[0] // CELL, size[1] // CELL
        rock = {cell for rect in cliffs for cell in self._cells_centred_in(rect)}
        wood = {cell for rect in forests for cell in self._cells_centred_in(rect)} - rock
        self.trees = {cell: self.centre(cell) for cell in sorted(wood)}
        self.open = self._reachable(self.cell(*home), rock | wood)
        cells = range(self.cols * self.rows)
        self.blocked = sum(self.bit(cell) for cell in cells if cell not in self.open)
        self._corners = {c: self.centre(c) for c in cells if c in self.open and self._is_corner(c)}
        self._corners_seen = lru_cache(maxsize=4096)(self._find_corners_seen)
        self._always_clear = lru_cache(maxsize=20_000)(partial(self.clear, self.blocked))
        self._bends = lru_cache(maxsize=20_000)(self._find_bends)
        self.trees_by_distance = lru_cache(maxsize=64)(self._sort_trees)

    def cell(self, x: float, y: float) -> int:
        """A point on an edge falls in the cell that mirrors the one its mirror image falls in."""
        cols, across, up = self.cols, self.half_width, self.half_height
        if (y or x) > 0:
            return trunc((up + y) / CELL) * cols + trunc((across + x) / CELL)
        return (self.rows - trunc((up - y) / CELL)) * cols - 1 - trunc((across - x) / CELL)

    def bit(self, cell: int) -> int:
        return 1 << cell + self.cols

    def centre(self, cell: int) -> Point:
        row, col = divmod(cell, self.cols)
        return (col + 0.5) * CELL - self.half_width, (row + 0.5) * CELL - self.half_height

    def contains(self, x: float, y: float) -> bool:
        return abs(x) <= self.half_width - 1 and abs(y) <= self.half_height - 1

    def clamp(self, x: float, y: float) -> Point:
        across, up = self.half_width - 16, self.half_height - 16
        return max(-across, min(across, x)), max(-up, min(up, y))

    def walkable(self, x: float, y: float) -> bool:
        return self.contains(x, y) and self.cell(x, y) in self.open

    def fits(self, x: float, y: float, size: int) -> bool:
        """Whether a square of this *size* around the point lies wholly on open ground."""
        half = size / 2 - 1
        if not self.contains(abs(x) + half, abs(y) + half):
            return False
        first, last = self.cell(x - half, y - half), self.cell(x + half, y + half)
        run = (2 << (last - first) % self.cols) - 1
        return not any(
            self.blocked >> row + self.cols & run for row in range(first, last + 1, self.cols)
        )

    def around(self, cell: int, radius: int) -> Iterator[int]:
        row, col = divmod(cell, self.cols)
        for dx, dy in ring(radius):
            if 0 <= col + dx < self.cols and 0 <= row + dy < self.rows:
                yield cell + dy * self.cols + dx

    def nearest_open(self, x: float, y: float) -> int:
        """The open cell at the point, or else the closest one."""
        cell = self.cell(x, y)
        radius = 0
        while not (found := [c for c in self.around(cell, radius) if c in self.open]):
            radius += 1
        return min(found, key=lambda c: self.closeness(c, x, y))

    def closeness(self, cell: int, x: float, y: float) -> tuple[float, float, float]:
        """A sort key whose ties fall the same way when the map is turned half round."""
        cx, cy = self.centre(cell)
        return (cx - x) * (cx - x) + (cy - y) * (cy - y), cx * cx + cy * cy, cx * y - cy * x

    def clear(self, blocked: int, a: int, b: int) -> bool:
        """Whether no cell of *blocked* lies between cells *a* and *b*."""
        if a > b:
            a, b = b, a
        cols = self.cols
        return not blocked >> a & _line(cols, b % cols - a % cols, b // cols - a // cols)

    def route(self, blocked: int, x: float, y: float, to_x: float, to_y: float) -> list[Point]:
        """The points to walk through, the last one first.

        *blocked* is `self.blocked` less any felled trees, which open straight lines only.
        """
        start, goal = self.cell(x, y), self.cell(to_x, to_y)
        points = [(to_x, to_y)]
        # Felling only opens lines, and workers walk the same few again and again.
        if self._always_clear(start, goal) or self.clear(blocked, start, goal):
            return points
        first = start if start in self.open else self.nearest_open(x, y)
        last = goal if goal in self.open else self.nearest_open(to_x, to_y)
        cells = [first, *self._shared_bends(first, last), last]
        while cells and self.clear(blocked, start, cells[1] if len(cells) > 1 else goal):
            del cells[0]
        while len(cells) > 1 and self.clear(blocked, cells[-2], goal):
            del cells[-1]
        points += map(self.centre, reversed(cells))
        return points

    def _shared_bends(self, start: int, goal: int) -> tuple[int, ...]:
        """Neighbours share one search, between the middles of their 3 x 3 blocks, if it fits."""
        bends = self._bends(self._hub(start), self._hub(goal))
        blocked = self.blocked
        if bends and self.clear(blocked, start, bends[0]) and self.clear(blocked, bends[-1], goal):
            return bends
        return self._bends(start, goal)

    def _hub(self, cell: int) -> int:
        row, col = divmod(cell, self.cols)
        row, col = _block_middle(row, self.rows), _block_middle(col, self.cols)
        hub = row * self.cols + col
        usable = 0 <= col < self.cols and hub in self.open and self.clear(self.blocked, cell, hub)
        return hub if usable else cell

    def _find_bends(self, start: int, goal: int) -> tuple[int, ...]:
        if self.clear(self.blocked, start, goal):
            return ()
        goal_x, goal_y = self.centre(goal)
        last_legs = self._corners_seen(goal)
        frontier: list[tuple[float, float, int, tuple[int, ...]]] = [(0.0, 0.0, start, ())]
        shortest = {start: 0.0}
        while True:
            _, walked, cell, bends = heappop(frontier)
            if cell in last_legs:
                return bends
            for corner, leg in self._corners_seen(cell).items():
                total = walked + leg
                if total < shortest.get(corner, 1e18):
                    shortest[corner] = total
                    guess = total + distance(*self._corners[corner], goal_x, goal_y)
                    heappush(frontier, (guess, total, corner, (*bends, corner)))

    def _find_corners_seen(self, cell: int) -> dict[int, float]:
        x, y = self.centre(cell)
        return {
            corner: distance(x, y, *point)
            for corner, point in self._corners.items()
            if self.clear(self.blocked, cell, corner)
        }

    def _is_corner(self, cell: int) -> bool:
        col, cols, free = cell % self.cols, self.cols, self.open
        return any(
            cell + dx + dy not in free and cell + dx in free and cell + dy in free
            for dx in (-1, 1)
            if 0 <= col + dx < cols
            for dy in (-cols, cols)
        )

    def _cells_centred_in(self, rect: Rect) -> Iterator[int]:
        left, bottom, right, top = rect
        cols = [c for c in range(self.cols) if left <= self.centre(c)[0] <= right]
        for row in range(0, self.rows * self.cols, self.cols):
            if bottom <= self.centre(row)[1] <= top:
                yield from (row + col for col in cols)

    def _reachable(self, home: int, solid: set[int]) -> frozenset[int]:
        cols, count = self.cols, self.cols * self.rows
        reached, edge = set(), [home]
        while edge:
            cell = edge.pop()
            if 0 <= cell < count and cell not in reached and cell not in solid:
                reached.add(cell)
                edge += (cell - cols, cell + cols)
                edge += [cell + dx for dx in (-1, 1) if 0 <= cell % cols + dx < cols]
        return frozenset(reached)

    def _sort_trees(self, x: float, y: float) -> list[int]:
        # The order of `closeness`, written out because a map has thousands of trees.
        keyed = [
            ((cx - x) * (cx - x) + (cy - y) * (cy - y), cx * cx + cy * cy, cx * y - cy * x, cell)
            for cell, (cx, cy) in self.trees.items()
        ]
        return [key[3] for key in sorted(keyed)]


def _block_middle(index: int, count: int) -> int:
    """Blocks of three are counted outwards from the middle of the map."""
    half = count // 2
    return half + (index - half) // 3 * 3 + 1
