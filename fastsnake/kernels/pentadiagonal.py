"""Pentadiagonal elimination without pivoting, and the check that says whether to trust it.

`bands` is SciPy's (5, n) banded layout, flattened: `bands[(2 - k) * n + j]` is `A[j - k, j]`. Indices
wrap in a cyclic matrix, so its corners fill the six slots that an open matrix leaves unused.

A row waits about twenty cycles for the row before it, so elimination runs from both ends at once
and meets in the middle. A cyclic matrix is an open one bordered by its last two rows and columns.
"""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, helper, kernel, signed, unsigned
from fastsnake.kernels.curves import wrapped

# Both ends need two rows of their own, besides the cyclic border.
MIN_SIZE = 6
# Per row: two multipliers, the inverse pivot, and the two border columns of a cyclic matrix.
OPEN_FACTOR_ROWS, CYCLIC_FACTOR_ROWS = 3, 5

_RESIDUAL_LIMIT = 1e-14
_AMPLIFICATION_LIMIT = 1e7

# Once reduced, row i reads x[i] + near * x[i + step] + far * x[i + 2 * step] = value.
# A sweep carries (near, far, value) of the last row and of the row before it.
_Sweep = tuple[float, float, float, float, float, float]


@helper
def _entry(bands: Floats, n: int, row: int, offset: int) -> float:
    """A[row, row + offset]; past the matrix's edge it is some other entry, to be multiplied by zero."""
    return bands[unsigned((2 - offset) * n + row + offset)]


@helper
def _reduce_row(
    bands: Floats, factors: Floats, rhs: Floats, x: Floats, row: int, step: int, sweep: _Sweep, fresh: bool
) -> _Sweep:
    n = rhs.size
    near1, far1, value1, near2, far2, value2 = sweep
    second = _entry(bands, n, row, -2 * step)
    first = _entry(bands, n, row, -step) - second * near2
    if fresh:
        inverse = 1.0 / (_entry(bands, n, row, 0) - second * far2 - first * near1)
        near = (_entry(bands, n, row, step) - first * far1) * inverse
        far = _entry(bands, n, row, 2 * step) * inverse
        factors[unsigned(row)], factors[unsigned(n + row)], factors[unsigned(2 * n + row)] = near, far, inverse
    else:
        near, far, inverse = factors[unsigned(row)], factors[unsigned(n + row)], factors[unsigned(2 * n + row)]
    value = (rhs[unsigned(row)] - second * value2 - first * value1) * inverse
    x[unsigned(row)] = value
    return near, far, value, near1, far1, value1


@helper
def _substitute_row(factors: Floats, x: Floats, row: int, last: float, before: float) -> tuple[float, float]:
    value = x[unsigned(row)] - factors[unsigned(x.size + row)] * before - factors[unsigned(row)] * last
    x[unsigned(row)] = value
    return value, last


@helper
def _solve_pair(a: float, b: float, c: float, d: float, top: float, bottom: float) -> tuple[float, float]:
    determinant = a * d - b * c
    return (top * d - b * bottom) / determinant, (a * bottom - c * top) / determinant


@kernel
def _solve_open(bands: Floats, size: int, factors: Floats, fresh: bool, rhs: Floats, x: Floats) -> None:
    """Solve the leading `size` rows and columns; `x` may be `rhs`."""
    half = size // 2
    down = up = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for row in range(half):
        down = _reduce_row(bands, factors, rhs, x, row, 1, down, fresh)
        up = _reduce_row(bands, factors, rhs, x, size - 1 - row, -1, up, fresh)
    if size % 2:
        down = _reduce_row(bands, factors, rhs, x, half, 1, down, fresh)

    # Each sweep's last row reaches the other's last two, leaving two unknowns.
    above, below = _solve_pair(
        1.0 - down[1] * up[4],
        down[0] - down[1] * up[3],
        up[0] - up[1] * down[3],
        1.0 - up[1] * down[4],
        down[2] - down[1] * up[5],
        up[2] - up[1] * down[5],
    )
    x[size - half - 1], x[size - half] = above, below
    top, bottom = (above, below), (below, above)
    if size % 2:
        top = _substitute_row(factors, x, half - 1, above, below)
    for row in range(half - 2, -1, -1):
        top = _substitute_row(factors, x, row, top[0], top[1])
        bottom = _substitute_row(factors, x, size - 1 - row, bottom[0], bottom[1])


@helper
def _edge_row(bands: Floats, cyclic: bool, x: Floats, row: int) -> tuple[float, float]:
    """Row of A @ x and of abs(A).sum(axis=1), for any row."""
    n = x.size
    product = weight = 0.0
    for offset in range(-2, 3):
        column = row + offset
        if cyclic or 0 <= column < n:
            column = signed(wrapped(column, n))
            entry = bands[unsigned((2 - offset) * n + column)]
            product += entry * x[unsigned(column)]
            weight += abs(entry)
    return product, weight


@helper
def _inner_row(bands: Floats, x: Floats, row: int) -> tuple[float, float]:
    """As `_edge_row` away from the ends, where loops over rows vectorise."""
    product = weight = 0.0
    for offset in range(-2, 3):
        entry = _entry(bands, x.size, row, offset)
        product += entry * x[unsigned(row + offset)]
        weight += abs(entry)
    return product, weight


