"""The descent: one loop that every solver shares. It owns stopping, the length of steps and the test of their worth."""

import math
from typing import Any

from fastsnake.kernels.compiler import Record, helper, kernel, section
from fastsnake.kernels.pentadiagonal import multiply
from fastsnake.kernels.snake.forces import exert
from fastsnake.kernels.snake.model import (
    AT_REST,
    DIVERGED,
    ENERGY,
    GRADIENT,
    HESSIAN,
    MOVING,
    PINNED,
    PRECISION,
    PUSH,
    REVIEW,
    RIGID,
    Settings,
    Snake,
    snake_in,
    step,
)
from fastsnake.kernels.snake.patches import Scene, is_pending

LONGEST_MOVE, LEAST_GAMMA = 2.0, 1e-6  # in units
_MOST_RISES = 30  # of the energy above its start, less its falls, before an unguarded solver counts as diverged
_WORK_PER_POINT = 150


@kernel
def balance(snake: Snake, closed: bool) -> tuple[float, float]:
    """Set the residual from the load. Returns the energy, and the square of the largest residual."""
    points, load, residual = snake.points, snake.load, snake.residual
    for axis in range(2):
        multiply(snake.bands, closed, points[axis], residual[axis])
    energy = largest = 0.0
    for point in range(points.shape[1]):
        down, across = residual[0, point], residual[1, point]
        bending = (points[0, point] - points[0, 0]) * down + (points[1, point] - points[1, 0]) * across
        energy += load[ENERGY, point] + 0.5 * bending
        down += load[GRADIENT, point] - load[PUSH, point]
        across += load[GRADIENT + 1, point] - load[PUSH + 1, point]
        if snake.curve[PINNED, point]:
            down = across = 0.0
            for row in (PRECISION, PRECISION + 2, HESSIAN, HESSIAN + 2):
                load[row, point] = RIGID
        residual[0, point], residual[1, point] = down, across
        largest = max(largest, down * down + across * across)
    return energy, largest


@helper
def _work_of_pushes(snake: Snake) -> float:
    """Over the last move, by the trapezoid rule."""
    work = 0.0
    for axis in range(2):
        for point in range(snake.move.shape[1]):
            work += (snake.before[2 + axis, point] + snake.load[PUSH + axis, point]) * snake.move[axis, point]
    return 0.5 * work


@helper
def _furthest_from_home(snake: Snake) -> float:
    largest = 0.0
    for point in range(snake.points.shape[1]):
        down, across = snake.points[0, point] - snake.homes[0, point], snake.points[1, point] - snake.homes[1, point]
        largest = max(largest, down * down + across * across)
    return math.sqrt(largest)


@section
def _judge(scene: Scene, settings: Settings, snake: Snake, state: Record) -> bool:
    """Weigh the forces, taking back a move that raised the energy. Returns whether to make another."""
    while True:
        exert(scene, settings, snake, state, snake.points, snake.load)
        if is_pending(state):
            return False
        energy, largest = balance(snake, settings.closed)
        if not state.trial:
            break
        state.trial, is_pushed = False, state.pressure != 0 or settings.region > 0 or settings.field > 0
        rise = energy - state.energy - (_work_of_pushes(snake) if is_pushed else 0.0)
        has_risen = rise > 1e-12 * state.count
        if not settings.guarded:
            state.climb += rise
            state.rises = max(state.rises + (1 if has_risen and state.climb > 0.01 * state.count else -1), 0)
            break
        if not has_risen:
            if settings.easing < 1 and not state.cut:
                state.gamma = max(state.gamma * settings.easing, LEAST_GAMMA / settings.unit**2)
            break
        for axis in range(2):
            for point in range(state.count):
                snake.points[axis, point] = snake.before[axis, point]
        state.gamma, state.fresh = min(state.gamma * (4.0 if settings.easing < 1 else 1.5), 1e12), True
    state.energy, state.trial = energy, False

    strayed = _furthest_from_home(snake) if settings.leash and not state.anchor else 0.0
    # However faint the balloon, its push is not rest.
    tolerance = min(settings.tolerance, 0.1 * abs(state.pressure) if state.pressure else math.inf)
    is_at_rest = largest <= tolerance**2 and strayed <= settings.leash
    if is_at_rest or state.iterations >= settings.limit or strayed > settings.leash:
        state.phase, state.outcome, state.travel = REVIEW, AT_REST if is_at_rest else MOVING, state.travel + strayed
        return False
    return True


@section
def _take_move(settings: Settings, snake: Snake, state: Record) -> None:
    """Shortened, if need be, so that no point goes further than LONGEST_MOVE."""
    move, longest, total = snake.move, 0.0, 0.0
    for point in range(state.count):
        if snake.curve[PINNED, point]:
            move[0, point] = move[1, point] = 0.0
        square = move[0, point] ** 2 + move[1, point] ** 2
        longest, total = max(longest, square), total + square
    state.iterations += 1
    if (
        not total < 1e200
        or state.rises > _MOST_RISES
        or (not settings.guarded and longest > (1e4 * settings.unit) ** 2)
    ):
        state.phase, state.outcome = REVIEW, DIVERGED
        return
    state.cut, state.trial, state.fresh = longest > (LONGEST_MOVE * settings.unit) ** 2, True, False
    share = LONGEST_MOVE * settings.unit / math.sqrt(longest) if state.cut else 1.0
    for axis in range(2):
        for point in range(state.count):
            snake.before[axis, point], snake.before[2 + axis, point] = (
                snake.points[axis, point],
                snake.load[PUSH + axis, point],
            )
            move[axis, point] *= share
            snake.points[axis, point] += move[axis, point]


@kernel
def descend(solver: Any, scene: Scene, settings: Settings, rows: Any, state: Record, budget: int) -> None:
    """Iterate until the round ends, patches are ordered, or `budget` is spent; at least once."""
    snake = snake_in(rows, state)
    budget -= state.trial  # a move that is yet to be judged counts as this call's
    while _judge(scene, settings, snake, state) and budget >= 0:
        step(solver, scene, settings, snake, state)
        if is_pending(state):
            return
        _take_move(settings, snake, state)
        if state.phase == REVIEW:
            return
        budget -= _WORK_PER_POINT * state.count
