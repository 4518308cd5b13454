"""The E-step truncated to each point's nearest pixels."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.exact import separable_moments


def window_moments(density: Floats, points: Floats, sigma: float, outlier: float, side: int) -> Floats:
    offsets = [np.arange(size) - position[:, None] for size, position in zip(density.shape, points, strict=True)]
    factors = [np.exp(-0.5 * (offset / sigma) ** 2) * (-side / 2 <= offset) * (offset < side / 2) for offset in offsets]
    return separable_moments(density, offsets, factors, outlier, False)[0]
