"""The E-step summed over every pixel."""

import numpy as np

from fastsnake.reference import Floats


def separable_moments(
    density: Floats, offsets: list[Floats], factors: list[Floats], outlier: float, with_energy: bool
) -> tuple[Floats, float]:
    """The E-step when g[m, row, column] = factors[0][m, row] * factors[1][m, column]: matrix products."""
    down, across = factors
    denominator = down.T @ across + outlier
    ratio = density / denominator
    by_column, by_row = (down @ ratio) * across, (across @ ratio.T) * down
    moments = np.array([np.vecdot(by_row, offsets[0]), np.vecdot(by_column, offsets[1]), by_row.sum(axis=1)])
    return moments, -float(np.vdot(density, np.log(denominator / outlier))) if with_energy else 0.0


def exact_moments(
    density: Floats, points: Floats, sigma: float, outlier: float, with_energy: bool = False
) -> tuple[Floats, float]:
    """Per point, the pull Σ p F (x - y) along both axes and the mass Σ p F; and -Σ F log(1 + Σ g / outlier)."""
    offsets = [np.arange(size) - position[:, None] for size, position in zip(density.shape, points, strict=True)]
    # The floor changes nothing above 1e-43, and spares this baseline the cost of subnormal numbers.
    factors = [np.exp(np.maximum(offset * offset * (-0.5 / sigma**2), -100)) for offset in offsets]
    return separable_moments(density, offsets, factors, outlier, with_energy)
