"""The outline of the positive part of a plane, by marching squares."""

from fastsnake.kernels.compiler import Floats, Singles, helper, kernel, signed


@helper
def _value(plane: Singles, row: int, column: int) -> float:
    return plane[row, column] if 0 <= row < plane.shape[0] and 0 <= column < plane.shape[1] else -0.0


@kernel
def _follow(plane: Singles, top: int, first_column: int, seed_row: int, out: Floats) -> tuple[int, bool]:
    """The zero line over a cell: its length, and whether it goes around the cell of that column in `seed_row`."""
    # Stand on a positive cell and look at a neighbour that is not.
    row, column, down, across = top, first_column, signed(-1), signed(0)
    count, around = 0, False
    while count == 0 or (row, column, down) != (top, first_column, -1):
        inner, outer = plane[row, column], _value(plane, row + down, column + across)
        inside = 0 <= row + down < plane.shape[0] and 0 <= column + across < plane.shape[1]
        share = inner / (inner - outer) if inside else 0.5
        out[count, 0], out[count, 1] = row + share * down, column + share * across
        count += 1
        around ^= column == first_column and across == 0 and 2 * row + down < 2 * seed_row
        if not _value(plane, row - across, column + down) > 0:
            down, across = -across, down
        elif _value(plane, row - across + down, column + down + across) > 0:
            row, column, down, across = row - across + down, column + down + across, across, -down
        else:
            row, column = row - across, column + down
    return count, around


@kernel
def trace(plane: Singles, seed_row: int, seed_column: int, innermost: bool, out: Floats) -> int:
    """Write to `out` (n, 2) the outermost or innermost zero line around a cell, and return its length or 0.

    Positive cells lie to its left, and join across sides, not corners. `out` needs room for two points per cell.
    """
    for index in range(seed_row + 1):
        top = seed_row - index if innermost else index
        if not plane[top, seed_column] > 0 or _value(plane, top - 1, seed_column) > 0:
            continue
        count, around = _follow(plane, top, seed_column, seed_row, out)
        if around:
            return count
    return 0
