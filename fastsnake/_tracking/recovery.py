"""Find a lost object: scan the frame for its look, and align its outline to the edges there."""

import copy
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._planes import shrink
from fastsnake._search.regions import encloses, wound
from fastsnake._tracking.follower import Fit, Follower
from fastsnake._tracking.judgement import Judge
from fastsnake.alignment import align
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import measure, resample
from fastsnake.kernels.snake.outset import window_around
from fastsnake.kernels.snake.tracking.frames import FAR, NEAR, Shift, cell_for
from fastsnake.maps import edge_map
from fastsnake.schedule import FastSchedule

_NEAR_TILES, _FAR_TILES = 9, 40  # scanned in each frame: the nearest always, and the others in turn
_MOST_TRIED = 3
_RESIZINGS, _MOST_RESIZED, _RESIZING_PERIOD = (1.0, 0.55, 1.7, 2.8), 8.0, 3  # the last is in frames
_SCHEDULE = FastSchedule(first_sigma=5.0, rate=0.7, iterations=5, final_iterations=5)


class Recovery:
    """Keeps the last look in which the object was whole."""

    def __init__(self, follower: Follower, judge: Judge) -> None:
        self._follower, self._judge = follower, judge
        self._look, self._radius = copy.deepcopy(follower.memory.last), float(follower.state["radius"])
        self._tiles, self._turn = np.empty((0, 2)), 0
        self._before: NDArray[Any] | None = None
        self._left, self._left_at = self._look.points, np.zeros(2)  # the last outline, and its shift from the look

    def keep(self) -> None:
        _copy(self._follower.memory.last, self._look)
        self._radius = self._follower.state["radius"]

    def begin(self, before: NDArray[Any] | None, shape: tuple[int, ...]) -> None:
        """`before` is the last frame that showed the object, unless it has been overwritten."""
        follower, centre = self._follower, self._look.points.mean(1)
        self._before, self._turn, self._left_at = before, 0, follower.memory.last.points.mean(1) - centre
        self._left = follower.memory.last.points.copy()
        _copy(self._look, follower.memory.last)
        follower.state["radius"] = self._radius
        pitch = (2 * FAR - 1) * follower.cell
        rows, columns = (
            np.arange(math.ceil(-place / pitch - 0.5), (size - place) / pitch + 0.5) * pitch
            for place, size in zip(centre + self._left_at, shape, strict=False)
        )
        offsets = np.stack(np.meshgrid(rows, columns), -1).reshape(-1, 2)
        self._tiles = offsets[np.argsort(np.hypot(*offsets.T), kind="stable")] + self._left_at

    def find(self, frame: NDArray[Any]) -> Fit | None:
        """If it is found, its outline is in the follower's `memory.points`."""
        far = self._tiles[_NEAR_TILES:]
        far, self._turn = np.roll(far, -self._turn, 0)[:_FAR_TILES], self._turn + _FAR_TILES
        found = [
            self._follower.seek(frame, (row, column), FAR)
            for row, column in [*self._tiles[:_NEAR_TILES].tolist(), *far.tolist()]
        ]
        found.sort(key=lambda each: 0.005 * math.dist(each[:2], self._left_at) / self._radius - each[2])
        tried: list[Shift] = []
        for row, column, match in found:
            is_new = all(math.dist((row, column), other) > self._radius for other in tried)
            if (
                len(tried) < _MOST_TRIED
                and match > 0.3 * self._judge.match
                and is_new
                and not self._was_there((row, column), match)
            ):
                tried.append((row, column))
                fit = self.realign(frame, self._follower.fit(frame, (row, column), 0.0, is_lost=True), math.inf)
                if self._judge.is_same_look(fit) or self._judge.is_same_rim(fit):
                    return fit
                self._follower.state["radius"] = self._radius
        return self._resized(frame) if self._turn // _FAR_TILES % _RESIZING_PERIOD == 1 else None

    def _was_there(self, shift: Shift, match: float) -> bool:
        """Whether something as like the object stood about there, beside it, before it was lost."""
        if self._before is None:
            return False
        for reach in NEAR, 2 * NEAR, FAR:
            *place, earlier = self._follower.seek(self._before, shift, reach)
            if earlier > 0.9 * match and math.dist(place, self._left_at) > 1.2 * self._radius:
                return True
        return False

    def realign(self, frame: NDArray[Any], fit: Fit, most_growth: float) -> Fit:
        """Put the alignment of the follower's `memory.points` in their place, if it looks more like the rim."""
        follower, points = self._follower, self._follower.memory.points
        outline = _aligned(frame, points, fit.radius, follower.cell, follower.offset, follower.scale)
        return fit if outline is None else self.better(frame, fit, outline, most_growth)

    def better(self, frame: NDArray[Any], fit: Fit, outline: Floats, most_growth: float = math.inf) -> Fit:
        """Settle another outline, and leave the better of the two in the follower's `memory.points`."""
        follower, judge, points = self._follower, self._judge, self._follower.memory.points
        first, radius = points.copy(), float(follower.state["radius"])
        other = self._settled(frame, outline, fit.match)
        if judge.prefers(other, fit, most_growth):
            return other
        points[:] = first
        follower.look_at_points(frame, radius)
        return fit

    def _resized(self, frame: NDArray[Any]) -> Fit | None:
        """It may be where it was lost, but of another size."""
        follower, middle = self._follower, self._left.mean(1, keepdims=True)
        radius, best = _radius_of(self._left), None
        for factor in _RESIZINGS:
            start = middle + (self._left - middle) * factor
            outline = _aligned(
                frame, start, radius * factor, cell_for(start, radius * factor), follower.offset, follower.scale
            )
            if outline is not None and encloses(outline[None], (middle[0, 0], middle[1, 0]))[0]:
                fit = self._settled(frame, outline, 0.0)
                if self._judge.is_same_rim(fit, _MOST_RESIZED) and (best is None or fit.evenness > best[0]):
                    best = fit.evenness, outline
        follower.state["radius"] = self._radius
        return best and self._settled(frame, best[1], 0.0)

    def _settled(self, frame: NDArray[Any], outline: Floats, match: float) -> Fit:
        resample(outline, self._follower.memory.points)
        self._follower.look_at_points(frame, _radius_of(outline))
        return self._follower.settle(match)


