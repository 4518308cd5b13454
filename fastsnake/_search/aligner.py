"""Anneal batches of starts on a view's cues."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._annealer import allocate_workspace
from fastsnake.kernels.anneal import STATE, Settings
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import Bounds, resample
from fastsnake.kernels.fields import Fields
from fastsnake.kernels.oriented import anneal_starts

POINTS = 192  # of every candidate


def evenly(outlines: Sequence[Floats] | Floats) -> Floats:
    """(k, 2, POINTS)"""
    out = np.empty((len(outlines), 2, POINTS))
    for outline, target in zip(outlines, out, strict=True):
        resample(outline, target)
    return out


@functools.lru_cache(32)
def quick_settings(count: int, stiffness: float) -> Settings:
    """A few iterations on a fixed number of points, so that stiffness is relative to the contour's size."""
    return Settings(
        last_sigma=1.3,
        rate=0.62,
        stage_limit=1.0,
        final_limit=2.0,
        tolerance=0.05,
        spacing=1.5,
        alpha=0.0,
        beta=stiffness,
        outliers=0.12,
        late_sigma=0.0,
        late_rate=0.62,
        late_outliers=0.12,
        damping=0.02,
        least_points=float(count),
        most_points=float(count),
    )


class Aligner:
    def __init__(self) -> None:
        self._work, self._state = allocate_workspace(2 * POINTS), np.zeros(1, STATE)[0]

    @property
    def iterations(self) -> int:
        return int(self._state["iterations"])

    def reset(self) -> None:
        self._state = np.zeros(1, STATE)[0]

    def run(
        self, fields: Fields, bounds: Bounds, starts: Floats, cues: ArrayLike, reach: float, settings: Settings
    ) -> Floats:
        """`starts` is (k, 2, n), and the first σ is `reach` times each one's radius."""
        out, sums = np.empty((len(starts), 2, POINTS)), np.zeros(fields.height * fields.width, np.float32)
        starts, cues = np.ascontiguousarray(starts), np.array(cues, np.intp)
        anneal_starts(fields, bounds, settings, self._work, self._state, sums, starts, cues, reach, out)
        return out
