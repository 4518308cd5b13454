"""What a coarse look at a map tells: its background, where to start, and whether a contour found anything."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.pixels import Pixels
from fastsnake.kernels.pyramid import Pyramid, pooling_variance, to_cell

_CELLS = 16
_POWERS = np.vander(np.arange(2 * _CELLS + 8) - _CELLS, 4, increasing=True).astype(np.float64)
_RING = np.exp(2j * np.pi * np.arange(32) / 32)
# Just over what a contour gains by threading the peaks of pure noise: in standard deviations of the
# map, and in distances from its median to its upper quartile.
_LEAST_DEVIATIONS, _LEAST_QUARTILES = 2.5, 4


class Background(NamedTuple):
    """In the map's units."""

    floor: float  # the background's level
    spread: float  # its noise; a mean over k x k pixels has 1 / k of this
    variance: float  # of the coarse cells, object included


def _coarse_level(pyramid: Pyramid, cells: int) -> int:
    """The level with this many to twice as many cells along the map's longer side."""
    return max((max(pyramid.source.height, pyramid.source.width) // cells).bit_length() - 1, 1)


def _cells(pyramid: Pyramid, level: int) -> Singles:
    height, width, first = pyramid.levels[level].tolist()
    return pyramid.cells[first : first + height * width].reshape(height, width)


def _variance(values: Floats) -> float:
    centred = values - values.sum() / values.size
    return float(np.vdot(centred, centred)) / values.size  # a fifth of the time of `values.var()`


def survey_background(pyramid: Pyramid) -> Background:
    level = _coarse_level(pyramid, 2 * _CELLS)
    cells = _cells(pyramid, level)
    # Cells near the edge are only partly covered by the map.
    rows, columns = (
        min(math.ceil((count - size / 2**level) / 2 + 1), (count - 1) // 2)
        for count, size in zip(cells.shape, (pyramid.source.height, pyramid.source.width), strict=True)
    )
    inner = cells[rows : len(cells) - rows, columns : cells.shape[1] - columns]
    ordered = np.sort(inner, axis=None) * np.float64(0.25**level)
    # For noise, these lie two, one and no standard deviations below the mean. An object that fills the
    # frame lifts the median, but leaves the other two on the background.
    lowest, low, median = (float(ordered[(len(ordered) - 1) // part]) for part in (44, 6, 2))
    deviation = min(median - low, 1.5 * (low - lowest))
    return Background(low + deviation, deviation * 2**level, _variance(ordered))


def first_ring(pyramid: Pyramid, background: Background) -> Floats:
    """(2, n) points on the ellipse with the centroid and covariance of what stands above the background."""
    sizes = pyramid.source.height, pyramid.source.width
    level = _coarse_level(pyramid, _CELLS)
    cells = window = _cells(pyramid, level)
    corner = [0, 0]
    while True:
        floor, peak = background.floor * 4**level, float(window.max())
        threshold = min(floor + background.spread * 2**level, 0.5 * (floor + peak), 0.999999 * peak)
        centre, variance, stretch, skew = _moments(np.maximum(window - threshold, 0))
        row, column = (
            (offset + first - (count - 1) / 2) * 2**level + (size - 1) / 2
            for offset, first, count, size in zip((centre.real, centre.imag), corner, cells.shape, sizes, strict=True)
        )
        if variance > 4 or level == 1:
            break
        # The object spans too few cells to measure. Look closer.
        level -= 1
        cells = _cells(pyramid, level)
        middle = [to_cell(*axis, level) for axis in zip((row, column), sizes, cells.shape, strict=True)]
        corner = [max(math.ceil(cell - _CELLS), 0) for cell in middle]
        window = cells[corner[0] : math.floor(middle[0] + _CELLS) + 1, corner[1] : math.floor(middle[1] + _CELLS) + 1]

    own = variance - 2 * pooling_variance(level)
    major, minor = (max(math.sqrt(max(own + sign * abs(stretch), 0)) * 2**level, 1) for sign in (1, -1))
    axis = cmath.exp(0.5j * cmath.phase(stretch)) if abs(stretch) > 2e-5 * variance else 1
    # The first point faces the way the mass leans, so that it follows the map through flips and turns.
    circle = _RING * (skew / abs(skew) / axis) if abs(skew) > 2e-5 * variance**1.5 else _RING
    ring = (major * circle.real + 1j * minor * circle.imag) * axis
    return np.array([ring.real + row, ring.imag + column])


def _moments(weights: Singles) -> tuple[complex, float, complex, complex]:
    """With z = row + i column: the mean of z, and about it the means of |z|², z² and |z|² z."""
    raw = _POWERS[: len(weights)].T @ weights @ _POWERS[: weights.shape[1]]
    mean = (raw / raw[0, 0]).tolist()
    centre, square = complex(mean[1][0], mean[0][1]), complex(mean[2][0] - mean[0][2], 2 * mean[1][1])
    variance = max(mean[2][0] + mean[0][2] - abs(centre) ** 2, 0.0)
    cube = complex(mean[3][0] + mean[1][2], mean[2][1] + mean[0][3])
    skew = cube - 2 * variance * centre - square * centre.conjugate()
    return centre + complex(_CELLS, _CELLS), variance, square - centre**2, skew


def stands_out(density: NDArray[Any], source: Pixels, background: Background, points: Floats) -> bool:
    """Whether the map is stronger along the points than its fine-grained noise could make it."""
    rows, columns = (points + 0.499).astype(np.intp)
    along, everywhere = (
        (sample - np.float64(source.offset)) * source.scale
        for sample in (density[rows, columns], density[:: source.height // 24 + 1, :: source.width // 24 + 1])
    )
    noise = math.sqrt(max(_variance(everywhere) - background.variance, 0))
    if along.sum() / along.size - everywhere.sum() / everywhere.size > _LEAST_DEVIATIONS * noise:
        return True
    # Thin ridges that crowd the frame pass for noise above, but leave the quartiles alone.
    median, upper = np.quantile(everywhere, (0.5, 0.75))
    return bool(np.median(along) - median > _LEAST_QUARTILES * (upper - median))
