"""What a coarse look at a map tells: its background level, and where to start."""

import cmath
import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.pyramid import Pyramid, pooling_variance, to_cell

# The survey looks at the level with this many to twice as many cells along the map's longer side.
_CELLS = 16
_POWERS = np.vander(np.arange(2 * _CELLS + 8) - _CELLS, 4, increasing=True).astype(np.float64)
_RING = np.exp(2j * np.pi * np.arange(32) / 32)


def _coarse_level(pyramid: Pyramid) -> int:
    return max((max(pyramid.source.height, pyramid.source.width) // _CELLS).bit_length() - 1, 1)


def _cells(pyramid: Pyramid, level: int) -> Singles:
    height, width, first = pyramid.levels[level].tolist()
    return pyramid.cells[first : first + height * width].reshape(height, width)


def background(pyramid: Pyramid) -> tuple[float, float]:
    """The median of the coarse cells and their spread below it, per pixel."""
    level = _coarse_level(pyramid)
    cells = _cells(pyramid, level)
    # Cells near the edge are only partly covered by the map.
    rows, columns = (
        min(math.ceil((count - size / 2**level) / 2 + 1), (count - 1) // 2)
        for count, size in zip(cells.shape, (pyramid.source.height, pyramid.source.width), strict=True)
    )
    ordered = np.sort(cells[rows : len(cells) - rows, columns : cells.shape[1] - columns], axis=None)
    median, low = float(ordered[(len(ordered) - 1) // 2]), float(ordered[len(ordered) // 6])
    return median / 4**level, (median - low) / 4**level


def first_ring(pyramid: Pyramid, floor: float, spread: float) -> Floats:
    """(2, n) points on the ellipse with the centroid and covariance of what stands above the background."""
    sizes = pyramid.source.height, pyramid.source.width
    level = _coarse_level(pyramid)
    cells, corner = _cells(pyramid, level), [0, 0]
    while True:
        whole = _cells(pyramid, level).shape
        threshold = min((floor + spread) * 4**level, 0.5 * (floor * 4**level + float(cells.max())))
        centre, variance, stretch, skew = _moments(
            np.maximum(cells - threshold, 0) if threshold < cells.max() else cells
        )
        row, column = (
            (offset + first - (count - 1) / 2) * 2**level + (size - 1) / 2
            for offset, first, count, size in zip((centre.real, centre.imag), corner, whole, sizes, strict=True)
        )
        if variance > 4 or level == 1:
            break
        # The object spans too few cells to measure. Look closer, where noise is twice as strong.
        level, spread = level - 1, 2 * spread
        cells = _cells(pyramid, level)
        middle = [to_cell(*axis, level) for axis in zip((row, column), sizes, cells.shape, strict=True)]
        corner = [max(math.ceil(cell - _CELLS), 0) for cell in middle]
        cells = cells[corner[0] : math.floor(middle[0] + _CELLS) + 1, corner[1] : math.floor(middle[1] + _CELLS) + 1]

    own = variance - 2 * pooling_variance(level)
    major, minor = (max(math.sqrt(max(own + sign * abs(stretch), 0)) * 2**level, 1) for sign in (1, -1))
    axis = cmath.exp(0.5j * cmath.phase(stretch)) if abs(stretch) > 1e-3 * variance else 1
    # The first point faces the way the mass leans, so that it follows the map through flips and turns.
    circle = _RING * (skew / abs(skew) / axis) if abs(skew) > 1e-3 * variance**1.5 else _RING
    ring = (major * circle.real + 1j * minor * circle.imag) * axis
    return np.array([ring.real + row, ring.imag + column])


def _moments(weights: Singles) -> tuple[complex, float, complex, complex]:
    """With z = row + i column: the mean of z, and about it the means of |z|², z² and |z|² z."""
    raw = _POWERS[: len(weights)].T @ weights @ _POWERS[: weights.shape[1]]
    mean = (raw / raw[0, 0]).tolist()
    centre, square = complex(mean[1][0], mean[0][1]), complex(mean[2][0] - mean[0][2], 2 * mean[1][1])
    variance = mean[2][0] + mean[0][2] - abs(centre) ** 2
    cube = complex(mean[3][0] + mean[1][2], mean[2][1] + mean[0][3])
    skew = cube - 2 * variance * centre - square * centre.conjugate()
    return centre + complex(_CELLS, _CELLS), variance, square - centre**2, skew
