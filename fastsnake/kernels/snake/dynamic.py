"""Dynamic programming (Amini, Weymouth and Jain): the best of all ways for every point to take one of three places."""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, variant
from fastsnake.kernels.curves import wrapped
from fastsnake.kernels.snake.forces import exert
from fastsnake.kernels.snake.model import ENERGY, LOAD_ROWS, PINNED, PUSH, Settings, Snake, step
from fastsnake.kernels.snake.patches import Scene, is_pending
from fastsnake.kernels.views import carve

CHOICES = 3
_PAIRS = CHOICES**2
# A point's stage is the choices at it and at the point before. Per stage, the table holds a cost for each first stage.
TABLE_PER_POINT = 2 * _PAIRS**2
ENTRIES_PER_POINT = TABLE_PER_POINT + 3 * CHOICES + LOAD_ROWS + 1


class Dynamic(NamedTuple):
    scratch: Floats


@helper
def _term(
    places: Floats, costs: Floats, tension: Floats, rigidity: Floats, point: int, a: int, b: int, c: int
) -> float:
    """A point's energy if it makes choice b, between a and c."""
    before, after = wrapped(point - 1, tension.size), wrapped(point + 1, tension.size)
    total = costs[b, point]
    for axis in range(2):
        side = places[c, axis, after] - places[b, axis, point]
        bend = side + places[a, axis, before] - places[b, axis, point]
        total += 0.5 * (tension[point] * side * side + rigidity[point] * bend * bend)
    return total


@kernel
def best_choices(places: Floats, costs: Floats, tension: Floats, rigidity: Floats, table: Floats, out: Floats) -> None:
    """Choose, for each point of a ring, one of its `places` (CHOICES, 2, n), for the least internal energy and cost.

    Of equal choices it takes the earlier.
    """
    count = tension.size
    least = carve(table, 0, np.float64, (count + 1, CHOICES, CHOICES, _PAIRS))
    for pair in range(_PAIRS):
        for first in range(_PAIRS):
            least[0, pair // CHOICES, pair % CHOICES, first] = 0.0 if pair == first else math.inf
    for point in range(count):
        for b in range(CHOICES):
            for c in range(CHOICES):
                stay = _term(places, costs, tension, rigidity, point, 0, b, c)
                ahead = _term(places, costs, tension, rigidity, point, 1, b, c)
                back = _term(places, costs, tension, rigidity, point, 2, b, c)
                for first in range(_PAIRS):
                    best = min(least[point, 0, b, first] + stay, least[point, 1, b, first] + ahead)
                    least[point + 1, b, c, first] = min(best, least[point, 2, b, first] + back)
    # The ring closes if it ends in the stage that it began with.
    first, best = 0, math.inf
    for pair in range(_PAIRS):
        if least[count, pair // CHOICES, pair % CHOICES, pair] < best:
            first, best = pair, least[count, pair // CHOICES, pair % CHOICES, pair]
    b, c = first // CHOICES, first % CHOICES
    for point in range(count - 1, -1, -1):
        chosen, best = 0, math.inf
        for a in range(CHOICES):
            total = least[point, a, b, first] + _term(places, costs, tension, rigidity, point, a, b, c)
            chosen, best = (a, total) if total < best else (chosen, best)
        out[point], b, c = b, chosen, b


@variant(step, Dynamic)
@kernel
def dynamic_step(solver: Dynamic, scene: Scene, settings: Settings, snake: Snake, state: Record) -> None:
    """Each point may stay, step with the net force, or add to that step its last one. Refusals shorten the steps."""
    count, residual = state.count, snake.residual
    places = carve(solver.scratch, 0, np.float64, (CHOICES, 2, count))
    rows = carve(solver.scratch, 2 * CHOICES * count, np.float64, (CHOICES + LOAD_ROWS + 1, count))
    costs, load, choices = rows[:CHOICES], rows[CHOICES:-1], rows[-1]
    unit = settings.unit
    for point in range(count):
        before, after = wrapped(point - 1, count), wrapped(point + 1, count)
        for axis in range(2):
            # Blurred, as stiffness punishes a zigzag most.
            force = -residual[axis, point] - 0.45 * (residual[axis, before] + residual[axis, after])
            ahead = 0.0 if snake.curve[PINNED, point] else min(max(force / state.gamma, -unit), unit)
            onward = min(max(ahead + (ahead if state.fresh else snake.move[axis, point]), -unit), unit)
            here = snake.points[axis, point]
            places[0, axis, point], places[1, axis, point], places[2, axis, point] = here, here + ahead, here + onward
        costs[0, point] = 0.0
    for choice in range(1, CHOICES):
        exert(scene, settings, snake, state, places[choice], load)
        for point in range(count):
            costs[choice, point] = load[ENERGY, point] - snake.load[ENERGY, point]
            for axis in range(2):
                push = 0.5 * (load[PUSH + axis, point] + snake.load[PUSH + axis, point])
                costs[choice, point] -= push * (places[choice, axis, point] - places[0, axis, point])
    if is_pending(state):
        return
    best_choices(places, costs, snake.tension, snake.rigidity, solver.scratch[rows.size + places.size :], choices)
    refused = offered = 0.0
    for point in range(count):
        offer = residual[0, point] ** 2 + residual[1, point] ** 2
        refused, offered = refused + offer * (choices[point] == 0), offered + offer
        for axis in range(2):
            snake.move[axis, point] = places[int(choices[point]), axis, point] - places[0, axis, point]
    state.gamma = min(max(state.gamma * (2.0 if refused > 0.2 * offered else 0.9), 1e-6), 1e12)
