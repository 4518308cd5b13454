"""The borders of a mask's pieces."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats
from fastsnake.reference.trace import SIDES, flood


def follow_borders(mask: NDArray[np.bool_]) -> list[Floats]:
    """For each piece, from the top: the middles of the sides between it and the rest, (n, 2) and sorted."""
    left, pieces = np.pad(mask, 1), list[Floats]()
    while left.any():
        piece = flood(left, tuple(np.argwhere(left)[0]), SIDES)
        middles = [np.argwhere(piece & ~np.roll(piece, move, (0, 1))) - 1 - np.divide(move, 2) for move in SIDES]
        pieces.append(np.unique(np.concatenate(middles, dtype=float), axis=0))
        left &= ~piece
    return pieces
