"""A curve's length, and the moments of what it encloses."""

import numpy as np

from fastsnake.reference import Floats


def moments(points: Floats, closed: bool, height: float, width: float) -> Floats:
    """Over the triangles that the sides make with the first point, by their sides' middles, which is exact."""
    path = (np.hstack([points, points[:, :closed]]) - points[:, :1]) * [[height], [width]]
    first, second = path[:, :-1], path[:, 1:]
    sides, areas = np.hypot(*(second - first)), (first[0] * second[1] - first[1] * second[0]) / 2
    rows, columns = np.stack([first, second, first + second], 1) / 2
    inside = [each.mean(0) @ areas for each in (rows**0, rows, columns, rows**2, rows * columns, columns**2)]
    return np.array([sides.sum(), rows[2] @ sides, columns[2] @ sides, *inside])
