"""Gaussian messages on a graph with loops, one round per step, under a choice of schedules.

The unknowns are the points' moves. A factor says that a weighted sum of the moves of up to five points in a row is
about its target. A message, and a belief, is a 2 x 2 precision and an information vector: five numbers.

The energy graph has a factor for each term of the internal energy, and the rest in each point's prior. The paper's
graph has one for each row of (A + γ I + H) move = −residual, and a weak prior.
"""

from typing import Any, NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, signed, unsigned, variant
from fastsnake.kernels.curves import wrapped
from fastsnake.kernels.snake.algebra import Pair, Symmetric, applied, inverse, minus, plus, sandwich, scaled, square
from fastsnake.kernels.snake.model import GRADIENT, PINNED, PRECISION, PUSH, RIGID, Settings, Snake, step
from fastsnake.kernels.views import carve

FLOODING, SWEEP, RESIDUAL = range(3)
ROWS_PRIOR = 0.1  # times γ²
# A factor: its first point, its number of points, the variance of its noise, its target, and its weights. In the
# paper's graph the middle weight is a matrix.
_FIRST, _SIZE, _VARIANCE, _TARGET, _WEIGHTS, _MIDDLE, _FACTOR = 0, 1, 2, 3, 5, 10, 13
ENTRIES_PER_POINT = 2 * _FACTOR + 2 * 6 * 5 + 5 + 25 + 8

_Gaussian = tuple[Symmetric, Pair]


class Loopy(NamedTuple):
    schedule: int
    on_rows: bool
    damping: float  # the share of the old message that is kept
    scratch: Floats


class Graph(NamedTuple):
    factors: Floats
    messages: Floats  # (factors, slots, 5), to the points
    proposals: Floats  # the same, not yet sent
    beliefs: Floats
    heard: Floats  # what one factor hears from its points
    changes: Floats  # a tournament tree of each proposal's largest change


@helper
def _read(values: Floats) -> _Gaussian:
    return (values[0], values[1], values[2]), (values[3], values[4])


@helper
def _write(values: Floats, matrix: Symmetric, vector: Pair) -> None:
    values[0], values[1], values[2], values[3], values[4] = matrix[0], matrix[1], matrix[2], vector[0], vector[1]


@helper
def _through(factor: Floats, slot: int, matrix: Symmetric, vector: Pair) -> _Gaussian:
    """The product gate: a covariance and mean on their way in, or a precision and information on their way out."""
    if factor[_SIZE] == 5 and slot == 2:
        weight = factor[_MIDDLE], factor[_MIDDLE + 1], factor[_MIDDLE + 2]
        return sandwich(weight, matrix), applied(square(weight), vector)
    number = factor[unsigned(_WEIGHTS + slot)]
    return scaled(matrix, number * number), (number * vector[0], number * vector[1])


@helper
def _propose(graph: Graph, index: int) -> None:
    index = unsigned(index)
    factor = graph.factors[index]
    first, size = int(factor[_FIRST]), int(factor[_SIZE])
    spread, gap = (factor[_VARIANCE], 0.0, factor[_VARIANCE]), (factor[_TARGET], factor[_TARGET + 1])
    for slot in range(size):
        # Soft equals: a point tells a factor its belief, less what that factor told it.
        belief, told = (
            _read(graph.beliefs[wrapped(first + slot, len(graph.beliefs))]),
            _read(graph.messages[index, slot]),
        )
        covariance = inverse(minus(belief[0], told[0]))
        mean = applied(square(covariance), (belief[1][0] - told[1][0], belief[1][1] - told[1][1]))
        covariance, mean = _through(factor, slot, covariance, mean)
        _write(graph.heard[slot], covariance, mean)
        spread, gap = plus(spread, covariance), (gap[0] - mean[0], gap[1] - mean[1])
    for slot in range(size):
        # Soft plus: this point must make up what the others leave of the target.
        covariance, mean = _read(graph.heard[slot])
        precision = inverse(minus(spread, covariance))
        matrix, vector = _through(
            factor, slot, precision, applied(square(precision), (gap[0] + mean[0], gap[1] + mean[1]))
        )
        _write(graph.proposals[index, slot], matrix, vector)


@helper
def _send(graph: Graph, index: int, share: float) -> None:
    index = unsigned(index)
    first = int(graph.factors[index, _FIRST])
    for slot in range(int(graph.factors[index, _SIZE])):
        point = wrapped(first + slot, len(graph.beliefs))
        for entry in range(5):
            change = share * (graph.proposals[index, slot, entry] - graph.messages[index, slot, entry])
            graph.messages[index, slot, entry] += change
            graph.beliefs[point, entry] += change


@helper
def _largest_change(graph: Graph, index: int) -> float:
    largest, index = 0.0, unsigned(index)
    for slot in range(int(graph.factors[index, _SIZE])):
        for entry in range(5):
            largest = max(largest, abs(graph.proposals[index, slot, entry] - graph.messages[index, slot, entry]))
    return largest


@kernel
def _propose_run(graph: Graph, first: int, end: int, leaves: int) -> None:
    """Given the tree's number of `leaves`, also rank the proposals."""
    for index in range(first, end):
        _propose(graph, index)
        if leaves:
            graph.changes[unsigned(leaves + index)] = _largest_change(graph, index)
    low, high = leaves + first, leaves + end - 1
    while leaves and low > 1 and first < end:
        low, high = low >> 1, high >> 1
        for node in range(low, high + 1):
            graph.changes[unsigned(node)] = max(
                graph.changes[unsigned(2 * node)], graph.changes[unsigned(2 * node + 1)]
            )


