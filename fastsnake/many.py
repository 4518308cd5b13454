"""Several objects in one image."""

from __future__ import annotations  # keeps the signatures in help() short

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_floats
from fastsnake._many import finding
from fastsnake._many.borders import Claim, separated
from fastsnake._many.labels import objects_of
from fastsnake._result import with_origin
from fastsnake._reuse import options_of
from fastsnake._search.aligner import Aligner
from fastsnake._search.plan import Request
from fastsnake._search.prompts import Options
from fastsnake._search.search import Search
from fastsnake._search.visible import visible_part
from fastsnake.contour import Contour, Status
from fastsnake.contours import Contours
from fastsnake.core.gaps import Image, Mask
from fastsnake.core.rings import Rings
from fastsnake.kernels.compiler import Floats
from fastsnake.refinement import Refiner
from fastsnake.segmentation import segment

MAX_PROMPTS = 100_000
_MASK_REACH = 4.0  # px


class _Piece(NamedTuple):
    number: int  # of its object
    label: int
    contour: Contour
    claim: Claim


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
        One for each prompt, in order; or for each label, in rising order, with its holes. A label that has several
        pieces of 9 pixels or more, such as a plain mask of many cells, gives one for each piece.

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
    pixels, hidden = Image.of(image).require_seen()
    shape = pixels.shape[0], pixels.shape[1]
    found = list(
        _prompted(pixels, hidden, points, boxes, options) if labels is None else _labelled(pixels, labels, options)
    )
    outlines = iter(separated([each.claim for each in found if each.claim.outline], shape))
    settled = [(each, next(outlines) if each.claim.outline else []) for each in found]
    objects = [list(pieces) for _, pieces in itertools.groupby(settled, lambda pair: pair[0].number)]
    result = Contours(tuple(map(_whole, objects)), tuple(pieces[0][0].label for pieces in objects), shape)
    return with_origin(result, "segment_many", image, {"points": points, "boxes": boxes, "labels": labels} | options)


def _whole(pieces: list[tuple[_Piece, Rings]]) -> Contour:
    """An object, from its pieces and what is left of each."""
    first, rings = pieces[0][0].contour, [ring for _, left in pieces for ring in left]
    if first.rings and not rings:
        return Contour(np.empty((0, 2)), first.shape, Status.COLLAPSED, first.iterations)
    return first._with_rings(rings)


def _labelled(image: NDArray[Any], labels: ArrayLike, options: dict[str, Any]) -> Iterator[_Piece]:
    if fixed := {"closed", "ends", "pinned"} & set(options):
        raise TypeError(f"{fixed.pop()} does not apply to labels")
    if not isinstance(force := options.get("force", ""), str) and np.ndim(force):
        raise TypeError("with labels, give your map as the image, and force='bright-line'")
    refiner = Refiner(**{"reach": _MASK_REACH} | options)
    for number, (label, pieces) in enumerate(objects_of(labels, image.shape[:2])):
        for rings in pieces:
            contour = finding.for_mask(image, rings, refiner)
            yield _Piece(number, label, contour, Claim(list(contour.rings), title=rings))


def _prompted(
    image: NDArray[Any], hidden: Mask | None, points: ArrayLike | None, boxes: ArrayLike | None, options: dict[str, Any]
) -> Iterator[_Piece]:
    checked, aligner = Options(options_of(segment, options, ("point", "box", "max_seconds"))), Aligner()
    subject = checked.subject(Image(image, None)).values
    spots, frames = _table(points, "points", 2), _table(boxes, "boxes", 4)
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
        contour = contour if request.feature == "map" else visible_part(contour, hidden, request.point)
        yield _Piece(index, index + 1, contour, Claim(list(contour.rings), seed=request.point))


def _table(values: ArrayLike | None, name: str, width: int) -> Floats | None:
    if values is None:
        return None
    table = as_floats(values, name)
    if table.size and (table.ndim != 2 or table.shape[1] != width or len(table) > MAX_PROMPTS):
        raise ValueError(f"{name} has shape {table.shape}; it must be (k, {width}), with k up to {MAX_PROMPTS:,}")
    return table.reshape(-1, width)
