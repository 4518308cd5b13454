"""Find the closed figure in a drawing, or in a map of boundaries."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._planes import blur
from fastsnake._search import priors, starts, walks
from fastsnake._search.aligner import POINTS, Aligner, evenly, quick_settings
from fastsnake._search.finding import Finding, Staged
from fastsnake._search.ink import Complex, Layer, Strokes
from fastsnake._search.plan import Request
from fastsnake._search.regions import avoids, encloses, outline_around, votes_of
from fastsnake._search.view import View, window_around
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.fields import RIDGE
from fastsnake.schedule import FastSchedule

_LEAST_SIDE = 64
_PROBE = 6  # cells
_SNAP = quick_settings(128, 0.3)._replace(final_limit=3.0)
# The points' rivalry for ink, which `align` relies on too, draws this one into concavities.
_UNFOLD = FastSchedule(final_iterations=5, stiffness=1.0)._plan((), 40)[1]._replace(most_points=float(POINTS))


def find(image: NDArray[Any], request: Request, aligner: Aligner) -> Staged[Finding | None]:
    searched = []
    for strokes in _looks(image, request):
        yield None
        searched.append((strokes, *(yield from _search(strokes, request, aligner))))
    found = [(strokes, outline) for strokes, outlines, _ in searched for outline in outlines]
    if not found:
        return None
    scores = np.concatenate([scores for *_, scores in searched])
    strokes, outline = found[int(scores.argmax())]
    _, blank, abandoned, length = _lengths(strokes, outline[None])[:, 0].tolist()
    inked, beliefs = 1 - blank / length, np.exp((scores - scores.max()) / (0.05 * abs(scores.max()) + 1e-9))
    return Finding(
        strokes.view,
        outline,
        is_ridge=not strokes.is_filled,
        evenness=5 * inked,
        confidence=inked**3 * math.exp(-abandoned / 20),
        is_object=strokes.stands_out(outline),
        rivals=np.concatenate([strokes.view.to_pixels(outlines) for strokes, outlines, _ in searched]),
        beliefs=beliefs / beliefs.sum(),
    )


def _looks(image: NDArray[Any], request: Request) -> Iterator[Strokes]:
    """The whole drawing, cropped to its ink; and close-ups of the point."""
    top, left, bottom, right = request.box or (0, 0, *image.shape[:2])
    side = min(request.effort.drawing_side, max(round(1.1 * math.sqrt((bottom - top) * (right - left))), _LEAST_SIDE))
    view, is_map = View.of_request(image, request, side), request.feature == "map"
    if view.is_blank:
        return
    strokes = Strokes(view, is_map)
    inked = view.to_pixels(np.array(np.nonzero(strokes.drawn.ink > 0.5), np.float64))
    if inked.size:
        margin = np.abs(view.step[:, 0]) + 3
        low, high = (
            np.maximum(inked.min(1) - margin, (top, left)),
            np.minimum(inked.max(1) + margin + 1, (bottom, right)),
        )
        if (high - low < 0.45 * np.array([bottom - top, right - left])).all():
            yield from _looks(
                image, request._replace(box=(int(low[0]), int(low[1]), math.ceil(high[0]), math.ceil(high[1])))
            )
            return
    yield strokes
    span = view.cell_size * side
    while request.point and not request.box and (span := span / 3) >= _LEAST_SIDE:
        if not (view := View(image, window_around(request.point, span, image.shape), request, 96)).is_blank:
            close = Strokes(view, is_map, is_close_up=True)
            if close.is_filled != strokes.is_filled:  # so close that a stroke looks like a shape
                return
            yield close


def _search(strokes: Strokes, request: Request, aligner: Aligner) -> Staged[tuple[Floats, Floats]]:
    view, effort = strokes.view, request.effort

    def snapped(outlines: list[Floats]) -> Floats:
        return aligner.run(
            strokes.drawn.cues.fields, view.bounds, evenly(outlines), [RIDGE] * len(outlines), 0.0, _SNAP
        )

    if request.prior is not None:
        return _scored(strokes, priors.fits(strokes.drawn.cues.fields, view, (RIDGE,), request), request)
    layers = (strokes.drawn,) if strokes.kept is strokes.drawn else (strokes.drawn, strokes.kept)
    loops = snapped([loop for layer in layers for loop in walks.closed_walks(layer, effort.walkers)])
    yield None
    found = [loops, _unfolded(strokes, request, aligner), _flooded(strokes, request, aligner)]
    outlines, scores = _scored(strokes, np.concatenate(found), request)
    is_new = np.ones(len(scores), bool)
    for _ in range(effort.splice_rounds):
        if not is_new.any():
            break
        yield partial(view.to_pixels, outlines[scores.argmax()])
        best = int(np.where(is_new, scores, -np.inf).argmax())
        tried = scores[best]
        more, more_scores = _scored(
            strokes, snapped(walks.splices(strokes, outlines[best], effort.walkers // 2)), request
        )
        outlines, scores = np.concatenate([outlines, more]), np.concatenate([scores, more_scores])
        is_new = np.concatenate([is_new, np.ones(len(more), bool)]) & (np.abs(scores - tried) > 0.02 * abs(tried))
    return outlines, scores


def _unfolded(strokes: Strokes, request: Request, aligner: Aligner) -> Floats:
    """Ellipses of several sizes, annealed."""
    view, fields, inked = strokes.view, strokes.kept.cues.fields, np.argwhere(strokes.kept.ink > 0.6)
    if len(inked) < 10:
        return evenly([])
    spread = math.sqrt(inked.var(0).sum())
    centre, sizes = (
        (view.cell_at(request.point), (0.12, 0.2, 0.3, 0.45, 0.7, 1.0))
        if request.point
        else (tuple(inked.mean(0)), (0.6, 0.8, 1.0, 1.3))
    )
    families = [starts.ellipses(max(round(size * spread), 4), 0.8) for size in sizes]
    rings = np.concatenate([starts.best_fits(fields, np.array([RIDGE]), family, centre)[0] for family in families])
    return np.concatenate(
        [aligner.run(fields, view.bounds, rings, [RIDGE] * len(rings), reach, _UNFOLD) for reach in (0.15, 0.3)]
    )


def _flooded(strokes: Strokes, request: Request, aligner: Aligner) -> Floats:
    """The blank space around the point, grown to its strokes. In a mesh, no walk need go round one cell."""
    if request.point is None:
        return evenly([])
    view, ink = strokes.view, strokes.drawn.ink
    seed = view.nearest_cells(np.array(view.cell_at(request.point)))
    planes = [level - ink for level in (0.15, 0.4, 0.7)] + [0.08 - blur(ink, 3.0)]
    pools = [
        pool
        for plane in planes
        if plane[seed] > 0 and (pool := outline_around(plane, seed, innermost=True)) is not None
    ]
    return aligner.run(strokes.drawn.cues.fields, view.bounds, evenly(pools), [RIDGE] * len(pools), 0.2, _UNFOLD)


def _scored(strokes: Strokes, outlines: Floats, request: Request) -> tuple[Floats, Floats]:
    """Outlines gain by the ink they follow. Around a point, the cleanest wins, however small."""
    view, rows, columns = strokes.view, outlines[:, 0], outlines[:, 1]
    size = np.sqrt(np.abs((rows * (np.roll(columns, -1, 1) - np.roll(columns, 1, 1))).sum(1)) / 2)
    keep = (size > 4) & (encloses(view.to_pixels(outlines), request.point) if request.point else True)
    keep &= avoids(view.to_pixels(outlines), request.rivals)
    outlines, (inked, blank, abandoned, length) = outlines[keep], _lengths(strokes, outlines[keep])
    if request.point is None:
        return outlines, inked - 1.5 * blank - 5 * abandoned + 2 * size[keep]
    # The blur keeps the outline's own stroke from counting as enclosed.
    cells = strokes.kept.firm_cells()
    insides = [blur(votes_of(each[None], [1], view.shape), 2.0).ravel()[cells] for each in outlines]
    enclosed = np.array([np.count_nonzero(inside > 0.9) for inside in insides]) / 2.5  # cells across a stroke
    return outlines, (inked - blank - 3 * enclosed) / (length + 10)


def _lengths(strokes: Strokes, outlines: Floats) -> Floats:
    """Per outline, how much follows kept strokes, follows none, and turns off a stroke that goes on; and its length."""
    height, width = strokes.view.shape

    def seen(layer: Layer, places: Complex, courses: Complex) -> Floats:
        cells = (places.real + 0.5).clip(0, height - 1).astype(np.intp) * width + (places.imag + 0.5).clip(
            0, width - 1
        ).astype(np.intp)
        return np.maximum(-(layer.normals[cells] * (courses * courses).conj()).real, 0)

    ring = outlines[:, 0, ::2] + 1j * outlines[:, 1, ::2]
    chords = np.roll(ring, -1, 1) - np.roll(ring, 1, 1)
    spans = np.abs(chords) / 2 + 1e-9
    inked, drawn = (
        np.minimum(2 * seen(layer, ring, chords / (2 * spans)), 1) for layer in (strokes.kept, strokes.drawn)
    )
    rows, indices = np.arange(len(ring))[:, None], np.arange(ring.shape[1])
    skip, abandoned = np.rint(_PROBE / spans.mean(1, keepdims=True)).clip(1, 20).astype(np.intp), np.zeros(ring.shape)
    for way in skip, -skip:
        courses = ring - ring[rows, (indices - way) % len(indices)]
        courses /= np.abs(courses) + 1e-9
        swerves = np.abs(((ring[rows, (indices + 2 * way) % len(indices)] - ring) * courses.conj()).imag) / 2 - 1.5
        turning = np.nonzero(swerves > 0)
        ahead = ring[turning] + np.array([[1], [1.5], [2]]) * _PROBE * courses[turning]
        abandoned[turning] += seen(strokes.drawn, ahead, courses[turning]).min(0) * np.minimum(swerves[turning], 1)
    return (np.array([inked, 1 - drawn, abandoned, np.ones(ring.shape)]) * spans).sum(2)
