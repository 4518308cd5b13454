"""Search only what is image, and keep the result to it."""

import math
from collections.abc import Iterator

import numpy as np

from fastsnake._inputs import MIN_SIDE, readable
from fastsnake._reuse import Job
from fastsnake._search.aligner import Aligner
from fastsnake._search.plan import Request
from fastsnake._search.regions import depths_of
from fastsnake._search.search import Search
from fastsnake._search.view import window_of
from fastsnake.contour import Contour, Status
from fastsnake.core.gaps import Image, Mask
from fastsnake.core.masks import zero_lines
from fastsnake.core.rings import contains
from fastsnake.kernels.compiler import Indices

_LEAST_SEEN = 0.25  # of an outline's pixels; with fewer, it is that of a gap


def search_of(image: Image, request: Request, aligner: Aligner) -> Job:
    top, left, bottom, right = window_of(request, image.shape)
    window = np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
    if request.feature == "map" or (gaps := image.gaps(window)) is None:
        return Search(readable(image.values), request, aligner)
    return _AmongGaps(Image(image.values[window], gaps), np.array([top, left], np.intp), image.shape, request, aligner)


class _AmongGaps(Job):
    """A margin of them is cut off, so that the result is that of the picture alone. Others are filled."""

    def __init__(
        self, window: Image, corner: Indices, shape: tuple[int, int], request: Request, aligner: Aligner
    ) -> None:
        self._shape, self._search = shape, None
        is_seen = ~np.logical_and.reduce([*np.moveaxis(np.asarray(window.masked), 2, 0)])
        rows, columns = np.flatnonzero(is_seen.any(1)), np.flatnonzero(is_seen.any(0))
        if min(rows.size, columns.size) < MIN_SIDE:
            return
        part = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        self._corner = corner = corner + np.array([rows[0], columns[0]])
        pixels, self._hidden = Image(window.values[part], np.asarray(window.masked)[part]).seen()
        limits = (np.reshape(request.box or (0, 0, *shape), (2, 2)) - corner).clip(0, pixels.shape[:2])
        point = request.point and (request.point[0] - int(corner[0]), request.point[1] - int(corner[1]))
        is_within = not point or ((limits[0] - 0.5 < point) & (point < limits[1] - 0.5)).all()
        if is_within and (limits[1] - limits[0]).min() >= MIN_SIDE:
            self._request = request._replace(point=point, box=request.box and tuple(limits.ravel().tolist()))
            self._search = Search(pixels, self._request, aligner)

    def slices(self) -> Iterator[bool]:
        return self._search.slices() if self._search else iter([True])

    def contour(self) -> Contour:
        if self._search is None:
            return _nothing(self._shape, 0)
        found = visible_part(self._search.contour(), self._hidden, self._request.point)
        return found._moved(self._corner, self._shape)


def visible_part(contour: Contour, hidden: Mask | None, point: tuple[float, float] | None) -> Contour:
    """It ends at a gap as it would at the frame; but it bridges one that it has on both sides, as dead pixels are."""
    if hidden is None or not contour.rings:
        return contour
    low, high = np.floor(contour.points.min(0)) - 1, np.ceil(contour.points.max(0)) + 2
    box = np.concatenate([np.maximum(low, 0), np.minimum(high, hidden.shape)]).astype(np.intp)
    if not (hidden := hidden[box[0] : box[2], box[1] : box[3]]).any():
        return contour
    depths = depths_of(contour.rings, box)
    # A gap of a pixel or two is smoothed over, wherever it lies.
    is_seen, is_cut = (depths > 0) & ~hidden, ~_eroded(~_eroded(hidden))
    for axis in range(2):
        after = np.flip(np.logical_or.accumulate(np.flip(is_seen, axis), axis), axis)
        is_cut &= ~(np.logical_or.accumulate(is_seen, axis) & after)
    if not (is_cut & (depths > 0)).any():
        return contour
    pieces = zero_lines(np.minimum(depths, 1 - 2 * is_cut.astype(np.float32)))
    kept = contour._with_rings([piece.rings[0] + box[:2] for piece in pieces[:1]])
    is_missed = point and not contains(kept.rings, point)
    if is_missed or np.count_nonzero(is_seen) < _LEAST_SEEN * np.count_nonzero((depths > 0) & ~is_cut) or not pieces:
        return _nothing(contour.shape, contour.iterations)
    return kept


def _eroded(mask: Mask) -> Mask:
    padded = np.pad(mask, 1, mode="edge")
    rows = padded[:-2] & padded[1:-1] & padded[2:]
    return rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]


def _nothing(shape: tuple[int, int], iterations: int) -> Contour:
    return Contour(np.empty((0, 2)), shape, Status.NO_OBJECT, iterations, confidence=0.0)
