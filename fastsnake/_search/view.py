"""A window of the image on a small grid of cells."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import unit_scale, value_span
from fastsnake._planes import denoised, shrink
from fastsnake._search import flaws
from fastsnake._search.plan import CUES, Point, Request
from fastsnake.core.gaps import noise_level
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.vector import LANES

Window = tuple[float, float, float, float]  # like a box, but it may cut pixels

_SAFE_PEAK = 1e-12, 1e12
_ROUNDING = 1e-5  # how far the cells of a plain colour can differ, of its value
_MARGIN = 0.3  # around a box, of its side
_MOST_ASPECT = 9  # longer windows get oblong cells
_LEAST_COLOUR = 3e-4  # of the first component's variance
_LEAST_NOISE = 0.1  # to denoise for, as shrinking leaves little


class View:
    """`planes` holds the window's principal colours, one or three; the first has unit variance unless it is blank.

    The grid is flipped and transposed into a pose that depends on its contents alone. So a mirrored
    image takes the very same course through the search, and gets the mirrored result.
    """

    def __init__(
        self, image: NDArray[Any], window: Window, request: Request, side: int, is_close_up: bool = True
    ) -> None:
        top, left, bottom, right = self.window = window
        stretch = (
            1
            if request.box and not is_close_up
            else min(max((bottom - top) / (right - left), 1 / _MOST_ASPECT), _MOST_ASPECT) ** 0.5
        )
        shape = max(round(side * stretch / LANES), 2) * LANES, max(round(side / stretch / LANES), 2) * LANES
        self.corner = math.floor(top), math.floor(left)
        self.crop = image[self.corner[0] : math.ceil(bottom), self.corner[1] : math.ceil(right)]
        self._steps = [(bottom - top) / shape[0], (right - left) / shape[1]]
        self._origin = [top + (self._steps[0] - 1) / 2, left + (self._steps[1] - 1) / 2]
        self._order = 1  # -1 if rows and columns have changed places

        cells = self._read(shape, request)
        peak = float(np.abs(cells).max())
        if not is_close_up and request.feature in CUES:
            flaws.level(cells, self._steps[0])
        self.planes, self.mixing = _principal_colours(cells, _ROUNDING * peak)
        self.is_blank = not self.mixing.any()
        if request.prior is None:  # a template's mirror image is another shape
            self._settle()
        self.clean = self.planes  # denoised, if that is asked for
        if request.denoise:
            noise = max(noise_level(self.planes[0]), _LEAST_NOISE)
            self.clean = np.array([denoised(plane, request.denoise, noise) for plane in self.planes])

        self.shape: tuple[int, int] = self.planes.shape[1], self.planes.shape[2]
        self.cell_size = math.sqrt(abs(math.prod(self._steps)))
        self.step, self._offsets = np.array([self._steps, self._origin])[..., None]
        box = request.box or window
        self.limits = max(top, box[0]), max(left, box[1]), min(bottom, box[2]), min(right, box[3])
        self.frame, self.bounds = self._edges((0, 0, *image.shape[:2])), self._edges(self.limits)
        top, left, bottom, right = self.bounds
        self.middle, self.radii = ((top + bottom) / 2, (left + right) / 2), ((bottom - top) / 2, (right - left) / 2)

    @classmethod
    def of_request(cls, image: NDArray[Any], request: Request, side: int) -> "View":
        """The whole image; or the box with a margin, stretched to a square."""
        return cls(image, window_of(request, image.shape), request, side, is_close_up=False)

    def _read(self, shape: tuple[int, int], request: Request) -> Singles:
        """Also sets the `offset` and `scale` that keep the pixels within float32."""
        bands = [(self.window[axis] - self.corner[axis], self._steps[axis], shape[axis]) for axis in range(2)]
        self.offset, self.scale = float(self.crop[0, 0, 0]), 1.0
        cells = shrink(self.crop, bands, self.offset, self.scale)
        if not _SAFE_PEAK[0] < np.abs(cells).max() < _SAFE_PEAK[1]:
            name = "feature" if request.feature == "map" else "image"
            self.scale = unit_scale(
                self.crop, value_span(self.crop if len(cells) > 1 else self.crop[..., 0], name, self.corner)
            )
            cells = shrink(self.crop, bands, self.offset, self.scale)
        if request.feature in CUES:  # a drawing may be dotted
            flaws.mend_hot_pixels(cells, self.crop, bands, self.offset, self.scale)
        return cells

    def _settle(self) -> None:
        """Turn the grid so that its variance leans down and right, and more down than right."""
        planes, leans = self.planes, []
        for axis, indices in enumerate(("ij,ij->i", "ij,ij->j")):
            sums = np.einsum(indices, planes[0], planes[0])
            leans.append(float(sums @ (np.arange(len(sums)) - (len(sums) - 1) / 2)))
            if leans[axis] < 0:
                self._origin[axis] += self._steps[axis] * (len(sums) - 1)
                self._steps[axis] *= -1
        planes = planes[:, :: -1 if leans[0] < 0 else 1, :: -1 if leans[1] < 0 else 1]
        self._order = -1 if abs(leans[0]) < abs(leans[1]) else 1
        self.planes = np.ascontiguousarray(planes.swapaxes(1, 2) if self._order < 0 else planes)

    def _edges(self, window: tuple[float, ...]) -> Bounds:
        first, last = self.cell_at((window[0] - 0.5, window[1] - 0.5)), self.cell_at((window[2] - 0.5, window[3] - 0.5))
        return min(first[0], last[0]), min(first[1], last[1]), max(first[0], last[0]), max(first[1], last[1])

    def cell_at(self, point: Point) -> Point:
        row, column = [(point[axis] - self._origin[axis]) / self._steps[axis] for axis in range(2)][:: self._order]
        return row, column

    def nearest_cells(self, places: Floats) -> tuple[Any, Any]:
        """The index into a plane for (2, ...) places in cells."""
        rows, columns = (np.rint(places[axis]).clip(0, self.shape[axis] - 1).astype(np.intp) for axis in range(2))
        return rows, columns

    def to_cells(self, points: Floats) -> Floats:
        """For (..., 2, n) points, as is `to_pixels`. Either may reverse their winding."""
        return np.ascontiguousarray(((points - self._offsets) / self.step)[..., :: self._order, :])

    def to_pixels(self, points: Floats) -> Floats:
        return np.ascontiguousarray(points[..., :: self._order, :] * self.step + self._offsets)

    def allowed(self) -> NDArray[np.bool_]:
        """The cells inside the bounds."""
        rows, columns = (
            np.abs(np.arange(self.shape[axis]) - self.middle[axis]) < self.radii[axis] for axis in range(2)
        )
        return rows[:, None] & columns


def window_of(request: Request, shape: tuple[int, ...]) -> Window:
    """All that a search reads."""
    top, left, bottom, right = request.box or (0, 0, *shape[:2])
    down, across = _MARGIN * (bottom - top), _MARGIN * (right - left)
    return max(top - down, 0), max(left - across, 0), min(bottom + down, shape[0]), min(right + across, shape[1])


def window_around(spot: Point, side: float, shape: tuple[int, ...]) -> Window:
    """A square about the spot, pushed or cut to fit in the image."""
    top, left = (max(min(spot[axis] + 0.5 - side / 2, shape[axis] - side), 0) for axis in range(2))
    return top, left, min(top + side, shape[0]), min(left + side, shape[1])


def _principal_colours(cells: Singles, rounding: float) -> tuple[Singles, Singles]:
    """The planes, and the matrix that mixes them from the channels."""
    flat = cells.reshape(len(cells), -1)
    flat -= flat.sum(1, keepdims=True) / flat.shape[1]
    # Not matmul: BLAS would wake its threads for this.
    covariance = np.einsum("an,bn->ab", flat, flat).astype(np.float64) / flat.shape[1]
    is_blank = covariance.max() <= rounding**2
    if len(cells) == 1 or is_blank:
        gain = np.float32(0 if is_blank else covariance[0, 0] ** -0.5)
        return cells[:1] * gain, np.full((1, len(cells)), gain)
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1], axes.T[::-1]
    # Halfway to equal variances, because faint differences of hue tell more than their size suggests.
    mixing = axes / (variances[0] * (np.abs(variances) + 0.002 * variances[0]))[:, None] ** 0.25
    is_grey = variances[1] < _LEAST_COLOUR * variances[0]
    weights = (mixing[:1] if is_grey else np.vstack([mixing, 0 * mixing])[:3]).astype(np.float32)
    return np.einsum("ab,bn->an", weights, flat).reshape(-1, *cells.shape[1:]), weights
