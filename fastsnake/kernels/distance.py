"""How far cells lie from a polygon."""

import math

from fastsnake.kernels.compiler import Floats, Singles, helper, kernel
from fastsnake.kernels.curves import following

EXACT = 1.5  # the corners of any cell that the polygon crosses are this near


@helper
def _near_side(points: Floats, side: int, out: Singles) -> None:
    after = following(side, points.shape[1])
    row, column = points[0, side], points[1, side]
    down, across = points[0, after] - row, points[1, after] - column
    top, left = row + min(down, 0) - EXACT, column + min(across, 0) - EXACT
    bottom, right = row + max(down, 0) + EXACT, column + max(across, 0) + EXACT
    inverse = 1 / (down * down + across * across + 1e-30)
    for cell_row in range(max(math.ceil(top), 0), min(math.floor(bottom) + 1, out.shape[0])):
        for cell_column in range(max(math.ceil(left), 0), min(math.floor(right) + 1, out.shape[1])):
            first, second = cell_row - row, cell_column - column
            share = min(max((first * down + second * across) * inverse, 0.0), 1.0)
            distance = math.sqrt((first - share * down) ** 2 + (second - share * across) ** 2)
            if distance < min(EXACT, out[cell_row, cell_column]):
                out[cell_row, cell_column] = distance


@kernel
def mark_distances(points: Floats, out: Singles) -> None:
    """Lower the cells within EXACT of the polygon to their distance from it. `out` starts as infinity."""
    for side in range(points.shape[1]):
        _near_side(points, side, out)


@kernel
def spread_distances(out: Singles) -> None:
    """Go on from the marked cells by steps between cells."""
    height, width = out.shape
    for way in (1, -1):
        for row in range(0 if way > 0 else height - 1, height if way > 0 else -1, way):
            here, before = out[row], out[min(max(row - way, 0), height - 1)]
            for column in range(0 if way > 0 else width - 1, width if way > 0 else -1, way):
                last, coming = min(max(column - way, 0), width - 1), min(max(column + way, 0), width - 1)
                stepped = min(min(here[last], before[column]) + 1, min(before[last], before[coming]) + math.sqrt(2))
                if here[column] >= EXACT:
                    here[column] = min(here[column], stepped)
