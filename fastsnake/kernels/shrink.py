"""Change the number of an image's rows, by area."""

import math

import numpy as np

from fastsnake.kernels.compiler import Singles, kernel
from fastsnake.kernels.pixels import Pixels, read_row


@kernel
def shrink_rows(pixels: Pixels, top: int, bottom: int, start: float, step: float, line: Singles, out: Singles) -> None:
    """Add rows `top` to `bottom` into `out`, whose rows are the means of bands `step` high, from `start` down.

    `line` holds a row and LANES more.
    """
    for row in range(top, bottom):
        read_row(pixels, row, line, 0)
        low, high = (row - start) / step, (row + 1 - start) / step
        for band in range(max(math.floor(low), 0), min(math.ceil(high), len(out))):
            share = np.float32(min(high, band + 1.0) - max(low, band + 0.0))
            for column in range(pixels.width):
                out[band, column] += share * line[column]