@helper
def _solve_border_columns(bands: Floats, factors: Floats, n: int) -> None:
    for border in range(2):
        spike, column = factors[(3 + border) * n : (4 + border) * n], n - 2 + border
        for row in range(n):
            # Not zero: the solution decays from both ends, and subnormal numbers are very slow.
            spike[row] = 1e-150 * bands[2 * n + row]
        for offset in range(-2, 3):
            spike[(column - offset) % n] = bands[(2 - offset) * n + column]
        _solve_open(bands, n - 2, factors, n < 0, spike, spike)
        spike[n - 2] = spike[n - 1] = 0.0
        spike[column] = -1.0


@kernel
def solve(bands: Floats, cyclic: bool, factors: Floats, fresh: bool, rhs: Floats, x: Floats) -> None:
    """Solve A x = rhs for n >= MIN_SIZE. `factors` is filled if `fresh`, else reused.

    Stable for positive definite and diagonally dominant matrices; for others ask `is_solution`.
    """
    n = rhs.size
    _solve_open(bands, n - 2 if cyclic else n, factors, fresh, rhs, x)
    if not cyclic:
        return
    if fresh:
        _solve_border_columns(bands, factors, n)
    first, second = factors[3 * n : 4 * n], factors[4 * n : 5 * n]
    x[n - 2] = x[n - 1] = 0.0
    # Adding either border column's solution keeps the inner rows solved; two of them settle the border.
    # Rows are scaled to unit weight so that the determinant neither overflows nor underflows.
    top, top_weight = _edge_row(bands, cyclic, x, n - 2)
    bottom, bottom_weight = _edge_row(bands, cyclic, x, n - 1)
    first_share, second_share = _solve_pair(
        _edge_row(bands, cyclic, first, n - 2)[0] / top_weight,
        _edge_row(bands, cyclic, second, n - 2)[0] / top_weight,
        _edge_row(bands, cyclic, first, n - 1)[0] / bottom_weight,
        _edge_row(bands, cyclic, second, n - 1)[0] / bottom_weight,
        (rhs[n - 2] - top) / top_weight,
        (rhs[n - 1] - bottom) / bottom_weight,
    )
    for row in range(n):
        x[row] += first_share * first[row] + second_share * second[row]


@kernel
def fill_stiffness(tension: Floats, rigidity: Floats, bands: Floats) -> None:
    """The Hessian of ½ Σ tension[i] (y[i+1] − y[i])² + ½ Σ rigidity[i] (y[i−1] − 2 y[i] + y[i+1])², around a ring."""
    n = tension.size
    for index in range(n):
        before, after = wrapped(index - 1, n), wrapped(index + 1, n)
        above = -tension[before] - 2 * (rigidity[before] + rigidity[index])
        below = -tension[index] - 2 * (rigidity[index] + rigidity[after])
        column = rigidity[before], above, -(rigidity[before] + above + below + rigidity[after]), below, rigidity[after]
        for band in range(5):
            bands[unsigned(band * n + index)] = column[band]


@kernel
def multiply(bands: Floats, cyclic: bool, x: Floats, out: Floats) -> None:
    """out = A @ x, for n >= 2."""
    n = x.size
    for row in range(2, n - 2):
        out[unsigned(row)] = _inner_row(bands, x, row)[0]
    for row in (0, 1, n - 2, n - 1):
        out[row] = _edge_row(bands, cyclic, x, row)[0]


@helper
def _largest_magnitude(values: Floats) -> float:
    # The bits of non-negative floats sort like the floats, NaN last, and an integer maximum vectorises.
    bits, largest = values.view(np.int64), 0
    for index in range(bits.size):
        largest = max(largest, bits[index] & 0x7FFFFFFFFFFFFFFF)
    return np.int64(largest).view(np.float64)


@helper
def _judge_row(row: tuple[float, float], target: float, largest_x: float, largest_rhs: float) -> tuple[bool, bool]:
    product, weight = row
    reach = weight * largest_x
    fits = (abs(product - target) <= _RESIDUAL_LIMIT * reach) & (reach * (1 / _AMPLIFICATION_LIMIT) <= largest_rhs)
    return fits, reach <= _AMPLIFICATION_LIMIT * abs(target)


@kernel
def is_solution(bands: Floats, cyclic: bool, rhs: Floats, x: Floats) -> bool:
    """Whether every row's residual is at rounding level, and x is not huge as for a singular matrix.

    x is measured against the right side twice: as the rows are, and as if each had unit weight.
    """
    n, largest_x, largest_rhs = x.size, _largest_magnitude(x), _largest_magnitude(rhs)
    all_fit, modest = largest_rhs < math.inf, False
    for row in range(2, n - 2):
        fits, explains = _judge_row(_inner_row(bands, x, row), rhs[unsigned(row)], largest_x, largest_rhs)
        all_fit, modest = all_fit & fits, modest | explains
    for row in (0, 1, n - 2, n - 1):
        fits, explains = _judge_row(_edge_row(bands, cyclic, x, row), rhs[row], largest_x, largest_rhs)
        all_fit, modest = all_fit & fits, modest | explains
    return all_fit and modest


@kernel
def solve_checked(bands: Floats, cyclic: bool, factors: Floats, fresh: bool, rhs: Floats, x: Floats) -> bool:
    """`solve` for right-hand sides laid end to end. False if an answer cannot be trusted."""
    n = bands.size // 5
    for start in range(0, rhs.size, n):
        target, answer = rhs[start : start + n], x[start : start + n]
        solve(bands, cyclic, factors, fresh and start == 0, target, answer)
        if not is_solution(bands, cyclic, target, answer):
            return False
    return True
