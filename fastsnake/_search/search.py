"""One search, from a request to its contour."""

import collections
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._reuse import Job
from fastsnake._search import drawings, objects
from fastsnake._search.aligner import Aligner
from fastsnake._search.finding import Draft, Finding, Staged
from fastsnake._search.plan import CUES, Request
from fastsnake._search.polish import polish
from fastsnake._search.regions import encloses, wound
from fastsnake.contour import Contour, Status, Step
from fastsnake.kernels.curves import is_collapsed

_RUNNERS_UP = 3
_ALIKE = 0.75  # overlap of two outlines' bounding boxes, over their union


class Search(Job):
    """A step is a stage. `image` is (rows, columns, channels)."""

    def __init__(self, image: NDArray[Any], request: Request, aligner: Aligner) -> None:
        self._image, self._request, self._aligner = image, request, aligner
        self._shape = image.shape[0], image.shape[1]
        self._draft: Draft | None = None
        self._result: Contour | None = None
        self._history: tuple[Step, ...] = ()

    def slices(self) -> Iterator[bool]:
        self._aligner.reset()
        for draft in self._stages():
            self._draft = draft or self._draft
            if self._request.history and draft and (outline := draft()) is not None:
                self._history += (Step(wound(outline).T.copy(), 0.0, 0.0),)
            yield True

    def result(self) -> Contour:
        collections.deque(self.slices(), 0)
        return self.contour()

    def contour(self) -> Contour:
        if self._result is not None:
            return self._result
        outline = self._draft and self._draft()
        points = np.empty((0, 2)) if outline is None else wound(outline).T.copy()
        return Contour(points, self._shape, Status.TIME_LIMIT, self._aligner.iterations, self._history)

    def _stages(self) -> Staged[None]:
        request, aligner, shape = self._request, self._aligner, self._shape
        finding = yield from (objects if request.feature in CUES else drawings).find(self._image, request, aligner)
        nothing = Contour(np.empty((0, 2)), shape, Status.NO_OBJECT, aligner.iterations, confidence=0.0)
        if finding is None or not finding.is_object:
            self._result = nothing
            return
        yield partial(finding.view.to_pixels, finding.outline)
        points, is_at_rest, iterations = polish(finding, request)
        if request.point is not None and not encloses(points[None], request.point)[0]:
            self._result = nothing
            return
        if is_collapsed(points, 1.0):
            status, finding = Status.COLLAPSED, finding._replace(confidence=0.0)
        else:
            status = Status.CONVERGED if is_at_rest else Status.ITERATION_LIMIT
        iterations, runners_up = aligner.iterations + iterations, _runners_up(finding, points, shape)
        self._result = Contour(
            points.T.copy(), shape, status, iterations, self._history, finding.confidence, runners_up
        )


def _runners_up(finding: Finding, winner: NDArray[np.float64], shape: tuple[int, int]) -> tuple[Contour, ...]:
    """The best candidates that are unlike the winner and each other."""
    sparse = finding.rivals[..., ::6].transpose(2, 0, 1).copy()  # reductions are quickest over the first axis
    low, high = sparse.min(0), sparse.max(0)
    areas = (high - low).prod(1)

    def is_like(outline: NDArray[np.float64]) -> NDArray[np.bool_]:
        first, last = outline.min(1), outline.max(1)
        shared = np.maximum(np.minimum(high, last) - np.maximum(low, first), 0).prod(1)
        return shared >= _ALIKE * (areas + (last - first).prod() - shared)

    is_left, chosen = ~is_like(winner), list[Contour]()
    while is_left.any() and len(chosen) < _RUNNERS_UP:
        index = np.where(is_left, finding.beliefs, -1).argmax()
        outline = finding.rivals[index]
        group = is_like(outline) & is_left
        group[index] = True
        belief = min(float(finding.beliefs[group].sum()), finding.confidence)
        chosen.append(Contour(outline.T.copy(), shape, Status.UNPOLISHED, 0, confidence=belief))
        is_left &= ~group
    return tuple(sorted(chosen, key=lambda contour: -(contour.confidence or 0)))
