"""The potential in a window of the image, and the quadratic spline through it."""

import math
from typing import NamedTuple

from fastsnake.kernels.compiler import Floats, helper, kernel, signed, unsigned
from fastsnake.kernels.pixels import Picture, read_pixel

EDGE_CHANNELS = 3
_SIDE_BY_SIDE = 8  # rows, as each waits for its own last value
_ROOT = 1 / (3 + math.sqrt(8))  # the inverse pivot that elimination of (1, 6, 1) tends to


class Potential(NamedTuple):
    picture: Picture
    floor: float  # darker pixels count as this
    line: float
    edge: float


@helper
def _read_line(potential: Potential, channel: int, row: int, left: int, out: Floats) -> None:
    """From the column before `left`. Past the frame, pixels repeat."""
    source = potential.picture.source
    start = min(max(row, 0), source.height - 1) * source.row_stride + channel * potential.picture.channel_stride
    for index in range(out.size):
        column = min(max(left - 1 + index, 0), source.width - 1)
        value = read_pixel(source, start + column * source.column_stride)
        out[index] = potential.floor if value < potential.floor else value


@kernel
def add_potential(potential: Potential, top: int, left: int, lines: Floats, out: Floats) -> None:
    """Add brightness and Sobel magnitude to `out`, which starts at (top, left). `lines` is (3, its width + 2)."""
    for channel in range(potential.picture.channels):
        edge = potential.edge / math.sqrt(32) if channel < EDGE_CHANNELS else 0.0
        for row in range(len(out) + 2):
            _read_line(potential, channel, top + row - 1, left, lines[row % 3])
            if row < 2:
                continue
            above, here, below, target = lines[(row + 1) % 3], lines[(row + 2) % 3], lines[row % 3], out[row - 2]
            for column in range(target.size):
                first, middle, last = unsigned(column), unsigned(column + 1), unsigned(column + 2)
                falling, rising = below[last] - above[first], below[first] - above[last]
                down = falling + rising + 2 * (below[middle] - above[middle])
                across = falling - rising + 2 * (here[last] - here[first])
                magnitude = math.sqrt(down * down + across * across) if edge else 0.0
                target[first] += potential.line * here[middle] + edge * magnitude


@helper
def _inverse_pivot(index: int) -> float:
    return _ROOT * (1 - _ROOT ** (2 * index - 1)) / (1 - _ROOT ** (2 * index + 1)) if index < 12 else _ROOT


@helper
def _fit_lines(values: Floats, start: int, lines: int, apart: int, count: int, step: int, spare: Floats) -> None:
    """Replace `lines` lines, each of `count` values `step` apart, by their spline's coefficients.

    Inner ones solve (1, 6, 1) c = 8 f. With no knot between the outer two pieces, c[0] − c[1] = f[0] − f[1].
    """
    last = start + (count - 1) * step
    for line in range(lines):
        first, end = start + line * apart, last + line * apart
        spare[line] = values[unsigned(end)] - values[unsigned(end - step)]
        values[unsigned(first)] -= values[unsigned(first + step)]
    for index in range(1, count - 1):
        inverse, at = _inverse_pivot(index), start + index * step
        for line in range(lines):
            here = at + line * apart
            values[unsigned(here)] = (8 * values[unsigned(here)] - values[unsigned(here - step)]) * inverse
    inverse = 1 / (1 + _inverse_pivot(count - 2))
    for line in range(lines):
        end = last + line * apart
        values[unsigned(end)] = (spare[line] + values[unsigned(end - step)]) * inverse
    for index in range(count - 2, -1, -1):
        inverse, at = _inverse_pivot(index), start + index * step
        for line in range(lines):
            here = at + line * apart
            values[unsigned(here)] -= inverse * values[unsigned(here + step)]


@kernel
def fit_rows(plane: Floats, width: int, top: int, bottom: int, spare: Floats) -> None:
    """`plane` is flat, and `spare` holds a row and a column."""
    for row in range(top, bottom, _SIDE_BY_SIDE):
        _fit_lines(plane, row * width, min(_SIDE_BY_SIDE, bottom - row), width, width, signed(1), spare)


@kernel
def fit_columns(plane: Floats, width: int, left: int, right: int, spare: Floats) -> None:
    _fit_lines(plane, left, right - left, signed(1), plane.size // width, width, spare)
