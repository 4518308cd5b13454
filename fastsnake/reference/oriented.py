"""The E-step on an oriented field. `anneal.anneal` takes it as its `e_step`."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.fields import Field, facing


def oriented_moments(levels: list[Field], cue: int, points: Floats, sigma: float, outlier: float) -> Floats:
    level = 0
    while level < 3 and sigma > 1.5 * 2**level and min(levels[level].shape) >= 16:
        level += 1
    field, size = levels[level], 2**level
    offsets, factors = [], []
    for count, position in zip(field.shape, (points + 0.5) / size - 0.5, strict=True):
        cells, first = np.arange(count), np.clip(np.floor(position) - 3, 0, count - 8)[:, None]
        offsets.append((cells - position[:, None]) * size)
        is_seen = (first <= cells) & (cells < first + 8) & (np.abs(offsets[-1]) < 6 * size)
        factors.append(np.exp(-0.5 * (offsets[-1] / sigma) ** 2) * is_seen)
    gaussians = factors[0][:, :, None] * factors[1][:, None]
    shares = gaussians / (gaussians.sum(0) + outlier) * (field * facing(cue, points)[:, None, None]).real.clip(min=0)
    return np.array([(shares.sum(2) * offsets[0]).sum(1), (shares.sum(1) * offsets[1]).sum(1), shares.sum((1, 2))])
