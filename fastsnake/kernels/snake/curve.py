"""A snake's curve, closed or open: (CURVE_ROWS, n), with each point's weights and whether it is pinned."""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, kernel, signed
from fastsnake.kernels.curves import curve_length, measure, resample_sides, side_length, wrapped
from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.kernels.snake.model import CURVE_ROWS, PINNED
from fastsnake.kernels.views import carve

LEAST_POINTS = 12


@kernel
def respace(curve: Floats, closed: bool, spacing: float, out: Floats) -> int:
    """Count the points of the curve resampled about `spacing` apart, keeping its pins and ends.

    They are written to `out`, (CURVE_ROWS, count), unless it is empty.
    """
    count, first = curve.shape[1], signed(0)
    spacing = max(min(spacing, curve_length(curve, closed) / LEAST_POINTS), 1e-100)
    for point in range(count - 1 if closed else -1, -1, -1):
        first = point if curve[PINNED, point] else first
    sides, made, begun, length = count if closed else count - 1, signed(0), signed(0), 0.0
    for side in range(sides):
        length += side_length(curve, wrapped(first + side, count))
        if side < sides - 1 and not curve[PINNED, wrapped(first + side + 1, count)]:
            continue
        start = signed(wrapped(first + begun, count))
        # Not a half, or equal sides would round either way by chance. A curve of no length keeps enough points too.
        parts = max(int(length / spacing + 0.51), 1 if side < sides - 1 else LEAST_POINTS // 2 - made, 1)
        if out.size:
            resample_sides(curve, start, side + 1 - begun, length, out, made, parts)
            for point in range(made + 1, made + parts):
                out[PINNED, point] = 0
        made, begun, length = made + parts, side + 1, 0.0
    if closed:
        return made
    for row in range(CURVE_ROWS if out.size else 0):
        out[row, made] = curve[row, count - 1]
    return made + 1


@kernel
def untangle(curve: Floats, closed: bool, winding: float, scratch: Floats) -> int:
    """Write the curve without its loops to the start of `scratch`, and return its count; or 0 if it has no loop.

    Where a loop held pins, the curve makes a detour to them. `scratch` has 16 entries per point.
    """
    count = curve.shape[1]
    path = carve(scratch, CURVE_ROWS * count, np.float64, (3, count + 1))
    links = carve(scratch, 11 * count, np.int32, (LINKS_PER_POINT * count,))
    first, end = remove_loops(curve[:2], closed, winding, path, links)
    sources, made, crossings = links[links.size - count - 1 :], 0, 0
    # Points are listed first: by their index, or if a crossing by -1 less its place on the path.
    for point in range(first, end):
        source, before = sources[point], sources[point - 1 if point > first else end - 1]
        is_crossing = path[0, point] != curve[0, source] or path[1, point] != curve[1, source]
        listed, crossings = made, crossings + is_crossing
        for skipped in range(1, (source - before) % count + is_crossing):
            if curve[PINNED, wrapped(before + skipped, count)]:
                links[made], made = wrapped(before + skipped, count), made + 1
        if not is_crossing or made == listed:
            links[made], made = -1 - point if is_crossing else source, made + 1
    if made > count:  # the detours undo all that was cut
        return 0
    out = carve(scratch, 0, np.float64, (CURVE_ROWS, made))
    for point in range(made):
        entry = links[point]
        for row in range(CURVE_ROWS):
            out[row, point] = curve[row, entry if entry >= 0 else sources[-1 - entry]]
        if entry < 0:
            out[0, point], out[1, point], out[PINNED, point] = path[0, -1 - entry], path[1, -1 - entry], 0
    return made if crossings or made != count else 0


@kernel
def find_normals(points: Floats, closed: bool, span: int, normals: Floats) -> None:
    """Unit normals to the chords that reach `span` points either way: outwards, or to the right on a screen if open."""
    count = points.shape[1]
    turn = -1.0 if closed and measure(points)[1] < 0 else 1.0
    for point in range(count):
        before, after = point - span, point + span
        if not closed:
            before, after = max(before, 0), min(after, count - 1)
        down = points[0, wrapped(after, count)] - points[0, wrapped(before, count)]
        across = points[1, wrapped(after, count)] - points[1, wrapped(before, count)]
        length = math.sqrt(down * down + across * across)
        down, across, scale = (down, across, turn / length) if length > 1e-100 else (0.0, 1.0, 1.0)
        normals[0, point], normals[1, point] = across * scale, -down * scale


@kernel
def undo_shrinkage(curve: Floats, closed: bool, spacing: float, variance: float, shifts: Floats) -> None:
    """Blur draws a bent edge inwards by half its variance times the curvature. Move the free points back by that."""
    count = curve.shape[1]
    span = max(min(int(1.5 * math.sqrt(variance) / spacing + 0.5), count // 6), 1)
    share = min(0.5 * variance / (span * spacing) ** 2, 0.5)
    for axis in range(2):
        for point in range(count):
            around = curve[axis, wrapped(point - span, count)] + curve[axis, wrapped(point + span, count)]
            is_free = not curve[PINNED, point] and (closed or span <= point < count - span)
            shifts[axis, point] = share * (2 * curve[axis, point] - around) * is_free
        for point in range(count):
            curve[axis, point] += shifts[axis, point]
