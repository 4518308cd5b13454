"""Oriented maps. A field holds a vector per cell, and a contour point sees its part along the point's normal.

Steps have a sign, so their vector points from bright to dark. Colour edges and ridges have none, so
their vector's angle is doubled. Each of a field's two planes is followed by its pooled levels.
"""

import math
from typing import NamedTuple

from fastsnake.kernels.compiler import Floats, Singles, helper, kernel, unsigned
from fastsnake.kernels.curves import following
from fastsnake.kernels.vector import LANES, even_lanes, load, ramp, root, store, where_less

LEVELS = 4
# Cues: what a contour is drawn to. DARK reads BRIGHT's field backwards; each other has its own.
DARK, BRIGHT, REGION, EDGE, RIDGE, VALLEY = range(-1, 5)
FIELDS = 5
_PAIRS = 2 * LANES
MARGIN = 2 * LANES  # before and after each plane, for vectors that hang over its ends


class Fields(NamedTuple):
    cells: Singles  # FIELDS * 2 * plane_size
    height: int  # this and the width are multiples of LANES
    width: int


@helper
def level_start(height: int, width: int, level: int) -> int:
    return MARGIN + (height * width - (height * width >> 2 * level)) * 4 // 3


@helper
def plane_size(height: int, width: int) -> int:
    return (level_start(height, width, LEVELS - 1) + (height * width >> 2 * LEVELS - 2) + 2 * MARGIN) & -MARGIN


@helper
def facing(cue: int, points: Floats, index: int) -> tuple[float, float]:
    """The weights of a field's two planes at a point of a polygon with positive area."""
    before, after = unsigned(index - 1 if index > 0 else points.shape[1] - 1), following(index, points.shape[1])
    down, across = points[1, after] - points[1, before], points[0, before] - points[0, after]
    inverse = 1 / (down * down + across * across + 1e-30)
    if cue >= EDGE:
        return (down * down - across * across) * inverse, 2 * down * across * inverse
    inverse = math.sqrt(inverse) * (-1 if cue == DARK else 1)
    return down * inverse, across * inverse


@kernel
def finish_field(fields: Fields, field: int, half: Singles) -> None:
    """Give each vector the length s / (1 + s), s = (length / half)², clear the rim, and pool the levels."""
    cells, height, width = fields
    size = plane_size(height, width)
    first = 2 * field * size + MARGIN
    for row in range(height):
        for column in range(0, width, LANES):
            cell = row * width + column
            down, across = load(cells, first + cell, LANES), load(cells, first + size + cell, LANES)
            square, typical = down * down + across * across, load(half, cell, LANES)
            gain = where_less(square, 1e-12, 0, root(square) / (square + typical * typical))
            inward = ramp(LANES) + (column if 0 < row < height - 1 else width)
            gain = where_less(inward * (inward - (width - 1)), 0, gain, 0)
            store(cells, first + cell, down * gain)
            store(cells, first + size + cell, across * gain)
    for plane in range(first, first + 2 * size, size):
        source, target = plane, plane + height * width
        for level in range(1, LEVELS):
            rows, columns = height >> level, width >> level
            for _ in range(rows):
                for column in range(0, columns, LANES):
                    above, below = source + 2 * column, source + 2 * (column + columns)
                    pairs = load(cells, above, _PAIRS) + load(cells, below, _PAIRS)
                    pairs += load(cells, above + 1, _PAIRS) + load(cells, below + 1, _PAIRS)
                    store(cells, target + column, even_lanes(pairs) * 0.25)
                source, target = source + 4 * columns, target + columns
