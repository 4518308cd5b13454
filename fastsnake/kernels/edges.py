"""Gaussian blur and squared gradient in one pass, streamed through a few lines that stay in cache."""

from fastsnake.kernels.compiler import Singles, helper, kernel
from fastsnake.kernels.pixels import Pixels, read_row
from fastsnake.kernels.vector import LANES, WIDE, Vector, lane_max, lane_sum, load, ramp, splat, store, where_less

_BLOCK = 2 * WIDE


@helper
def line_layout(width: int, radius: int) -> tuple[int, int, int]:
    """The scratch lines' margin, pitch and number."""
    margin = (radius // LANES + 1) * LANES
    return margin, 2 * margin + (width // _BLOCK + 1) * _BLOCK, 2 * radius + 5


@helper
def repeat_edges(lines: Singles, start: int, width: int, margin: int) -> None:
    for step in range(0, margin, LANES):
        store(lines, start - step - LANES, splat(lines[start], LANES))
        store(lines, start + width + step, splat(lines[start + width - 1], LANES))


@helper
def _blur_down(lines: Singles, centre: int, pitch: int, taps: Singles, width: int, out: int) -> None:
    """The first 2 * radius + 1 lines are a ring of image rows, with the wanted one at `centre`."""
    last = 2 * (taps.size - 1) * pitch
    for column in range(0, width, _BLOCK):
        total, above, below = load(lines, centre + column, _BLOCK) * taps[0], centre, centre
        for tap in range(1, taps.size):
            above, below = above - pitch if above > 0 else last, below + pitch if below < last else 0
            total += (load(lines, above + column, _BLOCK) + load(lines, below + column, _BLOCK)) * taps[tap]
        store(lines, out + column, total)


@helper
def blur_across(lines: Singles, start: int, taps: Singles, width: int, out: int) -> None:
    for column in range(start, start + width, _BLOCK):
        total = load(lines, column, _BLOCK) * taps[0]
        for tap in range(1, taps.size):
            total += (load(lines, column - tap, _BLOCK) + load(lines, column + tap, _BLOCK)) * taps[tap]
        store(lines, out + column - start, total)


@helper
def _squared_gradient(lines: Singles, above: int, here: int, below: int, column: int) -> Vector:
    down = load(lines, below + column, LANES) - load(lines, above + column, LANES)
    across = load(lines, here + column + 1, LANES) - load(lines, here + column - 1, LANES)
    return (down * down + across * across) * 0.25


@kernel
def edge_rows(
    pixels: Pixels, taps: Singles, top: int, bottom: int, lines: Singles, out: Singles, add: bool
) -> tuple[float, float]:
    """Write, or add, rows `top` to `bottom` of |∇(G * image)|² into the flat `out`, which has LANES to spare.

    `taps` is the Gaussian from its centre outwards; borders repeat. Rows are to be taken downwards,
    and `lines` keeps its contents between calls. Returns the largest value written and their sum.
    """
    height, width, radius = pixels.height, pixels.width, taps.size - 1
    margin, pitch, _ = line_layout(width, radius)
    ring = 2 * radius + 1
    upright, blurred = ring * pitch + margin, (ring + 1) * pitch + margin
    peak = total = splat(0, LANES)
    # Reading image row r + radius + 1 completes blurred row r + 1, and with it the gradient of row r.
    for row in range(top if top > 0 else -ring, bottom):
        newest = row + ring
        read_row(pixels, min(max(newest - radius, 0), height - 1), lines, newest % ring * pitch)
        if -1 <= row < height - 1:
            target = blurred + (row + 1) % 3 * pitch
            _blur_down(lines, (newest - radius) % ring * pitch, pitch, taps, width, upright)
            repeat_edges(lines, upright, width, margin)
            blur_across(lines, upright, taps, width, target)
            repeat_edges(lines, target, width, margin)
        if row < 0:
            continue
        above, below = blurred + max(row - 1, 0) % 3 * pitch, blurred + min(row + 1, height - 1) % 3 * pitch
        here = blurred + row % 3 * pitch
        for column in range(0, width, LANES):
            strength = _squared_gradient(lines, above, here, below, column)
            if column + LANES > width:
                strength = where_less(ramp(LANES), width - column, strength, 0)
            if add:
                strength += load(out, row * width + column, LANES)
            store(out, row * width + column, strength)
            peak, total = where_less(peak, strength, strength, peak), total + strength
    return lane_max(peak), lane_sum(total)
