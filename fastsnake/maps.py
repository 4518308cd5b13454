"""Turn an image into a probability map: large where a boundary is likely."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import (
    aligned_singles,
    as_pixels,
    is_column_major,
    real_number,
    row_slices,
    unit_scale,
    value_span,
)
from fastsnake._planes import gaussian_taps
from fastsnake.core.gaps import Image
from fastsnake.kernels.compiler import Singles
from fastsnake.kernels.edges import edge_rows, line_layout
from fastsnake.kernels.vector import LANES

MAX_BLUR = 100.0
_SAFE_PEAK = 1e-15, 1e20


def edge_map(image: ArrayLike, blur: float = 1.0) -> Singles:
    """The squared gradient of the blurred image, summed over channels and scaled to a peak of 1.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout. Its brightness scale and offset do not matter.
    blur : float
        The Gaussian's standard deviation in pixels, from 0 to 100.

    Returns
    -------
    (rows, columns) float32 array
        All zero for a blank image, and zero at pixels that are not image.

    Examples
    --------
    >>> edge_map(np.tile([5, 5, 5, 9, 9, 9], (3, 1)), blur=0)[0]
    array([0., 0., 1., 1., 0., 0.], dtype=float32)
    """
    checked, hidden = Image.of(image).require_seen()
    blur = real_number(blur, "blur", 0, MAX_BLUR)
    taps = gaussian_taps(blur, 4)
    flipped = is_column_major(checked)
    channels = np.atleast_3d(checked.swapaxes(0, 1) if flipped else checked)

    strength, peak = _squared_gradient(channels, taps, 1.0)
    if not _SAFE_PEAK[0] < peak < _SAFE_PEAK[1] and (span := value_span(checked, "image")):
        strength, peak = _squared_gradient(channels, taps, unit_scale(checked, span))
    if hidden is not None:
        strength[hidden.T if flipped else hidden] = 0
        peak = float(strength.max())
    if peak > 0:
        for top, bottom in row_slices(0, *strength.shape):
            strength[top:bottom] /= np.float32(peak)
    return strength.T if flipped else strength


def _squared_gradient(channels: NDArray[Any], taps: Singles, scale: float) -> tuple[Singles, float]:
    """The map and its peak, which is infinite if any value is not finite."""
    height, width, count = channels.shape
    _, pitch, line_count = line_layout(width, len(taps) - 1)
    lines, out = aligned_singles(pitch * line_count), np.empty(height * width + LANES, np.float32)
    # Kernels work on whole vectors, and stale bytes past a line's end could be slow subnormal numbers.
    lines[:] = out[-LANES:] = 0
    peak = 0.0
    for channel in range(count):
        pixels = as_pixels(channels[..., channel], float(channels[0, 0, channel]), scale)
        for top, bottom in row_slices(0, height, width * (2 + len(taps) / 4)):
            largest, total = edge_rows(pixels, taps, top, bottom, lines, out, channel > 0)
            peak = max(peak, largest if math.isfinite(total) else math.inf)
    return out[:-LANES].reshape(height, width), peak
