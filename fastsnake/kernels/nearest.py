"""The E-step over each point's 12 x 12 nearest cells, on the pyramid level where those reach far enough.

P is never formed. Each point adds its Gaussian to the denominators under its window; the map is
divided by them once per cell; and each point sums the ratios under its Gaussian again.
"""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Integers, Singles, helper, kernel, unsigned
from fastsnake.kernels.pyramid import Pyramid, pooling_variance
from fastsnake.kernels.tiles import (
    REACH,
    STRIPS,
    TILE_CELLS,
    WINDOW,
    Tiles,
    find_strips,
    load_tiles,
    place_windows,
    tiles_along,
)
from fastsnake.kernels.vector import LANES, Vector, exp2, lane_sum, load, ramp, splat, store, where_less
from fastsnake.kernels.views import carve

# The level is chosen to keep σ from half of this up to this many cells.
WIDEST_SIGMA = 1.7

_ROW_LANES, _COLUMN_LANES = 2 * LANES, STRIPS * LANES
_FACTORS = _ROW_LANES + _COLUMN_LANES
SCRATCH_PER_POINT = _FACTORS + STRIPS + 4


@helper
def level_for(sigma: float) -> int:
    level = 0
    while sigma >= WIDEST_SIGMA * (1 << level):
        level += 1
    return level


@helper
def gaussian(distance: Vector, variance: float) -> Vector:
    square = distance * distance
    # The second limit drops factors under 1e-13, whose products would be subnormal.
    limit = min(REACH * REACH, 60.0 * variance)
    return where_less(square, limit, exp2(square * (-0.5 * math.log2(math.e) / variance)), 0)


@helper
def _spread(offsets: Singles, strips: Integers, variance: float, factors: Singles, sums: Singles) -> None:
    count = offsets.size // 2
    # A loop of its own, so that these long chains overlap instead of holding up the stores below.
    for point in range(count):
        store(factors, point * _FACTORS, gaussian(ramp(_ROW_LANES) - offsets[point], variance))
        across = gaussian(ramp(_COLUMN_LANES) - offsets[unsigned(count + point)], variance)
        store(factors, point * _FACTORS + _ROW_LANES, across)
    for point in range(count):
        for strip in range(STRIPS):
            start = strips[unsigned(STRIPS * point + strip)]
            if strip < STRIPS - 1 or start >= 0:
                across = load(factors, point * _FACTORS + _ROW_LANES + strip * LANES, LANES)
                for row in range(WINDOW):
                    cell = start + row * LANES
                    store(sums, cell, load(sums, cell, LANES) + across * factors[unsigned(point * _FACTORS + row)])


@helper
def _gather(
    offsets: Singles, strips: Integers, factors: Singles, ratios: Singles, pull_scale: float, moments: Floats
) -> None:
    count = offsets.size // 2
    for point in range(count):
        mass = upward = rightward = splat(0, LANES)
        for strip in range(STRIPS):
            start = strips[unsigned(STRIPS * point + strip)]
            if strip < STRIPS - 1 or start >= 0:
                total = running = splat(0, LANES)
                for row in range(WINDOW):
                    total += load(ratios, start + row * LANES, LANES) * factors[unsigned(point * _FACTORS + row)]
                    running += total  # counts row r (WINDOW - r) times: a first moment without a product
                across = load(factors, point * _FACTORS + _ROW_LANES + strip * LANES, LANES)
                mass += total * across
                upward += running * across
                rightward += total * across * (ramp(LANES) + strip * LANES)
        moments[0, point] = lane_sum(mass * (np.float32(WINDOW) - offsets[point]) - upward) * pull_scale
        moments[1, point] = lane_sum(rightward - mass * offsets[unsigned(count + point)]) * pull_scale
        moments[2, point] = lane_sum(mass)


@kernel
def nearest_moments(
    pyramid: Pyramid,
    tiles: Tiles,
    points: Floats,
    sigma: float,
    outlier: float,
    scratch: Singles,
    moments: Floats,
    with_energy: bool,
) -> tuple[bool, float]:
    """Fill `moments` (3, n) with each point's pull Σ p F (x - y) along both axes, and its mass Σ p F.

    Returns whether the tiles sufficed and, if asked for, the fit's energy -Σ F log(1 + Σ g / outlier).
    The pyramid must reach `level_for(sigma)`.
    """
    count, level = points.shape[1], level_for(sigma)
    offsets = carve(scratch, _FACTORS * count, np.float32, (2 * count,))
    corners = carve(scratch, (_FACTORS + 2) * count, np.int32, (2 * count,))
    strips = carve(scratch, (_FACTORS + 4) * count, np.int32, (STRIPS * count,))
    place_windows(pyramid, level, points, corners, offsets)
    while tiles.held[0] != level or not find_strips(tiles, tiles_along(pyramid.levels[level, 0]), corners, strips):
        if not load_tiles(pyramid, level, corners, tiles):
            return False, 0.0

    # Pooling has blurred the map already, so the Gaussian is made narrower and taller. Taking off all
    # of that blur is right for a large outlier constant, and none for a small one; half errs least.
    nominal = (sigma / (1 << level)) ** 2
    variance = nominal - 0.5 * pooling_variance(level)
    floor = np.float32(outlier * variance / nominal)
    cells, work = tiles.held[1] * TILE_CELLS, tiles.work
    for cell in range(0, cells, TILE_CELLS):
        store(work, cell, splat(floor, TILE_CELLS))
    _spread(offsets, strips, variance, scratch, work)
    energy = 0.0
    if with_energy:
        for cell in range(cells):
            energy -= tiles.mass[cell] * math.log(np.float64(work[cell]) / floor)
    for cell in range(0, cells, TILE_CELLS):
        store(work, cell, load(tiles.mass, cell, TILE_CELLS) / load(work, cell, TILE_CELLS))
    _gather(offsets, strips, scratch, work, (1 << level) * nominal / variance, moments)
    return True, energy
