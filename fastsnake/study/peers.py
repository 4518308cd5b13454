"""Other libraries' methods. Each sees the start's surroundings at about 128 x 128 pixels, so one setting suits all."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._extras import extra
from fastsnake._planes import shrink
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.study.baselines import piece_at
from fastsnake.study.shapes import filled, resampled
from fastsnake.study.tuning import Tunable

_SIDE = 128


def _in_view(peer: Callable[..., Floats], image: NDArray[Any], start: Floats, **setting: float) -> Floats:
    margin = np.ptp(start, axis=0) / 4 + 4
    low, high = (
        np.maximum(start.min(0) - margin, 0).astype(int),
        np.minimum(start.max(0) + margin + 1, image.shape[:2]).astype(int),
    )
    crop = np.atleast_3d(image)[low[0] : high[0], low[1] : high[1], :3]
    counts = np.maximum(np.rint((high - low) * _SIDE / np.sqrt(np.prod(high - low))), 8).astype(int)
    steps = (high - low) / counts
    small = shrink(
        crop,
        [(0.0, step, count) for step, count in zip(steps.tolist(), counts.tolist(), strict=True)],
        float(crop.flat[0]),
        1.0,
    )
    small = (small - small.min()) / (np.ptp(small) or 1)
    return (peer(small, (start - low + 0.5) / steps - 0.5, **setting) + 0.5) * steps - 0.5 + low


def _snake(planes: Singles, start: Floats, sigma: float, alpha: float, beta: float, gamma: float) -> Floats:
    grey = extra("skimage.filters", "this").gaussian(planes.mean(0), sigma)
    return _scikit().active_contour(grey, resampled(start, 100), alpha, beta, gamma=gamma, max_num_iter=500)


def _chan_vese(planes: Singles, start: Floats, steps: int, smoothing: int) -> Floats:
    grey = planes.mean(0)
    return piece_at(_scikit().morphological_chan_vese(grey, steps, filled(start, grey.shape), smoothing) > 0, start)


def _geodesic(planes: Singles, start: Floats, sigma: float, steps: int, percentile: float) -> Floats:
    edges = _scikit().inverse_gaussian_gradient(planes.mean(0), 100, sigma)
    mask = _scikit().morphological_geodesic_active_contour(
        edges, steps, filled(start, edges.shape), 1, np.percentile(edges, percentile), -1
    )
    return piece_at(mask > 0, start)


def _grabcut(planes: Singles, start: Floats, steps: int, core: float) -> Floats:
    """The start's box is probably the object, its middle surely, and the rest surely not."""
    cv2, shape = extra("cv2", "GrabCut"), planes.shape[1:]
    cv2.setNumThreads(1)
    cv2.setRNGSeed(0)
    labels = np.full(shape, cv2.GC_BGD, np.uint8)
    (top, left), (bottom, right) = (
        np.maximum(start.min(0), 1).astype(int),
        np.minimum(start.max(0) + 1, np.subtract(shape, 1)).astype(int),
    )
    labels[top:bottom, left:right] = cv2.GC_PR_BGD
    labels[filled(start, shape) & (labels > 0)] = cv2.GC_PR_FGD
    labels[filled(start.mean(0) + core * (start - start.mean(0)), shape)] = cv2.GC_FGD
    colours = np.broadcast_to(255 * planes[: 1 if len(planes) < 3 else 3].transpose(1, 2, 0), (*shape, 3))
    cv2.grabCut(colours.astype(np.uint8, order="C"), labels, None, None, None, steps, cv2.GC_INIT_WITH_MASK)
    return piece_at(labels % 2 == 1, start)


def _scikit() -> Any:
    return extra("skimage.segmentation", "this method")


# With the module that each needs.
PEERS = {
    "skimage-snake": (
        "skimage",
        Tunable(partial(_in_view, _snake), sigma=(1.0, 4.0), alpha=(5e-4, 0.05), beta=(0.03, 10.0), gamma=(3e-3, 0.2)),
    ),
    "skimage-chan-vese": ("skimage", Tunable(partial(_in_view, _chan_vese), steps=(8, 60), smoothing=(1, 4))),
    "skimage-geodesic": (
        "skimage",
        Tunable(partial(_in_view, _geodesic), sigma=(1.0, 4.0), steps=(8, 60), percentile=(40.0, 90.0)),
    ),
    "grabcut": ("cv2", Tunable(partial(_in_view, _grabcut), steps=(1, 5), core=(0.03, 0.5))),
}
