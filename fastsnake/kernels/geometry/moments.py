"""A curve's length, and the moments of what it encloses.

Moments are the integrals of 1, row, column, row², row x column and column², about an origin near the curve so that
no digits are lost. By Green's theorem they are sums over the trapezoids between each side and the row of the origin.
"""

import math

from fastsnake.kernels.compiler import Floats, kernel, summing_helper, summing_kernel, unsigned
from fastsnake.kernels.curves import Bounds

Point = tuple[float, float]
Moments = tuple[float, float, float, float, float, float]
NO_MOMENTS = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
DIVISORS = 2.0, 6.0, 6.0, 12.0, 24.0, 12.0  # which `with_trapezoid` leaves out, as all sides share them


@kernel
def transposed_bounds(points: Floats, out: Floats) -> Bounds:
    """Copy (n, 2) points to `out` (2, n), and return their bounds. These are NaN if any number is not finite."""
    top = left = math.inf
    bottom = right = -math.inf
    faults = 0.0
    for index in range(len(points)):
        row, column = points[index, 0], points[index, 1]
        out[0, index], out[1, index] = row, column
        top, left, bottom, right = min(top, row), min(left, column), max(bottom, row), max(right, column)
        faults += (row + column) * 0
    return top + faults, left + faults, bottom + faults, right + faults


@summing_helper
def with_trapezoid(sums: Moments, row: float, column: float, next_row: float, next_column: float) -> Moments:
    width, down, across = next_column - column, row + next_row, column + next_column
    square, next_square = row * row, next_row * next_row
    mixed = row * column + next_row * next_column
    return (
        sums[0] + width * down,
        sums[1] + width * (square + next_row * down),
        sums[2] + width * (mixed + down * across),
        sums[3] + width * down * (square + next_square),
        sums[4] + width * (2 * (square * column + next_square * next_column) + down * down * across),
        sums[5] + width * (2 * (row * column * column + next_row * next_column * next_column) + down * across * across),
    )


@summing_kernel
def ring_moments(points: Floats, origin: Point) -> tuple[Moments, bool]:
    """Signed by its winding; and whether it is star-shaped about the origin, which proves that it is simple."""
    rows, columns, last = points[0], points[1], points.shape[1] - 1
    sums, turns, crossings = _with_side(NO_MOMENTS, rows, columns, origin, unsigned(last), unsigned(0))
    for side in range(last):
        sums, turn, crossing = _with_side(sums, rows, columns, origin, unsigned(side), unsigned(side + 1))
        turns, crossings = turns + turn, crossings + crossing
    return sums, crossings == 2 and abs(turns) == last + 1


@summing_helper
def _with_side(
    sums: Moments, rows: Floats, columns: Floats, origin: Point, here: int, after: int
) -> tuple[Moments, int, int]:
    """And the way that it turns about the origin, and whether it crosses the origin's row."""
    row, column = rows[here] - origin[0], columns[here] - origin[1]
    next_row, next_column = rows[after] - origin[0], columns[after] - origin[1]
    first, second = row * next_column, column * next_row
    return (
        with_trapezoid(sums, row, column, next_row, next_column),
        (first > second) - (first < second),
        int((row > 0) != (next_row > 0)),
    )


@summing_kernel
def length_moments(points: Floats, closed: bool, height: float, width: float) -> tuple[float, float, float]:
    """With pixels of this size: the curve's length, and the row and column of its centre of mass."""
    rows, columns, last = points[0], points[1], points.shape[1] - 1
    length = closed * math.sqrt(((rows[0] - rows[last]) * height) ** 2 + ((columns[0] - columns[last]) * width) ** 2)
    downs, acrosses = length * (rows[0] + rows[last]), length * (columns[0] + columns[last])
    for side in range(last):
        here, after = unsigned(side), unsigned(side + 1)
        step = math.sqrt(((rows[after] - rows[here]) * height) ** 2 + ((columns[after] - columns[here]) * width) ** 2)
        length += step
        downs, acrosses = downs + step * (rows[here] + rows[after]), acrosses + step * (columns[here] + columns[after])
    return (length, downs / (2 * length), acrosses / (2 * length)) if length else (0.0, rows[0], columns[0])
