"""Follow an object through the frames of a video, or the slices of a stack."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_image
from fastsnake._reuse import Exclusive
from fastsnake._search.regions import wound
from fastsnake._snake.outlines import start_points
from fastsnake._tracking.follower import Fit, Follower
from fastsnake._tracking.judgement import Judge
from fastsnake._tracking.recovery import Recovery, load_alignment
from fastsnake.contour import Contour, Status
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import is_collapsed
from fastsnake.refinement import refine

_ENOUGH = 0.8  # of the usual match, to look no further than the prediction
_KEY_RATE = 0.05
_MOST_GROWTH = 1.2  # of the radius by alignment; more would be a neighbour taken in
_PROBATION = 10  # frames; an object that has just come back is often only partly in sight


class Tracker:
    """Follows one closed outline, for one thread. It allocates once, and reads each frame only near the object.

    Parameters
    ----------
    first_frame : (rows, columns) or (rows, columns, 1 to 4) array
    start : mask, Contour or (n, 2) array
        The object in that frame. A result, or a mask's largest piece, is taken as it is.
        Points are a rough start, and are refined.

    Attributes
    ----------
    contour : Contour
        The latest result; at first, the start.

    Examples
    --------
    >>> rows, columns = np.indices((100, 160))
    >>> frames = [np.hypot(rows - 50, columns - 40 - 6 * time) < 20 for time in range(10)]
    >>> tracker = Tracker(frames[0], frames[0])
    >>> contours = [tracker.update(frame) for frame in frames[1:]]
    >>> print(contours[-1].status, contours[-1].points.mean(0).round())
    converged [50. 94.]
    >>> print(tracker.update(np.zeros_like(frames[0])).status)
    lost
    """

    def __init__(self, first_frame: ArrayLike, start: ArrayLike | Contour) -> None:
        frame = as_image(first_frame, "first_frame", colour=True)
        self._form, self._shape = (frame.shape, frame.dtype), (frame.shape[0], frame.shape[1])
        self._follower = Follower(frame, _first_outline(frame, start))
        first = self._follower.settle(1.0)
        if not first.contrast > 1e-6:
            raise ValueError("first_frame is blank around start, so there is nothing to follow")
        load_alignment()
        self._judge = Judge(first)
        self._follower.state["rim_weight"] = self._judge.rim_weight
        self._recovery, self._exclusive = Recovery(self._follower, self._judge), Exclusive()
        self._velocity, self._before = (0.0, 0.0), frame
        self._probation = self._doubts = 0
        confidence = start.confidence if isinstance(start, Contour) and start.confidence is not None else 1.0
        self.contour = Contour(self._follower.first, self._shape, Status.CONVERGED, 0, confidence=confidence)

    def update(self, frame: ArrayLike) -> Contour:
        """The object in the next frame, which must have the first one's shape and dtype.

        While the object is out of sight the result has no points and the status "lost", and each frame is searched.
        """
        pixels = as_image(frame, "frame", colour=True)
        if (pixels.shape, pixels.dtype) != self._form:
            raise ValueError(
                f"frame is {pixels.dtype} {pixels.shape}, but the first was {self._form[1]} {self._form[0]}"
            )
        with self._exclusive:
            if self.contour.status is not Status.LOST:
                fit = self._follower.fit(pixels, self._velocity, _ENOUGH * self._judge.match)
                if not self._judge.is_lost(fit):
                    return self._accept(pixels, self._mended(pixels, fit), False)
                # A caller that fills one buffer again and again has overwritten the frame before.
                self._recovery.begin(None if np.may_share_memory(pixels, self._before) else self._before, self._shape)
                self.contour = Contour(np.empty((0, 2)), self._shape, Status.LOST, 0, confidence=0.0)
            found = self._recovery.find(pixels)
            return self.contour if found is None else self._accept(pixels, found, True)

    def _mended(self, frame: NDArray[Any], fit: Fit) -> Fit:
        """Alignment takes as long as ten frames, so while it does not help it is tried ever more rarely."""
        self._doubts = self._doubts + 1 if self._judge.is_slipping(fit) else 0
        if not self._probation and self._doubts.bit_count() != 1:
            return fit
        # A texture that changes can mislead the marks.
        mended = self._recovery.better(frame, fit, self._follower.memory.last.points)
        mended = self._recovery.realign(frame, mended, math.inf if self._probation else _MOST_GROWTH)
        if mended is not fit and not self._judge.is_slipping(mended):
            self._doubts = 0
        return mended

    def _accept(self, frame: NDArray[Any], fit: Fit, was_lost: bool) -> Contour:
        self._probation = _PROBATION if was_lost else max(self._probation - 1, 0)
        points, (down, across) = self._follower.accept(fit.radius, 1.0 if self._probation else _KEY_RATE)
        if was_lost:
            self._velocity = 0.0, 0.0
            self._judge.resize(fit)
        else:
            self._velocity = 0.6 * down + 0.3 * self._velocity[0], 0.6 * across + 0.3 * self._velocity[1]
            if self._judge.is_whole(fit) and not self._probation:
                self._recovery.keep()
            self._judge.learn(fit)
            self._follower.state["rim_weight"] = self._judge.rim_weight
        status, self._before = Status.CONVERGED if fit.is_at_rest else Status.ITERATION_LIMIT, frame
        self.contour = Contour(points, self._shape, status, fit.passes, confidence=min(max(fit.likeness, 0.0), 1.0))
        return self.contour


def _first_outline(frame: NDArray[Any], start: ArrayLike | Contour) -> Floats:
    points, closed = start_points(start, (frame.shape[0], frame.shape[1]), None)
    if not closed:
        raise ValueError("start is an open curve; a tracker follows closed outlines")
    if not isinstance(start, Contour) and np.shape(start) != frame.shape[:2]:
        refined = refine(frame, start)
        if refined.status is not Status.CONVERGED:
            raise ValueError(f"start leads to no boundary ({refined.status}); to follow it as it is, give it as a mask")
        points = refined.points.T
    if is_collapsed(points := np.ascontiguousarray(points), 1.5):
        raise ValueError("start is too small or thin to follow; it must be about 3 pixels wide")
    return wound(points)
