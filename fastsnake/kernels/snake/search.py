"""The search: how far along its normal each point should move, given what all of them see.

Each point has a belief over WIDE places. Neighbours should move alike, and sum-product messages along the curve
say so. The move is the belief's mean, which unlike the best place changes smoothly with the image.
"""

import math

from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel
from fastsnake.kernels.snake.model import FEATURES, Settings
from fastsnake.kernels.snake.patches import Scene
from fastsnake.kernels.snake.profiles import MIDDLE, REACH, fall_of, magnitude, tone_at, within
from fastsnake.kernels.vector import (
    WIDE,
    Vector,
    exp2,
    lane_max,
    lane_sum,
    load,
    ramp,
    root,
    shift,
    splat,
    store,
    where_less,
)

SPACING = 2.0  # between points, in samples
# In bits per point: for the strongest edge or corner, a line, a fall in tone, and each sample of clean tone.
EDGE_BITS, LINE_BITS, FALL_BITS, REGION_BITS = 8.0, 25.0, 3.0, 3.0
# The odds that two neighbours' moves differ by 1 to 4 samples.
SLIPS = 0.1, 0.016, 0.008, 0.004


@helper
def _running_sum(values: Vector) -> Vector:
    values += shift(values, 1)
    values += shift(values, 2)
    values += shift(values, 4)
    values += shift(values, 8)
    return values + shift(values, 16)


@helper
def _framed_tone(tone: Vector, settings: Settings, points: Floats, steps: Floats, point: int) -> Vector:
    """Past the frame lies background, so an object that the frame cuts ends there."""
    for axis in range(2 if settings.closed else 0):
        places = (ramp(WIDE) - MIDDLE) * steps[axis, point] + points[axis, point]
        low, high = settings.bounds[axis], settings.bounds[2 + axis]
        middle, half = 0.5 * (high + low), 0.5 * (high - low)
        outside = (magnitude(places - middle) - half) / math.hypot(steps[0, point], steps[1, point]) + 0.5
        tone += (-1 - tone) * where_less(outside, 0, 0, where_less(outside, 1, outside, 1))
    return tone


@kernel
def score_places(
    profiles: Singles, scene: Scene, settings: Settings, points: Floats, steps: Floats, state: Record, scores: Singles
) -> None:
    """Fill `scores` (n, WIDE) with the evidence, in bits per point, that the boundary lies at each sample."""
    count = points.shape[1]
    size, features = count * WIDE, settings.weights[0] + settings.weights[1] + settings.weights[2]
    typical_fall = 1e-3
    for point in range(count if settings.region else 0):
        tone = _framed_tone(
            tone_at(profiles, scene.channels, size, state, point * WIDE), settings, points, steps, point
        )
        store(scores, point * WIDE, tone)
        typical_fall += lane_max(magnitude(fall_of(tone))) / count
    for at in range(0, size, WIDE):
        score = splat(0, WIDE)
        for feature in range(FEATURES):
            if settings.weights[feature]:
                values = load(profiles, scene.layers[feature] * size + at, WIDE) - state.floors[feature]
                height = where_less(values, 0, 0, values) * state.gains[feature]
                if feature < FEATURES - 1:  # a square
                    height, bits = root(height), EDGE_BITS
                else:
                    usual = (state.means[feature] - state.floors[feature]) * state.gains[feature]
                    height, bits = where_less(height, usual, 0, height - usual) / (1.001 - usual), LINE_BITS
                # It levels off, so that a faint boundary nearby can hold its own against a strong one.
                score += height / (height + 0.4) * (bits * settings.weights[feature])
        if settings.region:
            tone = load(scores, at, WIDE)
            fall, inside = fall_of(tone), within(tone / root(tone * tone + 2), REACH)
            # Little more than its sign: any step the right way counts, however strong the others.
            score += fall / (magnitude(fall) + 0.1 * typical_fall) * (FALL_BITS * settings.region)
            score += (_running_sum(inside) - inside * 0.5) * (REGION_BITS * settings.region * state.split)
        store(scores, at, score / (features + settings.region))


@helper
def _spread(message: Vector, slips: tuple[float, float, float, float]) -> Vector:
    total = message + (shift(message, 1) + shift(message, -1)) * slips[0]
    total += (shift(message, 2) + shift(message, -2)) * slips[1] + (shift(message, 3) + shift(message, -3)) * slips[2]
    return total + (shift(message, 4) + shift(message, -4)) * slips[3] + 1e-12


@kernel
def mean_places(
    scores: Singles,
    pinned: Floats,
    closed: bool,
    apart: float,
    trust: float,
    pooling: float,
    prior: float,
    beliefs: Singles,
    out: Floats,
) -> None:
    """Each point's expected sample, counted from the middle. `scores` is overwritten.

    A point's log-odds are `trust` times the sum of its scores and `pooling` times the mean of all points' scores,
    less `prior` at full reach. Points `apart` times the usual SPACING stand for that much more of the image, and
    may differ that much more.
    """
    slips = min(SLIPS[0] * apart, 1), min(SLIPS[1] * apart, 1), min(SLIPS[2] * apart, 1), min(SLIPS[3] * apart, 1)
    count, offsets = pinned.size, ramp(WIDE) - MIDDLE
    common = splat(0, WIDE)
    for at in range(0, count * WIDE, WIDE):
        common += load(scores, at, WIDE)
    common = common * (pooling / count) - offsets * offsets * (prior / (trust * REACH**2))
    for point in range(count):
        reach = 0.5 if pinned[point] else REACH + 0.5
        bits = where_less(
            magnitude(offsets), reach, (load(scores, point * WIDE, WIDE) + common) * (trust * apart), -1e30
        )
        bits = bits - lane_max(bits)
        odds = where_less(magnitude(offsets), reach, exp2(where_less(bits, -30, -30, bits)), 0)
        store(scores, point * WIDE, odds)
        store(beliefs, point * WIDE, odds)
    # Messages around a ring start half a turn early, to forget how they began.
    for direction in (1, -1):
        message = splat(1, WIDE)
        for index in range(-(count // 2) if closed else 0, count):
            point = index + count if index < 0 else index
            at = WIDE * (point if direction > 0 else count - 1 - point)
            if index >= 0:
                store(beliefs, at, load(beliefs, at, WIDE) * message)
            message = message * load(scores, at, WIDE)
            message = _spread(message * (1 / lane_sum(message)), slips)
    for point in range(count):
        belief = load(beliefs, point * WIDE, WIDE)
        out[point] = lane_sum(belief * offsets) / lane_sum(belief)
