"""Slide rigid shapes over a field, to find where a contour should start."""

import math

from fastsnake.kernels.compiler import Floats, Indices, Singles, kernel
from fastsnake.kernels.fields import Fields, facing, level_start, plane_size
from fastsnake.kernels.vector import LANES, load, ramp, root, store, where_less


@kernel
def scan_shapes(fields: Fields, cues: Indices, level: int, shapes: Floats, top: int, left: int, out: Singles) -> None:
    """Add to `out`, flat (cues, k, 8, 8), how well each of `shapes` (k, 2, n) fits on each cell of a block.

    The block starts at (top, left) of the level. The fit is the sum over a shape's points of the root
    of what they see, so that a whole faint outline beats a strong part of one.
    """
    cells, height, width = fields
    size, rows, pitch = plane_size(height, width), height >> level, width >> level
    for index in range(len(cues) * len(shapes)):
        cue, shape = cues[index // len(shapes)], shapes[index % len(shapes)]
        plane = 2 * max(cue, 0) * size + level_start(height, width, level)
        for point in range(shape.shape[1]):
            row = top + math.floor(shape[0, point] / (1 << level) + 0.5)
            column = left + math.floor(shape[1, point] / (1 << level) + 0.5)
            if -LANES < column < pitch:
                first, second = facing(cue, shape, point)
                columns = ramp(LANES) + column
                least = where_less((columns + 1) * (columns - pitch), 0, 0, math.inf)
                for step in range(max(-row, 0), min(rows - row, LANES)):
                    cell, target = plane + (row + step) * pitch + column, (index * LANES + step) * LANES
                    seen = load(cells, cell, LANES) * first + load(cells, cell + size, LANES) * second
                    store(out, target, load(out, target, LANES) + root(where_less(least, seen, seen, 0)))
