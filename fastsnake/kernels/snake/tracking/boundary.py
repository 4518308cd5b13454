"""Where along its normal each point sees what it saw before. Profiles are (channels, n, WIDE), flat."""

import math

import numpy as np

from fastsnake.kernels.compiler import Singles, helper, kernel, signed
from fastsnake.kernels.snake.profiles import MIDDLE, within
from fastsnake.kernels.vector import WIDE, Vector, lane_max, lane_sum, load, ramp, splat, store, where_less

SIDE = 5  # samples that are compared on each side of a point
FURTHEST = MIDDLE - SIDE - 1
SAMPLED = FURTHEST + SIDE - 1
SCRATCH_PER_POINT = 3 * WIDE


@helper
def _expected(old: Singles, at: int, tones: Singles, channel: int) -> Vector:
    return load(old, at, WIDE) * tones[0] + tones[1 + channel]


@kernel
def fit_tones(
    old: Singles, new: Singles, channels: int, reach: int, scratch: Singles, tones: Singles
) -> tuple[float, float]:
    """Set `tones` to the gain, and each channel's offset, that make the old profiles look like the new.

    Of the samples within `reach`, those that disagree count little. Returns the correlation, and the new variance.
    """
    size, near = new.size // channels, within(splat(1, WIDE), reach)
    for at in range(0, size, WIDE):
        store(scratch, at, near)
    correlation = variance = 0.0
    for turn in range(2):
        total, spread, new_spread, product = splat(0, WIDE), splat(0, WIDE), splat(0, WIDE), splat(0, WIDE)
        for at in range(0, size, WIDE):
            total += load(scratch, at, WIDE)
        count = lane_sum(total)
        for channel in range(channels):
            old_sum = new_sum = splat(0, WIDE)
            for at in range(0, size, WIDE):
                old_sum += load(old, channel * size + at, WIDE) * load(scratch, at, WIDE)
                new_sum += load(new, channel * size + at, WIDE) * load(scratch, at, WIDE)
            old_mean, new_mean = lane_sum(old_sum) / count, lane_sum(new_sum) / count
            tones[1 + channel], tones[5 + channel] = new_mean, old_mean
            for at in range(0, size, WIDE):
                before = load(old, channel * size + at, WIDE) - old_mean
                after, weights = load(new, channel * size + at, WIDE) - new_mean, load(scratch, at, WIDE)
                spread, new_spread = spread + before * before * weights, new_spread + after * after * weights
                product += before * after * weights
        variance, old_variance = lane_sum(new_spread) / count + 1e-30, lane_sum(spread) / count + 1e-30
        correlation, tones[0] = (
            lane_sum(product) / count / math.sqrt(variance * old_variance),
            math.sqrt(variance / old_variance),
        )
        for channel in range(channels):
            tones[1 + channel] -= tones[0] * tones[5 + channel]
        for at in range(0, size * (1 - turn), WIDE):
            square = splat(0, WIDE)
            for channel in range(channels):
                miss = load(new, channel * size + at, WIDE) - _expected(old, channel * size + at, tones, channel)
                square += miss * miss
            store(scratch, at, near / (square * (0.5 / (variance * (1.01 - min(correlation, 1)))) + 1))
    return correlation, variance


@kernel
def add_matches(old: Singles, padded: Singles, bits: tuple[float, float], scratch: Singles, scores: Singles) -> None:
    """Add to `scores` (n, WIDE) up to `bits` where a place's inner and outer side look as the old point's did.

    `padded` holds the new profiles, with WIDE to spare on both sides.
    """
    size, channels, tones = scores.size, old.size // scores.size, scratch[2 * scores.size :]
    # From near the middle alone, a shift along a blurred edge would pass for a change of brightness.
    variance = fit_tones(old, padded[WIDE : WIDE + old.size], channels, signed(SAMPLED), scratch, tones)[1]
    typical = 0.0
    for at in range(0, size, WIDE):
        both = splat(0, WIDE)
        for side in range(2):
            misfit = splat(0, WIDE)
            for channel in range(channels):
                start = channel * size + at
                for offset in range(-1 if side else -SIDE + 1, SIDE if side else 2):
                    expected = old[start + MIDDLE + offset] * tones[0] + tones[1 + channel]
                    miss = load(padded, WIDE + start + offset, WIDE) - expected
                    misfit += miss * miss
            store(scratch, side * size + at, misfit)
            both += misfit
        typical += math.sqrt(-lane_max(where_less(within(splat(1, WIDE), 3), 0.5, -np.inf, 0 - both))) * WIDE / size
    # A misfit counts against that which the best places have anyway.
    scale = typical**2 + 0.2 * variance + 1e-30
    for at in range(0, size, WIDE):
        inner, outer = load(scratch, at, WIDE) / scale, load(scratch, size + at, WIDE) / scale
        gain = bits[0] / (inner + 1) + bits[1] / (outer + 1)
        store(scores, at, load(scores, at, WIDE) + where_less(within(ramp(WIDE) + 1, FURTHEST), 0.5, 0, gain))


@kernel
def blend(source: Singles, target: Singles, channels: int, share: float, least: float, scratch: Singles) -> None:
    """Move `target` that share of the way to `source` in its tones; less as their correlation nears `least`."""
    tones = scratch[source.size :]
    share *= min(max(5 * (fit_tones(source, target, channels, signed(SAMPLED), scratch, tones)[0] - least), 0.0), 1.0)
    for at in range(0, target.size, WIDE):
        old = load(target, at, WIDE)
        store(target, at, old + (_expected(source, at, tones, at * channels // target.size) - old) * share)
