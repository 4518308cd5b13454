"""Blur and gradient."""

import numpy as np

from fastsnake.reference import Floats


def edge_rows(image: Floats, blur: float) -> Floats:
    """|∇(G * image)|² of one channel, by central differences, with borders repeated."""
    radius = round(4 * blur)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / blur) ** 2) if radius else np.ones(1)
    for _ in range(2):
        padded = np.pad(image, ((radius, radius), (0, 0)), mode="edge")
        image = (
            np.sum([tap * padded[shift : shift + len(image)] for shift, tap in enumerate(taps)], axis=0).T / taps.sum()
        )
    strength: Floats = np.square(np.gradient(np.pad(image, 1, mode="edge"))).sum(axis=0)[1:-1, 1:-1]
    return strength
