"""Follow an object through the frames of a video, or the slices of a stack."""

from __future__ import annotations  # keeps the signatures in help() short

import contextlib
import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._reuse import Exclusive
from fastsnake._snake.outlines import start_pieces
from fastsnake._tracking.ring import RingTracker
from fastsnake.contour import Contour, Status
from fastsnake.core.gaps import Image
from fastsnake.core.rings import Rings, signed_area, union_of
from fastsnake.refinement import refine

# Further rings are followed by themselves if they have this many square pixels, and are among this many largest.
_LEAST_AREA, _MOST_FOLLOWED = 50, 16
_LEAST_HOLLOW = 0.05  # the share of an object's area in holes from which it is a wall


class Tracker:
    """Follows one object, for one thread. It allocates once, and reads each frame only near the object.

    Parameters
    ----------
    first_frame : (rows, columns) or (rows, columns, 1 to 4) array
    start : mask, Contour or (n, 2) array
        The object in that frame. A result or a mask is taken as it is, with its holes and pieces.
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
        image = Image.of(first_frame, "first_frame")
        self._form, self._exclusive = (image.values.shape, image.values.dtype), Exclusive()
        (frame, hidden), self._pieces = (
            image.require_seen("first_frame"),
            _first_pieces(first_frame, image.shape, start),
        )
        self._main = RingTracker(frame, self._pieces[0][0], hidden is not None)
        self._followed, self._middle = dict[tuple[int, int], RingTracker](), self._main.contour.points.mean(0)
        areas = {
            (piece, index): abs(signed_area(ring))
            for piece, rings in enumerate(self._pieces)
            for index, ring in enumerate(rings)
            if piece or index
        }
        for piece, index in sorted(areas, key=areas.__getitem__, reverse=True)[:_MOST_FOLLOWED]:
            if areas[piece, index] >= _LEAST_AREA:
                with contextlib.suppress(ValueError):  # it is thin, or there is nothing to see around it
                    self._followed[piece, index] = RingTracker(frame, self._pieces[piece][index], hidden is not None)
        confidence = start.confidence if isinstance(start, Contour) and start.confidence is not None else 1.0
        self._is_hollow = (
            sum(area for (piece, _), area in areas.items() if not piece) > _LEAST_HOLLOW * self._main.contour.area
        )
        self.contour = dataclasses.replace(self._with_other_rings(self._main.contour), confidence=confidence)
        self.contour = self.contour._named_as(start) if isinstance(start, Contour) else self.contour

    def update(self, frame: ArrayLike) -> Contour:
        """The object in the next frame, which must have the first one's shape and dtype.

        While the object is out of sight the result has no points and the status "lost", and each frame is searched.
        """
        image = Image.of(frame, "frame")
        if (image.values.shape, image.values.dtype) != self._form:
            raise ValueError(
                f"frame is {image.values.dtype} {image.values.shape}, but the first was {self._form[1]} {self._form[0]}"
            )
        with self._exclusive:
            for tracker in self._followed.values():
                tracker.update(image)
            found = self._with_other_rings(self._main.update(image))
            # Each side of a wall sees the other move, and is dragged along a little.
            if self._is_hollow and found.rings and (refined := refine(frame, found)).status is Status.CONVERGED:
                found = found._with_rings(refined.rings)
            self.contour = found._named_as(self.contour)
            return self.contour

    def _with_other_rings(self, main: Contour) -> Contour:
        """Those that are not followed move with the first. One that is lost is left out until it is seen again."""
        if len(self._pieces) == len(self._pieces[0]) == 1 or not main.rings:
            return main
        shift, edge = main.points.mean(0) - self._middle, np.subtract(main.shape, 0.5)
        pieces = [[(ring + shift).clip(-0.5, edge) for ring in rings] for rings in self._pieces]
        pieces[0][0] = main.points
        for (piece, index), tracker in self._followed.items():
            pieces[piece][index] = tracker.contour.points
        return main._with_rings(union_of([[ring for ring in rings if len(ring)] for rings in pieces if len(rings[0])]))


def _first_pieces(frame: ArrayLike, shape: tuple[int, int], start: ArrayLike | Contour) -> list[Rings]:
    pieces, closed = start_pieces(start, shape, None)
    if not closed:
        raise ValueError("start is an open curve; a tracker follows closed outlines")
    if isinstance(start, Contour) or np.shape(start) == shape:
        return pieces
    refined = refine(frame, start)
    if refined.status is not Status.CONVERGED:
        raise ValueError(f"start leads to no boundary ({refined.status}); to follow it as it is, give it as a mask")
    return start_pieces(refined, shape, None)[0]
