"""A curve's length, and the moments of what it encloses.

Moments are the integrals of 1, row, column, row², row x column and column², about an origin near the curve so that
no digits are lost. By Green's theorem they are sums over the trapezoids between each side and the row of the origin.
"""

import math

from fastsnake.kernels.compiler import Floats, helper, kernel, unsigned
from fastsnake.kernels.curves import Bounds, following

Point = tuple[float, float]
Moments = tuple[float, float, float, float, float, float]
NO_MOMENTS = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
DIVISORS = 2, 6, 6, 12, 24, 12  # which `with_trapezoid` leaves out, as they are the same for every side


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


@helper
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


@kernel
def ring_moments(points: Floats, origin: Point) -> tuple[Moments, bool]:
    """Signed by its winding; and whether it is star-shaped about the origin, which proves that it is simple."""
    count, sums = points.shape[1], NO_MOMENTS
    clockwise = anticlockwise = crossings = 0
    row, column = points[0, count - 1] - origin[0], points[1, count - 1] - origin[1]
    for index in range(count):
        next_row, next_column = points[0, index] - origin[0], points[1, index] - origin[1]
        sums, turn = with_trapezoid(sums, row, column, next_row, next_column), row * next_column - column * next_row
        clockwise, anticlockwise = clockwise + (turn < 0), anticlockwise + (turn > 0)
        crossings += (row > 0) != (next_row > 0)
        row, column = next_row, next_column
    return sums, crossings == 2 and max(clockwise, anticlockwise) == count


@kernel
def length_moments(points: Floats, closed: bool, height: float, width: float) -> tuple[float, float, float]:
    """With pixels of this size: the curve's length, and the row and column of its centre of mass."""
    count = points.shape[1]
    length = rows = columns = 0.0
    for side in range(count - 1 + closed):
        here, after = unsigned(side), following(side, count)
        down, across = points[0, after] - points[0, here], points[1, after] - points[1, here]
        step = math.sqrt((down * height) ** 2 + (across * width) ** 2)
        length += step
        rows, columns = rows + step * (points[0, here] + down / 2), columns + step * (points[1, here] + across / 2)
    return (length, rows / length, columns / length) if length else (0.0, points[0, 0], points[1, 0])
