"""From an image to the outline of its object."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_box, as_image, as_numbers, as_outline, as_text, one_of, whole_number
from fastsnake._planes import DENOISERS
from fastsnake._search import drawings, objects
from fastsnake._search.aligner import Aligner
from fastsnake._search.finding import Finding
from fastsnake._search.plan import CUES, EFFORTS, Box, Point, Prior, Request, effort_for
from fastsnake._search.polish import polish
from fastsnake._search.priors import template_prior
from fastsnake._search.regions import encloses
from fastsnake.contour import Contour, Status
from fastsnake.kernels.curves import is_collapsed, measure
from fastsnake.names import Feature

_RUNNERS_UP = 3
_ALIKE = 0.75  # overlap of two outlines' bounding boxes, over their union


def segment(
    image: ArrayLike,
    *,
    point: ArrayLike | None = None,
    box: ArrayLike | None = None,
    feature: Feature | ArrayLike = "auto",
    prior: Literal["ellipse"] | ArrayLike | Contour | None = None,
    denoise: Literal["tv", "diffusion"] | None = None,
    effort: int = 2,
) -> Contour:
    """Outline an object, with no start and no tuning.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout. Its brightness scale and offset do not matter.
    point : (row, column), optional
        A place on the object. The result contains it.
    box : (top, left, bottom, right), optional
        Half-open, and may be loose. The result lies inside it. With neither prompt, the image's most
        distinct object is outlined, with a preference for large and central ones.
    feature : "auto", "edges", "ridges", "regions", "lines" or (rows, columns) array
        What marks the boundary. "auto" weighs steps in brightness or colour ("edges"), bright or dark rims
        ("ridges") and changes of colour and texture ("regions"). With "lines" it is the strokes of a drawing,
        dark or bright. An array is your own map, large along the boundary; the image is then not looked at.
    prior : "ellipse", (n, 2) array or Contour, optional
        The object's shape, at any position, scale and rotation.
    denoise : "tv" or "diffusion", optional
        Smooth the image while searching, by total variation or anisotropic diffusion.
    effort : 1, 2 or 3
        Trades time for accuracy.

    Returns
    -------
    Contour
        With its `confidence` and `runners_up`. If there is only noise or a blank, it has no points, and the
        status "no_object".

    Examples
    --------
    >>> rows, columns = np.indices((100, 160))
    >>> disks = (np.hypot(rows - 40, columns - 50) < 25) | (np.hypot(rows - 70, columns - 120) < 15)
    >>> contour = segment(disks, point=(75, 115))
    >>> print(contour.status, round(contour.perimeter / (2 * np.pi)))
    converged 15
    """
    pixels = as_image(image, "image", colour=True)
    shape = pixels.shape[0], pixels.shape[1]
    if isinstance(feature, str | None):
        kind = one_of(feature, "feature", get_args(Feature))
    else:
        kind, pixels = "map", as_image(feature, "feature", colour=False)
        if pixels.shape != shape:
            raise ValueError(f"feature has shape {pixels.shape}; a map must have the image's shape, {shape}")
    limits = None if box is None else _checked_box(box, shape)
    spot = None if point is None else _checked_point(point, shape, limits)
    request = Request(
        spot,
        limits,
        kind,
        None if prior is None else _checked_prior(prior),
        None if denoise is None else one_of(denoise, "denoise", DENOISERS),
        effort_for(whole_number(effort, "effort", min(EFFORTS), max(EFFORTS)), spot, limits),
    )
    return _outline(np.atleast_3d(pixels), request)


def _outline(image: NDArray[Any], request: Request) -> Contour:
    shape, aligner = (image.shape[0], image.shape[1]), Aligner()
    finding = (objects if request.feature in CUES else drawings).find(image, request, aligner)
    nothing = Contour(np.empty((0, 2)), shape, Status.NO_OBJECT, aligner.iterations, confidence=0.0)
    if finding is None or not finding.is_object:
        return nothing
    points, is_at_rest, iterations = polish(finding, request)
    if request.point is not None and not encloses(points[None], request.point)[0]:
        return nothing
    if is_collapsed(points, 1.0):
        status, finding = Status.COLLAPSED, finding._replace(confidence=0.0)
    else:
        status = Status.CONVERGED if is_at_rest else Status.ITERATION_LIMIT
    runners_up = _runners_up(finding, points, shape)
    return Contour(points.T.copy(), shape, status, aligner.iterations + iterations, (), finding.confidence, runners_up)


def _runners_up(finding: Finding, winner: NDArray[np.float64], shape: tuple[int, int]) -> tuple[Contour, ...]:
    """The best candidates that are unlike the winner and each other."""
    sparse = finding.rivals[..., ::6].transpose(2, 0, 1).copy()  # reductions are quickest over the first axis
    low, high = sparse.min(0), sparse.max(0)
    areas = (high - low).prod(1)

    def is_like(outline: NDArray[np.float64]) -> NDArray[np.bool_]:
        first, last = outline.min(1), outline.max(1)
        shared = np.maximum(np.minimum(high, last) - np.maximum(low, first), 0).prod(1)
        return shared >= _ALIKE * (areas + (last - first).prod() - shared)

    is_left, chosen = ~is_like(winner), list[Contour]()
    while is_left.any() and len(chosen) < _RUNNERS_UP:
        index = np.where(is_left, finding.beliefs, -1).argmax()
        outline = finding.rivals[index]
        group = is_like(outline) & is_left
        group[index] = True
        belief = min(float(finding.beliefs[group].sum()), finding.confidence)
        chosen.append(Contour(outline.T.copy(), shape, Status.UNPOLISHED, 0, confidence=belief))
        is_left &= ~group
    return tuple(sorted(chosen, key=lambda contour: -(contour.confidence or 0)))


def _checked_box(box: ArrayLike, shape: tuple[int, int]) -> Box:
    """Widened to whole pixels, and cut to the image."""
    given = top, left, bottom, right = as_box(box)
    cut = (
        max(math.floor(top), 0),
        max(math.floor(left), 0),
        min(math.ceil(bottom), shape[0]),
        min(math.ceil(right), shape[1]),
    )
    if min(cut[2] - cut[0], cut[3] - cut[1]) < 3:
        raise ValueError(
            f"box {as_text(given)} covers under 3 x 3 pixels of the {shape[0]} x {shape[1]} image; "
            "it must be in pixels, rows first"
        )
    return cut


def _checked_point(point: ArrayLike, shape: tuple[int, int], box: Box | None) -> Point:
    row, column = as_numbers(point, "point", ("row", "column"))
    top, left, bottom, right = box or (0, 0, *shape)
    if not (top - 0.5 < row < bottom - 0.5 and left - 0.5 < column < right - 0.5):
        place = f"box {box}" if box else f"{shape[0]} x {shape[1]} image"
        raise ValueError(f"point ({row:g}, {column:g}) lies outside the {place}; it must be (row, column), not (x, y)")
    return row, column


def _checked_prior(prior: str | ArrayLike | Contour) -> Prior:
    if isinstance(prior, str):
        one_of(prior, "prior", ("ellipse",))
        return template_prior(None)
    if getattr(prior, "dtype", None) == np.bool_:
        raise TypeError("prior is a mask; give its outline, such as segment(mask)")
    points = as_outline(prior.points if isinstance(prior, Contour) else prior, "prior").T
    points = (points - points[:, :1]) / max(float(np.abs(points).max()), 1e-300)
    perimeter, area = measure(points := np.ascontiguousarray(points))
    if not abs(area) > 1e-4 * perimeter**2:
        raise ValueError("prior encloses next to nothing; give the points of an outline, in order")
    return template_prior(points)
