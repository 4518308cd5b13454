"""Weighted masks."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.raster import fill


def add_votes(outlines: Floats, weights: Floats, shape: tuple[int, int]) -> Floats:
    return np.tensordot(weights, [fill(outline, shape) for outline in outlines], 1)
