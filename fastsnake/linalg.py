"""Pentadiagonal linear systems, open and cyclic."""

from __future__ import annotations  # keeps the signatures in help() short

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from fastsnake._inputs import as_floats, as_real, per_point, require_finite, whole_number
from fastsnake.kernels import pentadiagonal, pivoted
from fastsnake.kernels.compiler import Floats

__all__ = ["LinAlgError", "PentadiagonalSolver", "snake_bands", "solve_pentadiagonal"]

# Beyond this growth of a random right-hand side, fewer than three digits of an answer are right.
_CONDITION_LIMIT = 1e13


def solve_pentadiagonal(bands: ArrayLike, rhs: ArrayLike, cyclic: bool = False) -> Floats:
    """Solve A x = rhs for a real pentadiagonal matrix.

    Parameters
    ----------
    bands : (5, n) or (3, n) array
        ``bands[2 + i - j, j] == A[i, j]``, as for ``scipy.linalg.solve_banded((2, 2), ...)``.
        Three rows are the upper bands of a symmetric matrix, as for ``solveh_banded``.
    rhs : (n,) or (n, k) array
        One right-hand side, or one per column.
    cyclic : bool
        Whether indices wrap, so that ``bands[2 + d, j] == A[(j + d) % n, j]``. Entries that wrap
        onto each other (n < 5) are added. Otherwise the slots outside the matrix are ignored.

    Returns
    -------
    x : float64 array, shaped like `rhs`

    Raises
    ------
    LinAlgError
        If the matrix is too near singular for the answer to be trusted. It is a ``ValueError``.

    Examples
    --------
    >>> bands = np.outer([1, -4, 7, -4, 1], np.ones(6))
    >>> solve_pentadiagonal(bands, np.ones(6), cyclic=True).round(9)
    array([1., 1., 1., 1., 1., 1.])
    """
    matrix, cyclic = _five_bands(bands), bool(cyclic)
    sides = _right_hand_sides(rhs, matrix.shape[1])
    x = _solve_unpivoted(matrix, cyclic, _empty_factors(matrix, cyclic), True, sides)
    return (_PivotedFactors(matrix, cyclic).solve(sides) if x is None else x).T


class PentadiagonalSolver:
    """Factor a matrix once and solve with it many times, from any number of threads.

    The arguments, results and errors are those of `solve_pentadiagonal`.

    Examples
    --------
    >>> solver = PentadiagonalSolver(snake_bands(0.1, 2.0, 50, cyclic=True, diagonal=4), cyclic=True)
    >>> solver.solve(np.ones((50, 2)))[0].round(9)
    array([0.25, 0.25])
    """

    def __init__(self, bands: ArrayLike, cyclic: bool = False) -> None:
        self._bands, self._cyclic = _five_bands(bands).copy(), bool(cyclic)
        self._factors = _empty_factors(self._bands, self._cyclic)
        probe = _probes(self._bands.shape[1])[0] * self._bands[2]
        self._needs_pivoting = _solve_unpivoted(self._bands, self._cyclic, self._factors, True, probe) is None
        self._pivoted = _PivotedFactors(self._bands, self._cyclic) if self._needs_pivoting else None

    def solve(self, rhs: ArrayLike) -> Floats:
        sides = _right_hand_sides(rhs, self._bands.shape[1])
        x = None if self._needs_pivoting else _solve_unpivoted(self._bands, self._cyclic, self._factors, False, sides)
        if x is None:
            self._pivoted = self._pivoted or _PivotedFactors(self._bands, self._cyclic)
            x = self._pivoted.solve(sides)
        return x.T


def snake_bands(alpha: ArrayLike, beta: ArrayLike, n: int, cyclic: bool = False, diagonal: ArrayLike = 0) -> Floats:
    """The (5, n) bands of a snake's stiffness matrix, plus `diagonal`.

    The matrix is the Hessian of ½ Σ alpha[i] (y[i+1] − y[i])² + ½ Σ beta[i] (y[i−1] − 2 y[i] + y[i+1])².
    Each weight is a number or one per point. An open curve has free ends: terms that would reach
    past them are left out. The matrix is singular unless `diagonal` is not zero.

    Examples
    --------
    >>> snake_bands(1, 0, 4)[2]
    array([1., 2., 2., 1.])
    """
    n = whole_number(n, "n", least=1)
    tension, rigidity = per_point(alpha, "alpha", n), per_point(beta, "beta", n)
    if not cyclic:
        tension[-1] = rigidity[0] = rigidity[-1] = 0
    bands = np.empty((5, n))
    pentadiagonal.fill_stiffness(tension, rigidity, bands.ravel())
    bands[2] += per_point(diagonal, "diagonal", n)
    return bands


