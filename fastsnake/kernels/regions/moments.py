"""A curve's length, and the moments of what it encloses."""

import math

from fastsnake.kernels.compiler import Floats, kernel
from fastsnake.kernels.curves import following


@kernel
def moments(points: Floats, closed: bool, height: float, width: float, out: Floats) -> None:
    """With pixels of this size, and about the first point, so that no digits are lost far from the origin.

    `out` is the integrals of 1, row and column along the curve; then of those, row², row x column and column² inside.
    """
    count = points.shape[1]
    length = along_rows = along_columns = area = rows = columns = downs = boths = acrosses = 0.0
    for index in range(count - 1 + closed):
        after = following(index, count)
        row, column = (points[0, index] - points[0, 0]) * height, (points[1, index] - points[1, 0]) * width
        next_row, next_column = (points[0, after] - points[0, 0]) * height, (points[1, after] - points[1, 0]) * width
        side = math.sqrt((next_row - row) ** 2 + (next_column - column) ** 2)
        fan, down, across = row * next_column - column * next_row, row + next_row, column + next_column
        length, along_rows, along_columns = length + side, along_rows + side * down, along_columns + side * across
        area, rows, columns = area + fan, rows + fan * down, columns + fan * across
        downs += fan * (row * row + next_row * next_row + down * down)
        boths += fan * (row * column + next_row * next_column + down * across)
        acrosses += fan * (column * column + next_column * next_column + across * across)
    out[0], out[1], out[2] = length, along_rows / 2, along_columns / 2
    out[3], out[4], out[5], out[6], out[7], out[8] = (
        area / 2,
        rows / 6,
        columns / 6,
        downs / 24,
        boths / 24,
        acrosses / 24,
    )
