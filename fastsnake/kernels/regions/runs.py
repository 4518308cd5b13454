"""Sum or paint the pixels under a mask, run by run. Its rows are whole words of 8 pixels."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.kernels.compiler import Bytes, Singles, helper, kernel, signed, unsigned
from fastsnake.kernels.pixels import Pixels, read_row
from fastsnake.kernels.vector import LANES, lane_sum, load, ramp, splat, where_less
from fastsnake.kernels.views import carve

WORD = 8
STRETCH = 256 * LANES  # values that are summed in float32 before they join the total


@helper
def _next(row: Bytes, column: int, value: int) -> int:
    """The first column from this one that does not hold `value`, or the row's length."""
    words, same = carve(row, 0, np.uint64, (row.size // WORD,)), np.uint64(0x0101010101010101 * value)
    while column < row.size and row[unsigned(column)] == value:
        column += 1
        while column % WORD == 0 and column < row.size and words[unsigned(column // WORD)] == same:
            column += WORD
    return column


@kernel
def sum_runs(mask: Bytes, pixels: Pixels, packed: int, line: Singles) -> tuple[float, int]:
    """The sum and the number of values. Each of the mask's pixels covers `packed` columns. `line` is STRETCH long."""
    total, count = 0.0, 0
    for row in range(len(mask)):
        end = signed(0)
        while end < mask.shape[1]:
            first = _next(mask[row], end, signed(0))
            end = _next(mask[row], first, signed(1))
            for column in range(first * packed, end * packed, line.size):
                size, start = min(end * packed - column, line.size), pixels.start + column * pixels.column_stride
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
                sums = splat(0, LANES)
                for index in range(0, size, LANES):
                    sums += where_less(ramp(LANES), size - index, load(line, index, LANES), 0)
                total, count = total + lane_sum(sums), count + size
    return total, count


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
