"""How far cells lie from a polygon."""

import numpy as np

from fastsnake.reference import Floats


def fill_distances(points: Floats, shape: tuple[int, int]) -> Floats:
    """What `mark_distances` and `spread_distances` do together."""
    starts = points[0] + 1j * points[1]
    sides, (rows, columns) = np.roll(starts, -1) - starts, np.indices(shape)
    offsets = (rows + 1j * columns)[..., None] - starts
    exact = np.abs(offsets - sides * ((offsets * sides.conj()).real / (np.abs(sides) ** 2 + 1e-30)).clip(0, 1)).min(2)
    down, across = (np.abs(axis[..., None] - axis[exact < 1.5]) for axis in (rows, columns))
    walks = np.maximum(down, across) + (np.sqrt(2) - 1) * np.minimum(down, across)
    return np.where(exact < 1.5, exact, (walks + exact[exact < 1.5]).min(2))
