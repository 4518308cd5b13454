"""A pyramid of a map that keeps its mass, its centroid and its symmetries.

Level 0 is the map itself, read in place. Each further level halves the resolution on a grid centred
on the map, so flipping the map flips every level. A cell holds mass, not a mean.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake.kernels.compiler import Bytes, Singles, helper, kernel
from fastsnake.kernels.pixels import FLOAT32, Pixels, read_row
from fastsnake.kernels.vector import LANES, WIDE, even_lanes, lane_max, load, splat, store, where_less

# Cell j draws on inputs 2j - 4 ... 2j + 1. Under either stencil, every input spreads over the cells
# with total weight 1, no shift and variance 1, so pooling acts as the same blur along both axes.
_EVEN_STENCIL = (1 / 32, 9 / 32, 22 / 32, 22 / 32, 9 / 32, 1 / 32)
_ODD_STENCIL = (1 / 8, 4 / 8, 6 / 8, 4 / 8, 1 / 8, 0.0)
_TAPS, _LEAD = 6, 4
_PAIRS = 2 * LANES

POOL_LINES = _TAPS + 1
# Vector stores run this far past the end of a line.
LINE_SLACK = WIDE + 2 * LANES


class Pyramid(NamedTuple):
    source: Pixels
    cells: Singles  # levels 1 and up, end to end
    cell_bytes: Bytes  # the same memory, for `Pixels`
    levels: NDArray[np.int64]  # height, width and first cell of each level


@helper
def pooled_size(size: int) -> int:
    return (size + 1) // 2 + 2


@helper
def pooling_variance(level: int) -> float:
    """The blur that a level has already had, in its own cells squared."""
    return (1.0 - 1.0 / (1 << 2 * level)) / 3.0


@helper
def to_cell(position: float, size: int, level_size: int, level: int) -> float:
    return (position - 0.5 * (size - 1)) * (1.0 / (1 << level)) + 0.5 * (level_size - 1)


@helper
def level_pixels(pyramid: Pyramid, level: int) -> Pixels:
    if level == 0:
        return pyramid.source
    height, width, first = pyramid.levels[level, 0], pyramid.levels[level, 1], pyramid.levels[level, 2]
    return Pixels(pyramid.cell_bytes, FLOAT32, 4 * first, 4 * width, 4, height, width, 0.0, 1.0)


@kernel
def pool_rows(pyramid: Pyramid, first: int, end: int, lines: Singles) -> tuple[float, float]:
    """Fill pooled rows `first` to `end`, counted through levels 1, 2, ... and to be taken in that order.

    Returns the smallest and largest values read from level 0. NaN is skipped here, but reaches the
    top level. `lines` is POOL_LINES lines, each LINE_SLACK longer than the map is wide.
    """
    pitch, cells = lines.size // POOL_LINES, pyramid.cells
    line = _TAPS * pitch
    low, high = splat(np.inf, LANES), splat(-np.inf, LANES)
    for level in range(len(pyramid.levels) - 1):
        pixels = level_pixels(pyramid, level)
        height, width, base = pyramid.levels[level + 1, 0], pyramid.levels[level + 1, 1], pyramid.levels[level + 1, 2]
        down = _ODD_STENCIL if pixels.height % 2 else _EVEN_STENCIL
        across = _ODD_STENCIL if pixels.width % 2 else _EVEN_STENCIL
        unread = 2 * max(first, 0) - _LEAD
        for row in range(max(first, 0), min(end, height)):
            while unread < 2 * row + 2:
                slot = (unread + _LEAD) % _TAPS * pitch
                if not 0 <= unread < pixels.height:
                    for column in range(0, pixels.width, LANES):
                        store(lines, slot + column, splat(0, LANES))
                else:
                    read_row(pixels, unread, lines, slot)
                    for column in range(0, pixels.width if level == 0 else 0, LANES):
                        values = load(lines, slot + column, LANES)
                        low, high = where_less(values, low, values, low), where_less(high, values, values, high)
                unread += 1

            store(lines, line, splat(0, LANES))
            for column in range(0, pixels.width, WIDE):
                total = splat(0, WIDE)
                for tap in range(_TAPS):
                    total += load(lines, (2 * row + tap) % _TAPS * pitch + column, WIDE) * down[tap]
                store(lines, line + _LEAD + column, total)
            store(lines, line + _LEAD + pixels.width, splat(0, LANES))

            for column in range(0, width, LANES):
                pairs = splat(0, _PAIRS)
                for tap in range(_TAPS):
                    pairs += load(lines, line + 2 * column + tap, _PAIRS) * across[tap]
                store(cells, base + row * width + column, even_lanes(pairs))
        first, end = first - height, end - height
    return -lane_max(0 - low), lane_max(high)
