"""Whether a ring crosses itself."""

import numpy as np

from fastsnake.reference import Floats


def is_simple(points: Floats) -> bool:
    """For points of which no three lie on a line."""
    starts = points[0] + 1j * points[1]
    ends = np.roll(starts, -1)
    before, after = (((ends - starts).conj()[:, None] * (each - starts[:, None])).imag for each in (starts, ends))
    straddles = before * after < -1e-20
    return not (straddles & straddles.T).any()
