"""From the start that a user gives to the curve that kernels take."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_outline, as_real, per_point, real_number, require_finite, within_frame
from fastsnake.contour import Contour
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.snake.model import ALPHA, BETA, CURVE_ROWS, PINNED
from fastsnake.kernels.trace import trace_next

ENDS = {"fixed": [0, -1], "free": [], "fixed-free": [0], "free-fixed": [-1]}
_MOST_WEIGHT = 1e12


def start_points(start: ArrayLike | Contour, shape: tuple[int, int], closed: bool | None) -> tuple[Floats, bool]:
    """(2, n) points in the frame, and whether they close."""
    if closed not in (None, True, False):
        raise TypeError(f"closed must be True or False, not {closed!r}")
    if isinstance(start, Contour):
        if not len(start.points):
            raise ValueError(f"start is a result with no points; its status is {start.status}")
        closed, start = start.closed if closed is None else closed, start.points
    closed, values = closed is None or bool(closed), as_real(start, "start")
    if values.shape == shape and closed:
        return _around_mask(values), True
    if values.shape == shape:
        raise ValueError("start is a mask, whose outline is closed; for an open curve give its points")
    if values.ndim == 2 and min(values.shape) > 3:
        raise ValueError(f"start has shape {values.shape}; give (n, 2) points, or a mask of the image's shape, {shape}")
    if closed and values.shape == (2, 2):
        raise ValueError("start has two points, too few for a closed curve; give more, or pass closed=False")
    points = as_outline(values, "start", 3 if closed else 2).T
    return within_frame(points, shape, "image"), closed


def _around_mask(mask: NDArray[Any]) -> Floats:
    """The outline of its largest piece."""
    inside = mask if mask.dtype == bool else mask != 0
    rows = np.flatnonzero(inside.any(1))
    if not rows.size:
        raise ValueError("start is an empty mask")
    top, bottom = rows[0], rows[-1] + 1
    columns = np.flatnonzero(inside[top:bottom].any(0))
    window = np.s_[top:bottom, columns[0] : columns[-1] + 1]
    if mask.dtype != bool:
        require_finite(mask[window], "start", (top, columns[0]))
        if np.ptp(mask[window][inside[window]]):
            raise ValueError(
                "start is a mask with several values besides 0; choose its pixels, as in labels == 3 or mask > 0.5"
            )
    return max(pieces_of(inside[window]), key=lambda piece: piece[0])[1] + np.array([[top], [columns[0]]])


def pieces_of(mask: NDArray[np.bool_]) -> Iterator[tuple[int, Floats]]:
    """The pixels that each piece encloses, and its (2, n) outline. Pixels join across sides, not corners."""
    plane, seen = np.subtract(mask, 0.5, dtype=np.float32, order="C"), np.zeros(mask.shape, np.uint8)
    points, cell = np.empty((2 * plane.size + 4, 2)), 0
    while True:
        cell, count, area = trace_next(plane, seen, cell, points)
        if not count:
            return
        yield area, points[:count].T.copy()


def curve_of(points: Floats, alpha: ArrayLike, beta: ArrayLike, pinned: ArrayLike, fixed_ends: list[int]) -> Floats:
    count = points.shape[1]
    curve = np.zeros((CURVE_ROWS, count))
    curve[:2], curve[ALPHA], curve[BETA] = points, _weights(alpha, "alpha", count), _weights(beta, "beta", count)
    curve[PINNED, _pins(pinned, count)] = curve[PINNED, fixed_ends] = 1
    return curve


def _weights(weights: ArrayLike, name: str, count: int) -> Floats | float:
    if not isinstance(weights, float | int):
        values = per_point(weights, name, count)
        for extreme in values.min(), values.max():
            real_number(extreme, name, 0, _MOST_WEIGHT)
        return values
    return real_number(weights, name, 0, _MOST_WEIGHT)


def _pins(pinned: ArrayLike, count: int) -> NDArray[Any]:
    """Something to index the points with."""
    chosen = as_real(pinned, "pinned")
    if chosen.dtype == bool and chosen.shape == (count,):
        return chosen
    if chosen.ndim > 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise TypeError(f"pinned must be indices into the start's {count} points, or one bool for each")
    if chosen.size and not -count <= int(chosen.min()) <= int(chosen.max()) < count:
        raise ValueError(f"pinned holds {chosen.min()} to {chosen.max()}, but the start has {count} points")
    return chosen.astype(np.intp)
