"""Several objects in one image."""

from __future__ import annotations  # keeps the signatures in help() short

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_floats, as_image, require_finite_image
from fastsnake._many import finding
from fastsnake._many.borders import Claim, separated
from fastsnake._many.labels import outlines_of
from fastsnake._result import with_origin
from fastsnake._reuse import options_of
from fastsnake._search.aligner import Aligner
from fastsnake._search.plan import Request
from fastsnake._search.prompts import Options
from fastsnake._search.search import Search
from fastsnake.contour import Contour, Status
from fastsnake.contours import Contours
from fastsnake.kernels.compiler import Floats
from fastsnake.refinement import Refiner
from fastsnake.segmentation import segment

MAX_PROMPTS = 100_000
_MASK_REACH = 4.0  # px


def segment_many(
    image: ArrayLike,
    *,
    points: ArrayLike | None = None,
    boxes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    **options: Any,
) -> Contours:
    """Outline several objects, so that no two overlap. Give `points`, `boxes`, both, or `labels`.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
    points : (k, 2) array, optional
        A (row, column) on each object.
    boxes : (k, 4) array, optional
        A (top, left, bottom, right) around each.
    labels : (rows, columns) array of whole numbers, optional
        0 is the background. Each mask's outline is smoothed, and moved onto a boundary within a few pixels.
    **options
        `segment`'s `feature`, `prior`, `denoise`, `effort` and `history`. With `labels`, those of `refine`.

    Returns
    -------
    Contours
        One for each prompt, in order; or for each piece of each label, by rising label.

    Examples
    --------
    >>> rows, columns = np.indices((60, 100))
    >>> disks = (np.hypot(rows - 30, columns - 35) < 14) | (np.hypot(rows - 30, columns - 65) < 14)
    >>> contours = segment_many(disks, points=[(30, 65), (30, 35)])
    >>> contours.label_image()[30, ::25]
    array([0, 2, 0, 1], dtype=int32)
    """
    if (labels is None) == (points is None and boxes is None):
        raise ValueError("say where the objects are with points, boxes or both; or else with labels")
    pixels = as_image(image, "image", colour=True)
    shape = pixels.shape[0], pixels.shape[1]
    require_finite_image(pixels, "image")
    found = list(_prompted(pixels, points, boxes, options) if labels is None else _labelled(pixels, labels, options))
    claims = {index: claim for index, (_, contour, claim) in enumerate(found) if len(contour.points)}
    contours = [contour for _, contour, _ in found]
    for index, outline in zip(claims, separated(list(claims.values()), shape), strict=True):
        if outline is None:
            contours[index] = Contour(np.empty((0, 2)), shape, Status.COLLAPSED, contours[index].iterations)
        elif outline is not claims[index].outline:
            contours[index] = dataclasses.replace(contours[index], points=outline.T.copy(), uncertainty=None)
    result = Contours(tuple(contours), tuple(label for label, _, _ in found), shape)
    return with_origin(result, "segment_many", image, {"points": points, "boxes": boxes, "labels": labels} | options)


def _labelled(image: NDArray[Any], labels: ArrayLike, options: dict[str, Any]) -> Iterator[tuple[int, Contour, Claim]]:
    if fixed := {"closed", "ends", "pinned"} & set(options):
        raise TypeError(f"{fixed.pop()} does not apply to labels")
    if not isinstance(force := options.get("force", ""), str) and np.ndim(force):
        raise TypeError("with labels, give your map as the image, and force='bright-line'")
    refiner = Refiner(**{"reach": _MASK_REACH} | options)
    for label, outline in outlines_of(labels, image.shape[:2]):
        contour = finding.for_mask(image, outline, refiner)
        yield label, contour, Claim(contour.points.T, title=outline)


def _prompted(
    image: NDArray[Any], points: ArrayLike | None, boxes: ArrayLike | None, options: dict[str, Any]
) -> Iterator[tuple[int, Contour, Claim]]:
    checked, aligner = Options(options_of(segment, options, ("point", "box", "max_seconds"))), Aligner()
    subject, spots, frames = checked.subject(image), _table(points, "points", 2), _table(boxes, "boxes", 4)
    if spots is not None and frames is not None and len(spots) != len(frames):
        raise ValueError(f"there are {len(spots)} points and {len(frames)} boxes; give one of each for every object")
    requests = list[Request]()
    for index in range(max(len(each) for each in (spots, frames) if each is not None)):
        try:
            requests.append(
                checked.request(image.shape, *(None if each is None else each[index] for each in (spots, frames)))
            )
        except ValueError as error:
            raise ValueError(f"at index {index}: {error}") from None
    seen: dict[Any, int] = {}
    for index, request in enumerate(requests):
        place = request.box if request.point is None else (round(request.point[0]), round(request.point[1]))
        if (first := seen.setdefault(place, index)) != index:
            raise ValueError(f"the prompts at index {first} and {index} are both {place}; leave one out")
    for index, request in enumerate(requests):
        if spots is not None and request.box is None:
            contour = finding.for_click(subject, checked, spots[index], np.delete(spots, index, 0), aligner)
        else:
            contour = Search(subject, request, aligner).result()
        yield index + 1, contour, Claim(contour.points.T, seed=request.point)


def _table(values: ArrayLike | None, name: str, width: int) -> Floats | None:
    if values is None:
        return None
    table = as_floats(values, name)
    if table.size and (table.ndim != 2 or table.shape[1] != width or len(table) > MAX_PROMPTS):
        raise ValueError(f"{name} has shape {table.shape}; it must be (k, {width}), with k up to {MAX_PROMPTS:,}")
    return table.reshape(-1, width)
