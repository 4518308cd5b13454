"""Alignment of a known shape: the M-step may only move, turn and scale it."""

import itertools
import math

import numpy as np

from fastsnake._search import starts
from fastsnake._search.aligner import POINTS, evenly
from fastsnake._search.plan import Prior, Request
from fastsnake._search.regions import wound
from fastsnake._search.view import View
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.fields import Fields
from fastsnake.kernels.nearest import SCRATCH_PER_POINT
from fastsnake.kernels.oriented import oriented_moments
from fastsnake.kernels.vector import LANES

_TURNS, _SIZE_RATIO, _KEPT_PER_SIZE = 24, 1.16, 3
_SIGMAS = 0.15, 0.1, 0.07, 0.05, 0.0  # of the radius, and at least 1.2 cells
_ITERATIONS = 4


def template_prior(points: Floats | None) -> Prior:
    """From (2, n) points that enclose something; None for an ellipse."""
    if points is None:
        return Prior(starts.ellipse(1, 0, POINTS), is_stretchy=True)
    even = evenly([wound(points)])[0]
    shape = even[0] + 1j * even[1]
    shape -= shape.mean()
    return Prior(shape / math.sqrt(np.square(np.abs(shape)).mean()), is_stretchy=False)


def fits(fields: Fields, view: View, cues: tuple[int, ...], request: Request) -> Floats:
    """(k, 2, POINTS) copies of the request's prior, each aligned from a place where it fits well."""
    assert request.prior is not None
    shape, is_stretchy = request.prior
    # Each start is a sum of these, with complex weights.
    basis = np.array([np.ones(POINTS), shape, shape.conj()][: 2 + is_stretchy])
    if is_stretchy:
        poses = np.array(
            [
                [0, np.exp(1j * turn) * math.cosh(bulge), np.exp(1j * turn) * math.sinh(bulge)]
                for bulge, turn in starts.FORMS
            ]
        )
    else:
        poses = np.array([[0, np.exp(2j * np.pi * turn / _TURNS)] for turn in range(_TURNS)])
    # Shapes keep their proportions in pixels, though cells may be oblong.
    squash = view.cell_size / view.step
    unit = starts.as_points(poses @ basis[:, :: POINTS // 32]) * squash
    rings, ring_cues, radii = list[Floats](), list[int](), list[float]()
    radius = min(0.055 * math.sqrt(math.prod(view.shape)), 0.5 * min(view.radii))
    while radius < 1.3 * max(view.radii):
        family = starts.family(unit * radius, radius, math.inf)
        found = [
            starts.best_fits(fields, np.array(cues), family, centre)
            for centre in _centres(view, family.level, radius, request)
        ]
        shapes, scores = (np.concatenate(part) for part in zip(*found, strict=True))
        best = np.argsort(-scores)[:_KEPT_PER_SIZE]
        rings, radii = rings + list(shapes[best]), radii + [radius] * len(best)
        ring_cues += [cues[index % len(cues)] for index in best]
        radius = max(radius * _SIZE_RATIO, 1.0)

    def fitted(goals: Floats, masses: Floats, stride: int) -> np.ndarray:
        goals, rows = goals / squash, basis[:, ::stride]
        weighted = rows.conj() * masses[:, None]
        return np.linalg.solve(weighted @ rows.T, weighted @ (goals[:, 0] + 1j * goals[:, 1])[..., None])[..., 0]

    weights, stride = fitted(np.array(rings), np.ones((len(rings), 32)), POINTS // 32), POINTS // 64
    sums, scratch = np.zeros(math.prod(view.shape), np.float32), np.empty(SCRATCH_PER_POINT * 64, np.float32)
    moments = np.empty((len(rings), 3, 64))
    for sigma in np.repeat(_SIGMAS, _ITERATIONS).tolist():
        outlines = starts.as_points(weights @ basis[:, ::stride]) * squash
        for outline, cue, radius, out in zip(outlines, ring_cues, radii, moments, strict=True):
            oriented_moments(fields, cue, outline, max(sigma * radius, 1.2), 0.5, sums, scratch, out)
        masses = moments[:, 2] + 0.02 * moments[:, 2].mean(1, keepdims=True) + 1e-9
        # Points pull only across the outline, so a plain step would go about half of the way.
        weights = fitted(outlines + 1.5 * moments[:, :2] / masses[:, None], masses, stride)
    limits = np.reshape(view.bounds, (2, 2, 1))
    return (starts.as_points(weights @ basis) * squash).clip(*limits)


def _centres(view: View, level: int, radius: float, request: Request) -> list[tuple[float, float]]:
    """The middles of enough blocks of a level to cover where the shape's centre can be."""
    middle, reach = (view.cell_at(request.point), (radius, radius)) if request.point else (view.middle, view.radii)
    block = LANES * 2**level
    counts = [max(math.ceil(2 * extent / block), 1) for extent in reach]
    rows, columns = (
        [place + block * (index - (count - 1) / 2) for index in range(count)]
        for place, count in zip(middle, counts, strict=True)
    )
    return list(itertools.product(rows, columns))
