"""Filters on small planes: flat float32 arrays of whole rows, whose width is a multiple of LANES."""

import math

from fastsnake.kernels.compiler import Integers, Singles, helper, kernel
from fastsnake.kernels.edges import blur_across, line_layout, repeat_edges
from fastsnake.kernels.vector import LANES, load, store


@helper
def fill_taps(sigma: float, taps: Singles) -> None:
    """A Gaussian from its centre outwards, which sums to 1 over both sides."""
    taps[0] = total = 1.0
    for tap in range(1, taps.size):
        taps[tap] = weight = math.exp(-0.5 * (tap / sigma) ** 2)
        total += 2 * weight
    for tap in range(taps.size):
        taps[tap] /= total


@kernel
def blur(plane: Singles, width: int, taps: Singles, lines: Singles, out: Singles) -> None:
    """`taps` is the Gaussian from its centre outwards; borders repeat. `lines` is two of `line_layout`'s lines."""
    margin, pitch, _ = line_layout(width, taps.size - 1)
    last = plane.size - width
    for row in range(0, plane.size, width):
        for column in range(0, width, LANES):
            total = load(plane, row + column, LANES) * taps[0]
            for tap in range(1, taps.size):
                above, below = max(row - tap * width, 0), min(row + tap * width, last)
                total += (load(plane, above + column, LANES) + load(plane, below + column, LANES)) * taps[tap]
            store(lines, margin + column, total)
        repeat_edges(lines, margin, width, margin)
        blur_across(lines, margin, taps, width, pitch)
        for column in range(0, width, LANES):
            store(out, row + column, load(lines, pitch + column, LANES))


@kernel
def quantise(plane: Singles, low: float, high: float, levels: int, bins: Integers) -> None:
    """Append a digit to each cell's bin: which of `levels` equal parts of low to high its value is nearest."""
    scale = levels / (high - low)
    for cell in range(plane.size):
        level = (plane[cell] - low) * scale
        bins[cell] = bins[cell] * levels + int(min(level if level > 0 else 0.0, levels - 1.0))
