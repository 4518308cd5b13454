"""Check what `segment` is asked for."""

import math
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import as_box, as_image, as_numbers, as_outline, as_text, one_of, whole_number
from fastsnake._planes import DENOISERS
from fastsnake._search.plan import EFFORTS, Box, Point, Prior, Request, effort_for
from fastsnake._search.priors import template_prior
from fastsnake.contour import Contour
from fastsnake.core.gaps import Image
from fastsnake.kernels.curves import measure
from fastsnake.names import Feature


class Options:
    """`given` has a value for each of `segment`'s options."""

    def __init__(self, given: dict[str, Any]) -> None:
        feature, prior, denoise = given["feature"], given["prior"], given["denoise"]
        self._map = None if isinstance(feature, str | None) else as_image(feature, "feature", colour=False)
        self._effort = whole_number(given["effort"], "effort", min(EFFORTS), max(EFFORTS))
        self._request = Request(
            feature=one_of(feature, "feature", get_args(Feature)) if self._map is None else "map",
            prior=None if prior is None else _checked_prior(prior),
            denoise=None if denoise is None else one_of(denoise, "denoise", DENOISERS),
            history=bool(given["history"]),
        )

    def subject(self, image: Image) -> Image:
        """What to look at, as (rows, columns, channels)."""
        if self._map is None:
            return Image(np.atleast_3d(image.values), None if image.masked is None else np.atleast_3d(image.masked))
        if self._map.shape != image.shape:
            raise ValueError(f"feature has shape {self._map.shape}; a map must have the image's shape, {image.shape}")
        return Image(np.atleast_3d(self._map), None)

    def request(self, shape: tuple[int, ...], point: ArrayLike | None, box: ArrayLike | None) -> Request:
        limits = None if box is None else _checked_box(box, shape[:2])
        spot = None if point is None else _checked_point(point, shape[:2], limits)
        return self._request._replace(point=spot, box=limits, effort=effort_for(self._effort, spot, limits))


def _checked_box(box: ArrayLike, shape: tuple[int, ...]) -> Box:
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


def _checked_point(point: ArrayLike, shape: tuple[int, ...], box: Box | None) -> Point:
    row, column = as_numbers(point, "point", ("row", "column"))
    top, left, bottom, right = box or (0, 0, *shape)
    if not (top - 0.5 < row < bottom - 0.5 and left - 0.5 < column < right - 0.5):
        place = f"box {box}" if box else f"{shape[0]} x {shape[1]} image"
        remedy = (
            "a point and a box must be of one object, rows first" if box else "it must be (row, column), not (x, y)"
        )
        raise ValueError(f"point ({row:g}, {column:g}) lies outside the {place}; {remedy}")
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
