"""Shrink, blur and denoise planes of float32."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import as_pixels, is_column_major, row_slices
from fastsnake.kernels import diffusion, planes
from fastsnake.kernels.compiler import Singles
from fastsnake.kernels.edges import line_layout
from fastsnake.kernels.shrink import shrink_rows
from fastsnake.kernels.vector import LANES

DENOISERS = "tv", "diffusion"
_TILE = 704
Bands = tuple[float, float, int]  # along an axis: where the first cell starts, the size of each, and their number


@functools.lru_cache(64)
def gaussian_taps(sigma: float, reach: float) -> Singles:
    """From the centre out to `reach` σ."""
    taps = np.empty(round(reach * sigma) + 1, np.float32)
    planes.fill_taps(sigma, taps)
    return taps


def blur(plane: Singles, sigma: float) -> Singles:
    """For a plane whose width is a multiple of LANES."""
    taps, width, out = gaussian_taps(sigma, 2.5), plane.shape[1], np.empty(plane.shape, np.float32)
    lines = np.zeros(2 * line_layout(width, len(taps) - 1)[1], np.float32)
    planes.blur(plane.ravel(), width, taps, lines, out.ravel())
    return out


def shrink(image: NDArray[Any], bands: Sequence[Bands], offset: float, scale: float) -> Singles:
    """(channels, rows, columns): the mean of (image - offset) * scale over each cell of a grid."""
    if is_column_major(image):
        return shrink(image.swapaxes(0, 1), bands[::-1], offset, scale).swapaxes(1, 2).copy()
    if image.strides[2] < 0:  # such as BGR seen as RGB
        return shrink(image[..., ::-1], bands, offset, scale)[::-1].copy()
    height, width, channels = image.shape
    if image.strides[1] == channels * image.strides[2]:  # interleaved, so that a row is read in one sweep
        rows = _shrink_rows(image.reshape(height, -1), bands[0], offset, scale).reshape(-1, width, channels)
    else:
        rows = np.dstack([_shrink_rows(image[..., index], bands[0], offset, scale) for index in range(channels)])
    columns = _shrink_rows(np.ascontiguousarray(rows.transpose(1, 2, 0)).reshape(width, -1), bands[1], 0.0, 1.0)
    return np.ascontiguousarray(columns.T).reshape(channels, len(rows), -1)


def _shrink_rows(image: NDArray[Any], bands: Bands, offset: float, scale: float) -> Singles:
    (height, width), (start, step, count) = image.shape, bands
    pixels = as_pixels(image, offset, scale)
    line, out = np.empty(width + LANES, np.float32), np.zeros((count, width), np.float32)
    for top, bottom in row_slices(0, height, width + 50):
        shrink_rows(pixels, top, bottom, float(start), step, line, out)
    return out


class Flow:
    """Edge-preserving smoothing of planes of one shape. Each call of `run` starts from the last one's flow.

    `down` and `across` limit the links from each cell to the next row and column.
    """

    def __init__(self, shape: tuple[int, ...], down: Singles | float, across: Singles | float) -> None:
        self._shape, skip, cells = shape, diffusion.margin(shape[1]), math.prod(shape)
        self._cells = slice(skip, skip + cells)
        self._limits, self._flow, self._ahead, self._planes = np.zeros(
            (4, 2, 2 * skip + cells + -cells % LANES), np.float32
        )
        self._grid(self._limits[0])[:-1], self._grid(self._limits[1])[:, :-1] = down, across

    def _grid(self, plane: Singles) -> Singles:
        return plane[self._cells].reshape(self._shape)

    def stop(self) -> None:
        self._flow[:] = 0

    def run(self, plane: NDArray[Any], steps: int, diffuse: bool = False) -> Singles:
        """The result is a view, which the next call overwrites."""
        source, out = self._planes
        self._grid(source)[:], self._ahead[:] = plane, self._flow
        limits, flow, ahead = self._limits.ravel(), self._flow.ravel(), self._ahead.ravel()
        for first, end in row_slices(0, steps, plane.size):
            diffusion.flow_steps(source, self._shape[1], limits, diffuse, first, end, flow, ahead, out)
        return self._grid(out)


def denoised(plane: Singles, method: str, noise: float) -> Singles:
    is_diffusion = method == "diffusion"
    limit = noise * (0.7 if is_diffusion else 1.0)
    # Total variation is by then about as near the clean image as it gets.
    steps, out = 40 if is_diffusion else 20, np.empty_like(plane)
    # Tiles stay in the cache. A step reaches one cell, so with that much margin they give the same result.
    for rows, columns in itertools.product(*(_tiles(size, steps) for size in plane.shape)):
        tile = plane[rows[0], columns[0]]
        out[rows[1], columns[1]] = Flow(tile.shape, limit, limit).run(tile, steps, is_diffusion)[rows[2], columns[2]]
    return out


def _tiles(size: int, margin: int) -> Iterator[tuple[slice, slice, slice]]:
    """What each reads, what it writes, and where that lies in what it reads."""
    for first, end in itertools.pairwise(np.linspace(0, size, -(-size // _TILE) + 1).astype(int).tolist()):
        before = min(margin, first)
        yield slice(first - before, end + margin), slice(first, end), slice(before, before + end - first)
