"""`compat.active_contour` beside scikit-image's, and its kernels beside their references."""

from functools import cache, partial

import numpy as np
from skimage import data, filters
from skimage.segmentation import active_contour

import fastsnake as fs
from bench.snake_speed import astronaut
from fastsnake import compat
from fastsnake.kernels.classic import steps
from fastsnake.reference.classic import spline as reference_spline
from fastsnake.reference.classic import steps as reference_steps


@cache
def gallery(name):
    """An image, a start and the settings."""
    if name == "astronaut":
        return *astronaut(), {"alpha": 0.015, "beta": 10, "gamma": 0.001}
    if name == "text":
        line = np.linspace((136, 5), (50, 424), 100)
        settings = {"boundary_condition": "fixed", "alpha": 0.1, "beta": 1.0, "w_line": -5, "w_edge": 0, "gamma": 0.1}
        return filters.gaussian(data.text(), 1), line, settings
    disk = filters.gaussian(np.hypot(*np.indices((100, 100)) - 50) < 25, 2)
    return np.pad(disk, 950), fs.circle((1000, 1000), 35, 100), {"max_num_iter": 100}


def against_scikit_image(name):
    image, start, settings = gallery(name)
    return tuple(partial(snake, image, start, **settings) for snake in (compat.active_contour, active_contour))


CASES = {
    f"compat on the {name} / scikit-image": partial(against_scikit_image, name)
    for name in ("astronaut", "text", "disk in 4 Mpx")
}


def _scene(rng):
    image = rng.random((*rng.integers(3, 90, 2), rng.integers(3, 5)))
    points = rng.uniform(-4, image.shape[:2], (rng.integers(6, 30), 2)) * rng.uniform(0.1, 1.1)
    weights = rng.normal(size=2).tolist()
    return compat._potential(image, *weights), points.T.copy(), partial(reference_spline.add_potential, image, *weights)


def spline_of_the_potential(rng):
    potential, _, expected = _scene(rng)
    corners = np.array([[0.0, 100], [0, 100]])
    return (
        lambda: compat._spline_around(corners, 1, potential).coefficients,
        lambda: reference_spline.fit_columns(reference_spline.fit_rows(expected())),
    )


def classic_steps(rng):
    (potential, points, plane), cyclic = _scene(rng), bool(rng.integers(2))
    ends = [] if cyclic else rng.choice(["fixed", "free"], 2).tolist()
    gains = tuple(compat._ENDS[end][0] for end in ends) or (1.0, 1.0)
    settings = steps.Settings(cyclic, gains, 0.5, rng.uniform(0.01, 0.2), rng.choice([0.0, 0.3]), 14)
    bands, work = compat._matrix(0.1, 0.2, 0.5, points.shape[1], ends), np.empty((13, *points.shape))
    coefficients = reference_spline.fit_columns(reference_spline.fit_rows(plane()))

    def ours():
        work[0] = points
        compat._run(potential, settings, bands, work)
        return work[0]

    return ours, partial(reference_steps.iterate, coefficients, bands, points, *settings)


# With the largest difference allowed.
PAIRS = {spline_of_the_potential: 1e-12, classic_steps: 1e-8}
