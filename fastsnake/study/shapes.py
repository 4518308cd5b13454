"""Generated outlines with known masks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake.contour import as_drawn
from fastsnake.kernels import curves
from fastsnake.kernels.compiler import Floats, Singles

KINDS = ("u", "star", "blob")

_U = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, 0.35), (0.3, 0.35), (0.3, -0.35), (-1, -0.35)])


def u_outline(size: int = 150) -> Floats:
    """An upright U that spans two thirds of a square frame, as (n, 2) points."""
    return _U * size / 3 + (size - 1) / 2 + (0.2, 0.3)


def random_outline(kind: str, rng: np.random.Generator, size: int = 150) -> Floats:
    """A U, star or blob of random size, place and rotation."""
    angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    if kind == "u":
        unit = _U @ (1, 1j) / np.sqrt(2)
    elif kind == "star":
        unit = (1 + rng.uniform(0.15, 0.4) * np.cos(rng.integers(3, 8) * angle)) * np.exp(1j * angle)
    else:
        waves = sum(rng.normal(0, 0.3 / k) * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 7))
        unit = np.exp(waves + 1j * angle)
    radius = rng.uniform(0.2, 0.46) * size
    centre = rng.uniform(radius + 2, size - radius - 3, 2)
    turned = unit / np.abs(unit).max() * radius * np.exp(1j * rng.uniform(0, 7))
    return np.column_stack([turned.real, turned.imag]) + centre


def filled(outline: Floats, shape: tuple[int, ...] = (150, 150)) -> NDArray[np.bool_]:
    return as_drawn([outline], shape).mask()


def coverage(outline: Floats, shape: tuple[int, ...], samples: int = 4) -> Floats:
    """The share of each pixel that an outline covers."""
    fine = filled((outline + 0.5) * samples - 0.5, (shape[0] * samples, shape[1] * samples))
    return fine.reshape(shape[0], samples, shape[1], samples).mean((1, 3))


def resampled(outline: Floats, count: int) -> Floats:
    curves.resample(outline.T.astype(np.float64, order="C"), out := np.empty((2, count)))
    return out.T.copy()


def _stroke(points: Floats, size: int) -> Singles:
    """A one-pixel, anti-aliased line through closely spaced points."""
    canvas = np.zeros((size, size), np.float32)
    for corner in np.ndindex(2, 2):
        pixel = np.floor(points).astype(int) + corner
        np.add.at(canvas, tuple(pixel.T), np.prod(1 - np.abs(points - pixel), axis=1))
    return canvas


def draw(
    outline: Floats, size: int = 150, rng: Any = None, gaps: int = 0, lines: int = 0, noise: float = 0.0
) -> Singles:
    """The outline as a float32 map with peak 1, with 6 px gaps, stray lines and clipped Gaussian noise."""
    per_pixel = 4
    length = np.linalg.norm(outline - np.roll(outline, 1, axis=0), axis=1).sum()
    points = resampled(outline, int(length * per_pixel))
    for _ in range(gaps):
        points = np.roll(points, rng.integers(len(points)), axis=0)[6 * per_pixel :]
    canvas = _stroke(points, size)
    for _ in range(lines):
        start, end = rng.uniform(0, size - 2, (2, 2))
        line = np.linspace(start, end, int(np.linalg.norm(end - start) * per_pixel))
        canvas = np.maximum(canvas, _stroke(line, size))
    canvas = np.minimum(canvas / per_pixel, 1)
    if noise:
        canvas = np.maximum(canvas + rng.normal(0, noise, canvas.shape).astype(np.float32), 0)
    return canvas
