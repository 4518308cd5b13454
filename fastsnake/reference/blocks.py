"""The exact E-step and the fast Gauss transform."""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermevander

from fastsnake.reference import Floats
from fastsnake.reference.exact import exact_moments, separable_moments


def block_moments(
    density: Floats, points: Floats, sigma: float, outlier: float, transform: bool, with_energy: bool = False
) -> tuple[Floats, float]:
    side, order = min(int(math.sqrt(2) * sigma), 64), 12
    if not transform or side <= order:
        return exact_moments(density, points, sigma, outlier, with_energy)
    offsets, factors = [], []
    for size, position in zip(density.shape, points, strict=True):
        pixels = np.arange(size)
        centres = pixels // side * side + (side - 1) / 2
        source, target = (position[:, None] - centres) / sigma, (pixels - centres) / sigma
        powers = np.vander(target, order, increasing=True) / [math.factorial(power) for power in range(order)]
        factors.append(np.exp(-(source**2) / 2) * (hermevander(source, order - 1) * powers).sum(axis=2))
        offsets.append(pixels - position[:, None])
    return separable_moments(density, offsets, factors, outlier, with_energy)
