"""Polygon to mask."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats


def fill(points: Floats, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """What `mark_crossings` and `fill_rows` do together: a pixel is inside if an odd number of sides pass above it."""
    rows, columns = np.arange(shape[0])[:, None], np.arange(shape[1])
    inside = np.zeros(shape, bool)
    for side in zip(points.T, np.roll(points, -1, axis=1).T, strict=True):
        left, right = sorted(side, key=lambda point: point[1])
        under = (left[1] <= columns) & (columns < right[1])
        if under.any():
            inside[:, under] ^= rows >= left[0] + (columns[under] - left[1]) * (
                (right[0] - left[0]) / (right[1] - left[1])
            )
    return inside
