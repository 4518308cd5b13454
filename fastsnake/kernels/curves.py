"""Polygons, closed unless they say otherwise, stored as (2, n) arrays: rows, then columns."""

import math

from fastsnake.kernels.compiler import Floats, helper, kernel, signed, unsigned

Bounds = tuple[float, float, float, float]  # top, left, bottom, right


@helper
def following(index: int, count: int) -> int:
    return unsigned(index + 1 if index + 1 < count else 0)


@helper
def wrapped(index: int, count: int) -> int:
    """`index % count`, for an index less than one turn out of range."""
    return unsigned(index + count if index < 0 else index - count if index >= count else index)


@helper
def side_length(points: Floats, index: int) -> float:
    after = following(index, points.shape[1])
    down, across = points[0, after] - points[0, index], points[1, after] - points[1, index]
    return math.sqrt(down * down + across * across)


@kernel
def measure(points: Floats) -> tuple[float, float]:
    """The perimeter and the signed area."""
    perimeter = area = 0.0
    for index in range(points.shape[1]):
        after = following(index, points.shape[1])
        perimeter += side_length(points, index)
        area += (points[0, index] + points[0, after] - 2 * points[0, 0]) * (points[1, after] - points[1, index])
    return perimeter, 0.5 * area


@kernel
def curve_length(points: Floats, closed: bool) -> float:
    length = 0.0
    for index in range(points.shape[1] - 1 + closed):
        length += side_length(points, index)
    return length


@helper
def mean_of(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / values.size


@helper
def confine(points: Floats, bounds: Bounds) -> None:
    for index in range(points.shape[1]):
        points[0, index] = min(max(points[0, index], bounds[0]), bounds[2])
        points[1, index] = min(max(points[1, index], bounds[1]), bounds[3])


@helper
def is_collapsed(points: Floats, width: float) -> bool:
    """Whether the polygon is on average no wider than `width`."""
    perimeter, area = measure(points)
    return abs(area) <= 0.5 * width * perimeter


@helper
def resample_sides(points: Floats, side: int, sides: int, length: float, out: Floats, first: int, count: int) -> None:
    """Spread `count` points, from `out`'s `first`, along the `sides` from `side` on, which add up to `length`.

    Rows past the first two are interpolated along with them.
    """
    step, side_start, span = length / count, 0.0, side_length(points, side)
    for index in range(count):
        while side_start + span < index * step and sides > 1:
            side_start += span
            side, sides = signed(following(side, points.shape[1])), sides - 1
            span = side_length(points, side)
        share = (index * step - side_start) / span if span > 0 else 0.0
        here, after = unsigned(side), following(side, points.shape[1])
        for row in range(len(out)):
            out[row, unsigned(first + index)] = points[row, here] + share * (points[row, after] - points[row, here])


@kernel
def resample(points: Floats, out: Floats) -> None:
    """Fill `out` with points at equal arc lengths, starting from the first."""
    resample_sides(points, signed(0), points.shape[1], measure(points)[0], out, signed(0), out.shape[1])


@kernel
def reopen(points: Floats, radius: float) -> bool:
    """If the polygon is flatter than about `radius`, add a circle of that radius in step with it."""
    if not is_collapsed(points, 0.5 * radius):
        return False
    # The circle takes the polygon's winding, and the phase of its first harmonic.
    turn = math.copysign(2 * math.pi / points.shape[1], measure(points)[1])
    real = imaginary = 0.0
    for index in range(points.shape[1]):
        down, across = points[0, index] - points[0, 0], points[1, index] - points[1, 0]
        real += down * math.cos(turn * index) + across * math.sin(turn * index)
        imaginary += across * math.cos(turn * index) - down * math.sin(turn * index)
    phase = math.atan2(imaginary, real)
    for index in range(points.shape[1]):
        points[0, index] += radius * math.cos(phase + turn * index)
        points[1, index] += radius * math.sin(phase + turn * index)
    return True
