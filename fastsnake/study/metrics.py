"""How far an outline is from the truth."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import as_outline, as_real, require_finite, row_slices
from fastsnake.contour import Contour, as_drawn
from fastsnake.core.masks import pieces_of
from fastsnake.kernels.compiler import Floats

Mask = NDArray[np.bool_]
Places = NDArray[Any]  # row + i column

ERROR_DISTANCE = 1.5  # px
_FEWEST_COUNTED, _MOST_SAMPLES = 25, 4000  # along a boundary: for the error rate, and added for distances


class Scores(NamedTuple):
    error_rate: float
    """The share of the outline's points that lie over 1.5 px from the true boundary."""
    dice: float
    hausdorff: float
    """The farthest that either boundary gets from the other, in pixels."""
    mean_distance: float
    """The mean of the two boundaries' mean distances from each other, in pixels."""

    @classmethod
    def worst(cls, shape: tuple[int, ...]) -> "Scores":
        return cls(1.0, 0.0, math.hypot(*shape[:2]), math.hypot(*shape[:2]))


class Region(NamedTuple):
    mask: Mask
    rings: list[Floats]  # each (n, 2)

    @classmethod
    def of(cls, result: Any, shape: tuple[int, ...], name: str = "the result") -> "Region":
        """From a Contour, points or a mask."""
        values, size = as_real(result.points if isinstance(result, Contour) else result, name), (shape[0], shape[1])
        if values.shape == size:
            rings = [ring for piece in pieces_of(_as_mask(values, name), name) for ring in piece.rings]
        elif values.size and values.shape[1:] != (2,):
            raise ValueError(f"{name} has shape {values.shape}; it must be (n, 2) points, or a mask of shape {size}")
        else:
            rings = [as_outline(values, name), *getattr(result, "other_rings", ())] if values.size else []
        if not rings:
            raise ValueError(f"{name} is empty")
        return cls(as_drawn(rings, size).mask(), rings)


def _as_mask(values: NDArray[Any], name: str) -> Mask:
    require_finite(values, name)
    low, high = values.min(), values.max()
    if not (low >= 0 and (high <= 1 or ((values == 0) | (values == high)).all())):
        raise ValueError(f"{name} holds {low:g} to {high:g}; a mask has 0 and one other value, or chances up to 1")
    return values > 0.5


def dice(first: Mask, second: Mask) -> float:
    return 2 * int(np.count_nonzero(first & second)) / (int(np.count_nonzero(first) + np.count_nonzero(second)) or 1)


def score(result: Any, truth: Any, shape: tuple[int, ...]) -> Scores:
    """Compare two outlines in an image of this shape. Each may be a Contour, (n, 2) points or a mask.

    Examples
    --------
    >>> from fastsnake import box
    >>> scores = score(box(0, 0, 10, 12), box(0, 0, 10, 10), (20, 20))
    >>> round(scores.dice, 2), scores.hausdorff
    (0.91, 2.0)
    """
    return compared(Region.of(result, shape), Region.of(truth, shape, "truth"))


def compared(found: Region, truth: Region) -> Scores:
    ours, theirs = _Boundary.of(found.rings), _Boundary.of(truth.rings)
    away, back = theirs.distances(ours.places), ours.distances(theirs.places)
    means = [
        np.average(gaps, weights=np.abs(each.after - each.before) + 1e-12)
        for gaps, each in ((away, ours), (back, theirs))
    ]
    error_rate = np.mean(away[ours.is_vertex] > ERROR_DISTANCE)
    return Scores(
        float(error_rate), dice(found.mask, truth.mask), float(max(away.max(), back.max())), float(np.mean(means))
    )


def distances(points: Floats, rings: list[Floats]) -> Floats:
    return _Boundary.of(rings).distances(points @ (1, 1j))


class _Boundary(NamedTuple):
    """Places about a pixel apart along rings, with their neighbours."""

    places: Places
    before: Places
    after: Places
    is_vertex: Mask

    @classmethod
    def of(cls, rings: list[Floats]) -> "_Boundary":
        corners = [ring @ (1, 1j) for ring in rings]
        sides = [np.roll(ring, -1) - ring for ring in corners]
        step, parts = max(sum(np.abs(each).sum() for each in sides) / _MOST_SAMPLES, 1), []
        for ring, side in zip(corners, sides, strict=True):
            counts = np.ceil(np.abs(side) / step + 1e-9).astype(int)
            ordinals = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
            # Or an outline of few points would have few in error.
            stride = math.ceil(np.abs(side).sum() / _FEWEST_COUNTED / step + 1e-9)
            places = np.repeat(ring, counts) + ordinals * np.repeat(side / counts, counts)
            parts.append((places, np.roll(places, 1), np.roll(places, -1), ordinals % stride == 0))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def distances(self, spots: Places) -> Floats:
        """To the sides that meet at the nearest place."""
        centre = self.places.mean()
        ours, theirs = ((each - centre).view(np.float64).reshape(-1, 2) for each in (self.places, spots))
        terms, theirs = np.vstack([-2 * ours.T, np.square(ours).sum(1)]), np.c_[theirs, np.ones(len(theirs))]
        slices = row_slices(0, len(spots), 50 * len(ours))
        nearest = np.concatenate([(theirs[first:end] @ terms).argmin(1) for first, end in slices])
        offsets, sides = (
            spots - self.places[nearest],
            np.array([self.before[nearest], self.after[nearest]]) - self.places[nearest],
        )
        along = np.clip((offsets * sides.conj()).real / (np.abs(sides) ** 2 + 1e-300), 0, 1)
        return np.abs(offsets - along * sides).min(0)
