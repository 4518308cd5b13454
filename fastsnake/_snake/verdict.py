"""Why a snake stopped."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._snake.run import Run
from fastsnake.contour import Status
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import curve_length, is_collapsed
from fastsnake.kernels.snake import model

_LEAST_CREST = 0.1
# Of mixed differences over 8 σ to those over 2 σ. Fine-grained noise gives 1.
_LEAST_STRUCTURE = 1.3
_AROUND = np.indices((3, 3)).reshape(2, 1, 9) * 0.6 - 1.1  # in lags


def status_of(run: Run, values: NDArray[Any]) -> Status:
    settings, outcome, points, crest = run.settings, run.state["outcome"], run.points, run.state["distinct"]
    if outcome == model.DIVERGED:
        return Status.DIVERGED
    length = curve_length(points, settings.closed)
    if outcome == model.COLLAPSED or (is_collapsed(points, 1.0) if settings.closed else length < 1):
        return Status.COLLAPSED
    if outcome == model.MOVING:
        return Status.ITERATION_LIMIT
    if _share_on_frame(points, values.shape, settings.unit) > 0.75:
        return Status.NO_OBJECT
    # A curve finds crests in white noise too: higher ones the shorter it is, and if no search kept it in shape.
    luck = math.sqrt(settings.unit / length)
    if crest > (1.1 if settings.reach else 1.9) + 10 * luck:
        return Status.CONVERGED
    return Status.CONVERGED if crest > _LEAST_CREST and has_structure(run, values) else Status.NO_OBJECT


def _share_on_frame(points: Floats, shape: tuple[int, ...], margin: float) -> float:
    middle = np.array([[shape[0] - 1], [shape[1] - 1]]) / 2
    return np.count_nonzero(np.abs(points - middle) > middle + 0.5 - margin) / points.shape[1]


def has_structure(run: Run, values: NDArray[Any]) -> bool:
    """Whether the pixels around the curve are more than a plane and fine-grained noise."""
    lag = min(round(8 * run.settings.unit), min(values.shape[:2]) - 1)
    centres = run.points[:, :: run.points.shape[1] // 48 + 1, None] + lag * _AROUND
    rows, columns = (
        np.minimum(np.maximum(axis, 0), size - 1 - lag).astype(np.intp)
        for axis, size in zip(centres, values.shape, strict=False)
    )
    corner = values[rows, columns].astype(float)

    def roughness(by: int) -> float:
        mixed = corner - values[rows + by, columns] - values[rows, columns + by] + values[rows + by, columns + by]
        return float(np.abs(mixed).sum())

    rounding = 1e-6 * float(np.abs(corner - corner.flat[0]).sum())
    return roughness(lag) > _LEAST_STRUCTURE * roughness(math.ceil(lag / 4)) + rounding
