"""The kernels behind masks, `measure`, `label_image`, gaps and the studies, beside their references."""

from functools import partial

import numpy as np

import fastsnake as fs
from fastsnake.core import masks
from fastsnake.core.rings import Shape
from fastsnake.kernels.geometry import moments, simplicity
from fastsnake.kernels.image import gaps
from fastsnake.kernels.study.window import window_moments
from fastsnake.reference import planes as reference_planes
from fastsnake.reference.geometry import borders as reference_borders
from fastsnake.reference.geometry import moments as reference_moments
from fastsnake.reference.geometry import simplicity as reference_simplicity
from fastsnake.reference.geometry import sweep as reference_sweep
from fastsnake.reference.image import gaps as reference_gaps
from fastsnake.reference.regions import runs as reference_runs
from fastsnake.reference.study import window as reference_window


def _contour(rng):
    shape = tuple(rng.integers(3, 200, 2).tolist())
    return fs.Contour(rng.uniform(-9, np.add(shape, 9), (rng.integers(3, 20), 2)), shape, fs.Status.CONVERGED, 0)


def transposing(rng):
    points = rng.normal(0, 3, (rng.integers(1, 90), 2))
    out = np.empty(points.shape[::-1])
    return lambda: np.append(moments.transposed_bounds(points, out), out), lambda: np.append(
        *reference_moments.transposed_bounds(points)[::-1]
    )


def ring_moments(rng):
    given = rng.normal(0, 3, (2, rng.integers(2, 90))), tuple(rng.normal(0, 1, 2))
    return lambda: np.divide(moments.ring_moments(*given)[0], moments.DIVISORS), partial(
        reference_moments.ring_moments, *given
    )


def length_moments(rng):
    given = rng.normal(0, 3, (2, rng.integers(2, 90))), bool(rng.integers(2)), *rng.uniform(0.1, 2, 2)
    return partial(moments.length_moments, *given), partial(reference_moments.length_moments, *given)


def simplicity_of_a_ring(rng):
    """Many of them cross themselves."""
    turns = np.linspace(0, 2 * np.pi, rng.integers(20, 90), endpoint=False)
    ring = np.exp(1j * turns) + sum(
        rng.normal(0, 0.15, 2) @ (1, 1j) * np.exp(1j * wave * turns) for wave in (-3, -2, 2, 3)
    )
    points, scratch = np.array([ring.real, ring.imag]), np.empty(simplicity.SCRATCH, np.intp)
    return lambda: 1 * simplicity.is_surely_simple(points, scratch), lambda: 1 * reference_simplicity.is_simple(points)


def even_odd_moments(rng):
    """Whole coordinates make sides overlap, and corners lie on sides."""
    rings = [rng.uniform(0, 8, (rng.integers(3, 9), 2)).round(rng.choice([0, 9])) for _ in range(rng.integers(2, 4))]
    shape = Shape(rings + rings[: rng.integers(2)])
    return lambda: np.divide(shape.moments()[0], moments.DIVISORS), partial(
        reference_sweep.even_odd_moments, shape.rings, shape.middle
    )


def following_borders(rng):
    mask = reference_planes.blur(rng.normal(size=rng.integers(4, 40, 2)), 1, 3) > 0
    mask[0, 0] = True

    def kernel():
        pieces = masks.pieces_in(masks.runs_of(mask, "mask"), "mask")
        return np.concatenate([np.unique(np.concatenate(piece.rings), axis=0) for piece in pieces])

    return kernel, lambda: np.concatenate(reference_borders.follow_borders(mask))


def pulling(rng):
    fine = rng.random((2, *rng.integers(1, 90, 2)), np.float32)
    coarse = np.empty((2, *((size + 1) // 2 for size in fine.shape[1:])), np.float32)
    return lambda: gaps.pull(fine, 0, coarse.shape[1], coarse) or coarse, partial(reference_gaps.pull, fine)


def pushing(rng):
    fine = rng.random((2, *rng.integers(1, 90, 2)), np.float32)
    coarse = rng.random([(size + 1) // 2 for size in fine.shape[1:]], np.float32)
    return lambda: gaps.push(coarse, 0, fine.shape[1], out := fine.copy()) or out[0], partial(
        reference_gaps.push, coarse, fine, gaps.TRUSTED
    )


def summing_runs(rng):
    contour = _contour(rng)
    image = rng.integers(0, 200, (*contour.shape, rng.integers(1, 7)), np.uint8).astype(rng.choice(["u1", "i2", "f8"]))
    image = (image, np.asfortranarray(image), image[..., ::-1])[rng.integers(3)]
    return lambda: np.array(fs.measure(contour, image).channel_means, float), lambda: reference_runs.channel_means(
        contour.mask(), image
    )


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
PAIRS = {
    **dict.fromkeys(
        [
            transposing,
            ring_moments,
            length_moments,
            simplicity_of_a_ring,
            even_odd_moments,
            following_borders,
            summing_runs,
        ],
        1e-8,
    ),
    pulling: 1e-6,
    pushing: 1e-6,
    painting_runs: 0,
    nearest_pixels: 1e-9,
}
