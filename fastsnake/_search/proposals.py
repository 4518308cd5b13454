"""Candidate outlines in a scene, as (k, 2, POINTS) cells."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from fastsnake._planes import blur
from fastsnake._search import priors, starts
from fastsnake._search.aligner import Aligner, evenly, quick_settings
from fastsnake._search.plan import CUES, Request
from fastsnake._search.regions import votes_of
from fastsnake._search.scene import Scene
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.fields import REGION, RIDGE, VALLEY

# In hundredths of a view's side.
_RADII = {"middle": (11.5, 16.5, 24.0, 34.5), "point": (11, 16, 23.5, 34.5), "close": (10, 14.5, 21, 30)}
_REACH = 0.22  # the first σ, in radii


def _aligned(
    scene: Scene,
    rings: Floats,
    cues: list[int],
    reach: float,
    count: int,
    stiffnesses: tuple[float, ...],
    aligner: Aligner,
) -> Iterator[Floats]:
    # Stiffness is set for 32 points.
    settings = [quick_settings(count, stiffness * (count / 32) ** 2) for stiffness in stiffnesses]
    return (aligner.run(scene.cues.fields, scene.view.bounds, rings, cues, reach, each) for each in settings)


def first(scene: Scene, lone: Floats | None, is_close: bool, request: Request, aligner: Aligner) -> Iterator[Floats]:
    """`lone` is the outline of the scene's odd one out."""
    if request.prior is not None:
        yield priors.fits(scene.cues.fields, scene.view, CUES[request.feature][-3:], request)
        return
    odd = evenly([] if lone is None else [lone])
    if request.feature == "ridges":  # as it is, it follows a step
        yield from _aligned(scene, odd.repeat(2, 0), [RIDGE, VALLEY] * len(odd), 0.1, 64, (0.2,), aligner)
    else:
        yield odd
    if is_close:
        yield from _from_ellipses(scene, _RADII["close"], request, aligner)
        return
    yield from _from_regions(scene, request)
    if request.box:
        yield from _from_box(scene, request, aligner)
    else:
        yield from _from_ellipses(scene, _RADII["point" if request.point else "middle"], request, aligner)


def _from_ellipses(scene: Scene, radii: tuple[float, ...], request: Request, aligner: Aligner) -> Iterator[Floats]:
    """For each radius, align the best ellipse on each of the cues that fit best."""
    cues, unit = np.array(CUES[request.feature]), math.sqrt(math.prod(scene.view.shape)) / 100
    rings, kept = [], []
    for radius in radii:
        family = starts.ellipses(round(radius * unit), 0.65 if scene.seed else min(1.2, 19 / radius))
        fitted, fits = starts.best_fits(scene.cues.fields, cues, family, scene.centre)
        best = np.argsort(-fits)[: request.effort.kept_cues]
        rings.append(fitted[best])
        kept += cues[best].tolist()
    return _aligned(scene, np.concatenate(rings), kept, _REACH, 32, request.effort.stiffnesses, aligner)


@functools.cache
def _box_shapes() -> tuple[starts.Family, Floats]:
    """Ellipses that fill a box more or less, and rounded squares that need no fitting; for a box of radius 32."""
    forms = (1, 0), (1.15, 0), (1.15, 2), (1.25, 1), (1.25, 3), (1.7, 1), (1.7, 3)
    curves = [size * starts.ellipse(aspect, turn * np.pi / 4) for size in (0.72, 0.8, 0.88) for aspect, turn in forms]
    circle = starts.as_points(starts.ellipse(1, 0, 64))
    plain = [size * np.sign(circle) * np.abs(circle) ** power for size, power in ((0.9, 0.8), (0.78, 0.95))]
    return starts.family(32 * starts.as_points(np.array(curves)), 26, 0.3), 32 * np.array(plain)


def _from_box(scene: Scene, request: Request, aligner: Aligner) -> Iterator[Floats]:
    """Align shapes of about the box's size, and one much smaller, on every cue."""
    view, cues = scene.view, np.array(CUES[request.feature])
    (family, plain), stretch = _box_shapes(), np.array(view.radii)[:, None] / 32
    plain = plain * stretch + np.array(view.middle)[:, None]
    families = family._replace(shapes=family.shapes * stretch), starts.ellipses(round(sum(view.radii) / 4), 0.8)
    fitted = [starts.best_fits(scene.cues.fields, cues, each, view.middle)[0] for each in families]
    rings = np.concatenate([*fitted, plain[..., ::4].repeat(len(cues), 0)])
    rings_cues = np.tile(cues, len(fitted)).tolist() + np.tile(cues, len(plain)).tolist()
    yield evenly(plain)
    yield from _aligned(scene, rings, rings_cues, 0.75 * _REACH, 32, request.effort.stiffnesses, aligner)


def _from_regions(scene: Scene, request: Request) -> Iterator[Floats]:
    """Cut a region, learn its colours, and cut again."""
    for price, bias in request.effort.cuts if REGION in CUES[request.feature] else ():
        log_odds, found = scene.log_odds + bias, []
        for round_ in range(request.effort.cut_rounds):
            outline = scene.cut(log_odds, price, afresh=round_ == 0)
            if outline is None:
                break
            is_last = round_ == request.effort.cut_rounds - 1
            if is_last or round_ == 1:
                found.append(outline)
            if not is_last:
                log_odds = scene.palette.log_odds(votes_of(outline[None], [1], scene.view.shape)) + (
                    scene.favour + bias
                )
        yield evenly(found)


def from_votes(scene: Scene, votes: Singles, verdict: Floats, request: Request, aligner: Aligner) -> Iterator[Floats]:
    """Learn the colours of what most candidates enclose, and start again from its outline."""
    cues, lean = list(CUES[request.feature]), blur(votes, 2.0) - 0.5
    log_odds = scene.palette.log_odds(votes)
    scene.cues.set_region(log_odds + 2 * lean)
    cuts = [
        scene.cut(log_odds + trust * lean, price, afresh=True)
        for price, trust in request.effort.recuts
        if REGION in cues
    ]
    yield from _aligned(scene, evenly([verdict]).repeat(len(cues), 0), cues, 0.1, 48, (0.2, 3.0), aligner)
    yield evenly([cut for cut in cuts if cut is not None])
