"""Statistics of profiles across the curve, which are (rays, samples) for each layer."""

import numpy as np

from fastsnake.reference import Floats

OFFSETS = np.arange(32) - 16
REACH = 14


def gauge(layer: Floats) -> tuple[float, ...]:
    return layer.min(1).mean(), layer.mean(), layer.max(1).mean(), np.abs(np.diff(layer)).max(1).mean()


def fit_regions(channels: Floats, reach: float) -> tuple[Floats, float, float]:
    """The tone's weights and bias, and its split."""
    offsets = np.broadcast_to(np.arange(channels.shape[2]) - channels.shape[2] // 2, channels.shape[1:]).ravel()
    values, weights = (
        channels.reshape(len(channels), -1),
        2 ** -((offsets / reach + 0.4) ** 2) * (abs(offsets) < reach + 0.5),
    )
    moments = np.cov(values, -offsets, aweights=weights, ddof=0)
    scatter = moments[:-1, :-1]
    mix = np.linalg.solve(scatter + 0.01 * np.trace(scatter) * np.eye(len(scatter)), moments[:-1, -1])
    tone = mix @ values
    middle = np.average(tone, weights=weights)
    for _ in range(3):
        is_high = tone > middle
        high, low = (np.average(tone, weights=weights * side) for side in (is_high, ~is_high))
        middle, share = (high + low) / 2, np.average(is_high, weights=weights)
    explained = (high - low) ** 2 * share * (1 - share) / (mix @ scatter @ mix)
    return 2 * mix / (high - low), -2 * middle / (high - low), 0.02 + np.clip(5 * (explained - 0.8), 0, 1) ** 2


def fall_of(tone: Floats) -> Floats:
    return (np.roll(tone, 1, 1) - np.roll(tone, -1, 1)) * (abs(OFFSETS) <= REACH)


def distinctness(features: Floats, tone: Floats) -> float:
    sides = [(sign * OFFSETS > 3) & (abs(OFFSETS) <= REACH) for sign in (1, -1)]

    def crest(layer: Floats, level: float) -> float:
        rise = layer.mean(0)[abs(OFFSETS) <= 1].max() - max(layer[:, side].mean() for side in sides)
        return rise / (np.sqrt(layer.var(0)[sides[0] | sides[1]].mean()) + 0.01 * abs(level))

    return max(0, crest(fall_of(tone), 0.1), *(crest(layer, layer[0, 16]) for layer in features))
