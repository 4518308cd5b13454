import numpy as np

from fastsnake.reference import Floats

_OFFSETS = np.abs(np.arange(32) - 16)


def fit_tones(old: Floats, new: Floats, reach: int = 14) -> tuple[Floats, float, float]:
    """The old profiles in the new ones' tones, their correlation, and the new ones' variance."""
    weights = near = np.ones(old.shape[1:]) * (reach >= _OFFSETS)
    for _ in range(2):
        shares = weights / weights.sum()
        old_mean, new_mean = ((each * shares).sum((1, 2), keepdims=True) for each in (old, new))
        before, after = old - old_mean, new - new_mean
        old_variance, variance = (before**2 * shares).sum(), (after**2 * shares).sum()
        correlation = (before * after * shares).sum() / np.sqrt(variance * old_variance)
        expected = before * np.sqrt(variance / old_variance) + new_mean
        weights = near / (1 + np.square(new - expected).sum(0) / (2 * variance * (1.01 - correlation)))
    return expected, correlation, variance


def add_matches(old: Floats, new: Floats, bits: tuple[float, float]) -> Floats:
    expected, _, variance = fit_tones(old, new)
    inner, outer = (
        np.sum([np.square(np.roll(new, -offset, 2) - expected[..., 16 + offset, None]) for offset in side], (0, 1))
        for side in (range(-4, 2), range(-1, 5))
    )
    scale = np.sqrt((inner + outer)[:, _OFFSETS <= 3].min(1)).mean() ** 2 + 0.2 * variance
    return (bits[0] / (1 + inner / scale) + bits[1] / (1 + outer / scale)) * (_OFFSETS <= 10)


def blend(source: Floats, target: Floats, share: float, least: float) -> Floats:
    toned, correlation, _ = fit_tones(source, target)
    return target + (toned - target) * share * np.clip(5 * (correlation - least), 0, 1)
