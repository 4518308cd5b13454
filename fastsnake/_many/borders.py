"""Settle the borders between outlines, which are (2, n), so that no two overlap.

Outlines that come near each other are traced again from their depths. Where two meet, their values add up to less
than 0 at every pixel, so the lines between pixels cannot cross either.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._search.plan import Point
from fastsnake._search.regions import encloses, outline_around, votes_of
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.distance import fill_distances

_MARGIN = 2  # px around an outline
_NEAR = -2.5  # two whose depths add up to more somewhere might touch once either is traced again
_GAP, _SLIVER = 0.002, 1.5  # px; the second is half a width

Box = NDArray[np.intp]  # top, left, bottom, right; half-open


class Claim(NamedTuple):
    outline: Floats
    title: Floats | None = None  # a border runs midway between two titles; by default they are the outlines
    seed: Point | None = None  # a place that the outline keeps


def separated(claims: list[Claim], shape: tuple[int, ...]) -> list[Floats | None]:
    """Each outline, which is the same array if it is untouched, and None if nothing is left of it."""
    boxes = np.array([_box_of(claim, shape) for claim in claims]).reshape(-1, 4)
    plots: dict[int, _Plot] = {}
    outlines: list[Floats | None] = [claim.outline for claim in claims]
    for index, others in _neighbours(boxes):
        for each in (index, *others) if others else ():
            plots[each] = plots.get(each) or _Plot(claims[each], boxes[each])
        for other in others:
            plots[index].share_with(plots[other])
        if index in plots:
            outlines[index] = plots.pop(index).outline()
    return outlines


def _box_of(claim: Claim, shape: tuple[int, ...]) -> Box:
    points = claim.outline if claim.title is None else np.hstack([claim.outline, claim.title])
    low, high = np.floor(points.min(1)) - _MARGIN, np.ceil(points.max(1)) + _MARGIN + 1
    return np.concatenate([np.maximum(low, 0), np.minimum(high, shape)]).astype(np.intp)


def _neighbours(boxes: Box) -> Iterator[tuple[int, list[int]]]:
    """From the top down: each box, and those still to come that it meets."""
    order = np.argsort(boxes[:, 0], kind="stable")
    tops, lefts, bottoms, rights = boxes[order].T
    for rank, end in enumerate(np.searchsorted(tops, bottoms).tolist()):
        later = slice(rank + 1, end)
        yield int(order[rank]), order[later][(lefts[later] < rights[rank]) & (lefts[rank] < rights[later])].tolist()


def _depths(outline: Floats, box: Box) -> Singles:
    """How far each pixel of the box lies inside; negative outside."""
    shape, points = (box[2] - box[0], box[3] - box[1]), np.ascontiguousarray(outline - box[:2, None])
    distances = np.full(shape, np.inf, np.float32)
    fill_distances(points, distances)
    return distances * (2 * votes_of(points[None], [1], shape) - 1)


class _Plot:
    """A claim on the pixels of its box. What it keeps is where `_kept` is positive."""

    def __init__(self, claim: Claim, box: Box) -> None:
        self._claim, self._box, self._depths = claim, box, _depths(claim.outline, box)
        self._title = self._depths if claim.title is None else _depths(claim.title, box)
        self._kept, self._is_changed = self._depths.copy(), False
        deepest = np.unravel_index(np.minimum(self._title, self._depths).argmax(), self._title.shape) + box[:2]
        self._seed: Point = claim.seed or (float(deepest[0]), float(deepest[1]))

    def share_with(self, other: "_Plot") -> None:
        low, high = np.maximum(self._box[:2], other._box[:2]), np.minimum(self._box[2:], other._box[2:])
        mine, theirs = self._part(low, high), other._part(low, high)
        if (self._depths[mine] + other._depths[theirs]).max() < _NEAR:
            return
        lead = (self._title[mine] - other._title[theirs]) / 2
        if self._holds(other) or other._holds(self):
            if self._claim.title is not None:  # one label lies in a hole of the other
                return
            if self._claim.seed is None:  # the smaller is taken out of the larger
                if np.count_nonzero(self._depths > 0) > np.count_nonzero(other._depths > 0):
                    self._give_up(mine, other._depths[theirs])
                else:
                    other._give_up(theirs, self._depths[mine])
            else:  # two clicks on one object, which is cut right across between them
                self._cut_from(other._seed)
                other._cut_from(self._seed)
        else:
            np.minimum(self._kept[mine], lead - _GAP, out=self._kept[mine])
            np.minimum(other._kept[theirs], -lead - _GAP, out=other._kept[theirs])
        self._is_changed = other._is_changed = True

    def outline(self) -> Floats | None:
        if not self._is_changed:
            return self._claim.outline
        cell = np.clip(np.rint(self._seed).astype(int), self._box[:2], self._box[2:] - 1) - self._box[:2]
        row, column = int(cell[0]), int(cell[1])
        traced = outline_around(self._kept, (row, column) if self._kept[row, column] > 0 else None, least=4)
        return None if traced is None else traced + self._box[:2, None]

    def _part(self, low: Box, high: Box) -> tuple[slice, ...]:
        return tuple(map(slice, (low - self._box[:2]).tolist(), (high - self._box[:2]).tolist()))

    def _holds(self, other: "_Plot") -> bool:
        title = self._claim.outline if self._claim.title is None else self._claim.title
        return bool(encloses(title[None], other._seed)[0])

    def _give_up(self, part: tuple[slice, ...], taken: Singles) -> None:
        np.minimum(self._kept[part], -taken - _GAP, out=self._kept[part])
        if self._kept.max() < max(_SLIVER, 0.08 * self._depths.max()):
            self._kept[:] = -1

    def _cut_from(self, point: Point) -> None:
        away, middle = np.subtract(self._seed, point), np.add(self._seed, point) / 2 - self._box[:2]
        rows, columns = np.arange(len(self._kept))[:, None], np.arange(self._kept.shape[1])
        beyond = ((rows - middle[0]) * away[0] + (columns - middle[1]) * away[1]) / (np.hypot(*away) + 1e-30)
        np.minimum(self._kept, beyond - _GAP, out=self._kept)
