"""The moments of what lies within an odd number of rings."""

import itertools

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.geometry.moments import ring_moments


def even_odd_moments(rings: list[Floats], origin: tuple[float, float]) -> Floats:
    """Between columns at which sides begin, end or cross, every other gap between sides is a trapezoid of the shape."""
    starts, ends = np.hstack(rings), np.hstack([np.roll(ring, -1, 1) for ring in rings])
    starts, ends = (each[:, starts[1] != ends[1]] for each in (starts, ends))
    slopes = (ends[0] - starts[0]) / (ends[1] - starts[1])
    heights = starts[0] - slopes * starts[1]
    with np.errstate(all="ignore"):
        crossings = (heights - heights[:, None]) / (slopes[:, None] - slopes)
    total = np.zeros(6)
    for left, right in itertools.pairwise(np.unique([*starts[1], *ends[1], *crossings[np.isfinite(crossings)]])):
        is_met = (np.minimum(starts[1], ends[1]) <= left) & (np.maximum(starts[1], ends[1]) >= right)
        lefts, rights = (np.sort((heights + slopes * column)[is_met]) for column in (left, right))
        for top in range(0, len(lefts), 2):
            corners = [[lefts[top], lefts[top + 1], rights[top + 1], rights[top]], [left, left, right, right]]
            total += ring_moments(np.array(corners), origin)
    return total
