"""The paper's truncated E-step: each point sees the `side` x `side` nearest pixels of the map itself."""

import math

from fastsnake.kernels.compiler import Floats, helper, kernel


@helper
def _factors(position: float, size: int, side: int, sigma: float, out: Floats) -> tuple[int, int]:
    """The window's first pixel along one axis, and how many of its pixels lie in the map."""
    first = math.ceil(position - side / 2)
    first, end = max(first, 0), min(first + side, size)
    for index in range(end - first):
        out[index] = math.exp(max(-0.5 * ((first + index - position) / sigma) ** 2, -100.0))
    return first, max(end - first, 0)


@kernel
def window_moments(
    density: Floats, points: Floats, sigma: float, outlier: float, sums: Floats, factors: Floats, moments: Floats
) -> None:
    """As `nearest_moments`. `sums` has the map's shape, and is zero before and after; `factors` is (2, side)."""
    side, down, across = factors.shape[1], factors[0], factors[1]
    for stage in range(3):  # add up the denominators, gather, and clear
        for point in range(points.shape[1]):
            top, rows = _factors(points[0, point], density.shape[0], side, sigma, down)
            left, columns = _factors(points[1, point], density.shape[1], side, sigma, across)
            downward = rightward = mass = 0.0
            for row in range(rows):
                values, totals = density[top + row, left : left + columns], sums[top + row, left : left + columns]
                if stage != 1:
                    for column in range(columns):
                        totals[column] = totals[column] + down[row] * across[column] if stage == 0 else 0.0
                    continue
                for column in range(columns):
                    share = values[column] * down[row] * across[column] / (totals[column] + outlier)
                    downward += share * (top + row - points[0, point])
                    rightward += share * (left + column - points[1, point])
                    mass += share
            if stage == 1:
                moments[0, point], moments[1, point], moments[2, point] = downward, rightward, mass
