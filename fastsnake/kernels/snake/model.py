"""What a snake is made of: its settings, its state and its arrays.

Per point it has the energy ½ tension |v[i+1] − v[i]|² + ½ rigidity |v[i−1] − 2 v[i] + v[i+1]|² + P(v[i]). Solvers see
every curve as a ring: an open one has no weight on the terms that would reach past its ends.
"""

from typing import Any, NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, Singles, helper
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.views import carve

# Features: the edge, termination and line potentials, in that order.
FEATURES, MOST_CHANNELS = 3, 4
# What a run does next.
BEGIN, GLANCE, SEARCH, SURVEY, ROUND, DESCEND, REVIEW, VERDICT, DONE = range(9)
# Why it cannot go on without Python.
NOTHING, MORE_POINTS, MORE_PATCHES, FINITE_PIXELS = range(4)
# How the descent ended.
AT_REST, MOVING, COLLAPSED, DIVERGED = range(4)

# The rows of a curve after its two coordinates, and of a load.
ALPHA, BETA, PINNED, CURVE_ROWS = 2, 3, 4, 5
ENERGY, GRADIENT, PUSH, MASS, PRECISION, HESSIAN, LOAD_ROWS = 0, 1, 3, 5, 6, 9, 12
ROWS, BEFORE = CURVE_ROWS + LOAD_ROWS + 19, 20
# The precision of a pinned point.
RIGID = 1e20


class Settings(NamedTuple):
    closed: bool
    sigma: float
    unit: float  # sigma, but at least a pixel
    spacing: float  # 0 keeps the points
    reach: float  # of the search; 0 for none
    passes: int  # the most at that reach
    horizon: float  # how far to look for the strength of a typical feature
    longest: float  # a curve that grows past this has diverged
    radius: float  # the start's size
    anchor: float
    slackening: float  # the anchor is halved if the boundary stands 1 / this above its surroundings
    leash: float  # how far from its home a point may go before the round ends; 0 for any distance
    tolerance: float
    limit: int
    weights: tuple[float, float, float]  # of the features
    region: float
    field: float  # the weight of the first two channels as a force
    balloon: float
    skin: float  # tension is added so that the balloon cannot bend the curve tighter than this radius
    gamma: float
    easing: float  # multiplies gamma after a step that was good and not cut short
    guarded: bool  # whether a step that raises the energy is taken back
    curved: bool  # whether the solver reads the precisions
    bounds: Bounds


STATE = np.dtype(
    [
        *((name, int) for name in ("phase", "need", "outcome", "iterations", "count")),
        ("wanted", int),  # the count that did not fit
        # The search.
        ("passes", int),
        ("reach", float),
        ("narrowed", bool),
        ("spaced", bool),  # for the pass in hand, which may be waiting for patches
        # What the looks found: each feature's levels, scale and steepest slope, and the regions' tone.
        *((name, float, FEATURES) for name in ("floors", "means", "gains", "slopes")),
        ("tone", float, MOST_CHANNELS),
        *((name, float) for name in ("bias", "split", "plainness", "distinct", "anchor", "pressure")),
        # The rounds.
        ("rounds", int),
        ("keeps_loops", bool),
        ("winding", float),
        ("apart", float),  # the distance between points
        ("area", float),  # as the round began
        ("travel", float),  # since the last survey
        ("marks", float, 3),  # the size and place some rounds ago
        # The descent.
        ("fresh", bool),  # the bands or gamma have changed
        ("trial", bool),  # the last move is yet to be judged
        ("cut", bool),  # it was shortened
        *((name, float) for name in ("gamma", "energy")),
        ("climb", float),  # of the energy in this round
        ("rises", int),
        ("daring", float),  # the share of the true Hessian in the chain's precision
        # The grid of patches.
        *((name, int) for name in ("cell", "pitch", "top", "left", "columns", "held", "filled")),
        *((name, float) for name in ("sigma", "to_cells")),
        *((name, float, 2) for name in ("shift", "lowest", "highest")),
    ],
    align=True,
)


class Snake(NamedTuple):
    curve: Floats  # (CURVE_ROWS, n)
    points: Floats  # its first two rows
    homes: Floats  # where the round found the points
    normals: Floats  # there; outwards if the curve is closed
    tension: Floats
    rigidity: Floats
    bands: Floats  # the Hessian of the internal energy, flat
    residual: Floats  # the gradient of the whole energy, less the pushes
    move: Floats
    before: Floats  # the points, and the pushes on them, before the last move
    load: Floats  # (LOAD_ROWS, n): all that acts on the points from outside


class Memory(NamedTuple):
    rows: Floats  # ROWS per point
    scratch: Floats  # all of them but the curve's
    ribbon: Singles  # profiles


@helper
def snake_in(memory: Floats, state: Record) -> Snake:
    count = state.count
    rows = carve(memory, 0, np.float64, (ROWS, count))
    bands = carve(memory, 11 * count, np.float64, (5 * count,))
    curve, homes, normals, tension, rigidity = rows[:5], rows[5:7], rows[7:9], rows[9], rows[10]
    residual, move, before, load = rows[16:18], rows[18:20], rows[BEFORE:24], rows[24:]
    return Snake(curve, curve[:2], homes, normals, tension, rigidity, bands, residual, move, before, load)


def step(solver: Any, scene: Any, settings: Settings, snake: Snake, state: Record) -> None:
    """Set `snake.move`. Each solver supplies a `variant` of this for its own type of workspace.

    `state.fresh` says that the bands or gamma have changed since its last call.
    """
    raise NotImplementedError
