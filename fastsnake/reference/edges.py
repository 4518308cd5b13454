"""Blur and gradient."""

import numpy as np

from fastsnake.reference import Floats, planes


def edge_rows(image: Floats, blur: float) -> Floats:
    """|∇(G * image)|² of one channel, by central differences, with borders repeated."""
    padded = np.pad(planes.blur(image, blur, 4), 1, mode="edge")
    strength: Floats = np.square(np.gradient(padded)).sum(axis=0)[1:-1, 1:-1]
    return strength
