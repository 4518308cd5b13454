"""2 x 2 matrices as tuples, which stay in registers."""

from fastsnake.kernels.compiler import Floats, helper

Pair = tuple[float, float]
Symmetric = tuple[float, float, float]  # the upper triangle, by rows
Square = tuple[float, float, float, float]  # by rows


@helper
def plus(first: Symmetric, second: Symmetric) -> Symmetric:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2]


@helper
def minus(first: Symmetric, second: Symmetric) -> Symmetric:
    return first[0] - second[0], first[1] - second[1], first[2] - second[2]


@helper
def scaled(matrix: Symmetric, factor: float) -> Symmetric:
    return factor * matrix[0], factor * matrix[1], factor * matrix[2]


@helper
def outer(first: float, second: float) -> Symmetric:
    return first * first, first * second, second * second


@helper
def inverse(matrix: Symmetric) -> Symmetric:
    return scaled((matrix[2], -matrix[1], matrix[0]), 1 / (matrix[0] * matrix[2] - matrix[1] * matrix[1]))


@helper
def square(matrix: Symmetric) -> Square:
    return matrix[0], matrix[1], matrix[1], matrix[2]


@helper
def transposed(matrix: Square) -> Square:
    return matrix[0], matrix[2], matrix[1], matrix[3]


@helper
def applied(matrix: Square, vector: Pair) -> Pair:
    return matrix[0] * vector[0] + matrix[1] * vector[1], matrix[2] * vector[0] + matrix[3] * vector[1]


@helper
def product(first: Square, second: Square) -> Square:
    left, right = applied(first, (second[0], second[2])), applied(first, (second[1], second[3]))
    return left[0], right[0], left[1], right[1]


@helper
def sandwich(outside: Symmetric, inside: Symmetric) -> Symmetric:
    whole = product(product(square(outside), square(inside)), square(outside))
    return whole[0], whole[1], whole[3]


@helper
def eliminate(system: Floats, size: int) -> None:
    """Make a small positive definite system diagonal. Its right side is column `size`."""
    for pivot in range(size):
        for row in range(size):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(size + 1):
                system[row, column] -= factor * system[pivot, column]
