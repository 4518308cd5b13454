"""The last pass: from an outline that is right to about a cell, to one that is right to a fraction of a pixel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._annealer import allocate_workspace
from fastsnake._inputs import as_pixels
from fastsnake._search.aligner import quick_settings
from fastsnake._search.finding import Finding
from fastsnake._search.plan import Request
from fastsnake._search.regions import encloses, wound
from fastsnake.kernels import anneal
from fastsnake.kernels.compiler import Floats, Record, Singles
from fastsnake.kernels.curves import measure, resample
from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.kernels.normals import SAMPLES, anneal_normals, sample_normals

_FINEST_STEP = 0.5  # px
_MOST_POINTS = 20_000
_SIGMA, _SPACING = 1.75, 1.5  # in steps; in σ
_INK_BIAS = 0.15  # px outwards, so that pixels under the middle of a drawn line are inside
_BRIGHTEST = 1e12


def polish(finding: Finding, request: Request) -> tuple[Floats, bool, int]:
    """The (2, n) outline in pixels, whether it came to rest, and the iterations taken."""
    view = finding.view
    corner = np.array(view.corner)[:, None]
    limits = np.reshape(view.limits, (2, 2, 1)) - 0.5 - corner
    points, state = view.to_pixels(finding.outline) - corner, np.zeros(1, anneal.STATE)[0]
    step = max(view.cell_size / 4, _FINEST_STEP)
    while step > _FINEST_STEP:
        points = _stage(finding, limits, points, step, state)
        step = step / 3 if step > 4 * _FINEST_STEP else _FINEST_STEP
    points = _stage(finding, limits, points, step, state)
    if request.feature == "lines" and finding.is_ridge:
        points = _untangled((points + _normals(points) * math.copysign(_INK_BIAS, measure(points)[1])).clip(*limits))
    if request.point is not None and not encloses(points[None] + corner, request.point)[0]:
        points = _reaching(points, np.array(request.point)[:, None] - corner, limits)
    return wound(points + corner), state["status"] == anneal.CONVERGED, int(state["iterations"])


def _stage(finding: Finding, limits: Floats, points: Floats, step: float, state: Record) -> Floats:
    """Align on samples `step` pixels apart along the normals."""
    view, crop, sigma = finding.view, finding.view.crop, _SIGMA * step
    count = min(max(4 * round(measure(points)[0] / (4 * _SPACING * sigma)), 48), _MOST_POINTS)
    origins, samples = np.empty((2, count)), np.empty((crop.shape[2], count, SAMPLES + 1), np.float32)
    resample(points, origins)
    steps = _normals(origins) * step
    # Interpolation and the polygon's chords both cut curves short. Looking that much further in makes up for it.
    places = origins + 0.25 * _curvature(origins)
    sample_normals(as_pixels(crop, view.offset, view.scale), crop.strides[2], places, steps, samples)
    samples = np.einsum("ab,bnm->anm", view.mixing, samples)
    # Far brighter than the view, and squares would overflow. These two also take out NaN.
    np.fmin(np.fmax(samples, -_BRIGHTEST, samples), _BRIGHTEST, samples)
    profiles, clarity = _profiles(samples, finding.is_ridge)
    # Where the frame cuts the object there is no edge to find.
    profiles[((origins < step - 0.5) | (origins > np.reshape(crop.shape[:2], (2, 1)) - 0.5 - step)).any(0)] = 0

    # The vaguer the boundary and the finer the cells, the more the search is trusted over the nearest edge.
    anchor = 0.01 + 2 / clarity**2 + 150 * math.exp(-1.5 * finding.evenness) / (1 + (view.cell_size / 3) ** 3)
    settings = quick_settings(0, 0.0)._replace(
        beta=0.5 + 30 / clarity**2,
        last_sigma=sigma,
        final_limit=100.0 if step == _FINEST_STEP else 5.0,
        tolerance=0.02,
        damping=1e-3,
    )
    work = allocate_workspace(count)
    work.points[:] = origins.ravel()
    state["count"], state["sigma"], state["status"], state["stage_iterations"] = count, sigma, anneal.RUNNING, 0
    top, left, bottom, right = limits.ravel().tolist()
    anneal_normals(profiles.ravel(), origins, steps, anchor, (top, left, bottom, right), settings, work, state)
    return work.points[: 2 * state["count"]].reshape(2, -1)


def _untangled(points: Floats) -> Floats:
    path = np.empty((3, points.shape[1] + 1))
    first, end = remove_loops(points, True, 0.0, path, np.empty(LINKS_PER_POINT * points.shape[1], np.int32))
    return path[:2, first:end].copy()


def _reaching(points: Floats, point: Floats, limits: Floats) -> Floats:
    """The outline with its nearest side drawn out to just past a point that it misses."""
    starts, sides = points - point, np.roll(points, -1, 1) - points
    feet = starts + sides * np.clip(-(starts * sides).sum(0) / (np.square(sides).sum(0) + 1e-30), 0.01, 0.99)
    side = int(np.square(feet).sum(0).argmin())
    middle = starts[:, side] + sides[:, side] / 2
    outward = np.array([sides[1, side], -sides[0, side]]) * math.copysign(1e-3, measure(points)[1]) - middle
    room = min(0.25, 0.9 * float(np.abs(limits - point).min()))
    return _untangled(np.insert(points, side + 1, point[:, 0] + outward * (room / np.hypot(*outward)), 1))


def _around(values: NDArray[Any], reach: int) -> NDArray[Any]:
    """Continue axis 1 around the ring at both ends."""
    return np.concatenate([values[:, -reach:], values, values[:, :reach]], 1)


def _normals(points: Floats) -> Floats:
    ring = _around(points, 2)
    down, across = ring[:, 4:] + ring[:, 3:-1] - ring[:, 1:-3] - ring[:, :-4]
    is_flat = (down == 0) & (across == 0)
    return np.array([across + is_flat, -down]) / (np.hypot(down, across) + is_flat)


def _curvature(points: Floats) -> Floats:
    ring = _around(points, 3)
    ahead, behind = ring[:, 6:] - points, ring[:, :-6] - points
    return (ahead + behind) * 2 / ((ahead * ahead + behind * behind).sum(0) + 2)


def _profiles(samples: Singles, is_ridge: bool) -> tuple[Singles, float]:
    """The map along each normal, with a mean mass of about 1; and how far it stands above its noise."""
    ring = _around(samples, 1)
    ring = ring[:, :-2] + ring[:, 2:] + 2 * ring[:, 1:-1]
    if is_ridge:
        heights = ring[..., 1:] + ring[..., :-1] - (ring[..., :1] + ring[..., -1:])
        colour = np.einsum("anm->a", heights[..., SAMPLES // 4 : -SAMPLES // 4])
        energy = np.square(np.maximum(np.einsum("a,anm->nm", colour / (np.abs(colour).max() + 1e-20), heights), 0))
    else:
        slopes = ring[..., 1:] - ring[..., :-1]
        energy = np.einsum("anm,anm->nm", slopes, slopes)
    mean = np.einsum("nm->m", energy) / len(energy)
    floor, peak = (
        float(np.sort(mean)[SAMPLES // 4]),
        float(mean[SAMPLES // 4 : -SAMPLES // 4].sum()) / (SAMPLES // 2) + 1e-20,
    )
    return np.maximum(energy - floor, 0) * (0.2 / peak), max(peak / (floor + 1e-4 * peak), 1.0)
