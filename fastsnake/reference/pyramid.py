"""The mass-preserving pyramid."""

import numpy as np

from fastsnake.reference import Floats


def _pooling_matrix(size: int) -> Floats:
    """Each input is shared among its three nearest cells with weight 1, no shift and variance 1."""
    cells = (size + 1) // 2 + 2
    distance = np.abs((np.arange(size) - (size - 1) / 2) / 2 + (cells - 1) / 2 - np.arange(cells)[:, None])
    return np.where(distance < 0.5, 0.75 - distance**2, 0.5 * np.maximum(1.5 - distance, 0) ** 2)


def pool_rows(density: Floats) -> Floats:
    """The next level."""
    return _pooling_matrix(density.shape[0]) @ density @ _pooling_matrix(density.shape[1]).T
