"""Let outlines vote on which cells are inside."""

import numpy as np

from fastsnake.kernels.compiler import Bytes, Floats, Singles, kernel
from fastsnake.kernels.raster import fill_rows, mark_crossings


@kernel
def add_votes(outlines: Floats, weights: Singles, mask: Bytes, votes: Singles) -> None:
    """Add each weight to the cells inside its outline, of (k, 2, n). `mask` is zero, and is left so."""
    for index in range(len(outlines)):
        top, bottom, left, right = mark_crossings(outlines[index], mask)
        fill_rows(mask, top + 1, bottom, left, right)
        weight = weights[index]
        for row in range(top, bottom):
            inside, total = mask[row], votes[row]
            for column in range(inside.size):
                total[column] += weight * np.float32(inside[column])
            for column in range(inside.size):
                inside[column] = 0
