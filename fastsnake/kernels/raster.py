"""Fill a polygon: mark where each column crosses it, then carry the marks down the rows."""

import math

from fastsnake.kernels.compiler import Bytes, Floats, helper, kernel, unsigned
from fastsnake.kernels.curves import following


@helper
def _first_index_from(position: float, size: int) -> int:
    # Clamped before rounding, in a way that catches NaN too.
    return math.ceil(min(position, size)) if position > 0 else 0


@kernel
def mark_crossings(points: Floats, mask: Bytes) -> tuple[int, int, int, int]:
    """Flip the first pixel below each crossing. Returns the (top, bottom, left, right) that needs filling."""
    height, width = mask.shape
    top, bottom, left, right = height, 0, width, 0
    for index in range(points.shape[1]):
        start, end = unsigned(index), following(index, points.shape[1])
        if points[1, start] > points[1, end]:  # one direction, so that the winding cannot change the rounding
            start, end = end, start
        slope = (points[0, end] - points[0, start]) / (points[1, end] - points[1, start])
        for column in range(_first_index_from(points[1, start], width), _first_index_from(points[1, end], width)):
            row = _first_index_from(points[0, start] + (column - points[1, start]) * slope, height)
            top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column + 1)
            if row < height:
                mask[row, column] ^= 1
    return top, min(bottom + 1, height), left, right


@kernel
def fill_rows(mask: Bytes, top: int, bottom: int, left: int, right: int) -> None:
    """Even-odd fill; rows are to be taken downwards, from the second marked one."""
    for row in range(top, bottom):
        above, here = mask[row - 1, left:right], mask[row, left:right]
        for column in range(here.size):
            here[column] ^= above[column]
