"""The zero line around a cell, as the set of its points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats

Mask = NDArray[np.bool_]
SIDES = [(-1, 0), (1, 0), (0, -1), (0, 1)]
_ALL = [*SIDES, (-1, -1), (-1, 1), (1, -1), (1, 1)]


def flood(allowed: Mask, seed: tuple[Any, Any], moves: list[tuple[int, int]]) -> Mask:
    reached = np.zeros_like(allowed)
    reached[seed] = True
    while True:
        grown = reached | allowed & np.any([np.roll(reached, move, (0, 1)) for move in moves], 0)
        if (grown == reached).all():
            return reached
        reached = grown


def trace(plane: Floats, seed_row: int, seed_column: int, innermost: bool) -> Floats:
    """(n, 2), in no order. With `innermost`, the seed must be positive."""
    values, seed = np.pad(plane, 1, constant_values=np.nan), (seed_row + 1, seed_column + 1)
    walls = flood(values > 0, seed, SIDES) if innermost else values > 0
    outside = flood(~walls, (0, 0), _ALL)
    region = np.zeros_like(outside) if outside[seed] else flood(~outside, seed, SIDES)
    points = []
    for move in SIDES:
        cells = np.argwhere(region & ~np.roll(region, np.negative(move), (0, 1)))
        inner, outer = values[tuple(cells.T)], values[tuple((cells + move).T)]
        points.append(cells - 1 + np.nan_to_num(inner / (inner - outer), nan=0.5)[:, None] * move)
    return np.concatenate(points)
