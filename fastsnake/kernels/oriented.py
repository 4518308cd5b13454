"""Probability alignment on an oriented field, for many small contours in turn."""

import math

import numpy as np

from fastsnake.kernels.anneal import (
    NOT_BEGUN,
    RUNNING,
    Settings,
    Workspace,
    advance,
    assemble,
    begin_stage,
    solve_direct,
)
from fastsnake.kernels.compiler import Floats, Indices, Record, Singles, helper, kernel, unsigned
from fastsnake.kernels.curves import Bounds, measure, resample
from fastsnake.kernels.fields import LEVELS, Fields, facing, level_start, plane_size
from fastsnake.kernels.nearest import gaussian
from fastsnake.kernels.vector import LANES, lane_sum, load, ramp, splat, store, where_less
from fastsnake.kernels.views import carve

WIDEST_SIGMA = 1.5  # in cells of the level used
_SLOT = 2 * LANES + 4  # scratch per point: its two Gaussians, its offsets, and its window's first cell


@helper
def _window(position: float, size: int, level: int) -> tuple[int, float]:
    """The first of the LANES cells nearest a position, and the position's distance past it."""
    cell = (position + 0.5) / (1 << level) - 0.5
    first = int(min(cell - (LANES // 2 - 1) if cell > LANES // 2 else 0.0, (size >> level) - LANES + 0.0))
    return first, cell - first


@kernel
def oriented_moments(
    fields: Fields,
    cue: int,
    points: Floats,
    sigma: float,
    outlier: float,
    sums: Singles,
    scratch: Singles,
    moments: Floats,
) -> None:
    """As `nearest.nearest_moments`, over 8 x 8 cells. The count of points is a multiple of 4.

    `sums` is a plane of zeros, and is left so.
    """
    cells, height, width = fields
    count, level = points.shape[1], 0
    while sigma > WIDEST_SIGMA * (1 << level) and level < LEVELS - 1 and min(height, width) >> level >= 2 * LANES:
        level += 1
    pitch, variance, size = width >> level, (sigma / (1 << level)) ** 2, plane_size(height, width)
    plane = 2 * max(cue, 0) * size + level_start(height, width, level)
    for point in range(count):
        slot = point * _SLOT
        (top, down), (left, across) = _window(points[0, point], height, level), _window(points[1, point], width, level)
        store(scratch, slot + 4, gaussian(ramp(LANES) - down, variance))
        store(scratch, slot + 4 + LANES, gaussian(ramp(LANES) - across, variance))
        scratch[unsigned(slot)], scratch[unsigned(slot + 1)], scratch[unsigned(slot + 2)] = (
            down,
            across,
            top * pitch + left,
        )
    for index in range(count):
        # Neighbours' windows overlap, and a load that straddles two fresh stores stalls.
        slot = ((index & 3) * (count >> 2) + (index >> 2)) * _SLOT
        corner, columns = int(scratch[unsigned(slot + 2)]), load(scratch, slot + 4 + LANES, LANES)
        for row in range(LANES):
            cell = corner + row * pitch
            store(sums, cell, load(sums, cell, LANES) + columns * scratch[unsigned(slot + 4 + row)])
    for point in range(count):
        slot = point * _SLOT
        corner, (first, second) = int(scratch[unsigned(slot + 2)]), facing(cue, points, point)
        total = running = splat(0, LANES)
        for row in range(LANES):
            cell = corner + row * pitch
            seen = load(cells, plane + cell, LANES) * first + load(cells, plane + size + cell, LANES) * second
            seen = where_less(seen, 1e-9, 0, seen) / (load(sums, cell, LANES) + outlier)
            total += seen * scratch[unsigned(slot + 4 + row)]
            running += total  # counts row r (LANES - r) times
        columns = load(scratch, slot + 4 + LANES, LANES)
        mass = total * columns
        moments[0, point] = lane_sum(mass * (LANES - scratch[unsigned(slot)]) - running * columns) * (1 << level)
        moments[1, point] = lane_sum(mass * (ramp(LANES) - scratch[unsigned(slot + 1)])) * (1 << level)
        moments[2, point] = lane_sum(mass)
    for point in range(count):
        for row in range(LANES):
            store(sums, int(scratch[unsigned(point * _SLOT + 2)]) + row * pitch, splat(0, LANES))


@kernel
def anneal_starts(
    fields: Fields,
    bounds: Bounds,
    settings: Settings,
    work: Workspace,
    state: Record,
    sums: Singles,
    starts: Floats,
    cues: Indices,
    reach: float,
    out: Floats,
) -> None:
    """Anneal each of `starts` (k, 2, n) on its cue, from a σ of `reach` times its radius, into `out` (k, 2, m)."""
    for index in range(len(starts)):
        state.count, state.status, state.stage_iterations = starts.shape[2], RUNNING, NOT_BEGUN
        for axis in range(2):
            for point in range(state.count):
                work.points[axis * state.count + point] = starts[index, axis, point]
        state.sigma = max(reach * math.sqrt(abs(measure(starts[index])[1]) / math.pi), settings.last_sigma)
        while state.status == RUNNING:
            if state.stage_iterations == NOT_BEGUN:
                begin_stage(settings, work, state)
            points = carve(work.points, 0, np.float64, (2, state.count))
            moments = carve(work.moments, 0, np.float64, (3, state.count))
            oriented_moments(fields, cues[index], points, state.sigma, state.outlier, sums, work.scratch, moments)
            assemble(settings, work, state)
            solve_direct(work, state)
            advance(bounds, settings, work, state)
        resample(carve(work.points, 0, np.float64, (2, state.count)), out[index])
