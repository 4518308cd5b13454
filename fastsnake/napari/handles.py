"""Few enough points to edit by hand."""

import itertools

import numpy as np

from fastsnake.contour import Contour
from fastsnake.core.rings import joined
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import measure

_TOLERANCE = 0.2  # px


def thinned(contour: Contour) -> Floats:
    """All its rings as the one path by which napari holds a polygon with holes."""
    return joined([_thinned(ring, contour.closed) for ring in contour.rings])


def _thinned(ring: Floats, closed: bool) -> Floats:
    """By Douglas and Peucker's method. Chords cut corners, so a closed ring is then grown back to its area."""
    path = np.concatenate([ring, ring[: int(closed)]]) @ (1, 1j)
    is_kept, last = np.zeros(len(path), bool), len(path) - 1
    firsts = np.linspace(0, last, 5).astype(int)
    is_kept[firsts], spans = True, list(itertools.pairwise(firsts))
    while spans:
        first, end = spans.pop()
        offsets = path[first : end + 1] - path[first]
        gaps = np.abs((offsets * np.exp(-1j * np.angle(offsets[-1]))).imag)
        if gaps.max() > _TOLERANCE:
            is_kept[farthest := first + gaps.argmax()] = True
            spans += [(first, farthest), (farthest, end)]
    kept = path[is_kept]
    if closed:
        kept = kept[:-1]
        perimeter, area = measure(np.array([kept.real, kept.imag]))
        outwards = np.sign(area) * -1j * np.exp(1j * np.angle(np.roll(kept, -1) - np.roll(kept, 1)))
        kept = kept + outwards * (abs(measure(ring.T.copy())[1]) - abs(area)) / (perimeter or 1)
    return np.column_stack([kept.real, kept.imag])
