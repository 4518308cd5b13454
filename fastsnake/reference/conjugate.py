"""Conjugate gradients."""

from fastsnake.reference import Floats
from fastsnake.reference.pentadiagonal import to_dense


def conjugate_gradients(bands: Floats, rhs: Floats, x: Floats, steps: int) -> Floats:
    matrix = to_dense(bands, cyclic=True)
    direction = residual = rhs - matrix @ x
    for _ in range(steps):
        size = residual @ residual
        length = size / (direction @ matrix @ direction)
        x, residual = x + length * direction, residual - length * (matrix @ direction)
        direction = residual + (residual @ residual) / size * direction
    return x
