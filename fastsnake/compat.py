"""scikit-image's `active_contour`, with its signature and its numbers."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import (
    WORK_PER_CALL,
    as_image,
    as_outline,
    as_picture,
    one_of,
    real_number,
    require_finite_image,
    row_slices,
)
from fastsnake.kernels import pentadiagonal
from fastsnake.kernels.classic import spline, steps
from fastsnake.kernels.compiler import Floats, direct
from fastsnake.linalg import LinAlgError, PentadiagonalSolver, snake_bands

__all__ = ["active_contour"]

_CONDITIONS = "periodic", "free", "fixed", "free-fixed", "fixed-free", "fixed-fixed", "free-free"
# For each kind of end: the gain of its force, and its outer and next row of the matrix.
_ENDS = {"fixed": (0.0, (0, 0, 0), (1, -2, 1)), "free": (2.0, (1, -2, 1), (-1, 3, -3, 1))}
# What a window's edge does to the spline falls by 0.17 with each pixel.
_MARGIN, _FIRST_SLACK = 18, 6
_LARGEST, _FAR_OUTSIDE = 1e100, 500
_add_potential, _iterate = direct(spline.add_potential), direct(steps.iterate)


def active_contour(
    image: ArrayLike,
    snake: ArrayLike,
    alpha: float = 0.01,
    beta: float = 0.1,
    w_line: float = 0.0,
    w_edge: float = 1,
    gamma: float = 0.01,
    max_px_move: float = 1.0,
    max_num_iter: int = 2500,
    convergence: float = 0.1,
    *,
    boundary_condition: str = "periodic",
) -> NDArray[Any]:
    """Fit a snake as `skimage.segmentation.active_contour` 0.26 does. For new code, `refine` is better.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 3 or 4) array
        Integers are divided by their dtype's maximum. It is not blurred.
    snake : (K, 2) array
        (row, column) points.
    alpha, beta : float
        Resistance to stretching, and to bending, per point.
    w_line, w_edge : float
        Attraction to brightness, and to edges. Negative values repel.
    gamma : float
        The inverse of the time step; above 0.
    max_px_move : float
        Multiplies each step, whose rows and columns are first capped at a pixel.
    max_num_iter : int
    convergence : float
        It stops when all points are this near to where they were in one of the last ten steps.
    boundary_condition : "periodic", "free", "fixed", "free-fixed", "fixed-free", "fixed-fixed" or "free-free"

    Returns
    -------
    (K, 2) array
        float32 for a float16 or float32 image, else float64.

    Examples
    --------
    >>> from fastsnake import circle
    >>> blob = 1 / (1 + np.exp(np.hypot(*np.indices((100, 100)) - 50) - 25))
    >>> snake = active_contour(blob, circle((50, 50), 35, 80), gamma=0.1, convergence=0.01)
    >>> round(float(np.hypot(*(snake - 50).T).mean()))
    25
    """
    limit = int(real_number(max_num_iter, "max_num_iter", 1, 2**62))
    kinds = one_of(boundary_condition, "boundary_condition", _CONDITIONS).split("-")
    alpha, beta, w_line, w_edge = (
        real_number(value, name, -_LARGEST, _LARGEST)
        for name, value in {"alpha": alpha, "beta": beta, "w_line": w_line, "w_edge": w_edge}.items()
    )
    ends = [] if kinds == ["periodic"] else [kinds[0], kinds[-1]]
    settings = steps.Settings(
        cyclic=not ends,
        ends=(_ENDS[ends[0]][0], _ENDS[ends[1]][0]) if ends else (1.0, 1.0),
        gamma=real_number(gamma, "gamma", 1 / _LARGEST, _LARGEST),
        cap=real_number(max_px_move, "max_px_move", 0, 1e9),
        convergence=real_number(convergence, "convergence", -math.inf, math.inf),
        limit=limit,
    )
    stored = image if isinstance(image, np.ndarray) else np.asarray(as_image(image, "image", colour=True))
    potential = _potential(stored, w_line, w_edge)
    dtype = np.float32 if stored.dtype.kind == "f" and stored.dtype.itemsize <= 4 else np.float64
    start = as_outline(snake, "snake", max((len(_ENDS[end][2]) for end in ends), default=1))
    real_number(np.abs(start).max(), "snake's largest coordinate", 0, 1e15)

    work = np.empty((3 + steps.REMEMBERED, 2, len(start)))
    work[0] = start.T.astype(dtype)
    bands = _matrix(alpha, beta, settings.gamma, len(start), ends)
    try:
        _run(potential, settings, bands, work)
    except LinAlgError as error:
        raise ValueError(f"alpha, beta and gamma give no step to take; change gamma ({error})") from None
    _require_stable(settings, bands, work[0], stored.shape)
    return np.ascontiguousarray(work[0].T, dtype)


def _potential(stored: NDArray[Any], line: float, edge: float) -> spline.Potential:
    pixels = as_image(stored, "image", colour=True)
    if edge and pixels.ndim == 3 and pixels.shape[2] < spline.EDGE_CHANNELS:
        raise ValueError(f"image has shape {pixels.shape}; for edges give one channel, as image[..., 0], or three")
    require_finite_image(pixels, "image")
    scale, floor = (1 / np.iinfo(stored.dtype).max, -1.0) if stored.dtype.kind in "iu" else (1.0, -math.inf)
    return spline.Potential(as_picture(pixels, 0.0, scale), floor, line, edge)


def _matrix(alpha: float, beta: float, gamma: float, count: int, ends: list[str]) -> Floats:
    bands = snake_bands(alpha, beta, count, cyclic=True)
    for end, kind in enumerate(ends):
        for depth, entries in enumerate(_ENDS[kind][1:]):
            # The last rows are not mirrored, so a free snake depends on its direction.
            row, first = (count - 1 - depth, count - len(entries)) if end else (depth, 0)
            for column in range(row - 2, row + 3):
                is_given = 0 <= column - first < len(entries)
                bands[2 + row - column, column % count] = entries[column - first] if is_given else 0
    bands[2] += gamma
    return bands


def _run(potential: spline.Potential, settings: steps.Settings, bands: Floats, work: Floats) -> None:
    points, rhs, targets = work[:3]
    state, slack, flat = np.zeros(1, steps.STATE)[0], _FIRST_SLACK, bands.ravel()
    factors = np.empty(pentadiagonal.CYCLIC_FACTOR_ROWS * points.shape[1])
    rhs[:] = np.cos(np.arange(points.shape[1]) ** 2) + 0.5  # a probe with no structure
    is_plain = points.shape[1] >= pentadiagonal.MIN_SIZE and pentadiagonal.solve_checked(
        flat, settings.cyclic, factors, True, rhs[0], targets[0]
    )
    careful = None if is_plain else PentadiagonalSolver(bands, settings.cyclic)
    while state["status"] != steps.STOPPED:
        window, state["status"] = _spline_around(points, slack, potential), steps.RUNNING
        while state["status"] == steps.RUNNING:
            if careful is None:
                _iterate(window, settings, flat, factors, work, state, WORK_PER_CALL)
            elif steps.pull(window, settings, points, rhs):
                targets[:] = careful.solve(rhs.T).T
                steps.advance(settings, targets, points, work[3:], state)
            else:
                state["status"] = steps.LEFT_WINDOW
        if not np.isfinite(points).all():
            raise ValueError("the forces overflow; scale down image, w_line and w_edge")
        slack *= 3


def _spline_around(points: Floats, slack: int, potential: spline.Potential) -> steps.Spline:
    spans, sizes = [], (potential.picture.source.height, potential.picture.source.width)
    for low, high, size in zip(points.min(1).tolist(), points.max(1).tolist(), sizes, strict=True):
        low, high = (min(max(int(place), 0), size - 1) for place in (low, high))
        spans.append((max(low - slack - _MARGIN, 0), min(high + slack + _MARGIN + 1, size), low - slack, high + slack))
    (top, bottom, *rows), (left, right, *columns) = spans
    height, width = bottom - top, right - left
    plane, lines = np.zeros((height, width)), np.empty((3, width + 2))
    flat, spare = plane.ravel(), np.empty(height + width)
    for first, end in row_slices(0, height, 4 * width * potential.picture.channels):
        _add_potential(potential, top + first, left, lines, plane[first:end])
        spline.fit_rows(flat, width, first, end, spare)
    for first, end in row_slices(0, width, height):
        spline.fit_columns(flat, width, first, end, spare)
    exact = float(rows[0]), float(columns[0]), float(rows[1]), float(columns[1])
    return steps.Spline(plane, top, left, (0.0, 0.0, sizes[0] - 1.0, sizes[1] - 1.0), exact)


def _require_stable(settings: steps.Settings, bands: Floats, points: Floats, shape: tuple[int, ...]) -> None:
    """A force may carry a snake out of the image. A step that grows on a blank image is a fault in the settings."""
    if np.abs(points).max() < max(shape[:2]) + _FAR_OUTSIDE:
        return
    solver, wave = PentadiagonalSolver(bands, settings.cyclic), np.cos(np.arange(points.shape[1]) ** 2)
    for _ in range(50):
        wave = settings.gamma * solver.solve(wave)
        if np.abs(wave).max() > 1e4:
            cause = "alpha and beta must not be negative" if settings.cyclic else "with open ends, lower gamma"
            raise ValueError(f"the snake blew up, as it would on a blank image; {cause}")
