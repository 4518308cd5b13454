"""The fit of rigid shapes at each cell of a block."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.fields import Field, facing


def scan_shapes(levels: list[Field], cue: int, level: int, shapes: Floats, top: int, left: int) -> Floats:
    """(k, 8, 8), for one cue."""
    padded, block = np.pad(levels[level], 1), np.indices((8, 8))[..., None]
    fits = []
    for shape in shapes:
        cells = (
            block + (np.floor(shape / 2**level + 0.5).astype(int) + np.array([[top + 1], [left + 1]]))[:, None, None]
        )
        vectors = padded[cells[0].clip(0, len(padded) - 1), cells[1].clip(0, padded.shape[1] - 1)]
        fits.append(np.sqrt((vectors * facing(cue, shape)).real.clip(min=0)).sum(2))
    return np.array(fits)
