"""Build a map's pyramid, checking its values in the same pass."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import aligned_singles, as_pixels, read_only_bytes, row_slices, unit_scale, value_range
from fastsnake.kernels.nearest import level_for
from fastsnake.kernels.pixels import Pixels
from fastsnake.kernels.pyramid import LINE_SLACK, POOL_LINES, Pyramid, pool_rows, pooled_size
from fastsnake.kernels.vector import LANES

# With its peak in this range, a map neither overflows float32 when pooled nor loses digits to underflow.
_SAFE_PEAK = 1e-15, 1e15


def build_pyramid(
    density: NDArray[Any], widest_sigma: float, name: str, keep_pedestal: bool = True
) -> tuple[Pyramid, float, float]:
    """The pyramid, and the map's peak and total as its kernels read them."""
    levels, size = [(*density.shape, 0)], 0
    for _ in range(max(level_for(widest_sigma), 1)):
        height, width = pooled_size(levels[-1][0]), pooled_size(levels[-1][1])
        levels.append((height, width, size))
        size += height * width
    cells = np.empty(size + LANES, np.float32)
    pyramid = Pyramid(as_pixels(density), cells, read_only_bytes(cells)[0], np.array(levels, np.int64))
    lines = aligned_singles(POOL_LINES * (density.shape[1] // LANES * LANES + LANES + LINE_SLACK))
    lines[:] = 0  # stale bytes past a line's end could be slow subnormal numbers

    def pool(pyramid: Pyramid) -> tuple[float, float, float]:
        low, high = math.inf, -math.inf
        for first, end in row_slices(0, sum(level[0] for level in levels[1:]), 2 * density.shape[1]):
            smallest, largest = pool_rows(pyramid, first, end, lines)
            low, high = min(low, smallest), max(high, largest)
        return low, high, sum(cells[levels[-1][2] : size].tolist())

    low, peak, total = pool(pyramid)
    # Under a pedestal this high, float32 would round the ridges away.
    tallest = peak if keep_pedestal else 0.99 * peak
    if not (0 <= low < tallest and _SAFE_PEAK[0] < peak < _SAFE_PEAK[1] and math.isfinite(total)):
        pyramid = pyramid._replace(source=_rescaled(density, name, keep_pedestal))
        _, peak, total = pool(pyramid)
    return pyramid, peak, total


def _rescaled(density: NDArray[Any], name: str, keep_pedestal: bool) -> Pixels:
    low, high = value_range(density, name)
    if low < 0:
        raise ValueError(f"{name} goes down to {low:g}; it must not be negative, so clip or shift it")
    if low == high:
        raise ValueError(f"{name} is {low:g} everywhere; it must be larger along the boundary than elsewhere")
    offset = 0.0 if keep_pedestal else low
    return as_pixels(density, offset, unit_scale(density, high - offset))
