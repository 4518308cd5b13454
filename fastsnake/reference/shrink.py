"""Means over bands of rows."""

import numpy as np

from fastsnake.reference import Floats


def shrink_rows(image: Floats, start: float, step: float, count: int) -> Floats:
    edges, rows = start + step * np.arange(count + 1)[:, None], np.arange(len(image))
    overlaps = np.minimum(edges[1:], rows + 1) - np.maximum(edges[:-1], rows)
    return overlaps.clip(min=0) / step @ image
