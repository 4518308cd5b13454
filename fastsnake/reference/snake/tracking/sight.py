import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.planes import blur


def look(image: Floats, top: int, left: int, cell: int, height: int, width: int) -> Floats:
    """A cell is the mean of up to 4 x 4 of its pixels. One that a side of the frame cuts takes that side's column."""
    samples = min(cell, 4)
    offsets = (2 * np.arange(samples) + 1) * cell // (2 * samples)
    rows = (top + cell * np.arange(height)[:, None] + offsets).clip(0, len(image) - 1)
    firsts = left + cell * np.arange(width)[:, None]
    columns = np.where(firsts < 0, 0, np.where(firsts + cell > image.shape[1], -1, firsts + offsets))
    cells = image[rows].mean(1)[:, columns].mean(2)
    return np.array([blur(plane, 0.8, 2) for plane in cells.transpose(2, 0, 1)])


def value_at(planes: Floats, places: Floats) -> tuple[Floats, Floats, Floats]:
    """Bilinear at (2, ...) cells, with the slopes."""
    row, column = (axis.clip(0, size - 1.001) for axis, size in zip(places, planes.shape[1:], strict=True))
    top, left, down, across = row.astype(int), column.astype(int), row % 1, column % 1
    a, b, c, d = (planes[:, top + rows, left + columns] for rows, columns in np.ndindex(2, 2))
    upper, lower = a + (b - a) * across, c + (d - c) * across
    return upper + (lower - upper) * down, lower - upper, (b - a) * (1 - down) + (d - c) * down


def sample_profiles(planes: Floats, points: Floats, steps: Floats, reach: int) -> Floats:
    offsets = np.arange(32) - 16
    return value_at(planes, points[..., None] + steps[..., None] * offsets)[0] * (np.abs(offsets) <= reach)
