"""Find an object in a picture: propose outlines, rank them, let them vote, and revise."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._search import certainty, proposals, ranking
from fastsnake._search.aligner import Aligner, evenly
from fastsnake._search.finding import Finding, Staged
from fastsnake._search.plan import Point, Request
from fastsnake._search.ranking import Candidates
from fastsnake._search.regions import outline_around, votes_of, wound
from fastsnake._search.scene import Scene, is_speck
from fastsnake._search.view import View, window_around
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.traits import TRAITS

_TEMPERATURE = 1.3  # of the softmax from scores to beliefs
_MAJORITY = 0.44  # a little under half is best for the expected overlap
_ZOOM, _CLOSE_SIDE = 4, 64
_LEAST_RESOLVED = 80  # cells of area; smaller outlines are left to the next close-up
_FIRM_SUPPORT = 0.45
_LEAST_SPAN, _LEAST_BLIND_SPAN = 24, 40  # px, of a close-up: if there is a speck to look at, and if not


class Verdict(NamedTuple):
    outline: Floats  # in the scene's cells
    votes: Singles  # per cell: the share of belief that it is inside
    scene: Scene
    beliefs: Floats  # per candidate; they sum to 1


def find(image: NDArray[Any], request: Request, aligner: Aligner) -> Staged[Finding | None]:
    candidates = yield from gather(image, request, aligner)
    if candidates is None:
        return None
    verdict = vote(candidates, request)
    view, (inside, traits) = verdict.scene.view, describe(verdict)
    is_ridge = {"auto": traits["even_ridge"] > traits["even_step"] + 0.2, "ridges": True}.get(request.feature, False)
    evenness = traits["even_ridge" if is_ridge else "even_step"]
    return Finding(
        view,
        verdict.outline,
        is_ridge,
        evenness,
        certainty.confidence(certainty.signs(inside, verdict.votes, traits, request.box is not None)),
        not certainty.is_grainy(candidates.homes[0].view)
        or certainty.stands_out(view, inside, evenness, traits["support"]),
        candidates.outlines,
        verdict.beliefs,
    )


def describe(verdict: Verdict) -> tuple[Singles, dict[str, float]]:
    """The cells inside its outline, and that outline's traits."""
    values = verdict.scene.traits(evenly([verdict.outline]))[0].tolist()
    return votes_of(verdict.outline[None], [1], verdict.scene.view.shape), dict(zip(TRAITS, values, strict=True))


def gather(image: NDArray[Any], request: Request, aligner: Aligner) -> Staged[Candidates | None]:
    """Every candidate, revisions included; None if there is not one."""
    groups = yield from _first_round(image, request, aligner)
    if len(groups) > len(request.effort.sides) and groups[-1].homes:
        groups[:-1] = [ranking.at_least(group, _LEAST_RESOLVED) for group in groups[:-1]]
    if not any(group.homes for group in groups):
        return None
    candidates = ranking.merge(groups)
    # Once per grid, or the first round would outvote the revisions.
    for _ in request.effort.sides if request.effort.recuts and request.prior is None else ():
        outline, votes, scene, _ = vote(candidates, request)
        yield partial(scene.view.to_pixels, outline)
        revised = list(proposals.from_votes(scene, votes, outline, request, aligner))
        yield None
        candidates = ranking.merge([candidates, ranking.assess(scene, revised, request, image.shape[:2])])
    return candidates


def _first_round(image: NDArray[Any], request: Request, aligner: Aligner) -> Staged[list[Candidates]]:
    """The whole window, then ever closer views of the point or of a speck that stands out."""
    groups, shape = list[Candidates](), image.shape[:2]

    def search(view: View, spot: Point | None, is_close: bool) -> Staged[Floats | None]:
        """Adds a group, and returns the view's odd one out."""
        yield None
        scene, batches = Scene(view, spot, request.box is not None and not is_close), list[Floats]()
        lone = scene.odd_one_out(scene.seed if request.point else None)
        for batch in proposals.first(scene, lone, is_close, request, aligner):
            batches = [*batches, batch]
            yield partial(_draft, tuple(groups), partial(ranking.assess, scene, batches, request, shape), request)
        groups.append(ranking.assess(scene, batches, request, shape))
        return lone

    for side in request.effort.sides:
        if (view := View.of_request(image, request, side)).is_blank:
            return groups
        lone = yield from search(view, request.point, False)

    span = view.cell_size * side
    while True:
        if lone is not None and is_speck(lone) and span >= 2 * _LEAST_SPAN:
            spot = request.point or tuple(view.to_pixels(lone).mean(1).tolist())
        elif request.point and not request.box and span >= _ZOOM * _LEAST_BLIND_SPAN:
            if _is_settled(groups[-1], request):
                return groups
            spot = request.point
        else:
            return groups
        span = max(span / _ZOOM, _LEAST_SPAN)
        if (view := View(image, window_around(spot, span, image.shape), request, _CLOSE_SIDE)).is_blank:
            return groups
        lone = yield from search(view, spot, True)


def _draft(groups: tuple[Candidates, ...], assess_latest: Callable[[], Candidates], request: Request) -> Floats | None:
    if not (candidates := ranking.merge([*groups, assess_latest()])).homes:
        return None
    verdict = vote(candidates, request)
    return verdict.scene.view.to_pixels(verdict.outline)


def _is_settled(group: Candidates, request: Request) -> bool:
    """Whether the best outline so far is well supported, and too large to gain from a close-up."""
    if not group.homes:
        return False
    best = dict(
        zip(ranking.TRAITS, group.traits[ranking.scores(group.traits, request.feature).argmax()].tolist(), strict=True)
    )
    return best["support"] > _FIRM_SUPPORT and best["area"] > 4 * _LEAST_RESOLVED


def vote(candidates: Candidates, request: Request) -> Verdict:
    """The outline of what most of the belief encloses, in the scene that holds most of it."""
    scores = ranking.scores(candidates.traits, request.feature)
    best = int(scores.argmax())
    beliefs = np.exp((scores - scores[best]) / _TEMPERATURE)
    beliefs /= beliefs.sum()
    voters = np.flatnonzero(beliefs > 0.02 * beliefs[best])
    shares = defaultdict[Scene, float](float)
    for voter in [best] if request.prior else voters.tolist():
        shares[candidates.homes[voter]] += beliefs[voter]
    scene = max(shares, key=shares.__getitem__)
    view = scene.view
    votes = votes_of(view.to_cells(candidates.outlines[voters]), beliefs[voters] / beliefs[voters].sum(), view.shape)
    # Averaging would spoil a known shape.
    outline = None if request.prior else outline_around(votes - _MAJORITY, scene.seed if request.point else None)
    return Verdict(
        wound(view.to_cells(candidates.outlines[best])) if outline is None else outline, votes, scene, beliefs
    )
