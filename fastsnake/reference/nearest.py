"""The E-step truncated to each point's nearest cells of a pyramid level."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.exact import separable_moments
from fastsnake.reference.pyramid import pool_rows


def nearest_moments(
    density: Floats, points: Floats, sigma: float, outlier: float, with_energy: bool = False, floor: float = 0.0
) -> tuple[Floats, float]:
    cells, cell_size = density, 1
    while sigma >= 1.7 * cell_size:
        cells, cell_size = pool_rows(cells), 2 * cell_size
    variance = sigma**2 - 0.5 * (cell_size**2 - 1) / 3
    offsets = [
        (np.arange(count) - (count - 1) / 2) * cell_size + (size - 1) / 2 - position[:, None]
        for count, size, position in zip(cells.shape, density.shape, points, strict=True)
    ]
    factors = [np.exp(-(offset**2) / (2 * variance)) * (np.abs(offset) < 6 * cell_size) for offset in offsets]
    above_floor = np.maximum(cells - floor * cell_size**2, 0)
    moments, energy = separable_moments(above_floor, offsets, factors, outlier * variance / sigma**2, with_energy)
    moments[:2] *= sigma**2 / variance
    return moments, energy
