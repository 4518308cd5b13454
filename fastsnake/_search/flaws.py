"""Take two faults of cameras out of a view, as either would outweigh the object: hot pixels and uneven lighting."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._planes import Bands, shrink
from fastsnake.kernels.compiler import Singles

_FREAK = 2.0  # ranges of the other cells beyond them
_LIGHTING_SHARE = 0.93  # of the coarse variance; a disk in a frame leaves a quadratic under 0.8


def mend_hot_pixels(cells: Singles, image: NDArray[Any], bands: Sequence[Bands], offset: float, scale: float) -> None:
    """Read again, without lone pixels, the rows that hold a freak cell. A small object is many pixels, and stays."""
    usual = np.sort(cells[:, 1::3, 1::3].reshape(len(cells), -1))
    low, high = usual[:, usual.shape[1] // 40, None, None], usual[:, -1 - usual.shape[1] // 40, None, None]
    is_freak = np.abs(cells - (low + high) / 2) > (_FREAK + 0.5) * (high - low)
    if not is_freak.any():
        return
    start, step, _ = bands[0]
    for row in np.flatnonzero(is_freak.any((0, 2))).tolist():
        first = max(math.floor(start + row * step) - 1, 0)
        strip = _despeckled(image[first : math.ceil(start + (row + 1) * step) + 1])
        cells[:, row] = shrink(strip, [(start + row * step - first, step, 1), bands[1]], offset, scale)[:, 0]


def _despeckled(image: NDArray[Any]) -> NDArray[Any]:
    """Each pixel clipped to the range of its eight neighbours."""
    padded, limits = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="reflect"), []
    for pick in np.minimum, np.maximum:
        beside = pick(padded[:, :-2], padded[:, 2:])
        across = pick(beside, padded[:, 1:-1])
        limits.append(pick(beside[1:-1], pick(across[:-2], across[2:])))
    return np.minimum(np.maximum(image, limits[0]), limits[1])


@functools.lru_cache(64)
def _polynomials(size: int) -> Singles:
    """(3, size), orthonormal, of degree 0, 1 and 2."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, size), 3, increasing=True))[0].T.astype(np.float32, order="C")


def level(cells: Singles, step: float) -> None:
    """Subtract a quadratic ramp or vignette, if that is nearly all there is to see from afar.

    Rows of cells are `step` pixels apart.
    """
    down, across = _polynomials(cells.shape[1]), _polynomials(cells.shape[2])
    weights = down @ cells @ across.T
    centred = cells - cells.sum((1, 2), keepdims=True) / cells[0].size
    weights[:, 0, 0] = 0
    # Noise drops out of the products of cells that lie apart, but for the error of their mean.
    lag = min(math.ceil(1 / step) + 1, cells.shape[1] // 2)
    coarse = (
        float(np.einsum("aij,aij->", centred[:, lag:], centred[:, :-lag])) * cells.shape[1] / (cells.shape[1] - lag)
    )
    error = float(np.einsum("aij,aij->", centred, centred)) / math.sqrt(cells.size * min(step, 1) ** 2)
    if float(np.square(weights).sum()) > _LIGHTING_SHARE * max(coarse - 2 * error, 0.6 * coarse):
        cells -= down.T @ weights @ across