@kernel
def pass_round(graph: Graph, schedule: int, damping: float, backwards: bool) -> None:
    """As many updates as there are factors."""
    total, share = len(graph.factors), 1 - damping
    if schedule == FLOODING:
        _propose_run(graph, signed(0), total, signed(0))
        for index in range(total):
            _send(graph, index, share)
    elif schedule == SWEEP:
        for turn in range(total):
            index = total - 1 - turn if backwards else turn
            _propose(graph, index)
            _send(graph, index, share)
    else:
        leaves = 1
        while leaves < total:
            leaves *= 2
        for node in range(2 * leaves):
            graph.changes[node] = -1.0
        _propose_run(graph, signed(0), total, leaves)
        for _ in range(total):
            node = 1
            while node < leaves:
                node = 2 * node + (graph.changes[unsigned(2 * node)] < graph.changes[unsigned(2 * node + 1)])
            index = min(node - leaves, total - 1)
            _send(graph, index, share)
            # In both graphs, the factors that share a point with one are at most four places from it.
            _propose_run(graph, max(index - 4, 0), min(index + 5, total), leaves)
            if index < 4 or index + 5 > total:
                first, end = (total + index - 4, total) if index < 4 else (0, index + 5 - total)
                _propose_run(graph, first, end, leaves)


@helper
def _set_energy_graph(graph: Graph, snake: Snake, gamma: float) -> None:
    points, load, count = snake.points, snake.load, len(graph.beliefs)
    for point in range(count):
        before, after = wrapped(point - 1, count), wrapped(point + 1, count)
        bend, side = graph.factors[2 * point], graph.factors[2 * point + 1]
        bend[_FIRST], bend[_SIZE], bend[_VARIANCE] = (
            before,
            3 * (snake.rigidity[point] > 1e-100),
            1 / snake.rigidity[point],
        )
        side[_FIRST], side[_SIZE], side[_VARIANCE] = (
            point,
            2 * (snake.tension[point] > 1e-100),
            1 / snake.tension[point],
        )
        bend[_WEIGHTS], bend[_WEIGHTS + 1], bend[_WEIGHTS + 2], side[_WEIGHTS], side[_WEIGHTS + 1] = 1, -2, 1, -1, 1
        for axis in range(2):
            side[_TARGET + axis] = points[axis, point] - points[axis, after]
            bend[_TARGET + axis] = side[_TARGET + axis] + points[axis, point] - points[axis, before]
        _write(
            graph.beliefs[point],
            (load[PRECISION, point] + gamma, load[PRECISION + 1, point], load[PRECISION + 2, point] + gamma),
            (load[PUSH, point] - load[GRADIENT, point], load[PUSH + 1, point] - load[GRADIENT + 1, point]),
        )


@helper
def _set_rows_graph(graph: Graph, snake: Snake, gamma: float) -> None:
    count = len(graph.beliefs)
    for point in range(count):
        factor, is_pinned = graph.factors[point], snake.curve[PINNED, point] != 0
        factor[_FIRST], factor[_SIZE], factor[_VARIANCE] = wrapped(point - 2, count), 0 if is_pinned else 5, 1.0
        factor[_TARGET], factor[_TARGET + 1] = -snake.residual[0, point], -snake.residual[1, point]
        for slot in range(5):
            factor[_WEIGHTS + slot] = snake.bands[slot * count + point]
        for entry in range(3):
            factor[_MIDDLE + entry] = snake.load[PRECISION + entry, point] + (factor[_WEIGHTS + 2] + gamma) * (
                entry != 1
            )
        prior = RIGID if is_pinned else ROWS_PRIOR * gamma * gamma
        _write(graph.beliefs[point], (prior, 0.0, prior), (0.0, 0.0))


@variant(step, Loopy)
@kernel
def loopy_step(solver: Loopy, scene: Any, settings: Settings, snake: Snake, state: Record) -> None:
    """The messages are kept from step to step, and shifted by `snake.move`, the move that was made in between."""
    count, scratch = state.count, solver.scratch
    total, slots = (count, 5) if solver.on_rows else (2 * count, 3)
    size = total * slots * 5
    graph = Graph(
        carve(scratch, 2 * size, np.float64, (total, _FACTOR)),
        carve(scratch, 0, np.float64, (total, slots, 5)),
        carve(scratch, size, np.float64, (total, slots, 5)),
        carve(scratch, 2 * size + total * _FACTOR, np.float64, (count, 5)),
        carve(scratch, 2 * size + total * _FACTOR + 5 * count, np.float64, (5, 5)),
        scratch[2 * size + total * _FACTOR + 5 * count + 25 :],
    )
    if solver.on_rows:
        _set_rows_graph(graph, snake, state.gamma)
    else:
        _set_energy_graph(graph, snake, state.gamma)
    for index in range(size if state.fresh else 0):
        scratch[index] = 0.0
    for index in range(0 if state.fresh else total):
        for slot in range(int(graph.factors[index, _SIZE])):
            point, message = wrapped(int(graph.factors[index, _FIRST]) + slot, count), graph.messages[index, slot]
            made = applied(square(_read(message)[0]), (snake.move[0, point], snake.move[1, point]))
            message[3], message[4] = message[3] - made[0], message[4] - made[1]
            for entry in range(5):
                graph.beliefs[point, entry] += message[entry]
    pass_round(graph, solver.schedule, solver.damping, state.iterations % 2 == 1)
    for point in range(count):
        precision, information = _read(graph.beliefs[point])
        snake.move[0, point], snake.move[1, point] = applied(square(inverse(precision)), information)
