"""Deterministic annealing: at each σ, expectation and maximisation in turn; then a smaller σ.

All progress lives in a STATE record and the workspace, so a run can stop after any iteration and go on.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel, unsigned
from fastsnake.kernels.curves import Bounds, confine, following, measure, reopen, resample
from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.kernels.nearest import nearest_moments
from fastsnake.kernels.pentadiagonal import multiply, solve
from fastsnake.kernels.pyramid import Pyramid
from fastsnake.kernels.tiles import Tiles
from fastsnake.kernels.views import carve

MIN_POINTS, MAX_POINTS = 16, 1 << 20
_LEAST_WIDTH = 0.02  # in σ

RUNNING, NEEDS_POINTS, NEEDS_TILES, CONVERGED, UNSETTLED, LOST = range(6)
NOT_BEGUN = -1  # as `stage_iterations`


class Settings(NamedTuple):
    last_sigma: float
    rate: float
    stage_limit: float  # iterations at one σ
    final_limit: float  # the same at the last σ
    tolerance: float  # a stage ends early once no point moves this many σ across the curve
    spacing: float  # in σ; 0 keeps the points as they are, and makes the weights below absolute
    alpha: float
    beta: float
    outliers: float  # the outlier constant, over σ² or relative to the Gaussians' sum on the curve
    late_sigma: float  # from here down, the next two stand in for their namesakes
    late_rate: float
    late_outliers: float
    damping: float  # a pull towards the previous points, relative to their mean mass
    least_points: float = float(MIN_POINTS)
    most_points: float = float(MAX_POINTS)


STATE = np.dtype(
    [(name, np.int64) for name in ("status", "count", "wanted", "iterations", "stage_iterations")]
    + [(name, np.float64) for name in ("sigma", "outlier", "tension", "rigidity", "damping", "bending", "support")]
)


class Workspace(NamedTuple):
    points: Floats  # (2, count) at its start
    moments: Floats  # (3, count) at its start
    scratch: Singles  # nearest.SCRATCH_PER_POINT per point, shared by steps that never overlap
    bands: Floats  # this and the next two lie inside `scratch`
    move: Floats
    factors: Floats


@helper
def frame_bounds(height: int, width: int) -> Bounds:
    return -0.5, -0.5, height - 0.5, width - 0.5


@helper
def _untangle(work: Workspace, state: Record) -> None:
    count = state.count
    path = carve(work.scratch, 0, np.float64, (3, count + 1))
    links = carve(work.scratch, 12 * count, np.int32, (LINKS_PER_POINT * count,))
    first, end = remove_loops(carve(work.points, 0, np.float64, (2, count)), count > 0, 0.0, path, links)
    state.count = end - first
    for axis in range(2):
        for index in range(first, end):
            work.points[axis * state.count + index - first] = path[axis, index]


@kernel
def begin_stage(settings: Settings, work: Workspace, state: Record) -> None:
    """Space the points for the current σ and set the outlier constant, unless the workspace is too small."""
    outliers = settings.outliers if state.sigma > settings.late_sigma else settings.late_outliers
    if settings.spacing == 0:
        state.outlier, state.stage_iterations = outliers * state.sigma**2, 0
        return
    points = carve(work.points, 0, np.float64, (2, state.count))
    # A multiple of four can share the mirror symmetries of a map.
    count = 4 * int(min(measure(points)[0] / (settings.spacing * state.sigma), settings.most_points) / 4 + 0.5)
    count = max(count, int(settings.least_points))
    if 2 * count > work.points.size:
        state.status, state.wanted = NEEDS_POINTS, count
        return
    resample(points, carve(work.moments, 0, np.float64, (2, count)))
    for index in range(2 * count):
        work.points[index] = work.moments[index]
    state.count, state.outlier = count, outliers * math.sqrt(2 * math.pi) / settings.spacing
    state.stage_iterations = 0


@helper
def _freeze_weights(settings: Settings, mass: Floats, state: Record) -> None:
    """Weights stay fixed through a stage, so that all its iterations descend one energy."""
    mean = 0.0
    for index in range(mass.size):
        mean += mass[index]
    mean /= mass.size
    state.support = mean
    if settings.spacing == 0:
        state.tension, state.rigidity = settings.alpha * state.sigma**2, settings.beta * state.sigma**2
    else:
        # This much negative tension cancels the bending of an ellipse, so the contour does not shrink.
        state.rigidity = settings.beta * mean
        state.tension = settings.alpha * mean - state.rigidity * (2 - 2 * math.cos(2 * math.pi / mass.size))
    # Stiffness alone is singular, so a contour that sees little or nothing must be held in place.
    state.damping = max(settings.damping * mean, 1e-9 * (state.tension + state.rigidity), 1e-100)


@kernel
def assemble(settings: Settings, work: Workspace, state: Record) -> None:
    """Set up (diag(mass) + stiffness) move = pull - stiffness points; the right side replaces the pulls."""
    count = state.count
    points, moments = carve(work.points, 0, np.float64, (2, count)), carve(work.moments, 0, np.float64, (3, count))
    bands, move = work.bands, carve(work.move, 0, np.float64, (2, count))
    if state.stage_iterations == 0:
        _freeze_weights(settings, moments[2], state)
    near = -state.tension - 4 * state.rigidity
    stencil = (state.rigidity, near, -2 * (near + state.rigidity), near, state.rigidity)
    for band in range(5):
        for index in range(count):
            bands[unsigned(band * count + index)] = stencil[band]
    bending = 0.0
    for axis in range(2):
        multiply(bands, count > 0, points[axis], move[axis])
        for index in range(count):
            moments[axis, index] -= move[axis, index]
            bending += (points[axis, index] - points[axis, 0]) * move[axis, index]
    state.bending = 0.5 * bending / state.sigma**2
    for index in range(count):
        bands[unsigned(2 * count + index)] += moments[2, index] + state.damping


@kernel
def solve_direct(work: Workspace, state: Record) -> None:
    rhs, move = carve(work.moments, 0, np.float64, (2, state.count)), carve(work.move, 0, np.float64, (2, state.count))
    for axis in range(2):
        solve(work.bands, state.count > 0, work.factors, axis == 0, rhs[axis], move[axis])


@kernel
def advance(bounds: Bounds, settings: Settings, work: Workspace, state: Record) -> None:
    """Move the points. If that ends the stage, tidy them and lower σ or set the final status."""
    count = state.count
    points, move = carve(work.points, 0, np.float64, (2, count)), carve(work.move, 0, np.float64, (2, count))
    allowed = (settings.tolerance * state.sigma) ** 2
    settled, before = True, unsigned(count - 1)
    for index in range(count):
        # Sliding along the curve leaves its shape alone, and goes on long after the shape is at rest.
        after = following(index, count)
        down, across = points[0, after] - points[0, before], points[1, after] - points[1, before]
        sideways = down * move[1, index] - across * move[0, index]
        settled &= sideways * sideways <= allowed * (down * down + across * across)
        before = unsigned(index)
    for axis in range(2):
        for index in range(count):
            points[axis, index] += move[axis, index]
    state.iterations += 1
    state.stage_iterations += 1

    final = state.sigma <= settings.last_sigma
    if not settled and state.stage_iterations < (settings.final_limit if final else settings.stage_limit):
        return
    confine(points, bounds)
    # At a σ wider than the object the contour flattens. Left so, rounding errors decide how it unfolds.
    flat = not final and reopen(points, _LEAST_WIDTH * state.sigma)
    if settings.spacing > 0 and not flat:
        _untangle(work, state)
    if final:
        state.status = LOST if state.support == 0 else CONVERGED if settled else UNSETTLED
    else:
        rate = settings.rate if state.sigma > settings.late_sigma else settings.late_rate
        state.sigma, state.stage_iterations = max(state.sigma * rate, settings.last_sigma), NOT_BEGUN


@kernel
def anneal(pyramid: Pyramid, tiles: Tiles, settings: Settings, work: Workspace, state: Record, budget: int) -> None:
    """Iterate with the nearest-cell E-step and the direct solver, until done or `budget` points have moved."""
    while budget > 0:
        if state.stage_iterations == NOT_BEGUN:
            begin_stage(settings, work, state)
        if state.status != RUNNING:
            return
        points, moments = (
            carve(work.points, 0, np.float64, (2, state.count)),
            carve(work.moments, 0, np.float64, (3, state.count)),
        )
        if not nearest_moments(pyramid, tiles, points, state.sigma, state.outlier, work.scratch, moments, budget < 0)[
            0
        ]:
            state.status = NEEDS_TILES
            return
        assemble(settings, work, state)
        solve_direct(work, state)
        advance(frame_bounds(pyramid.source.height, pyramid.source.width), settings, work, state)
        budget -= state.count
