"""Exact Gaussian message passing: (A + γ I + H) move = −residual, with a 2 x 2 precision H at each point.

Taken in the order 0, n − 1, 1, n − 2, ..., a ring is a chain in which each point meets only the next four. One
pass sends each point's message, a Schur complement, to those; the pass back gives the means, or the covariances.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, signed, unsigned, variant
from fastsnake.kernels.snake.algebra import Square, applied, inverse, minus, plus, product, scaled, square, transposed
from fastsnake.kernels.snake.descent import LEAST_GAMMA, balance
from fastsnake.kernels.snake.forces import exert
from fastsnake.kernels.snake.model import HESSIAN, PRECISION, Settings, Snake, snake_in, step
from fastsnake.kernels.snake.patches import Scene
from fastsnake.kernels.views import carve

_AHEAD = 4
# Per link: a block with itself and with each of the next four, and its part of the right side.
_LINK = 4 * (_AHEAD + 1) + 2
_SIDE = _LINK - 2
ENTRIES_PER_POINT = 2 * _LINK
# Where the two halves of the ring are not joined. What zero would fill in decays into slow subnormal numbers.
_FAINT = 1e-100


class Chain(NamedTuple):
    scratch: Floats


@helper
def _point_at(link: int, count: int) -> int:
    return unsigned(count - 1 - (link >> 1) if link & 1 else link >> 1)


@helper
def _get(links: Floats, link: int, ahead: int) -> Square:
    link = unsigned(link)
    return links[link, 4 * ahead], links[link, 4 * ahead + 1], links[link, 4 * ahead + 2], links[link, 4 * ahead + 3]


@helper
def _put(links: Floats, link: int, ahead: int, block: Square) -> None:
    for entry in range(4):
        links[unsigned(link), 4 * ahead + entry] = block[entry]


@helper
def _less(block: Square, other: Square) -> Square:
    return block[0] - other[0], block[1] - other[1], block[2] - other[2], block[3] - other[3]


@helper
def _coupling(bands: Floats, count: int, link: int, ahead: int) -> float:
    if link + ahead >= count:
        return 0.0
    column = _point_at(link + ahead, count)
    offset = signed(column) - signed(_point_at(link, count))
    offset = offset - count if offset > 2 else offset + count if offset < -2 else offset
    return (bands[unsigned((2 - offset) * count) + column] if abs(offset) <= 2 else 0.0) + _FAINT


@kernel
def _eliminate(snake: Snake, gamma: float, daring: float, links: Floats) -> bool:
    """Leave in each link its covariance given the later ones, its gains on those, and its mean if they stay put.

    Returns false, early, if the matrix is not positive definite.
    """
    count, load = snake.tension.size, snake.load
    for link in range(count):
        point = _point_at(link, count)
        own = snake.bands[unsigned(2 * count) + point] * (1 + 1e-13) + gamma  # stiffness alone is singular
        safe = load[PRECISION, point], load[PRECISION + 1, point], load[PRECISION + 2, point]
        exact = load[HESSIAN, point], load[HESSIAN + 1, point], load[HESSIAN + 2, point]
        _put(links, link, 0, square(plus(plus(safe, scaled(minus(exact, safe), daring)), (own, 0.0, own))))
        for ahead in range(1, _AHEAD + 1):
            entry = _coupling(snake.bands, count, link, ahead)
            _put(links, link, ahead, (entry, _FAINT, _FAINT, entry))
        links[link, _SIDE], links[link, _SIDE + 1] = -snake.residual[0, point], -snake.residual[1, point]
    for link in range(count, count + _AHEAD):
        for entry in range(_LINK):
            links[link, entry] = 0.0
    for link in range(count):
        own_block = _get(links, link, 0)
        pivot = own_block[0], own_block[1], own_block[3]
        if not (pivot[0] > 0 and pivot[0] * pivot[2] > pivot[1] ** 2):
            return False
        covariance = square(inverse(pivot))
        blocks = _get(links, link, 1), _get(links, link, 2), _get(links, link, 3), _get(links, link, 4)
        mean = applied(covariance, (links[link, _SIDE], links[link, _SIDE + 1]))
        _put(links, link, 0, covariance)
        links[link, _SIDE], links[link, _SIDE + 1] = mean
        _send(links, link, 1, covariance, mean, blocks)
        _send(links, link, 2, covariance, mean, blocks)
        _send(links, link, 3, covariance, mean, blocks)
        _send(links, link, 4, covariance, mean, blocks)
    return True


@helper
def _send(links: Floats, link: int, ahead: int, covariance: Square, mean: Any, blocks: Any) -> None:
    gain, target = product(covariance, blocks[ahead - 1]), unsigned(link + ahead)
    _put(links, link, ahead, gain)
    told = applied(transposed(blocks[ahead - 1]), mean)
    links[target, _SIDE] -= told[0]
    links[target, _SIDE + 1] -= told[1]
    for further in range(_AHEAD):
        if further + 1 >= ahead:
            beyond = further + 1 - ahead
            _put(links, target, beyond, _less(_get(links, target, beyond), product(transposed(gain), blocks[further])))


@variant(step, Chain)
@kernel
def chain_step(solver: Chain, scene: Any, settings: Settings, snake: Snake, state: Record) -> None:
    """H goes from the safe precision towards the true Hessian for as long as the whole stays positive definite."""
    count = state.count
    links = carve(solver.scratch, 0, np.float64, (count + _AHEAD, _LINK))
    while not _eliminate(snake, state.gamma, state.daring, links) and state.daring:
        state.daring = 0.25 * state.daring if state.daring > 0.2 else 0.0
    state.daring += 0.3 * (1 - state.daring)
    for link in range(count - 1, -1, -1):
        down, across = links[unsigned(link), _SIDE], links[unsigned(link), _SIDE + 1]
        for ahead in range(_AHEAD, 0, -1):
            later = unsigned(link + ahead)
            told = applied(_get(links, link, ahead), (links[later, _SIDE], links[later, _SIDE + 1]))
            down, across = down - told[0], across - told[1]
        links[unsigned(link), _SIDE], links[unsigned(link), _SIDE + 1] = down, across
        snake.move[0, _point_at(link, count)], snake.move[1, _point_at(link, count)] = down, across


@kernel
def normal_deviations(snake: Snake, gamma: float, scratch: Floats, out: Floats) -> None:
    """Each point's marginal standard deviation along its normal, by Takahashi's recurrence."""
    count = out.size
    links = carve(scratch, 0, np.float64, (count + _AHEAD, _LINK))
    _eliminate(snake, gamma, 0.0, links)
    for link in range(count - 1, -1, -1):
        gains = _get(links, link, 1), _get(links, link, 2), _get(links, link, 3), _get(links, link, 4)
        own = _get(links, link, 0)
        for ahead in range(1, _AHEAD + 1):
            joint = (0.0, 0.0, 0.0, 0.0)
            for other in range(1, _AHEAD + 1):
                known = _get(links, link + min(ahead, other), abs(ahead - other))
                joint = _less(joint, product(gains[other - 1], known if other <= ahead else transposed(known)))
            _put(links, link, ahead, joint)
            own = _less(own, product(gains[ahead - 1], transposed(joint)))
        # Any asymmetry that rounding leaves would grow from link to link.
        _put(links, link, 0, square((own[0], 0.5 * (own[1] + own[2]), own[3])))
        point = _point_at(link, count)
        normal = snake.normals[0, point], snake.normals[1, point]
        along = applied(own, normal)
        out[point] = math.sqrt(max(along[0] * normal[0] + along[1] * normal[1], 0.0))


@kernel
def uncertainty(scene: Scene, settings: Settings, rows: Floats, state: Record, scratch: Floats, out: Floats) -> None:
    """`normal_deviations` under the forces on the curve as it lies. If that orders patches, call again."""
    snake = snake_in(rows, state)
    exert(scene, settings, snake, state, snake.points, snake.load)
    balance(snake, settings.closed)
    normal_deviations(snake, LEAST_GAMMA / settings.unit**2, scratch, out)
