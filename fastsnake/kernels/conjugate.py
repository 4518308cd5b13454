"""Conjugate gradients on a cyclic pentadiagonal system: the paper's alternative to a direct solve."""

from fastsnake.kernels.compiler import Floats, helper, kernel
from fastsnake.kernels.pentadiagonal import multiply


@helper
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(left.size):
        total += left[index] * right[index]
    return total


@kernel
def conjugate_gradients(bands: Floats, rhs: Floats, x: Floats, scratch: Floats, tolerance: float, limit: int) -> int:
    """Improve `x` until the residual is `tolerance` times the first one. Returns the steps taken.

    The matrix must be symmetric positive definite. `scratch` holds 3 n numbers.
    """
    n = x.size
    residual, direction, product = scratch[:n], scratch[n : 2 * n], scratch[2 * n : 3 * n]
    multiply(bands, n > 0, x, product)
    for row in range(n):
        residual[row] = direction[row] = rhs[row] - product[row]
    size = _dot(residual, residual)
    goal = size * tolerance * tolerance
    for steps in range(limit):
        multiply(bands, n > 0, direction, product)
        curvature = _dot(direction, product)
        if size <= goal or not curvature > 0:
            return steps
        for row in range(n):
            x[row] += size / curvature * direction[row]
            residual[row] -= size / curvature * product[row]
        previous, size = size, _dot(residual, residual)
        for row in range(n):
            direction[row] = residual[row] + size / previous * direction[row]
    return limit
