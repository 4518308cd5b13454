"""The implicit step, its cap and its stopping rule. Points are (2, n)."""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, signed, unsigned
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.pentadiagonal import solve

REMEMBERED = 10  # positions, with which the next is compared
RUNNING, STOPPED, LEFT_WINDOW = range(3)
STATE = np.dtype([("status", int), ("iterations", int)])
_WORK_PER_POINT = 25
_SERIES = tuple(1 / math.factorial(power) for power in range(12, 0, -1))


class Spline(NamedTuple):
    coefficients: Floats  # (rows, columns)
    top: int
    left: int
    frame: Bounds  # the image's outer pixels, where looking stops
    exact: Bounds  # within these, the window's spline is the whole image's


class Settings(NamedTuple):
    cyclic: bool
    ends: tuple[float, float]  # what the force on the first and last point is multiplied by; 0 fixes the point
    gamma: float
    cap: float
    convergence: float
    limit: int


@helper
def _piece(position: float, size: int) -> tuple[int, float]:
    """The first of its three coefficients, and the distance from the second."""
    middle = min(max(int(position + 0.5), 1), size - 2)
    return middle - 1, position - middle


@helper
def _quadratic(first: float, second: float, third: float, t: float) -> tuple[float, float]:
    """The value and the slope."""
    bend, slope = first + third - 2 * second, 0.5 * (third - first)
    return second + t * slope + bend * (0.125 + 0.5 * t * t), slope + t * bend


@helper
def _along(values: Floats, row: int, column: int, t: float) -> tuple[float, float]:
    line = values[unsigned(row)]
    return _quadratic(line[unsigned(column)], line[unsigned(column + 1)], line[unsigned(column + 2)], t)


@kernel
def pull(spline: Spline, settings: Settings, points: Floats, rhs: Floats) -> bool:
    """Set `rhs` to gamma times the points, plus the force. False if a point needs a wider window, or is NaN."""
    values, count = spline.coefficients, points.shape[1]
    for point in range(count):
        row = min(max(points[0, point], spline.frame[0]), spline.frame[2])
        column = min(max(points[1, point], spline.frame[1]), spline.frame[3])
        if not (spline.exact[0] <= row <= spline.exact[2] and spline.exact[1] <= column <= spline.exact[3]):
            return False
        top, down = _piece(row - spline.top, values.shape[0])
        left, across = _piece(column - spline.left, values.shape[1])
        a, b, c = (
            _along(values, top, left, across),
            _along(values, top + 1, left, across),
            _along(values, top + 2, left, across),
        )
        gain = settings.ends[1] if point == count - 1 else settings.ends[0] if point == 0 else 1.0
        rhs[0, point] = settings.gamma * points[0, point] + gain * _quadratic(a[0], b[0], c[0], down)[1]
        rhs[1, point] = settings.gamma * points[1, point] + gain * _quadratic(a[1], b[1], c[1], down)[0]
    return True


@helper
def _tanh(value: float) -> float:
    """To 1e-15, in arithmetic that vectorises: a series for exp(|value| / 8) − 1, and four squarings."""
    small, rise = (20.0 if abs(value) > 20 else abs(value)) / 8, 0.0
    for term in _SERIES:
        rise = (rise + term) * small
    for _ in range(4):
        rise *= rise + 2
    return math.copysign(rise / (rise + 2), value)


@helper
def _comes_back(points: Floats, past: Floats, distance: float) -> bool:
    """Whether in one of the past positions every point was nearer than `distance`, in rows plus columns."""
    for earlier in past:
        for point in range(points.shape[1]):
            if not abs(earlier[0, point] - points[0, point]) + abs(earlier[1, point] - points[1, point]) < distance:
                break
        else:
            return True
    return False


@kernel
def advance(settings: Settings, targets: Floats, points: Floats, past: Floats, state: Record) -> None:
    """Move towards the targets. `past` is (REMEMBERED, 2, n)."""
    count, turn = points.shape[1], state.iterations % (REMEMBERED + 1)
    for axis in range(2):
        places, goals = points[axis], targets[axis]
        for point in range(signed(settings.ends[0] == 0), count - (settings.ends[1] == 0)):
            places[unsigned(point)] += settings.cap * _tanh(goals[unsigned(point)] - places[unsigned(point)])
        for point in range(count if turn < REMEMBERED else 0):
            past[turn, axis, point] = places[point]
    state.iterations += 1
    if state.iterations >= settings.limit or (turn == REMEMBERED and _comes_back(points, past, settings.convergence)):
        state.status = STOPPED


@kernel
def iterate(
    spline: Spline, settings: Settings, bands: Floats, factors: Floats, work: Floats, state: Record, budget: int
) -> None:
    """`work` is (3 + REMEMBERED, 2, n), and starts with the points. `factors` are those of the bands."""
    points, rhs, targets = work[0], work[1], work[2]
    while state.status == RUNNING and budget > 0:
        if not pull(spline, settings, points, rhs):
            state.status = LEFT_WINDOW
            return
        for axis in range(2):
            solve(bands, settings.cyclic, factors, budget < 0, rhs[axis], targets[axis])
        advance(settings, targets, points, work[3:], state)
        budget -= _WORK_PER_POINT * points.shape[1]
