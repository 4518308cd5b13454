"""Banded LU with partial pivoting, for the systems that elimination without pivoting gets wrong.

`rows[i, j - i + reach]` holds A[i, j] for a matrix with `reach` diagonals on each side. Each row has
3 * reach + 1 slots; the last `reach` start at zero and take the fill from row swaps.
"""

from fastsnake.kernels.compiler import Floats, Integers, kernel


@kernel
def factor_pivoted(rows: Floats, swaps: Integers) -> None:
    """Overwrite `rows` with the factors. A zero pivot shows up later as a solution that is not finite."""
    n, reach = rows.shape[0], rows.shape[1] // 3
    for k in range(n):
        end = min(k + reach + 1, n)
        best = k
        for i in range(k + 1, end):
            if abs(rows[i, k - i + reach]) > abs(rows[best, k - best + reach]):
                best = i
        swaps[k] = best - k
        for j in range(reach, 3 * reach + 1):
            rows[k, j], rows[best, j + k - best] = rows[best, j + k - best], rows[k, j]
        for i in range(k + 1, end):
            multiplier = rows[i, k - i + reach] / rows[k, reach]
            # Fill around a ring decays into subnormal numbers, which are very slow.
            if abs(multiplier) < 1e-100:
                multiplier = 0.0
            rows[i, k - i + reach] = multiplier
            for j in range(reach + 1, 3 * reach + 1):
                rows[i, j + k - i] -= multiplier * rows[k, j]


@kernel
def solve_pivoted(rows: Floats, swaps: Integers, x: Floats) -> None:
    """Overwrite each row of `x`, a right-hand side, with its solution."""
    n, reach = rows.shape[0], rows.shape[1] // 3
    for side in range(x.shape[0]):
        for k in range(n):
            x[side, k], x[side, k + swaps[k]] = x[side, k + swaps[k]], x[side, k]
            for i in range(k + 1, min(k + reach + 1, n)):
                x[side, i] -= rows[i, k - i + reach] * x[side, k]
        for k in range(n - 1, -1, -1):
            rest = x[side, k]
            for j in range(min(2 * reach, n - 1 - k), 0, -1):
                rest -= rows[k, reach + j] * x[side, k + j]
            x[side, k] = rest / rows[k, reach]
