"""The features of the whole image at once."""

from typing import NamedTuple

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.planes import blur

_BORDER = 12


class Planes(NamedTuple):
    channels: Floats
    features: Floats  # edge, termination and line
    cell: int

    def cells_at(self, points: Floats) -> Floats:
        """Looking stops two cells past the frame."""
        sizes = np.reshape(self.channels.shape[1:], (2,) + (1,) * (points.ndim - 1))
        return np.clip((points + 0.5) / self.cell - 0.5 + _BORDER, _BORDER - 2, sizes - _BORDER + 1)


def fill_patches(image: Floats, sigma: float, mix: Floats) -> Planes:
    """For (rows, columns, channels)."""
    cell = max(int(sigma + 0.3), 1)
    whole = np.pad(image, [(0, -side % cell) for side in image.shape[:2]] + [(0, 0)], "edge")
    cells = whole.reshape(len(whole) // cell, cell, -1, cell, image.shape[2]).mean((1, 3))
    rest = np.sqrt(sigma**2 - (cell**2 - 1) / 12) / cell
    smooth = np.array([blur(np.pad(plane, _BORDER, "edge"), rest, 2.5) for plane in cells.transpose(2, 0, 1)])
    down, across = np.gradient(smooth, axis=(1, 2))
    upright, level = (np.roll(smooth, 1, axis) + np.roll(smooth, -1, axis) - 2 * smooth for axis in (1, 2))
    square = down**2 + across**2
    bend = (upright * across**2 + level * down**2 - 2 * np.gradient(down, axis=2) * down * across) / (square + 1e-20)
    return Planes(smooth, np.array([square.sum(0), np.square(bend).sum(0), np.tensordot(mix, smooth, 1)]), cell)


def sample_rays(planes: Planes, origins: Floats, steps: Floats, samples: int) -> Floats:
    """(channels + 3, n, samples)"""
    places = planes.cells_at(origins[..., None] + steps[..., None] * (np.arange(samples) - samples // 2))
    layers, corner = np.concatenate([planes.channels, planes.features]), places.astype(int)
    total = np.zeros((len(layers), *places.shape[1:]))
    for offset in np.ndindex(2, 2):
        cells = corner + np.reshape(offset, (2, 1, 1))
        total += layers[:, cells[0], cells[1]] * (1 - np.abs(places - cells)).prod(0)
    return total
