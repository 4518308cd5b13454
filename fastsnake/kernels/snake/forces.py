"""All that acts on the points from outside: features, fields, pressure, springs and the frame."""

import math

from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel, unsigned
from fastsnake.kernels.snake.algebra import Symmetric, outer, plus, scaled
from fastsnake.kernels.snake.model import ENERGY, FEATURES, GRADIENT, HESSIAN, MASS, PRECISION, PUSH, Settings, Snake
from fastsnake.kernels.snake.patches import AREA, NOWHERE, SIDE, Scene, is_pending, locate

# These three are in units of `settings.unit`.
REGION_PRESSURE = 0.2
SLIDING_STIFFNESS = 0.5
FRAME_STIFFNESS = 1.0
# Where a feature is fainter than this, its slope says little about the distance to its crest.
LEAST_HEIGHT = 0.05


@helper
def _cubic(first: float, second: float, third: float, fourth: float, t: float) -> tuple[float, float, float]:
    """A cubic B-spline's value and two derivatives, `t` past its second coefficient."""
    bend, slope = first + third - 2 * second, 0.5 * (third - first)
    change = fourth - first + 3 * (second - third)
    value = second + bend * (1 / 6) + t * (slope + t * (0.5 * bend + t * (1 / 6) * change))
    return value, slope + t * (bend + 0.5 * t * change), bend + t * change


@helper
def _along_row(planes: Singles, index: int, t: float) -> tuple[float, float, float]:
    return _cubic(
        planes[unsigned(index - 1)] + 0.0,
        planes[unsigned(index)] + 0.0,
        planes[unsigned(index + 1)] + 0.0,
        planes[unsigned(index + 2)] + 0.0,
        t,
    )


@helper
def _spline(planes: Singles, index: int, down: float, across: float) -> tuple[float, float, float, Symmetric]:
    """The value, the two slopes and the Hessian, per cell, of the spline whose coefficients are the cells."""
    a, b = _along_row(planes, index - SIDE, across), _along_row(planes, index, across)
    c, d = _along_row(planes, index + SIDE, across), _along_row(planes, index + 2 * SIDE, across)
    values, slopes = _cubic(a[0], b[0], c[0], d[0], down), _cubic(a[1], b[1], c[1], d[1], down)
    return values[0], values[1], slopes[0], (values[2], slopes[1], _cubic(a[2], b[2], c[2], d[2], down)[0])


@helper
def _without_negative_part(matrix: Symmetric) -> Symmetric:
    mean, skew = 0.5 * (matrix[0] + matrix[2]), 0.5 * (matrix[0] - matrix[2])
    spread = math.sqrt(skew * skew + matrix[1] * matrix[1])
    larger, smaller = max(mean + spread, 0.0), max(mean - spread, 0.0)
    mean, share = 0.5 * (larger + smaller), 0.5 * (larger - smaller) / (spread + 1e-100)
    return mean + share * skew, share * matrix[1], mean - share * skew


@kernel
def exert(scene: Scene, settings: Settings, snake: Snake, state: Record, points: Floats, load: Floats) -> None:
    """Fill `load` as if the snake's points were at `points`. If that orders patches, fill them and call again.

    Forces with a potential give an energy and its gradient, and the others a push. The precision stands in for
    the Hessian of both: it is never negative, and sends a free point onto a Gaussian ridge in one step.
    """
    per_pixel, stiff, cursor = state.to_cells, 1 / settings.unit**2, NOWHERE
    sliding = SLIDING_STIFFNESS * stiff if settings.spacing else 0.0
    for point in range(points.shape[1]):
        row, column = points[0, point], points[1, point]
        cursor, index, down, across = locate(scene, state, cursor, row, column)
        if is_pending(state):
            continue
        height = row_pull = column_pull = 0.0
        hessian = (0.0, 0.0, 0.0)
        for feature in range(FEATURES):
            gain = state.gains[feature] * settings.weights[feature]
            if gain:
                value, row_slope, column_slope, bend = _spline(
                    scene.planes, index + scene.layers[feature] * AREA, down, across
                )
                height += gain * (value - state.floors[feature])
                row_pull += gain * per_pixel * row_slope
                column_pull += gain * per_pixel * column_slope
                hessian = plus(hessian, scaled(bend, -gain * per_pixel**2))

        normal = snake.normals[0, point], snake.normals[1, point]
        level, slope = state.bias, 0.0
        for channel in range(scene.channels if settings.region else 2 if settings.field else 0):
            value, row_slope, column_slope, _ = _spline(scene.planes, index + channel * AREA, down, across)
            # A field acts across the curve only. Along it, it would just make points run.
            weight = state.tone[channel] if settings.region else settings.field * normal[channel]
            level += weight * value
            slope += weight * per_pixel * (row_slope * normal[0] + column_slope * normal[1])
        if settings.region:
            gain = REGION_PRESSURE * state.split * settings.region / (settings.unit * math.sqrt(1 + level * level))
            level, slope = gain * level, gain * slope
        pressure, firmness = state.pressure + level, max(-slope, 0.0)
        load[PUSH, point], load[PUSH + 1, point] = pressure * normal[0], pressure * normal[1]

        # Springs tie the point to its home: along the curve, so that points do not bunch, and by the anchor.
        row_offset, column_offset = row - snake.homes[0, point], column - snake.homes[1, point]
        springs = plus(scaled(outer(normal[1], -normal[0]), sliding), (state.anchor, 0.0, state.anchor))
        row_strain = springs[0] * row_offset + springs[1] * column_offset
        column_strain = springs[1] * row_offset + springs[2] * column_offset
        row_excess = row - min(max(row, settings.bounds[0]), settings.bounds[2])
        column_excess = column - min(max(column, settings.bounds[1]), settings.bounds[3])
        wall = FRAME_STIFFNESS * stiff
        stored = row_offset * row_strain + column_offset * column_strain + wall * (row_excess**2 + column_excess**2)
        load[ENERGY, point] = 0.5 * stored - height
        load[GRADIENT, point] = row_strain + wall * row_excess - row_pull
        load[GRADIENT + 1, point] = column_strain + wall * column_excess - column_pull
        if settings.curved:
            firm = plus(springs, (wall * (row_excess != 0), 0.0, wall * (column_excess != 0)))
            firm = plus(firm, scaled(outer(normal[0], normal[1]), firmness))
            safe = plus(hessian, scaled(outer(row_pull, column_pull), 1 / max(height, LEAST_HEIGHT)))
            exact, safe = plus(firm, hessian), plus(firm, _without_negative_part(safe))
            load[HESSIAN, point], load[HESSIAN + 1, point], load[HESSIAN + 2, point] = exact
            load[PRECISION, point], load[PRECISION + 1, point], load[PRECISION + 2, point] = safe
        load[MASS, point] = max(height, 0.0)
