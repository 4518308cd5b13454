"""Pull-push interpolation."""

import numpy as np

from fastsnake.reference import Floats


def pull(fine: Floats) -> Floats:
    even = np.pad(fine, [(0, size % 2) for size in fine.shape], mode="edge")
    return even.reshape(2, even.shape[1] // 2, 2, -1, 2).mean((2, 4))


def push(coarse: Floats, fine: Floats, trusted: float) -> Floats:
    sums, shares = fine
    for axis, size in enumerate(sums.shape):
        places, cells = np.arange(size) / 2 - 0.25, np.arange(coarse.shape[axis])
        coarse = np.stack([np.interp(places, cells, line) for line in np.moveaxis(coarse, axis, -1)], 1 - axis)
    lacking = np.maximum(trusted - shares, 0)
    return (sums + lacking * coarse) / (shares + lacking)
