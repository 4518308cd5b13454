"""The kernels behind `measure`, `label_image` and the studies, beside their references."""

from functools import partial

import numpy as np

import fastsnake as fs
from fastsnake import measurements
from fastsnake.kernels.regions.moments import moments
from fastsnake.kernels.study.window import window_moments
from fastsnake.reference.regions import moments as reference_moments
from fastsnake.reference.regions import runs as reference_runs
from fastsnake.reference.study import window as reference_window


def _contour(rng):
    shape = tuple(rng.integers(3, 200, 2).tolist())
    return fs.Contour(rng.uniform(-9, np.add(shape, 9), (rng.integers(3, 20), 2)), shape, fs.Status.CONVERGED, 0)


def polygon_moments(rng):
    given, out = (
        (rng.normal(0, 3, (2, rng.integers(2, 90))), bool(rng.integers(2)), *rng.uniform(0.1, 2, 2)),
        np.empty(9),
    )
    return lambda: moments(*given, out) or out, partial(reference_moments.moments, *given)


def summing_runs(rng):
    contour = _contour(rng)
    image = rng.integers(0, 200, (*contour.shape, rng.choice([1, 3])), np.uint8).astype(rng.choice(["u1", "i2", "f8"]))
    image = (image, np.asfortranarray(image), image[..., ::-1])[rng.integers(3)]
    return partial(measurements._sum_inside, contour, image), lambda: reference_runs.sum_runs(contour.mask(), image)


def painting_runs(rng):
    contour, dtype = _contour(rng), np.dtype(rng.choice(["u1", "u2", "i4", "i8"]))
    value, blank = int(rng.integers(1, min(np.iinfo(dtype).max, 2**50))), np.zeros(contour.shape, dtype)
    contours = fs.Contours((contour,), (1,), contour.shape)
    return partial(contours._painted, dtype, [value]), lambda: reference_runs.paint_runs(contour.mask(), blank, value)


def nearest_pixels(rng):
    density, side = rng.random(rng.integers(3, 90, 2)), rng.integers(1, 100)
    given = density, rng.uniform(-15, 75, (2, 30)), rng.uniform(0.5, 20), 0.1
    scratch = np.zeros_like(density), np.empty((2, side)), np.empty((3, 30))
    return lambda: window_moments(*given, *scratch) or scratch[2], partial(
        reference_window.window_moments, *given, side
    )


# With the largest difference allowed.
PAIRS = {polygon_moments: 1e-8, summing_runs: 0, painting_runs: 0, nearest_pixels: 1e-9}
