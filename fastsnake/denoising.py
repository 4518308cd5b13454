"""Remove noise and keep edges."""

from __future__ import annotations  # keeps the signatures in help() short

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import one_of, real_number, value_range
from fastsnake._planes import DENOISERS, denoised
from fastsnake.core.gaps import Image, masked, noise_level
from fastsnake.kernels.compiler import Singles

_LARGEST = 1e37


def denoise(image: ArrayLike, method: Literal["tv", "diffusion"] = "tv", noise: float | None = None) -> Singles:
    """Smooth each channel of an image, but not across its edges.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout.
    method : "tv" or "diffusion"
        Total variation (Rudin, Osher and Fatemi, 1992), which leaves flat patches, or anisotropic
        diffusion (Perona and Malik, 1990), which leaves smooth ones.
    noise : float, optional
        The noise's standard deviation, in the image's units; more smooths more. By default it is
        estimated, for noise that is independent from pixel to pixel.

    Returns
    -------
    float32 array of the image's shape, in its units
        It is a masked array if some pixels are not image.

    Examples
    --------
    >>> clean = np.tile(np.arange(60) > 30, (40, 1))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.3, clean.shape)
    >>> bool(np.std(denoise(noisy) - clean) < 0.1)
    True
    """
    checked, hidden = Image.of(image).require_seen()
    one_of(method, "method", DENOISERS)
    if noise is not None:
        noise = real_number(noise, "noise", 0, _LARGEST)
    low, high = value_range(checked, "image")
    if max(-low, high) > _LARGEST:
        raise ValueError(
            f"image spans {low:g} to {high:g}, too much for float32; scale it or replace its no-data values"
        )
    span, channels = (high - low) or 1.0, np.atleast_3d(checked)
    out = np.empty(channels.shape, np.float32)
    for channel in range(channels.shape[2]):
        plane = (np.subtract(channels[..., channel], low, dtype=np.float64) / span).astype(np.float32)
        level = noise_level(plane, hidden) if noise is None else min(noise / span, 1e6)
        out[..., channel] = denoised(plane, method, level) * span + low
    return out.reshape(checked.shape) if hidden is None else masked(out.reshape(checked.shape), hidden)
