"""Sampling along normals, and the E-step on those samples."""

import numpy as np

from fastsnake.reference import Floats


def sample_normals(image: Floats, points: Floats, steps: Floats, count: int) -> Floats:
    """(channels, n, count) from (rows, columns, channels)."""
    places = points[..., None] + steps[..., None] * (np.arange(count) - (count - 1) / 2)
    rows, columns = (
        np.maximum(1 - np.abs(place.clip(0, size - 1)[..., None] - np.arange(size)), 0)
        for place, size in zip(places, image.shape, strict=False)
    )
    return np.einsum("nmr,nmc,rck->knm", rows, columns, image, optimize=True)


def normal_moments(
    profiles: Floats, origins: Floats, steps: Floats, anchor: float, points: Floats, sigma: float
) -> Floats:
    """The E-step of `anneal_normals`. `anneal.anneal` supplies the rest."""
    places = origins[..., None] + steps[..., None] * (np.arange(profiles.shape[1]) - (profiles.shape[1] - 1) / 2)
    offsets, step = places - points[..., None], np.hypot(*steps[:, 0])
    along = (offsets * steps[..., None]).sum(0) / step
    weights = profiles * np.exp(-0.5 * (along / sigma) ** 2) * (np.abs(along) < 6 * step)
    return np.vstack([(weights * offsets).sum(2) + anchor * (origins - points), weights.sum(1) + anchor])
