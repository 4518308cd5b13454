"""Filters on planes."""

import numpy as np

from fastsnake.reference import Floats


def blur(plane: Floats, sigma: float, reach: float) -> Floats:
    """By a Gaussian cut off at `reach` σ, with borders repeated."""
    radius = round(reach * sigma)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2) if radius else np.ones(1)
    for _ in range(2):
        padded = np.pad(plane, ((radius, radius), (0, 0)), mode="edge")
        plane = (
            np.sum([tap * padded[shift : shift + len(plane)] for shift, tap in enumerate(taps)], axis=0).T / taps.sum()
        )
    return plane


def quantise(plane: Floats, low: float, high: float, levels: int, bins: Floats) -> Floats:
    return bins * levels + np.digitize(plane, np.linspace(low, high, levels + 1)[1:-1])
