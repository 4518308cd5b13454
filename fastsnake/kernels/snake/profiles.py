"""What profiles across the curve say about the image: (depth, n, m) samples, outwards, with the curve at m // 2."""

import math

import numpy as np

from fastsnake.kernels.compiler import Record, Singles, helper, kernel
from fastsnake.kernels.snake.algebra import eliminate
from fastsnake.kernels.snake.patches import Scene
from fastsnake.kernels.vector import WIDE, Vector, exp2, lane_max, lane_sum, load, ramp, shift, splat, where_less
from fastsnake.kernels.views import carve

MIDDLE = WIDE // 2
REACH = MIDDLE - 2  # the furthest sample either way that has a neighbour on both sides
LEAST_SPLIT = 0.02
_SHRINKAGE = 0.01  # keeps a channel that barely varies from counting as much as the others


@helper
def magnitude(values: Vector) -> Vector:
    return where_less(values, 0, 0 - values, values)


@helper
def within(values: Vector, reach: float) -> Vector:
    """Zero in the lanes further than `reach` from the middle."""
    return where_less(magnitude(ramp(WIDE) - MIDDLE), reach + 0.5, values, 0)


@kernel
def gauge(profiles: Singles, rays: int, samples: int, layer: int) -> tuple[float, float, float, float]:
    """The means over the rays of a layer's least, mean and greatest value, and of its greatest step."""
    low = mean = high = steep = 0.0
    for start in range(layer * rays * samples, (layer + 1) * rays * samples, samples):
        least = most = load(profiles, start, WIDE)
        total = step = splat(0, WIDE)
        for at in range(start, start + samples, WIDE):
            values = load(profiles, at, WIDE)
            least, most = where_less(values, least, values, least), where_less(most, values, values, most)
            before = shift(values, 1) + where_less(ramp(WIDE), 1, profiles[max(at - 1, start)], 0)
            change = magnitude(values - before)
            total, step = total + values, where_less(step, change, change, step)
        low, high = low - lane_max(0 - least), high + lane_max(most)
        mean, steep = mean + lane_sum(total) / samples, steep + lane_max(step)
    return low / rays, mean / rays, high / rays, steep / rays


@helper
def tone_at(profiles: Singles, channels: int, layer_size: int, state: Record, index: int) -> Vector:
    tone = splat(state.bias, WIDE)
    for channel in range(channels):
        tone += load(profiles, channel * layer_size + index, WIDE) * state.tone[channel]
    return tone


@helper
def fall_of(tone: Vector) -> Vector:
    return within(shift(tone, 1) - shift(tone, -1), REACH)


@kernel
def fit_regions(
    profiles: Singles, rays: int, samples: int, channels: int, reach: float, scratch: Singles, state: Record
) -> None:
    """Set the tone, a mix of the channels that is about 1 inside and −1 outside, from `reach` samples either way.

    It is Fisher's discriminant, with its zero halfway between its two levels. `state.split` says, up to about 1,
    how cleanly it falls into those levels.
    """
    size, first = rays * samples, samples // 2 - MIDDLE
    depth = (MIDDLE - ramp(WIDE)) / reach
    # It leans inwards: what lies far outside is often a third thing.
    window = within(exp2((depth - 0.4) * (0.4 - depth)), reach)
    count = rays * lane_sum(window)
    system = carve(scratch, 0, np.float64, (channels, channels + 2))
    for channel in range(channels):
        total = splat(0, WIDE)
        for at in range(first, size, samples):
            total += load(profiles, channel * size + at, WIDE)
        system[channel, -1] = lane_sum(total * window) / count
    trace = 1e-30
    for channel in range(channels):
        for other in range(channels + 1):
            total = splat(0, WIDE)
            for at in range(first, size, samples):
                second = depth if other == channels else load(profiles, other * size + at, WIDE) - system[other, -1]
                total += (load(profiles, channel * size + at, WIDE) - system[channel, -1]) * second
            system[channel, other] = lane_sum(total * window) / count
        trace += system[channel, channel] + 1e-10 * system[channel, -1] ** 2
    for channel in range(channels):
        system[channel, channel] += _SHRINKAGE * trace
    eliminate(system, channels)
    state.bias = 0.0
    for channel in range(channels):
        state.tone[channel] = system[channel, channels] / system[channel, channel]
        state.bias -= state.tone[channel] * system[channel, -1]

    gap = variance = between = 0.0
    for sweep in range(3):
        upper = above = total = square = splat(0, WIDE)
        for at in range(first, size, samples):
            tone = tone_at(profiles, channels, size, state, at)
            upper, above = upper + where_less(tone, 0, 0, tone), above + where_less(0 - tone, 0, 1, 0)
            total, square = total + tone, square + tone * tone
        share = min(max(lane_sum(above * window) / count, 1e-3), 1 - 1e-3)
        high = lane_sum(upper * window) / (count * share)
        low = lane_sum((total - upper) * window) / (count * (1 - share))
        state.bias, gap = state.bias - 0.5 * (high + low), high - low
        variance = variance if sweep else lane_sum(square * window) / count
        between = gap * gap * share * (1 - share)
    # Two levels explain 0.64 of the variance of Gaussian noise, and 0.75 of a ramp's.
    state.split = LEAST_SPLIT + min(max(5 * (between / (variance + 1e-30) - 0.8), 0.0), 1.0) ** 2
    scale = 2 / (gap + 1e-30)
    state.bias *= scale
    for channel in range(channels):
        state.tone[channel] *= scale


@helper
def _crest(sums: Vector, squares: Vector, rays: int, level: float) -> float:
    """How far the mean profile rises at the curve above the higher of its sides, in their standard deviations."""
    offset, mean = ramp(WIDE) - MIDDLE, sums / rays
    side = where_less(magnitude(offset), 3.5, 0, within(splat(1 / (REACH - 3), WIDE), REACH))
    inner, outer = lane_sum(where_less(offset, 0, mean * side, 0)), lane_sum(where_less(offset, 0, 0, mean * side))
    variance = 0.5 * lane_sum((squares / rays - mean * mean) * side)
    rise = lane_max(where_less(magnitude(offset), 1.5, mean, -1e30)) - max(inner, outer)
    return rise / (math.sqrt(max(variance, 0)) + 0.01 * abs(level) + 1e-30)


@kernel
def distinctness(profiles: Singles, rays: int, scene: Scene, with_tone: bool, state: Record) -> float:
    """For (depth, rays, WIDE): the best crest of any feature, or of the tone's fall."""
    best = 0.0
    for layer in scene.layers:
        if layer:
            sums, squares, level = splat(0, WIDE), splat(0, WIDE), profiles[layer * rays * WIDE + MIDDLE]
            for at in range(layer * rays * WIDE, (layer + 1) * rays * WIDE, WIDE):
                values = load(profiles, at, WIDE) - level
                sums, squares = sums + values, squares + values * values
            best = max(best, _crest(sums, squares, rays, level))
    if with_tone:
        sums = squares = splat(0, WIDE)
        for at in range(0, rays * WIDE, WIDE):
            values = fall_of(tone_at(profiles, scene.channels, rays * WIDE, state, at))
            sums, squares = sums + values, squares + values * values
        best = max(best, _crest(sums, squares, rays, 0.1))
    return best
