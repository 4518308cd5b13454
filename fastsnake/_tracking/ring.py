"""Follow one ring: fit it to each frame, judge the fit, and look for it when it is lost."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import readable
from fastsnake._search.regions import wound
from fastsnake._tracking.follower import Fit, Follower
from fastsnake._tracking.judgement import Judge
from fastsnake._tracking.recovery import Recovery, load_alignment
from fastsnake.contour import Contour, Status
from fastsnake.core.gaps import Image
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import is_collapsed
from fastsnake.kernels.snake.outset import window_around
from fastsnake.kernels.snake.tracking.frames import FAR

_ENOUGH = 0.8  # of the usual match, to look no further than the prediction
_KEY_RATE = 0.05
_MOST_GROWTH = 1.2  # of the radius by alignment; more would be a neighbour taken in
_PROBATION = 10  # frames; an object that has just come back is often only partly in sight


class RingTracker:
    """`frame` has had any gaps filled, and `has_gaps` says whether there were any."""

    def __init__(self, frame: NDArray[Any], ring: Floats, has_gaps: bool) -> None:
        if is_collapsed(points := np.ascontiguousarray(ring.T), 1.5):
            raise ValueError("start is too small or thin to follow; it must be about 3 pixels wide")
        self._shape, self._has_gaps = (frame.shape[0], frame.shape[1]), has_gaps
        self._follower = Follower(frame, wound(points))
        first = self._follower.settle(1.0)
        if not first.contrast > 1e-6:
            raise ValueError("first_frame is blank around start, so there is nothing to follow")
        load_alignment()
        self._judge = Judge(first)
        self._follower.state["rim_weight"] = self._judge.rim_weight
        self._recovery = Recovery(self._follower, self._judge)
        self._velocity, self._before = (0.0, 0.0), Image(frame, None)
        self._probation = self._doubts = 0
        self.contour = Contour(self._follower.first, self._shape, Status.CONVERGED, 0)

    def update(self, frame: Image) -> Contour:
        """Gaps are looked for only once there has been one, as that can take as long as following does."""
        try:
            if not (self._has_gaps or frame.masked is not None):
                return self._followed(readable(frame.values), frame)
            if self.contour.status is not Status.LOST:
                margin = 2 * FAR * self._follower.cell + math.hypot(*self._velocity)
                top, left, bottom, right = window_around(self._follower.memory.last.points, margin, *self._shape)
                return self._followed(frame.seen(np.s_[top:bottom, left:right])[0], frame)
        except ValueError:
            if frame.gaps() is None:
                raise
            self._has_gaps = True
        return self._followed(frame.seen()[0], frame)

    def _followed(self, pixels: NDArray[Any], frame: Image) -> Contour:
        if self.contour.status is not Status.LOST:
            fit = self._follower.fit(pixels, self._velocity, _ENOUGH * self._judge.match)
            if not self._judge.is_lost(fit):
                return self._accept(frame, self._mended(pixels, fit), False)
            # A caller that fills one buffer again and again has overwritten the frame before.
            is_gone = np.may_share_memory(frame.values, self._before.values)
            self._recovery.begin(None if is_gone else self._before.seen()[0], self._shape)
            self.contour = Contour(np.empty((0, 2)), self._shape, Status.LOST, 0, confidence=0.0)
        found = self._recovery.find(pixels)
        return self.contour if found is None else self._accept(frame, found, True)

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

    def _accept(self, frame: Image, fit: Fit, was_lost: bool) -> Contour:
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
