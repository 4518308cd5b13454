"""One run of `refine`: a snake for each ring of the start, in turn."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._reuse import Job, Pool
from fastsnake._snake import outlines
from fastsnake._snake.approach import Approach
from fastsnake._snake.plan import LEAST_KEPT_POINTS, Plan
from fastsnake.contour import Contour, Status
from fastsnake.core.gaps import WHOLE, Image, Window
from fastsnake.core.rings import Rings, signed_area, union_of, without_slits
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.snake.model import Settings
from fastsnake.kernels.snake.outset import window_around

LEAST_AREA = 4 * math.pi  # px²; a smaller ring is left as it is
_LEAST_KEPT_LENGTH, _WIDEST_SLIT = 0.77, 3  # of the start, as a disk in its box keeps; and in units of the blur
_PROBE_SIDE = 512  # samples


class _Snake(NamedTuple):
    piece: int
    ring: int  # 0 for the outer one
    curve: Floats
    settings: Settings


class Refinement(Job):
    """A step is an iteration."""

    def __init__(self, plan: Plan, pool: Pool, image: ArrayLike, start: ArrayLike | Contour) -> None:
        self._plan, self._pool, self._image = plan, pool, Image.of(image)
        self._pieces, closed = outlines.start_pieces(start, self._image.shape, plan.closed, plan.keeps_points)
        self._origin = start if isinstance(start, Contour) else None
        self._snakes, self._may_mend = self._all_snakes(closed), closed and not plan.keeps_points
        # Looking at every pixel could take longer than the run. If the probe misses a gap, the snake begins again.
        self._is_filled = self._image.masked is not None or self._image.gaps(self._probe()) is not None
        self._subject = plan.subject(self._image, self._is_filled)
        self._done, self._running = list[Contour](), self._approach(0)
        self._last: Contour | None = None  # the running snake's result, once it has one

    def _all_snakes(self, closed: bool) -> list[_Snake]:
        return [each for index in range(len(self._pieces)) for each in self._snakes_of(index, closed)]

    def _snakes_of(self, piece: int, closed: bool) -> Iterator[_Snake]:
        rings, wall = dict(enumerate(self._pieces[piece])), math.inf
        if piece or len(rings) > 1:
            areas = {index: abs(signed_area(ring)) for index, ring in rings.items()}
            least = LEAST_KEPT_POINTS if self._plan.keeps_points else 0
            rings = {
                index: ring
                for index, ring in rings.items()
                if (areas[index] >= LEAST_AREA and len(ring) >= least) or piece == index == 0
            }
            if len(rings) > 1:  # its mean thickness
                length = sum(curve_length(ring.T.copy(), True) for ring in rings.values())
                wall = 2 * abs(2 * areas[0] - sum(areas[index] for index in rings)) / length
        for index, ring in rings.items():
            yield _Snake(
                piece, index, *self._plan.applied(ring, self._image.shape, closed, piece == index == 0, index > 0, wall)
            )

    def _probe(self) -> Window:
        if math.prod(self._image.shape) <= _PROBE_SIDE**2:
            return WHOLE
        _, _, curve, settings = self._snakes[0]
        top, left, bottom, right = window_around(curve, settings.reach or settings.horizon, *self._image.shape)
        if len(self._snakes) > 1:
            top, left, bottom, right = 0, 0, *self._image.shape
        return np.s_[top : bottom : 1 + (bottom - top) // _PROBE_SIDE, left : right : 1 + (right - left) // _PROBE_SIDE]

    def _approach(self, index: int) -> Approach:
        return Approach(self._plan, self._pool, self._subject, *self._snakes[index][2:])

    def slices(self) -> Iterator[bool]:
        while True:
            try:
                self._running.budget = self.budget
                for is_whole in self._running.slices():
                    yield is_whole
                    self._running.budget = self.budget
            except ValueError:
                if self._is_filled or self._image.gaps() is None:
                    raise
                self._is_filled, self._subject = True, self._plan.subject(self._image, True)
            else:
                self._last = self._running.contour()
                if self._has_lost_a_hole(self._snakes[len(self._done)], self._last):
                    self._snakes, self._done = self._all_snakes(True), []
                elif len(self._done) + 1 == len(self._snakes):
                    return
                else:
                    self._done.append(self._last)
            self._running, self._last = self._approach(len(self._done)), None

    def _has_lost_a_hole(self, snake: _Snake, result: Contour) -> bool:
        """A snake closes a slit that leads to a hole, and cuts the hole out as a loop. If so, mend the start."""
        if snake.ring or not self._may_mend or snake.settings.balloon:
            return False
        if curve_length(result.points.T.copy(), True) > _LEAST_KEPT_LENGTH * curve_length(snake.curve, True):
            return False
        old = self._pieces[snake.piece]
        (new, *others) = without_slits(old, _WIDEST_SLIT * snake.settings.unit) or [old]
        if others or sum(abs(signed_area(ring)) >= LEAST_AREA for ring in new) <= sum(
            abs(signed_area(ring)) >= LEAST_AREA for ring in old
        ):
            return False
        self._pieces[snake.piece] = new
        return True

    def contour(self) -> Contour:
        return self._whole()._named_as(self._origin) if self._origin else self._whole()

    def _whole(self) -> Contour:
        first, *others = results = [*self._done, self._last or self._running.contour()]
        if len(self._pieces) == len(self._pieces[0]) == 1:
            return first
        pieces, status = list[Rings](map(list, self._pieces)), first.status
        pieces[0][0] = first.points
        for (piece, ring, _, _), result in zip(self._snakes[1:], others, strict=False):
            # A ring that finds no boundary is neither dropped nor left wherever it strayed.
            is_found = result.status in (Status.CONVERGED, Status.ITERATION_LIMIT, Status.TIME_LIMIT)
            pieces[piece][ring] = result.points if is_found else pieces[piece][ring]
            if status is Status.CONVERGED or result.status is Status.TIME_LIMIT:
                status = result.status if is_found else Status.UNPOLISHED
        rings = union_of([[ring if ring is first.points else ring.copy() for ring in piece] for piece in pieces])
        return first._with_rings(
            rings,
            status=status if rings else Status.COLLAPSED,
            iterations=sum(result.iterations for result in results),
            history=tuple(step for result in results for step in result.history),
        )