def _radius_of(outline: Floats) -> float:
    return math.sqrt(abs(measure(outline)[1]) / math.pi)


def _copy(source: tuple[Any, ...], target: tuple[Any, ...]) -> None:
    for values, place in zip(source, target, strict=True):
        place[:] = values


@functools.cache
def load_alignment() -> None:
    """Ahead of the frames, or the first loss would wait for the compiler."""
    _aligned(np.pad(np.ones((16, 16)), 8), np.array([[8.0, 8, 24, 24], [8, 24, 24, 8]]), 9, 1, 0.0, 1.0)


def _aligned(
    frame: NDArray[Any], outline: Floats, radius: float, cell: int, offset: float, scale: float
) -> Floats | None:
    """It starts at the point nearest to the outline's first, so that the key still fits."""
    inside = np.clip(outline, 0, np.subtract(frame.shape[:2], 1)[:, None])
    top, left, bottom, right = window_around(inside, 0.8 * radius, *frame.shape[:2])
    corner = np.array([[top], [left]]) + (cell - 1) / 2
    if min(shape := ((bottom - top) // cell, (right - left) // cell)) < 8:
        return None
    crop = np.atleast_3d(frame[top:bottom, left:right])
    cells = shrink(crop, [(0.0, float(cell), size) for size in shape], offset, scale)
    if not (edges := edge_map(cells.transpose(1, 2, 0))).any():
        return None
    result = align(np.sqrt(edges), np.clip((inside - corner).T / cell, 0, np.subtract(shape, 1)), schedule=_SCHEDULE)
    if result.area < 9:
        return None
    points = wound(result.points.T * cell + corner)
    return np.ascontiguousarray(np.roll(points, -int(np.square(points - outline[:, :1]).sum(0).argmin()), 1))
