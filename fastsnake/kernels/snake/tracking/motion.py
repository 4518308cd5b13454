"""Where the marks have gone: first by trying shifts, then by an affine fit. Neither minds brightness or contrast."""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Integers, Record, Singles, helper, kernel, section, signed, unsigned
from fastsnake.kernels.curves import Bounds, mean_of
from fastsnake.kernels.snake.algebra import eliminate
from fastsnake.kernels.snake.model import MOST_CHANNELS
from fastsnake.kernels.snake.tracking.sight import in_cells, split, value_at
from fastsnake.kernels.vector import LANES, lane_max, lane_sum, load, ramp, root, splat, store, where_less
from fastsnake.kernels.views import carve

BLOCK = 16  # shifts that are tried at once
# Rows of the fit's scratch: weights; 1, y, x, y², xy and x²; four for each channel; and five sums.
_ONE, _SEEN, FIT_ROWS = 1, 7, 7 + 4 * MOST_CHANNELS + 5
_MOST_FITS, _STILL = 6, 0.15  # the second is in cells
_DISTANCE_COST = 0.05  # of correlation, at a radius from the prediction
_OUTLIER = 3.0  # a mark counts half if its squared residual is this many times the mean
_SPRING = 12.0


@kernel
def scan(
    planes: Singles,
    state: Record,
    marks: Floats,
    shift: tuple[float, float],
    reach: int,
    is_strict: bool,
    cells: Integers,
) -> tuple[float, float, float]:
    """The best shift within `reach` cells of `shift`, at every second row, and its correlation.

    A shift counts less the further it is from `shift`. `reach` is a multiple of half a BLOCK.
    If `is_strict`, a change of contrast lowers the correlation too.
    """
    count, channels, width = marks.shape[1], len(marks) - 2, state.width
    for mark in range(count):
        row, column = in_cells(state, marks[0, mark] + shift[0], marks[1, mark] + shift[1])
        row = min(row + 0.5 if row > reach else reach, state.height - 1 - reach)
        cells[mark] = int(row) * width + int(min(column + 0.5 if column > reach else reach, width - reach))
    means, spread = carve(cells, count + count % 2, np.float64, (channels,)), 1e-30
    for channel in range(channels):
        means[channel] = mean_of(marks[2 + channel])
        for value in marks[2 + channel]:
            spread += (value - means[channel]) ** 2
    best, found, price = -math.inf, (0.0, 0.0, 0.0), _DISTANCE_COST * (state.cell / state.radius) ** 2
    for down in range(-reach, reach + 1, 2):
        for across in range(-reach, reach, BLOCK):
            product = variance = splat(0, BLOCK)
            for channel in range(channels):
                start = (channel * state.height + down) * width + across
                total = square = splat(0, BLOCK)
                level = load(planes, start + cells[0], BLOCK)  # or the squares would drown a faint object
                for mark in range(count):
                    values = load(planes, start + cells[unsigned(mark)], BLOCK) - level
                    total, square = total + values, square + values * values
                    product += values * (marks[2 + channel, unsigned(mark)] - means[channel])
                variance += square - total * total / count
            correlation = product * (1 / math.sqrt(spread)) / root(where_less(variance, 1e-30, 1e-30, variance))
            if is_strict:
                correlation = product * 2 / (variance + spread)
            columns = ramp(BLOCK) + across
            score = correlation - (columns * columns + down * down) * price
            top = lane_max(score)
            if top > best:
                column = lane_max(where_less(score, top, -1e9, columns))
                best, found = top, (down + 0.0, column + 0.0, top + price * (down * down + column * column))
    return shift[0] + found[0] * state.cell, shift[1] + found[1] * state.cell, found[2]


@helper
def moved(motion: Floats, row: float, column: float) -> tuple[float, float]:
    """`motion` is (3, 3): for each axis a shift and its two slopes, then the centre that they are taken about."""
    down, across = row - motion[2, 0], column - motion[2, 1]
    return (
        row + motion[0, 0] + motion[0, 1] * down + motion[0, 2] * across,
        column + motion[1, 0] + motion[1, 1] * down + motion[1, 2] * across,
    )


@section
def _see(planes: Singles, state: Record, marks: Floats, frame: Bounds, motion: Floats, seen: Singles) -> None:
    """Rows of `seen`: each mark's weight, kept if it is in the frame; then per channel its value and two slopes."""
    count, width, area = marks.shape[1], state.width, state.height * state.width
    for mark in range(count):
        row, column = moved(motion, marks[0, mark], marks[1, mark])
        is_inside = (frame[0] <= row) & (row <= frame[2]) & (frame[1] <= column) & (column <= frame[3])
        seen[unsigned(mark)] = max(seen[unsigned(mark)], 1e-9) * is_inside
        row, column = in_cells(state, row, column)
        (top, down), (left, across) = split(row, state.height), split(column, width)
        for channel in range(len(marks) - 2):
            values = value_at(planes, channel * area + top * width + left, width, down, across)
            for part in range(3):
                seen[unsigned((_SEEN + 4 * channel + part) * count + mark)] = values[part]


