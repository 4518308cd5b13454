"""Pentadiagonal systems as dense matrices."""

import numpy as np

from fastsnake.reference import Floats


def to_dense(bands: Floats, cyclic: bool) -> Floats:
    n = bands.shape[1]
    matrix, columns = np.zeros((n, n)), np.arange(n)
    for offset, band in enumerate(bands, start=-2):
        rows = columns + offset
        kept = cyclic | ((rows >= 0) & (rows < n))
        matrix[rows[kept] % n, columns[kept]] += band[kept]
    return matrix


def fill_stiffness(tension: Floats, rigidity: Floats) -> Floats:
    """Dense."""
    sides = np.roll(np.eye(len(tension)), 1, 1) - np.eye(len(tension))
    bends = sides - np.roll(sides, 1, 0)
    return sides.T * tension @ sides + bends.T * rigidity @ bends


def solve(bands: Floats, cyclic: bool, rhs: Floats) -> Floats:
    """Also the reference for the pivoted kernels."""
    return np.linalg.solve(to_dense(bands, cyclic), rhs).astype(np.float64)


def multiply(bands: Floats, cyclic: bool, x: Floats) -> Floats:
    return to_dense(bands, cyclic) @ x


def is_solution(bands: Floats, cyclic: bool, rhs: Floats, x: Floats) -> bool:
    reach = to_dense(np.abs(bands), cyclic).sum(axis=1) * np.abs(x).max()
    fits = np.abs(multiply(bands, cyclic, x) - rhs) <= 1e-14 * reach
    return bool(fits.all() and reach.max() <= 1e7 * np.abs(rhs).max() < np.inf and (reach <= 1e7 * np.abs(rhs)).any())
