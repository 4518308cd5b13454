"""The paper's other E-steps, in float64 on the full-resolution map: the exact sum and the fast Gauss transform.

Both go through the map block by block, and in both a point's Gaussian over a block is an outer product
of two short vectors. For the exact sum these hold its values at the block's rows and columns. For the
transform (Greengard and Strain, 1991) they hold its Taylor coefficients about the block's centre.
"""

import math

from fastsnake.kernels.compiler import Floats, Singles, helper, kernel, signed
from fastsnake.kernels.pixels import Pixels, read_vectors
from fastsnake.kernels.vector import LANES

DIRECT_SIDE, MAX_SIDE = 32, 64
# On a block √2 σ wide, the series is then good to 1e-6 of the Gaussian's peak.
ORDER = 12


@helper
def block_layout(sigma: float, transform: bool) -> tuple[int, int, float]:
    """A block's side, the series' order (0 for plain values), and the distance past which points are skipped."""
    side = min(int(math.sqrt(2) * sigma), MAX_SIDE)
    if transform and side > ORDER:
        return side, ORDER, 6 * sigma
    # A series is no shorter than the values of so small a block. At 10 σ a Gaussian is below rounding.
    return DIRECT_SIDE, 0, (6 if transform else 10) * sigma


@helper
def _describe(first: float, side: int, order: int, sigma: float, terms: Floats) -> None:
    """One axis of a Gaussian, and of it times the offset, over pixels that start `first` past its centre."""
    if order == 0:
        for pixel in range(side):
            terms[0, pixel] = math.exp(max(-0.5 * ((first + pixel) / sigma) ** 2, -100.0))
            terms[1, pixel] = terms[0, pixel] * (first + pixel)
        return
    shift = -(first + 0.5 * (side - 1)) / sigma
    previous, term = 0.0, math.exp(-0.5 * shift * shift)
    for power in range(order):  # Hermite's recurrence
        terms[0, power] = term
        previous, term = term, (shift * term - previous) / (power + 1)
        terms[1, power] = -sigma * (power + 1) * term


@helper
def _is_near(points: Floats, point: int, row: float, column: float, reach: float) -> bool:
    return bool(abs(points[0, point] - row) < reach and abs(points[1, point] - column) < reach)


@helper
def _contract(grid: Floats, size: int, terms: Floats, spare: Floats, moments: Floats) -> None:
    for column in range(size):
        spare[0, column] = spare[1, column] = 0.0
    for row in range(size):
        plain, offset = terms[0, 0, row], terms[0, 1, row]
        for column in range(size):
            spare[0, column] += plain * grid[row, column]
            spare[1, column] += offset * grid[row, column]
    for column in range(size):
        moments[0] += spare[1, column] * terms[1, 0, column]
        moments[1] += spare[0, column] * terms[1, 1, column]
        moments[2] += spare[0, column] * terms[1, 0, column]


@kernel
def _change_basis(basis: Floats, before: int, after: int, grid: Floats, spare: Floats) -> None:
    """grid[:after, :after] = basis.T @ grid[:before, :before] @ basis, as two transposing products."""
    for source, target, size in (grid, spare, before), (spare, grid, after):
        for row in range(size):
            for column in range(after):
                total = 0.0
                for inner in range(before):
                    total += source[inner, row] * basis[inner, column]
                target[row, column] = total


@kernel
def block_moments(
    pixels: Pixels,
    floor: float,
    gain: float,
    first: int,
    end: int,
    points: Floats,
    sigma: float,
    outlier: float,
    transform: bool,
    scratch: tuple[Floats, Floats, Singles],
    moments: Floats,
    with_energy: bool,
) -> float:
    """Add blocks `first` to `end`, in reading order, to the results that `nearest_moments` describes.

    `scratch` is arrays of shape (n, 2, 2, DIRECT_SIDE), (4, MAX_SIDE, MAX_SIDE) and (MAX_SIDE,).
    """
    terms, grids, line = scratch
    grid, spare, powers, powers_by_pixel = grids[0], grids[1], grids[2], grids[3]
    side, order, cutoff = block_layout(sigma, transform)
    size, per_row, middle = order if order else side, (pixels.width - 1) // side + 1, 0.5 * (side - 1)
    for pixel in range(side):
        for power in range(order):
            powers[power, pixel] = powers_by_pixel[pixel, power] = ((pixel - middle) / sigma) ** power

    energy = 0.0
    for block in range(first, end):
        top, left = block // per_row * side, block % per_row * side
        seen = False
        for point in range(points.shape[1]):
            if _is_near(points, point, top + middle, left + middle, cutoff + middle):
                if not seen:
                    seen, grid[:size, :size] = True, 0.0
                _describe(top - points[0, point], side, order, sigma, terms[point, 0])
                _describe(left - points[1, point], side, order, sigma, terms[point, 1])
                for row in range(size):
                    factor = terms[point, 0, 0, row]
                    for column in range(size):
                        grid[row, column] += factor * terms[point, 1, 0, column]
        if not seen:
            continue

        if order:
            _change_basis(powers, order, side, grid, spare)
        for row in range(side):
            width = min(side, pixels.width - left) if top + row < pixels.height else 0
            for column in range(0, width, LANES):
                read_vectors(pixels, top + row, left + column, width, signed(1), line[column:])
            for column in range(side):
                mass = max(line[column] - floor, 0.0) * gain if column < width else 0.0
                total = max(grid[row, column], 0.0)
                if with_energy:
                    energy -= mass * math.log1p(total / outlier)
                grid[row, column] = mass / (total + outlier)
        if order:
            _change_basis(powers_by_pixel, side, order, grid, spare)

        for point in range(points.shape[1]):
            if _is_near(points, point, top + middle, left + middle, cutoff + middle):
                _contract(grid, size, terms[point], spare, moments[:, point])
    return energy
