"""Squares, distances and lines, with no knowledge of what stands on them.

A square is the number `row * STRIDE + column`, so a set of squares is one integer's bits and a
line is tested against all walls at once. The upper half of each row's bits stands for the grid
points, each at the top left of its square.
"""

from collections.abc import Iterable
from functools import cache
from string import ascii_uppercase
from typing import TypeAlias

Square: TypeAlias = int

MAX_SIDE = 26
STRIDE = 64
POINT = 32
FEET = 5

SQUARES = {
    f"{letter}{row + 1}": row * STRIDE + column
    for row in range(MAX_SIDE)
    for column, letter in enumerate(ascii_uppercase)
}
NAMES = {square: name for name, square in SQUARES.items()}

# Lines run between points just inside the corners, so that none runs along an edge.
_UNIT = 1000
_CORNERS = [(x, y) for x in (1, _UNIT - 1) for y in (1, _UNIT - 1)]


def offset(start: Square, end: Square) -> tuple[int, int]:
    return end % STRIDE - start % STRIDE, end // STRIDE - start // STRIDE


def distance(start: Square, end: Square) -> int:
    """In squares, with every second diagonal counting double."""
    across, down = abs(end % STRIDE - start % STRIDE), abs(end // STRIDE - start // STRIDE)
    return across + down // 2 if across > down else down + across // 2


def steps_apart(start: Square, end: Square) -> int:
    """In squares, with every diagonal counting one, as for reach."""
    return max(abs(end % STRIDE - start % STRIDE), abs(end // STRIDE - start // STRIDE))


def bits(squares: Iterable[Square]) -> int:
    return sum(1 << square for square in set(squares))


def straight_path(start: Square, end: Square) -> list[Square]:
    """The squares nearest to the line between two centres, without *start*."""
    across, down = offset(start, end)
    count = steps_apart(start, end)
    return [
        start + round(across * step / count) + STRIDE * round(down * step / count)
        for step in range(1, count + 1)
    ]


def on_opposite_sides(one: Square, other: Square, middle: Square) -> bool:
    """Whether the line between two centres crosses opposite sides or corners of *middle*."""
    (ax, ay), (bx, by) = offset(middle, one), offset(middle, other)
    return _spans(ax, ay, bx, by) or _spans(ay, ax, by, bx)


def _spans(ax: int, ay: int, bx: int, by: int) -> bool:
    run, rise = bx - ax, by - ay
    return ax * bx < 0 and all(
        abs(2 * ay * run + (edge - 2 * ax) * rise) <= abs(run) for edge in (-1, 1)
    )


def in_cone(origin: Square, aim: Square, square: Square) -> bool:
    """Whether *square* lies within 45 degrees of the direction of *aim*."""
    (ax, ay), (sx, sy) = offset(origin, aim), offset(origin, square)
    along = ax * sx + ay * sy
    return along > 0 and along >= abs(ax * sy - ay * sx)


def corner_lines(start: Square, end: Square) -> tuple[int, tuple[tuple[int, ...], ...]]:
    """For each corner of *start*, what its lines to the corners of *end* cross.

    Returns a shift and the masks, which apply to a set of squares shifted right by that much.
    """
    across, down = offset(start, end)
    return start + min(across, 0) + STRIDE * min(down, 0), _corner_lines(across, down)


@cache
def _corner_lines(across: int, down: int) -> tuple[tuple[int, ...], ...]:
    x, y = max(-across, 0), max(-down, 0)
    ends = bits([y * STRIDE + x, (y + down) * STRIDE + x + across])
    return tuple(
        tuple(
            _crossed(
                x * _UNIT + ax, y * _UNIT + ay, (x + across) * _UNIT + bx, (y + down) * _UNIT + by
            )
            & ~ends
            for bx, by in _CORNERS
        )
        for ax, ay in _CORNERS
    )


def _crossed(ax: int, ay: int, bx: int, by: int) -> int:
    square, last = ay // _UNIT * STRIDE + ax // _UNIT, by // _UNIT * STRIDE + bx // _UNIT
    run, rise = abs(bx - ax), abs(by - ay)
    right, below = bx > ax, by > ay
    to_column = _UNIT - ax % _UNIT if right else ax % _UNIT
    to_row = _UNIT - ay % _UNIT if below else ay % _UNIT
    crossed = 0
    while square != last:
        lead = to_column * rise - to_row * run
        if lead == 0:
            crossed |= 1 << (square + right + STRIDE * below + POINT)
        if lead <= 0:
            square += 1 if right else -1
            to_column += _UNIT
        if lead >= 0:
            square += STRIDE if below else -STRIDE
            to_row += _UNIT
        crossed |= 1 << square
    return crossed
