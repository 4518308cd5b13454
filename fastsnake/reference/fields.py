"""Oriented maps, as complex planes: row part + i column part. Cues are numbered as in the kernels."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats

Field = NDArray[np.complex128]


def finish_field(vectors: Field, half: Floats) -> list[Field]:
    """The four levels."""
    levels = [np.pad((vectors * np.abs(vectors) / (np.abs(vectors) ** 2 + half**2))[1:-1, 1:-1], 1)]
    for _ in range(3):
        levels.append(levels[-1].reshape(len(levels[-1]) // 2, 2, -1, 2).mean((1, 3)))
    return levels


def normals(points: Floats) -> Field:
    """Outward, if the polygon's area is positive."""
    ring = points[0] + 1j * points[1]
    chords = np.roll(ring, -1) - np.roll(ring, 1)
    return -1j * chords / np.abs(chords)


def facing(cue: int, points: Floats) -> Field:
    """A point sees the real part of a field times this."""
    return np.conj(normals(points) ** 2 if cue >= 2 else normals(points) * (-1 if cue < 0 else 1))
