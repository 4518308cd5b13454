"""The result of a run."""

import dataclasses
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import row_slices
from fastsnake._result import Result
from fastsnake.core.rings import Shape, geometry_of, without_holes
from fastsnake.kernels.compiler import Bytes, Floats
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.raster import fill_rows, mark_crossings
from fastsnake.kernels.regions.runs import WORD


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
    """A runner-up of `segment`, which got no last pass; or an outline, or a ring of it, left as it was given."""


class Step(NamedTuple):
    """The contour as an iteration found it, and the σ and energy of that iteration; in `segment`, both are 0."""

    points: Floats
    sigma: float
    energy: float


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Contour(Result):
    """An outline, or from `refine` also an open curve.

    It may have holes and several pieces. A place is inside if it is inside an odd number of its `rings`.

    Attributes
    ----------
    points : (n, 2) float64 array
        The first ring, as (row, column) with pixel centres at integers. The first point is not repeated.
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
    other_rings : tuple of (n, 2) float64 arrays
        Its holes and further pieces.
    name, classification : str
        Those of the shape that it came from, if any. Files keep them.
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
    other_rings: tuple[Floats, ...] = ()
    name: str = ""
    classification: str = ""

    @property
    def rings(self) -> tuple[Floats, ...]:
        """`points`, and then each hole and further piece. Empty if there are no points."""
        return (self.points, *self.other_rings) if len(self.points) else ()

    @property
    def area(self) -> float:
        """Of what is inside, in square pixels; 0 if it is open."""
        return self._checked().area if self.closed else 0.0

    @property
    def perimeter(self) -> float:
        """The length of all its rings, in pixels."""
        return sum((curve_length(ring, self.closed) for ring in self._checked().rings), 0.0)

    def mask(self) -> NDArray[np.bool_]:
        """True at the pixels whose centres lie inside."""
        return _rasterised(self._checked().rings, self.shape, self.closed).view(bool)

    def filled(self) -> "Contour":
        """The same result without its holes.

        >>> from fastsnake import box
        >>> frame = Contour(box(0, 0, 8, 8), (9, 9), Status.UNPOLISHED, 0, other_rings=(box(2, 2, 6, 6),))
        >>> frame.area, frame.filled().area
        (48.0, 64.0)
        """
        rings = without_holes([ring.T for ring in self._checked().rings]) if self.closed else []
        if not rings:
            return self
        return self._same_origin(
            self._with_rings([self.points if np.array_equal(ring, self.points) else ring.copy() for ring in rings])
        )

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """For Shapely and the like: a GeoJSON geometry, as (x, y) from the top left corner of the first pixel."""
        return geometry_of([ring[::-1].T + 0.5 for ring in self._checked().rings], self.closed)

    def _with_rings(self, rings: Sequence[Floats], **changes: Any) -> "Contour":
        points = rings[0] if rings else np.empty((0, 2))
        uncertainty = self.uncertainty if points is self.points else None
        return dataclasses.replace(
            self, points=points, other_rings=tuple(rings[1:]), uncertainty=uncertainty, **changes
        )

    def _named_as(self, origin: Any) -> "Contour":
        """Of a result, or of a shape from a file."""
        name, classification = origin.name, origin.classification
        return dataclasses.replace(self, name=name, classification=classification) if name or classification else self

    def _moved(self, corner: NDArray[Any], shape: tuple[int, ...]) -> "Contour":
        """From a window that starts at this corner, into its image."""
        return dataclasses.replace(
            self,
            points=self.points + corner,
            shape=(shape[0], shape[1]),
            history=tuple(step._replace(points=step.points + corner) for step in self.history),
            runners_up=tuple(each._moved(corner, shape) for each in self.runners_up),
            other_rings=tuple(ring + corner for ring in self.other_rings),
        )

    def _checked(self) -> Shape:
        return Shape((self.points, *self.other_rings))

    def __repr__(self) -> str:
        size = f"area {self.area:.1f}" if self.closed else f"open, length {self.perimeter:.1f}"
        rings = f" in {len(self.rings)} rings" * bool(self.other_rings)
        return f"<Contour: {sum(map(len, self.rings))} points{rings}, {size}, {self.status}>"


def as_drawn(rings: Sequence[Floats], shape: tuple[int, ...], closed: bool = True) -> Contour:
    points = rings[0] if rings else np.empty((0, 2))
    return Contour(points, (shape[0], shape[1]), Status.UNPOLISHED, 0, closed=closed, other_rings=tuple(rings[1:]))


def cropped_mask(outline: Shape, shape: tuple[int, int], closed: bool) -> tuple[int, int, Bytes]:
    """The top and left of the window around it, and the mask within that, padded to whole words."""
    (top, left, bottom, right), (height, width) = map(int, outline.bounds), shape
    top, left = min(max(top, 0), height), min(max(left, 0), width)
    rows, columns = max(min(bottom + 1, height) - top, 0), max(min(right + 1, width) - left, 0)
    corner = np.array([[top], [left]], float)
    mask = _rasterised([ring - corner for ring in outline.rings], (rows, columns + -columns % WORD), closed)
    mask[:, columns:] = 0
    return top, left, mask


def _rasterised(rings: Sequence[Floats], shape: tuple[int, int], closed: bool) -> Bytes:
    if not closed:
        raise ValueError("an open curve has no inside, and so no mask; use its points")
    mask = np.zeros(shape, np.uint8)
    top, bottom, left, right = shape[0], 0, shape[1], 0
    for ring in rings:
        marked = mark_crossings(ring, mask)
        top, bottom, left, right = (
            min(top, marked[0]),
            max(bottom, marked[1]),
            min(left, marked[2]),
            max(right, marked[3]),
        )
    for first, end in row_slices(top + 1, bottom, shape[1] or 1):
        fill_rows(mask, first, end, left, right)
    return mask
