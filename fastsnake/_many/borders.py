"""Settle the borders between outlines, so that no two overlap.

Outlines that come near each other are traced again from their depths. Where two meet, their values add up to less
than 0 at every pixel, so the lines between pixels cannot cross either.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._search.plan import Point
from fastsnake._search.regions import depths_of
from fastsnake.core.masks import zero_lines
from fastsnake.core.rings import Rings, contains
from fastsnake.kernels.compiler import Singles

_MARGIN = 2  # px around an outline
_NEAR = -2.5  # two whose depths add up to more somewhere might touch once either is traced again
_GAP, _SLIVER = 0.002, 1.5  # px; the second is half a width

Box = NDArray[np.intp]  # top, left, bottom, right; half-open


class Claim(NamedTuple):
    outline: Rings
    title: Rings | None = None  # a border runs midway between two titles; by default they are the outlines
    seed: Point | None = None  # a place that the outline keeps


def separated(claims: list[Claim], shape: tuple[int, ...]) -> list[Rings]:
    """Each outline, which is the same list if it is untouched, and empty if nothing is left of it."""
    boxes = np.array([_box_of(claim, shape) for claim in claims]).reshape(-1, 4)
    plots: dict[int, _Plot] = {}
    outlines = [claim.outline for claim in claims]
    for index, others in _neighbours(boxes):
        for each in (index, *others) if others else ():
            plots[each] = plots.get(each) or _Plot(claims[each], boxes[each])
        for other in others:
            plots[index].share_with(plots[other])
        if index in plots:
            outlines[index] = plots.pop(index).outline()
    return outlines


def _box_of(claim: Claim, shape: tuple[int, ...]) -> Box:
    points = np.concatenate([*claim.outline, *(claim.title or ())])
    low, high = np.floor(points.min(0)) - _MARGIN, np.ceil(points.max(0)) + _MARGIN + 1
    return np.concatenate([np.maximum(low, 0), np.minimum(high, shape)]).astype(np.intp)


def _neighbours(boxes: Box) -> Iterator[tuple[int, list[int]]]:
    """From the top down: each box, and those still to come that it meets."""
    order = np.argsort(boxes[:, 0], kind="stable")
    tops, lefts, bottoms, rights = boxes[order].T
    for rank, end in enumerate(np.searchsorted(tops, bottoms).tolist()):
        later = slice(rank + 1, end)
        yield int(order[rank]), order[later][(lefts[later] < rights[rank]) & (lefts[rank] < rights[later])].tolist()


class _Plot:
    """A claim on the pixels of its box. What it keeps is where `_kept` is positive."""

    def __init__(self, claim: Claim, box: Box) -> None:
        self._claim, self._box, self._depths = claim, box, depths_of(claim.outline, box)
        self._title = self._depths if claim.title is None else depths_of(claim.title, box)
        self._kept, self._is_changed = self._depths.copy(), False
        deepest = np.unravel_index(np.minimum(self._title, self._depths).argmax(), self._title.shape) + box[:2]
        self._seed: Point = claim.seed or (float(deepest[0]), float(deepest[1]))

    def share_with(self, other: "_Plot") -> None:
        low, high = np.maximum(self._box[:2], other._box[:2]), np.minimum(self._box[2:], other._box[2:])
        mine, theirs = self._part(low, high), other._part(low, high)
        if (self._depths[mine] + other._depths[theirs]).max() < _NEAR:
            return
        lead = (self._title[mine] - other._title[theirs]) / 2
        if self._claim.title is None and (
            contains(self._claim.outline, other._seed) or contains(other._claim.outline, self._seed)
        ):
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

    def outline(self) -> Rings:
        if not self._is_changed:
            return self._claim.outline
        pieces = [[ring + self._box[:2] for ring in piece.rings] for piece in zero_lines(self._kept)]
        if self._claim.title is None:  # a prompt is for one piece
            pieces = [piece for piece in pieces if contains(piece, self._seed)] or pieces[:1]
        return [ring for piece in pieces for ring in piece]

    def _part(self, low: Box, high: Box) -> tuple[slice, ...]:
        return tuple(map(slice, (low - self._box[:2]).tolist(), (high - self._box[:2]).tolist()))

    def _give_up(self, part: tuple[slice, ...], taken: Singles) -> None:
        np.minimum(self._kept[part], -taken - _GAP, out=self._kept[part])
        if self._kept.max() < max(_SLIVER, 0.08 * self._depths.max()):
            self._kept[:] = -1

    def _cut_from(self, point: Point) -> None:
        away, middle = np.subtract(self._seed, point), np.add(self._seed, point) / 2 - self._box[:2]
        rows, columns = np.arange(len(self._kept))[:, None], np.arange(self._kept.shape[1])
        beyond = ((rows - middle[0]) * away[0] + (columns - middle[1]) * away[1]) / (np.hypot(*away) + 1e-30)
        np.minimum(self._kept, beyond - _GAP, out=self._kept)
