"""From the start that a user gives to the curve that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_outline, as_real, per_point, real_number, within_frame
from fastsnake.contour import Contour
from fastsnake.core.gaps import gaps_as_zero
from fastsnake.core.masks import pieces_in, runs_of
from fastsnake.core.rings import Rings, Shape, by_area, polygons_of, signed_area
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.snake.model import ALPHA, BETA, CURVE_ROWS, PINNED

ENDS = {"fixed": [0, -1], "free": [], "fixed-free": [0], "free-fixed": [-1]}
_MOST_WEIGHT = 1e12
_LEAST_LOOPS = 0.02  # of the main ring's area; less is a slip of the hand, and is cut out as the snake moves


def start_pieces(
    start: ArrayLike | Contour, shape: tuple[int, int], closed: bool | None, keeps_points: bool = False
) -> tuple[list[Rings], bool]:
    """Each piece's outer ring and holes, in the frame; and whether they close."""
    if closed not in (None, True, False):
        raise TypeError(f"closed must be True or False, not {closed!r}")
    others: tuple[Floats, ...] = ()
    if isinstance(start, Contour):
        if not len(start.points):
            raise ValueError(f"start is a result with no points; its status is {start.status}")
        closed, others = start.closed if closed is None else closed, start.other_rings
        start = start.points
    start = gaps_as_zero(start) if getattr(start, "shape", None) == shape else start
    closed, values = closed is None or bool(closed), as_real(start, "start")
    if values.shape == shape and closed:
        return _around_mask(values), True
    if values.shape == shape or (others and not closed):
        raise ValueError("start is a mask, or has several rings, and so is closed; for an open curve give its points")
    if values.ndim == 2 and min(values.shape) > 3:
        raise ValueError(f"start has shape {values.shape}; give (n, 2) points, or a mask of the image's shape, {shape}")
    if closed and values.shape == (2, 2):
        raise ValueError("start has two points, too few for a closed curve; give more, or pass closed=False")
    points = within_frame(as_outline(values, "start", 3 if closed else 2).T, shape, "image").T
    if others:
        rings = [
            points,
            *(as_outline(ring, "a ring of start", 1).clip(-0.5, np.subtract(shape, 0.5)) for ring in others),
        ]
        return (polygons_of(rings) if keeps_points else by_area(polygons_of(rings))) or [[points]], True
    if closed and not keeps_points and Shape([points]).moments()[1] is not None and abs(signed_area(points)) > 1e-6:
        pieces = polygons_of([points])
        areas = [abs(signed_area(ring)) for piece in pieces for ring in piece]
        if len(areas) > 1 and sum(areas) - areas[0] > _LEAST_LOOPS * areas[0]:
            return pieces, True
    return [[points]], closed


def _around_mask(mask: NDArray[Any]) -> list[Rings]:
    """The largest piece first."""
    if not len((runs := runs_of(mask, "start")).values):
        raise ValueError("start is an empty mask")
    if (runs.values != runs.values[0]).any():
        raise ValueError(
            "start is a mask with several values besides 0; choose its pixels, as in labels == 3 or mask > 0.5"
        )
    return [piece.rings for piece in sorted(pieces_in(runs, "start"), key=lambda piece: -piece.pixels)]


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
