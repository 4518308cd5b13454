"""An outline for each prompt, found near it alone so that the time does not grow with the image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._search.aligner import Aligner
from fastsnake._search.plan import Point, Request
from fastsnake._search.prompts import Options
from fastsnake._search.search import Search
from fastsnake._search.view import window_around
from fastsnake._snake.refinement import LEAST_AREA
from fastsnake.contour import Contour, Status, as_drawn
from fastsnake.core.rings import Rings
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.snake import outset
from fastsnake.refinement import Refiner

_LEAST_SIDE, _SIDE_IN_GAPS = 96, 4  # of a click's first window: in px, and in distances to the nearest other click
_MOST_RIVALS, _DOUBTFUL = 12, 0.35
_CROWDED, _SLACK = 3.5, 0.06  # radii to the nearest other click; and of a box, on each side
_MOST_DRIFT = 0.2  # of a mask's radius, by which refining may change that radius or move its middle


def for_click(image: NDArray[Any], options: Options, point: Floats, others: Floats, aligner: Aligner) -> Contour:
    """`others` is (k, 2): the other clicks, which lie outside the object."""
    distances = np.hypot(*(others - point).T)
    nearest = np.argsort(distances) if len(others) <= _MOST_RIVALS else distances.argpartition(_MOST_RIVALS)
    side = max(_SIDE_IN_GAPS * distances.min(initial=np.inf), _LEAST_SIDE)
    while True:
        top, left, bottom, right = map(
            round, window_around((point[0], point[1]), min(side, max(image.shape)), image.shape)
        )
        crop, corner = image[top:bottom, left:right], np.array([top, left])
        spot, *rivals = (
            (row, column) for row, column in (np.vstack([point, others[nearest[:_MOST_RIVALS]]]) - corner).tolist()
        )
        found = _searched(crop, options.request(crop.shape, spot, None), tuple(rivals), aligner)
        # Where the window ends and the image does not, the object may go on.
        walls = np.array([[top > 0, left > 0], [bottom < image.shape[0], right < image.shape[1]]])
        gaps = np.array(
            [found.points.min(0, initial=np.inf), np.subtract(crop.shape[:2], found.points.max(0, initial=0))]
        )
        is_cut = (gaps[walls] < 0.02 * side).any() or (not len(found.points) and side < 3 * _LEAST_SIDE)
        if not (is_cut and walls.any()):
            break
        side *= 2.5
    if not len(found.points) and (gap := 0.8 * distances.min(initial=np.inf)) < side:
        # In a sheet of cells none stands out, least of all one that the frame cuts.
        found = _searched(
            crop,
            options.request(crop.shape, spot, [*np.subtract(spot, gap + 3), *np.add(spot, gap + 3)]),
            tuple(rivals),
            aligner,
        )
    is_doubtful = (found.confidence or 0) < _DOUBTFUL
    if len(found.points) and (is_doubtful or distances.min(initial=np.inf) < _CROWDED * np.sqrt(found.area / np.pi)):
        # Among neighbours, the dark between them passes for a rim, or for an object. A box tells these apart better.
        low, high = found.points.min(0), found.points.max(0) + 1
        slack = _SLACK * (high - low) + 1
        boxed = _searched(
            crop, options.request(crop.shape, spot, [*low - slack, *high + slack]), tuple(rivals), aligner
        )
        found = boxed if boxed.status is Status.CONVERGED or is_doubtful else found
    return found._moved(corner, image.shape)


def _searched(image: NDArray[Any], request: Request, rivals: tuple[Point, ...], aligner: Aligner) -> Contour:
    found = Search(image, request._replace(rivals=rivals), aligner).result()
    # Every outline around this click may hold another too.
    return Search(image, request, aligner).result() if rivals and not len(found.points) else found


def for_mask(image: NDArray[Any], rings: Rings, refiner: Refiner) -> Contour:
    """The piece's own outline, unless there is a boundary close by."""
    unrefined = as_drawn(rings, image.shape)
    if (area := unrefined.area) < LEAST_AREA:
        return unrefined
    radius = np.sqrt(area / np.pi)
    top, left, bottom, right = outset.window_around(rings[0].T.copy(), 30 + radius, *image.shape[:2])
    crop, corner = image[top:bottom, left:right], np.array([top, left])
    refined = refiner(crop, unrefined._moved(-corner, crop.shape))._moved(corner, image.shape)
    if refined.status not in (Status.CONVERGED, Status.UNPOLISHED):
        return unrefined
    drift = max(abs(np.sqrt(refined.area / np.pi) - radius), np.hypot(*(refined.points.mean(0) - rings[0].mean(0))))
    return refined if drift < 1 + _MOST_DRIFT * radius else unrefined