@helper
def _weighted(seen: Singles, count: int, first: int, second: int) -> float:
    """The weighted sum of the product of two rows."""
    total = splat(0, LANES)
    for at in range(0, count, LANES):
        total += load(seen, at, LANES) * load(seen, first * count + at, LANES) * load(seen, second * count + at, LANES)
    return lane_sum(total)


@section
def _compare(seen: Singles, count: int, channels: int) -> tuple[float, float]:
    """Turn the values into what the old ones fail to explain. Returns their correlation, and the mean square left."""
    total, spread, seen_spread, product = _weighted(seen, count, _ONE, _ONE) + 1e-30, 1e-30, 1e-30, 0.0
    for new in range(_SEEN, _SEEN + 4 * channels, 4):
        for row in (new, new + 3):
            mean = _weighted(seen, count, row, _ONE) / total
            for at in range(row * count, (row + 1) * count, LANES):
                store(seen, at, load(seen, at, LANES) - mean)
        seen_spread += _weighted(seen, count, new, new)
        spread, product = (
            spread + _weighted(seen, count, new + 3, new + 3),
            product + _weighted(seen, count, new, new + 3),
        )
    gain, error = math.sqrt(seen_spread / spread), 1e-30
    for new in range(_SEEN, _SEEN + 4 * channels, 4):
        for at in range(new * count, (new + 1) * count, LANES):
            store(seen, at, load(seen, at, LANES) - load(seen, at + 3 * count, LANES) * gain)
        error += _weighted(seen, count, new, new) / total
    return product / math.sqrt(spread * seen_spread), error


@section
def _assemble(seen: Singles, count: int, channels: int, error: float, system: Floats) -> None:
    """Weigh each mark anew, and set the normal equations (6, 7) for each axis's shift and two slopes."""
    sums = _SEEN + 4 * channels  # five rows: the structure tensor, and the pull
    for at in range(0, count, LANES):
        square = down = mixed = across = pull_down = pull_across = splat(0, LANES)
        for row in range(_SEEN * count + at, sums * count, 4 * count):
            residual, fall, rise = (
                load(seen, row, LANES),
                load(seen, row + count, LANES),
                load(seen, row + 2 * count, LANES),
            )
            square, down, mixed, across = (
                square + residual * residual,
                down + fall * fall,
                mixed + fall * rise,
                across + rise * rise,
            )
            pull_down, pull_across = pull_down - fall * residual, pull_across - rise * residual
        store(seen, at, where_less(0 - load(seen, at, LANES), 0, 1 / (square * (1 / (_OUTLIER * error)) + 1), 0))
        for index, values in enumerate((down, mixed, across, pull_down, pull_across)):
            store(seen, (sums + index) * count + at, values)
    for first in range(3):
        for axis in range(2):
            system[3 * axis + first, 6] = _weighted(seen, count, sums + 3 + axis, _ONE + first)
        for second in range(first + 1):
            for part in range(3):
                value = _weighted(seen, count, sums + part, _ONE + (first + second + 1 if second else first))
                row, column = 3 * (part > 1), 3 * (part > 0)
                for one, other in ((first, second), (second, first)):
                    system[row + one, column + other] = system[column + other, row + one] = value


@kernel
def fit_motion(planes: Singles, state: Record, marks: Floats, frame: Bounds, scratch: Floats, motion: Floats) -> float:
    """Improve `motion` by Gauss-Newton steps, in which marks that disagree, or are out of the frame, count little.

    Returns the marks' correlation with what is there. Their number is a multiple of LANES.
    """
    count, channels, correlation = marks.shape[1], len(marks) - 2, 0.0
    system, seen = carve(scratch, 0, np.float64, (6, 7)), carve(scratch, 42, np.float32, (FIT_ROWS * count,))
    for mark in range(count):
        down, across = (marks[0, mark] - motion[2, 0]) / state.radius, (marks[1, mark] - motion[2, 1]) / state.radius
        for row, value in enumerate((1.0, 1.0, down, across, down * down, down * across, across * across)):
            seen[unsigned(row * count + mark)] = value
        for channel in range(channels):
            seen[unsigned((_SEEN + 4 * channel + 3) * count + mark)] = marks[2 + channel, mark]
    for turn in range(_MOST_FITS):
        _see(planes, state, marks, frame, motion, seen)
        correlation, error = _compare(seen, count, channels)
        _assemble(seen, count, channels, error, system)
        # Springs towards no change of shape, stiffer the worse the marks agree.
        damping = 1e-3 * (system[0, 0] + system[3, 3]) + 1e-30
        for unknown in range(6):
            spring = (_SPRING * error + 3 * damping) * (unknown % 3 > 0)
            system[unknown, unknown] += spring + damping
            system[unknown, 6] -= spring * motion[unknown // 3, unknown % 3] * state.radius * state.to_cells
        eliminate(system, signed(6))
        largest = 0.0
        for unknown in range(6):
            change = system[unknown, 6] / system[unknown, unknown]
            change = min(max(change, -2.0), 2.0) if abs(change) < math.inf else 0.0
            motion[unknown // 3, unknown % 3] += change * state.cell / (state.radius if unknown % 3 else 1.0)
            largest = max(largest, abs(change))
        if turn and largest < _STILL:
            break
    return correlation
