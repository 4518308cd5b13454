"""A V-cycle for (holds − ∇²) x = rhs with no flow across the border, and the conjugate gradients around it.

A level is PLANES planes with a border of one cell. Borders hold zeros, and the diagonal leaves out their links.
"""

import numpy as np

from fastsnake.kernels.compiler import Singles, helper, kernel, unsigned
from fastsnake.kernels.vector import LANES, lane_sum, load, splat

HOLDS, INVERSE, RHS, GUESS, SPARE, PLANES = range(6)
# Two Jacobi steps with these weights make the Chebyshev polynomial that damps the upper three quarters of the spectrum.
RELAXATIONS = 0.5617, 1.3895


@helper
def _dot(first: Singles, second: Singles) -> float:
    whole, total = first.size - first.size % LANES, splat(0, LANES)
    for index in range(0, whole, LANES):
        total += load(first, index, LANES) * load(second, index, LANES)
    rest = 0.0
    for index in range(whole, first.size):
        rest += first[index] * second[index]
    return lane_sum(total) + rest


@helper
def _apply(holds: Singles, x: Singles, row: int, out: Singles) -> None:
    """A row of (holds − ∇²) x, from differences, as the holds can be too small to add to 4 in float32."""
    here, own, last = x[row], holds[row], x.shape[1] - 2
    above, below = x[max(row - 1, 1)], x[min(row + 1, len(x) - 2)]
    for index in range(last):
        at = unsigned(index + 1)
        upright = (here[at] - above[at]) + (here[at] - below[at])
        out[at] = own[at] * here[at] + upright + ((here[at] - here[index]) + (here[at] - here[unsigned(index + 2)]))
    out[1] -= here[1]
    out[last] -= here[last]


@kernel
def set_diagonal(holds: Singles, level: Singles) -> None:
    height, width = holds.shape
    for row in range(height):
        for column in range(width):
            links = (row > 0) + (row < height - 1) + (column > 0) + (column < width - 1)
            level[HOLDS, row + 1, column + 1] = holds[row, column]
            level[INVERSE, row + 1, column + 1] = np.float32(1) / (holds[row, column] + np.float32(links + 1e-20))


@kernel
def pool_holds(level: Singles, out: Singles) -> None:
    """Add each 2 x 2 block of the holds to a cell of `out`."""
    for row in range(level.shape[1] - 2):
        _pool_row(level[HOLDS, row + 1], out[row >> 1])


@helper
def _pool_row(line: Singles, out: Singles) -> None:
    for index in range((line.size - 1) >> 1):
        out[index] += line[unsigned(2 * index + 1)] + line[unsigned(2 * index + 2)]


@kernel
def _relax(level: Singles, source: Singles, weight: float, target: Singles) -> None:
    for row in range(1, len(source) - 1):
        here, inverse, rhs, out = source[row], level[INVERSE, row], level[RHS, row], target[row]
        _apply(level[HOLDS], source, row, out)
        for index in range(out.size):
            out[index] = here[index] + np.float32(weight) * inverse[index] * (rhs[index] - out[index])


@kernel
def go_down(fine: Singles, coarse: Singles) -> None:
    """Relax from a guess of zero, and pool the residual into the coarse level's right side."""
    for row in range(1, fine.shape[1] - 1):
        inverse, rhs, out = fine[INVERSE, row], fine[RHS, row], fine[SPARE, row]
        for index in range(out.size):
            out[index] = np.float32(RELAXATIONS[0]) * inverse[index] * rhs[index]
    _relax(fine, fine[SPARE], RELAXATIONS[1], fine[GUESS])
    line = fine[SPARE, 1]
    for row in range(1, fine.shape[1] - 1):
        rhs, pooled = fine[RHS, row], coarse[RHS, (row + 1) >> 1]
        _apply(fine[HOLDS], fine[GUESS], row, line)
        for index in range(line.size):
            line[index] = rhs[index] - line[index]
        for index in range(pooled.size if row & 1 else 0):
            pooled[index] = 0
        _pool_row(line, pooled[1:])


@kernel
def go_up(fine: Singles, coarse: Singles) -> float:
    """Add the coarse level's guess and relax again. Returns the guess's product with the right side."""
    for row in range(1, fine.shape[1] - 1):
        guess, correction = fine[GUESS, row], coarse[GUESS, (row + 1) >> 1]
        for index in range(correction.size - 2):
            guess[unsigned(2 * index + 1)] += correction[unsigned(index + 1)]
            guess[unsigned(2 * index + 2)] += correction[unsigned(index + 1)]
        guess[-1] = 0
    _relax(fine, fine[GUESS], RELAXATIONS[1], fine[SPARE])
    _relax(fine, fine[SPARE], RELAXATIONS[0], fine[GUESS])
    total = 0.0
    for row in range(1, fine.shape[1] - 1):
        total += _dot(fine[GUESS, row], fine[RHS, row])
    return total


@kernel
def turn(level: Singles, kept: float, direction: Singles, image: Singles) -> float:
    """Make the direction the guess plus `kept` of itself, and `image` its product with the matrix. Returns theirs."""
    for row in range(1, len(direction) - 1):
        guess, line = level[GUESS, row], direction[row]
        for index in range(line.size):
            line[index] = guess[index] + np.float32(kept) * line[index]
    total = 0.0
    for row in range(1, len(direction) - 1):
        _apply(level[HOLDS], direction, row, image[row])
        total += _dot(direction[row], image[row])
    return total


@kernel
def stride(length: float, direction: Singles, image: Singles, answer: Singles, residual: Singles) -> float:
    """Go `length` along the direction. Returns the new residual's squared norm."""
    total = 0.0
    for row in range(1, len(direction) - 1):
        ahead, change, line, rest = direction[row], image[row], answer[row], residual[row]
        for index in range(line.size):
            line[index] += np.float32(length) * ahead[index]
            rest[index] -= np.float32(length) * change[index]
        total += _dot(rest, rest)
    return total
