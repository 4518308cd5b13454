"""Closed polygons, stored as (2, n) arrays: rows, then columns."""

import math

from fastsnake.kernels.compiler import Floats, helper, kernel, unsigned


@helper
def following(index: int, count: int) -> int:
    return unsigned(index + 1 if index + 1 < count else 0)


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
def resample(points: Floats, out: Floats) -> None:
    """Fill `out` with points at equal arc lengths, starting from the first."""
    count = points.shape[1]
    step = measure(points)[0] / out.shape[1]
    side, side_start, length = 0, 0.0, side_length(points, 0)
    for index in range(out.shape[1]):
        while side_start + length < index * step and side < count - 1:
            side_start += length
            side += 1
            length = side_length(points, side)
        share = (index * step - side_start) / length if length > 0 else 0.0
        for axis in range(2):
            out[axis, index] = points[axis, side] + share * (points[axis, following(side, count)] - points[axis, side])


@kernel
def reopen(points: Floats, radius: float) -> bool:
    """If the polygon is flatter than about `radius`, add a circle of that radius in step with it."""
    perimeter, area = measure(points)
    if abs(area) > 0.25 * radius * perimeter:
        return False
    # The circle takes the polygon's winding, and the phase of its first harmonic.
    turn = math.copysign(2 * math.pi / points.shape[1], area)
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
