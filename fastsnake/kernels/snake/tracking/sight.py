"""The sight: a blurred window of the frame, on cells that are about a twentieth of the object's radius."""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel, section, signed, unsigned
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.pixels import Picture, Pixels, read_row
from fastsnake.kernels.planes import blur, fill_taps
from fastsnake.kernels.snake.tracking.model import MOST_CELLS
from fastsnake.kernels.vector import LANES, WIDE, Vector, even_lanes, lane_max, load, ramp, splat, store, where_less
from fastsnake.kernels.views import carve

BLUR, TAPS = 0.8, 3  # in cells
MOST_SAMPLES = 4  # of a cell's rows, and of its columns
_PAIRS, _SPARE, _ROUNDER = 2 * WIDE, 5 * WIDE, 1.5 * 2**23
_BLUR_LINES = 2 * (MOST_CELLS + 8 * LANES)


def lines_size(width: int, channels: int) -> int:
    return LANES + _BLUR_LINES + 2 * (width * channels + 2 * LANES)


@helper
def _sampled(cell: int, part: int) -> int:
    """Which of a cell's rows or columns is its part'th sample."""
    return (2 * part + 1) * cell // (2 * min(cell, MOST_SAMPLES))


@section
def _pool(picture: Picture, state: Record, channel: int, packed: int, lines: Singles, out: Singles) -> None:
    """Average the cells of `packed` interleaved channels. Past the frame, pixels repeat."""
    source, cell, width, samples = picture.source, state.cell, state.width, min(state.cell, MOST_SAMPLES)
    first = min(max(state.left, 0), source.width - 1)
    columns = min(max(state.left + width * cell, first + 1), source.width) - first
    strip = Pixels(
        source.memory,
        source.kind,
        source.start + first * source.column_stride + channel * picture.channel_stride,
        source.row_stride,
        source.column_stride // packed,
        source.height,
        columns * packed,
        source.offset,
        source.scale,
    )
    second, share, height, top = strip.width + 2 * LANES, np.float32(1 / samples), state.height, state.top
    # The cells that lie wholly within the frame's columns. The others take its first or its last.
    offset = state.left - first
    begin = min(max(-(offset // cell), 0), width)
    end = min(max((columns - offset) // cell, begin), width)
    inner, stride = (offset + begin * cell) * packed, cell * packed
    offsets = (
        _sampled(cell, 0) * packed,
        _sampled(cell, 1) * packed,
        _sampled(cell, 2) * packed,
        _sampled(cell, 3) * packed,
    )
    for row in range(height):
        for part in range(samples):
            pixel_row = min(max(top + row * cell + _sampled(cell, part), 0), source.height - 1)
            read_row(strip, pixel_row, lines, second * (part > 0))
            for index in range(0, strip.width if part else 0, LANES):
                store(lines, index, load(lines, index, LANES) + load(lines, second + index, LANES))
        for at in range(inner, inner + (end - begin) * stride, max(stride, LANES)):
            total = load(lines, at + offsets[0], LANES)
            for part in range(1, samples):
                total += load(lines, at + offsets[part], LANES)
            store(lines, second + at, total * (share * share))
        for lane in range(packed):
            target = ((channel + lane) * height + row) * width
            for column in range(begin):
                out[unsigned(target + column)] = share * lines[lane]
            for column in range(end - begin):
                out[unsigned(target + begin + column)] = lines[unsigned(second + inner + column * stride + lane)]
            for column in range(end, width):
                out[unsigned(target + column)] = share * lines[(columns - 1) * packed + lane]


@kernel
def look(picture: Picture, bounds: Bounds, cell: int, state: Record, lines: Singles, planes: Singles) -> bool:
    """Fill the first half of `planes` with the sight of `bounds`. False if a value is not finite, or too large."""
    state.cell, state.top, state.left = cell, math.floor(bounds[0] / cell) * cell, math.floor(bounds[1] / cell) * cell
    state.height = min(int((bounds[2] - state.top) / cell) + 2, MOST_CELLS)
    state.width = min((int((bounds[3] - state.left) / cell) + 1) // LANES * LANES + LANES, MOST_CELLS)
    state.to_cells = 1 / cell
    area, raw, taps = state.height * state.width, planes[planes.size // 2 :], lines[:TAPS]
    packed = picture.channels if picture.source.column_stride == picture.channels * picture.channel_stride else 1
    for channel in range(0, picture.channels, packed):
        _pool(picture, state, channel, packed, lines[LANES + _BLUR_LINES :], raw)
    fill_taps(BLUR, taps)
    for at in range(0, picture.channels * area, area):
        blur(raw[at : at + area], state.width, taps, lines[LANES : LANES + _BLUR_LINES], planes[at : at + area])
    faults = splat(0, LANES)
    for at in range(0, picture.channels * area, LANES):
        faults += where_less(load(raw, at, LANES) * load(raw, at, LANES), 1e20, 0, 1)
    return lane_max(faults) == 0


@helper
def in_cells(state: Record, row: float, column: float) -> tuple[float, float]:
    return (row + 0.5 - state.top) * state.to_cells - 0.5, (column + 0.5 - state.left) * state.to_cells - 0.5


@helper
def split(place: float, size: int) -> tuple[int, float]:
    """The cell before a place, such that one follows it, and the way from there."""
    place = min(place if place > 0 else 0.0, size - 1.001)
    return int(place), place - int(place)


@helper
def _split_all(places: Vector, size: int) -> tuple[Vector, Vector]:
    places = where_less(0 - places, -0.001, where_less(places, size - 1.001, places, size - 1.001), 0.001)
    before = (places - 0.5 + _ROUNDER) - _ROUNDER
    return before, places - before


@kernel
def sample_profiles(planes: Singles, state: Record, points: Floats, steps: Floats, reach: int, out: Singles) -> None:
    """Fill `out` (channels, n, WIDE), flat, bilinearly up to `reach` steps from its middle; the rest with 0."""
    count, width, area = points.shape[1], state.width, state.height * state.width
    offsets, channels = ramp(WIDE) - WIDE // 2, out.size // (count * WIDE)
    # Per sample: its cell, its way down from there, and the two columns of cells blended by that.
    spare = carve(planes, planes.size - _SPARE, np.float32, (_SPARE,))
    for at in range(2 * WIDE, _SPARE, WIDE):
        store(spare, at, splat(0, WIDE))
    for point in range(count):
        row, column = in_cells(state, points[0, point], points[1, point])
        rows, down = _split_all(offsets * (steps[0, point] * state.to_cells) + row, state.height)
        columns, across = _split_all(offsets * (steps[1, point] * state.to_cells) + column, width)
        store(spare, 0, rows * width + columns)
        store(spare, WIDE, down)
        for channel in range(channels):
            for sample in range(WIDE // 2 - reach, WIDE // 2 + reach + 1):
                at = channel * area + signed(spare[unsigned(sample)])
                upper = load(planes, at, 2)
                store(
                    spare,
                    2 * (WIDE + sample),
                    upper + (load(planes, at + width, 2) - upper) * spare[unsigned(WIDE + sample)],
                )
            left, right = even_lanes(load(spare, 2 * WIDE, _PAIRS)), even_lanes(load(spare, 2 * WIDE + 1, _PAIRS))
            store(out, (channel * count + point) * WIDE, left + (right - left) * across)


@helper
def value_at(planes: Singles, at: int, width: int, down: float, across: float) -> tuple[float, float, float]:
    """Bilinear, with its slopes per cell."""
    corner, below = planes[unsigned(at)] + 0.0, planes[unsigned(at + width)] + 0.0
    upper, lower = planes[unsigned(at + 1)] - corner, planes[unsigned(at + width + 1)] - below
    fall = below - corner + (lower - upper) * across
    return corner + upper * across + fall * down, fall, upper + (lower - upper) * down
