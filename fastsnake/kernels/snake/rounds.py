"""The stages that keep the curve in order: before each round of the descent, and after it."""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, section, signed
from fastsnake.kernels.curves import confine, curve_length, is_collapsed, mean_of, measure
from fastsnake.kernels.pentadiagonal import fill_stiffness
from fastsnake.kernels.snake import model
from fastsnake.kernels.snake.curve import LEAST_POINTS, find_normals, respace, undo_shrinkage, untangle
from fastsnake.kernels.snake.model import Memory, Settings, snake_in
from fastsnake.kernels.views import carve

LIGHT_ANCHOR = 0.05  # in units
_PATIENCE = 16  # rounds


@helper
def _adopt(memory: Memory, state: Record, count: int) -> None:
    """Take the curve that lies in the scratch."""
    scratch, state.count = memory.scratch, count
    for index in range(model.CURVE_ROWS * count):
        memory.rows[index] = scratch[index]


@kernel
def tidy(settings: Settings, memory: Memory, state: Record, spacing: float) -> bool:
    """Bring the curve into the frame; if it is resampled, cut its loops and, given a spacing, space it evenly."""
    curve = snake_in(memory.rows, state).curve
    confine(curve, settings.bounds)
    if not settings.spacing:
        return True
    if state.phase != model.BEGIN and not state.keeps_loops:
        count = untangle(curve, settings.closed, state.winding, memory.scratch)
        if count > (1 if spacing else LEAST_POINTS // 2):
            _adopt(memory, state, count)
            curve = snake_in(memory.rows, state).curve
            confine(curve, settings.bounds)
    if spacing:
        count = respace(curve, settings.closed, spacing, curve[:0])
        if model.ROWS * count > memory.rows.size:
            state.need, state.wanted = model.MORE_POINTS, count
            return False
        respace(curve, settings.closed, spacing, carve(memory.scratch, 0, np.float64, (model.CURVE_ROWS, count)))
        _adopt(memory, state, count)
    return True


@kernel
def set_up(settings: Settings, memory: Memory, state: Record) -> None:
    """Make the curve as it lies the points' home, and weigh its terms by the distance between them."""
    snake, count, closed = snake_in(memory.rows, state), state.count, settings.closed
    find_normals(snake.points, closed, signed(1), snake.normals)
    if settings.spacing or not state.apart:
        state.apart = max(curve_length(snake.curve, closed) / (count - 1 + closed), 1e-3)
    radius = state.apart * count / (2 * math.pi)
    skin = min(settings.skin, radius / 4) * abs(state.pressure)
    # Any more would crush a small seed.
    stiffest = 0.25 * state.pressure * radius**3 if state.pressure > 0 else math.inf
    for point in range(count):
        snake.homes[0, point], snake.homes[1, point] = snake.points[0, point], snake.points[1, point]
        has_next = closed or point < count - 1
        snake.tension[point] = (snake.curve[model.ALPHA, point] + skin) / state.apart**2 * has_next
        snake.rigidity[point] = (
            min(snake.curve[model.BETA, point], stiffest) / state.apart**4 * (has_next and (closed or point > 0))
        )
    fill_stiffness(snake.tension, snake.rigidity, snake.bands)
    state.fresh, state.trial, state.climb, state.area = True, False, 0.0, abs(measure(snake.points)[1])


@section
def begin_round(settings: Settings, memory: Memory, state: Record) -> None:
    if not tidy(settings, memory, state, settings.spacing):
        return
    set_up(settings, memory, state)
    state.phase = model.DESCEND


@helper
def _is_hovering(points: Floats, unit: float, state: Record) -> bool:
    """Whether many rounds have changed next to nothing, as when resampling blunts a tip that then grows back."""
    state.rounds += 1
    if state.rounds % _PATIENCE:
        return False
    marks = measure(points)[1] / (8 * unit**2), mean_of(points[0]) / unit, mean_of(points[1]) / unit
    change = 0.0
    for index in range(3):
        change, state.marks[index] = max(change, abs(marks[index] - state.marks[index])), marks[index]
    return change < 1


@section
def review(settings: Settings, memory: Memory, state: Record) -> None:
    snake = snake_in(memory.rows, state)
    points, is_moving = snake.points, state.outcome == model.MOVING
    is_shrinking = settings.closed and abs(measure(points)[1]) < state.area
    if is_moving and is_shrinking and state.rises < 2 and is_collapsed(points, 2 * settings.unit):
        state.outcome = model.COLLAPSED
    if is_moving and curve_length(points, settings.closed) > settings.longest:
        state.outcome = model.DIVERGED
    goes_on = state.outcome == model.MOVING and state.iterations < settings.limit
    if (
        settings.leash
        and not state.anchor
        and (state.outcome == model.AT_REST or (goes_on and _is_hovering(points, settings.unit, state)))
    ):
        # A last round: with fresh normals, on light springs, and without the balloon, which overshoots the crest.
        state.phase, state.pressure, state.anchor = model.ROUND, 0.0, LIGHT_ANCHOR / settings.unit**2
    elif goes_on:
        state.phase = (
            model.SURVEY
            if settings.region or state.travel > min(0.5 * settings.horizon, 32 * settings.unit)
            else model.ROUND
        )
    else:
        if state.outcome == model.AT_REST and settings.spacing:
            # The cells, the central differences and the spline add to the blur.
            variance = state.sigma**2 + 0.7 / state.to_cells**2
            undo_shrinkage(snake.curve, settings.closed, state.apart, variance, snake.move)
        state.phase = model.VERDICT
        tidy(settings, memory, state, 0.0)
