"""A curve's length, and the moments of what it encloses."""

import numpy as np

from fastsnake.reference import Floats


def transposed_bounds(points: Floats) -> tuple[Floats, Floats]:
    return points.T, np.concatenate([points.min(0), points.max(0)])


def ring_moments(points: Floats, origin: tuple[float, float]) -> Floats:
    """Over the triangles that the sides make with the origin, by their sides' middles, which is exact."""
    first = points - np.array(origin)[:, None]
    second = np.roll(first, -1, 1)
    areas = (first[0] * second[1] - first[1] * second[0]) / 2
    rows, columns = np.stack([first, second, first + second], 1) / 2
    return np.array([each.mean(0) @ areas for each in (rows**0, rows, columns, rows**2, rows * columns, columns**2)])


def length_moments(points: Floats, closed: bool, height: float, width: float) -> Floats:
    path = np.hstack([points, points[:, :closed]])
    sides = np.hypot(*np.diff(path) * [[height], [width]])
    return np.array([sides.sum(), *np.average(path[:, 1:] + path[:, :-1], 1, sides) / 2])
