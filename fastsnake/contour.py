"""The result of a run."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import as_floats, row_slices
from fastsnake._result import Result
from fastsnake.kernels.compiler import Bytes, Floats
from fastsnake.kernels.curves import curve_length, measure
from fastsnake.kernels.raster import fill_rows, mark_crossings
from fastsnake.kernels.regions.runs import WORD

_FARTHEST = 10**9


class Status(StrEnum):
    """Why a run stopped. Members compare equal to their strings."""

    CONVERGED = "converged"
    """The contour came to rest on a boundary."""
    ITERATION_LIMIT = "iteration_limit"
    """Part of it was still moving when the iterations ran out."""
    TIME_LIMIT = "time_limit"
    """The best so far of a run that has not ended."""
    COLLAPSED = "collapsed"
    """It shrank to a point or a line, and encloses next to nothing."""
    DIVERGED = "diverged"
    """The solver's steps grew without bound."""
    NO_OBJECT = "no_object"
    """Nothing stands out from the noise."""
    LOST = "lost"
    """A tracker's object is not in sight."""
    UNPOLISHED = "unpolished"
    """A runner-up of `segment`, which got no last pass; or a mask's outline, which found no boundary close by."""


class Step(NamedTuple):
    """The contour as an iteration found it, and the σ and energy of that iteration; in `segment`, both are 0."""

    points: Floats
    sigma: float
    energy: float


@dataclass(frozen=True, eq=False, repr=False)
class Contour(Result):
    """An outline, or from `refine` also an open curve.

    Attributes
    ----------
    points : (n, 2) float64 array
        (row, column), with pixel centres at integers. The first point is not repeated.
    shape : (int, int)
        The image's height and width.
    status : Status
    iterations : int
    history : tuple of Step
        One entry per iteration, or from `segment` per stage, if it was asked for; else empty.
    confidence : float or None
        From `segment`: 0 to 1, and low when the outline is likely to be wrong.
    runners_up : tuple of Contour
        From `segment`: up to three other outlines, likeliest first.
    closed : bool
    uncertainty : (n,) float64 array or None
        From `refine`'s "gaussian" method: a relative score for each point, high where the image holds it weakly.
    settings : dict
        From `segment`, `refine` and `align`: the function's name and arguments.
    """

    points: Floats
    shape: tuple[int, int]
    status: Status
    iterations: int
    history: tuple[Step, ...] = ()
    confidence: float | None = None
    runners_up: tuple["Contour", ...] = ()
    closed: bool = True
    uncertainty: Floats | None = None

    @property
    def area(self) -> float:
        """The polygon's area in square pixels; 0 if it is open."""
        return abs(measure(self._by_axis())[1]) if self.closed else 0.0

    @property
    def perimeter(self) -> float:
        """The polygon's length in pixels."""
        return curve_length(self._by_axis(), self.closed)

    def mask(self) -> NDArray[np.bool_]:
        """True at the pixels whose centres lie inside."""
        return _filled(self._ring(), self.shape).view(bool)

    def _cropped_mask(self) -> tuple[int, int, Bytes]:
        """The top and left of the window around it, and the mask within that, padded to whole words."""
        points, (height, width) = self._ring(), self.shape
        lows, highs = (points.min(1).tolist(), points.max(1).tolist()) if points.size else ((0, 0), (0, 0))
        top, left = min(max(int(lows[0]), 0), height), min(max(int(lows[1]), 0), width)
        rows, columns = max(min(int(highs[0]) + 1, height) - top, 0), max(min(int(highs[1]) + 1, width) - left, 0)
        points -= ((top,), (left,))
        mask = _filled(points, (rows, columns + -columns % WORD))
        mask[:, columns:] = 0
        return top, left, mask

    def _ring(self) -> Floats:
        if not self.closed:
            raise ValueError("an open curve has no inside, and so no mask; use its points")
        return self._by_axis()

    def _by_axis(self) -> Floats:
        points = as_floats(self.points, "points")
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError(f"points has shape {points.shape}; it must be (n, 2)")
        if not np.abs(points).max(initial=0) <= _FARTHEST:
            raise ValueError(f"points must be finite, and within {_FARTHEST:,} pixels of the origin")
        return points.T.copy()

    def __repr__(self) -> str:
        size = f"area {self.area:.1f}" if self.closed else f"open, length {self.perimeter:.1f}"
        return f"<Contour: {len(self.points)} points, {size}, {self.status}>"


def _filled(points: Floats, shape: tuple[int, int]) -> Bytes:
    mask = np.zeros(shape, np.uint8)
    top, bottom, left, right = mark_crossings(points, mask)
    for first, end in row_slices(top + 1, bottom, shape[1] or 1):
        fill_rows(mask, first, end, left, right)
    return mask
