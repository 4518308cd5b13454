"""Whether a picture holds an object at all, and how likely its outline is to be right."""

import math

import numpy as np

from fastsnake._planes import blur
from fastsnake._search.view import View
from fastsnake._search.weights import CONFIDENCE
from fastsnake.kernels.compiler import Singles

# White noise keeps about 0.1 of its variance from a blur of one cell to a blur of four; real pictures, over 0.3.
_MOST_GRAIN = 0.27
_NOISE_SUPPORT = 0.25
# Just over what the search gets out of white noise.
_LEAST_REGION_SCORE, _LEAST_RIM_SCORE, _LEAST_AREA = 6.0, 10.0, 12.0


def is_grainy(view: View) -> bool:
    plane = view.planes[0]
    fine, coarse = blur(plane, 1.0), blur(plane, 4.0)
    return bool(np.einsum("ij,ij", coarse, coarse) < _MOST_GRAIN * np.einsum("ij,ij", fine, fine))


def stands_out(view: View, inside: Singles, evenness: float, support: float) -> bool:
    """Whether a region, or its rim, differs from the rest by more standard errors than a patch of noise would."""
    plane, area = view.planes[0], float(inside.sum())
    if area * view.cell_size**2 < _LEAST_AREA:
        return False
    # A rim gives an independent sample every four cells or pixels, whichever are larger.
    samples = math.sqrt(4 * math.pi * area) * min(view.cell_size, 1) / 4
    if math.expm1(evenness) * samples > _LEAST_RIM_SCORE**2 or (support - _NOISE_SUPPORT) * math.sqrt(samples) > 1.1:
        return True
    centred, spread = inside - area / plane.size, area * (1 - area / plane.size) + 1e-3
    sigma = min(round(2.5 / min(view.cell_size, 1)), 8)
    for values in plane, np.abs(plane):  # brightness, then texture
        contrast = float((values * centred).sum()) / spread
        # The variance of a wide blur counts in full the noise that neighbouring cells share.
        noise = float(blur(values - contrast * centred, sigma).var()) * 4 * math.pi * sigma**2
        if contrast**2 * spread > _LEAST_REGION_SCORE**2 * noise:
            return True
    return False


def signs(inside: Singles, votes: Singles, traits: dict[str, float], is_boxed: bool) -> dict[str, float]:
    """What confidence is made of. The chief one is the Dice overlap that the votes expect of the outline."""
    overlap = 2 * float(np.einsum("ij,ij", inside, votes)) / (float(inside.sum() + votes.sum()) + 1e-9)
    return {
        "bias": 1.0,
        "agreement": -math.log(1.01 - overlap),
        "boxed": float(is_boxed),
        "inner_slope": traits["inner_slope"],
        "support": traits["support"],
    }


def confidence(signs: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * signs[name] for name, weight in CONFIDENCE.items())))
