"""Sum or paint the pixels under a mask, run by run. Its rows are whole words of 8 pixels."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.kernels.compiler import Bytes, Floats, Singles, helper, kernel, signed, unsigned
from fastsnake.kernels.pixels import Pixels, read_row
from fastsnake.kernels.vector import LANES, lane_max, load, splat, store, where_less
from fastsnake.kernels.views import carve

WORD = 8
_BATCH = 252  # vectors that are summed in float32 before they join the totals; 1 to 4 channels all divide it
_STRETCH, MOST_PACKED = _BATCH * LANES, 4
SCRATCH = (_BATCH + 1 + MOST_PACKED) * LANES


@helper
def _next(row: Bytes, column: int, value: int) -> int:
    """The first column from this one that does not hold `value`, or the row's length."""
    words, same = carve(row, 0, np.uint64, (row.size // WORD,)), np.uint64(0x0101010101010101 * value)
    while column < row.size and row[unsigned(column)] == value:
        column += 1
        if column % WORD == 0:
            word = unsigned(column // WORD)
            while word < unsigned(words.size) and words[word] == same:
                word += unsigned(1)
            column = signed(word) * WORD
    return column


@helper
def _carry(sums: Singles, totals: Floats) -> None:
    for first in range(0, LANES * len(totals), len(totals)):
        for channel in range(len(totals)):
            totals[channel] += sums[first + channel]
            sums[first + channel] = 0


@kernel
def sum_runs(mask: Bytes, pixels: Pixels, scratch: Singles, totals: Floats) -> tuple[int, float]:
    """Add to `totals` the sum of each interleaved channel. Returns the number of pixels, and the lowest value up to 0.

    `scratch` holds SCRATCH zeros.
    """
    packed, line, sums = len(totals), scratch[: (_BATCH + 1) * LANES], scratch[(_BATCH + 1) * LANES :]
    count, pending, lowest = 0, 0, splat(0, LANES)
    for row in range(len(mask)):
        end = signed(0)
        while end < mask.shape[1]:
            first = _next(mask[row], end, signed(0))
            end = _next(mask[row], first, signed(1))
            count += end - first
            for column in range(first * packed, end * packed, _STRETCH):
                size, start = min(end * packed - column, _STRETCH), pixels.start + column * pixels.column_stride
                strip = Pixels(
                    pixels.memory,
                    pixels.kind,
                    start,
                    pixels.row_stride,
                    pixels.column_stride,
                    pixels.height,
                    size,
                    pixels.offset,
                    pixels.scale,
                )
                read_row(strip, row, line, 0)
                store(line, size, splat(0, LANES))
                if pending + size > _STRETCH:
                    _carry(sums, totals)
                    pending = 0
                pending += size + LANES
                # Every `packed` vectors, each lane is back on its channel.
                for phase in range(0, packed * LANES, LANES):
                    total, least = load(sums, phase, LANES), splat(0, LANES)
                    for index in range(phase, size, packed * LANES):
                        values = load(line, index, LANES)
                        total, least = total + values, where_less(values, least, values, least)
                    store(sums, phase, total)
                    lowest = where_less(least, lowest, least, lowest)
    _carry(sums, totals)
    return count, -lane_max(lowest * -1)


@kernel
def paint_runs(mask: Bytes, out: Bytes, left: int, item_size: int, pattern: NDArray[np.uint64]) -> None:
    """`out` is the bytes of the mask's rows in an image. `pattern` is one word, which repeats the value."""
    letters = carve(pattern, 0, np.uint8, (WORD,))
    for row in range(len(mask)):
        end = signed(0)
        while end < mask.shape[1]:
            first = _next(mask[row], end, signed(0))
            end = _next(mask[row], first, signed(1))
            start, size, word = (left + first) * item_size, (end - first) * item_size, pattern[0]
            if size >= WORD:
                words = carve(out[row], start, np.uint64, (size // WORD,))
                for index in range(words.size):
                    words[index] = word
            for index in range(size - size % WORD, size):
                out[row, start + index] = letters[index % WORD]