def _five_bands(bands: ArrayLike) -> Floats:
    matrix = as_floats(bands, "bands")
    if matrix.ndim != 2 or len(matrix) not in (3, 5) or not matrix.size:
        raise ValueError(f"bands has shape {matrix.shape}; it must be (5, n), or (3, n) if symmetric, with n >= 1")
    if len(matrix) == 3:
        return np.vstack([matrix, np.roll(matrix[1], -1), np.roll(matrix[0], -2)])
    return matrix


def _right_hand_sides(rhs: ArrayLike, n: int) -> Floats:
    """One contiguous row per right-hand side."""
    sides = as_floats((rhs if type(rhs) is np.ndarray else as_real(rhs, "rhs")).T, "rhs")
    if sides.ndim not in (1, 2) or sides.shape[-1] != n:
        raise ValueError(f"rhs has shape {sides.T.shape}; to match the bands it must be ({n},) or ({n}, k)")
    return sides


def _empty_factors(bands: Floats, cyclic: bool) -> Floats:
    return np.empty(bands.shape[1] * (pentadiagonal.CYCLIC_FACTOR_ROWS if cyclic else pentadiagonal.OPEN_FACTOR_ROWS))


def _solve_unpivoted(bands: Floats, cyclic: bool, factors: Floats, fresh: bool, sides: Floats) -> Floats | None:
    if bands.shape[1] < pentadiagonal.MIN_SIZE:
        return None
    x = np.empty(sides.shape)
    return x if pentadiagonal.solve_checked(bands.ravel(), cyclic, factors, fresh, sides.ravel(), x.ravel()) else None


def _probes(n: int) -> Floats:
    """Right-hand sides with no structure. The second has a mean, which a ring's null vector has too."""
    return np.random.default_rng(0).uniform([[-1], [0]], 1, (2, n))


def _power_of_two(sizes: Floats) -> Floats:
    """Near each size. Dividing by it is exact."""
    return np.ldexp(0.5, np.frexp(sizes)[1])


class _PivotedFactors:
    """The slow, safe route: scale rows and columns, pivot, and refuse a singular matrix."""

    def __init__(self, bands: Floats, cyclic: bool) -> None:
        n = bands.shape[1]
        columns = np.arange(n)
        rows = columns + np.arange(-2, 3)[:, None]
        values = bands if cyclic else np.where((rows >= 0) & (rows < n), bands, 0.0)
        require_finite(values, "bands")
        self._bands = values
        # Numbering a ring 0, n - 1, 1, n - 2, ... makes it an open matrix of twice the width.
        reach = 4 if cyclic else 2
        self._place = np.minimum(2 * columns, 2 * (n - columns) - 1) if cyclic else columns
        rows = self._place[rows % n if cyclic else rows.clip(0, n - 1)]

        # Scaled before wrapped entries are added, so that a sum which cancels counts as zero.
        largest = np.zeros(n)
        np.maximum.at(largest, rows.ravel(), np.abs(values).ravel())
        self._row_scale = _power_of_two(largest)
        values = values / self._row_scale[rows]
        self._column_scale = _power_of_two(np.abs(values).max(axis=0))
        values /= self._column_scale
        width = 3 * reach + 1
        slots = rows * width + self._place - rows + reach
        self._rows = np.zeros((n, width))
        np.add.at(self._rows.ravel(), slots.ravel(), values.ravel())
        self._swaps = np.empty(n, np.int32)
        pivoted.factor_pivoted(self._rows, self._swaps)

        growth = _probes(n)
        pivoted.solve_pivoted(self._rows, self._swaps, growth)
        if not (condition := np.abs(growth).max()) < _CONDITION_LIMIT:
            nearly = (
                f", or too nearly so: its condition number is at least {condition:.0e}" if condition < np.inf else ""
            )
            raise LinAlgError(f"bands is a singular matrix{nearly}")

    def solve(self, sides: Floats) -> Floats:
        require_finite(sides.T, "rhs")
        x: Floats = np.empty(sides.shape)
        x[..., self._place] = sides
        with np.errstate(all="ignore"):
            x /= self._row_scale
            pivoted.solve_pivoted(self._rows, self._swaps, np.atleast_2d(x))
            x = x[..., self._place] / self._column_scale
            terms = np.array([np.roll(band * x, offset, axis=-1) for offset, band in enumerate(self._bands, start=-2)])
            allowed = 1e-12 * np.abs(terms).sum(axis=0) + 1e-3 * np.abs(sides).max(axis=-1, keepdims=True)
        if not np.isfinite(allowed).all() or not np.isfinite(x).all():
            raise LinAlgError("the solution overflows float64; scale rhs down")
        # Scaling can hide a singularity that lies in one tiny row or column.
        if (np.abs(terms.sum(axis=0) - sides) > allowed).any():
            raise LinAlgError("bands is too nearly singular for this rhs: no answer satisfies every row")
        return x
