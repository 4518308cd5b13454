"""The size, shape and brightness of what a contour outlines."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_image_of, real_number, row_slices
from fastsnake.contour import Contour
from fastsnake.kernels.compiler import Floats
from fastsnake.plane import PixelSize, Plane


class Measurements(NamedTuple):
    """Lengths are in `unit`, and the area in its square. What a contour does not have is None."""

    area: float | None = None
    perimeter: float | None = None
    """Of an open curve, its length."""
    major_axis: float | None = None
    minor_axis: float | None = None
    """The full axes of the ellipse with the same second moments."""
    unit: str = "px"
    centroid_row: float | None = None
    centroid_col: float | None = None
    """In pixels."""
    circularity: float | None = None
    """4π area / perimeter², which is 1 for a circle."""
    mean_intensity: float | None = None
    """Of the pixels whose centres are inside, or along an open curve; over the colours, but not alpha."""


def measure(
    contour: Contour, image: ArrayLike | Plane | None = None, pixel_size: PixelSize | str | float | None = None
) -> Measurements:
    """Measure a contour's polygon.

    Parameters
    ----------
    contour : Contour
    image : array or Plane, optional
        For the mean intensity. A `Plane`, from `read_plane`, also brings its file's pixel size.
    pixel_size : PixelSize, str or float, optional
        Such as "0.5um", or "0.5x0.25mm" with the distance between rows first.

    Examples
    --------
    >>> from fastsnake import segment
    >>> disk = 90 * (np.hypot(*np.indices((100, 100)) - 50) < 30)
    >>> sizes = measure(segment(disk), disk, "1x0.5mm")
    >>> round(sizes.major_axis), round(sizes.minor_axis), sizes.unit, round(sizes.mean_intensity, -1)
    (60, 30, 'mm', 90.0)
    """
    if not isinstance(contour, Contour):
        raise TypeError(
            f"contour must be one Contour, not {type(contour).__name__}; for an Outline, use its .on(image)"
        )
    plane = as_plane(image, contour.shape)
    size = as_pixel_size(pixel_size) or (plane.pixel_size if plane else PixelSize())
    points, scale = contour._by_axis(), np.array([[size.height], [size.width]])
    if not points.size:
        return Measurements(unit=size.unit)
    # About a point of its own, so that no digits are lost far from the origin.
    here = (points - points[:, :1]) * scale
    after = np.concatenate([here[:, 1:], here[:, :1] if contour.closed else here[:, -1:]], 1)
    sides, middles = np.hypot(*(after - here)), here + after
    perimeter, fans = float(sides.sum()), here[0] * after[1] - here[1] * after[0]
    signed_area = float(fans.sum()) / 2
    if contour.closed and abs(signed_area) > 1e-9 * perimeter**2:
        area, centre = abs(signed_area), middles @ fans / (6 * signed_area)
        spread = sum((each * fans) @ each.T for each in (here, after, middles)) / (24 * signed_area)
        major, minor = _axes(spread - np.outer(centre, centre))
        shape: dict[str, Any] = {"area": area, "major_axis": major, "minor_axis": minor}
        shape["circularity"] = 4 * math.pi * area / perimeter**2
    else:
        centre, shape = middles @ sides / (2 * perimeter or 1), {"area": 0.0 if contour.closed else None}
    row, column = (centre / scale[:, 0] + points[:, 0]).tolist()
    intensity = None if plane is None else _mean_intensity(contour, plane.values)
    return Measurements(
        **shape, perimeter=perimeter, unit=size.unit, centroid_row=row, centroid_col=column, mean_intensity=intensity
    )


def as_plane(image: ArrayLike | Plane | None, shape: tuple[int, int]) -> Plane | None:
    if image is None:
        return None
    pixels = as_image_of(image, shape)
    return image if isinstance(image, Plane) else Plane(pixels, pixels)


def as_pixel_size(size: PixelSize | str | float | None) -> PixelSize | None:
    if size is None or isinstance(size, PixelSize):
        return size
    if isinstance(size, str):
        return PixelSize.parse(size)
    side = real_number(size, "pixel_size", 0, math.inf)
    return PixelSize(side, side, "unit")


def _axes(covariance: Floats) -> tuple[float, float]:
    (down, both), (_, across) = covariance.tolist()
    mean, gap = (down + across) / 2, math.hypot((down - across) / 2, both)
    return 4 * math.sqrt(max(mean + gap, 0)), 4 * math.sqrt(max(mean - gap, 0))


def _mean_intensity(contour: Contour, image: NDArray[Any]) -> float | None:
    colours = np.atleast_3d(image)
    colours = colours[..., : 3 if colours.shape[2] > 2 else 1]
    with np.errstate(all="ignore"):
        total, count = (_sum_inside if contour.closed else _sum_along)(contour, colours)
    if not math.isfinite(total):
        raise ValueError("image holds values under the contour that are not finite, or overflow; replace them")
    return total / count if count else None


def _sum_inside(contour: Contour, colours: NDArray[Any]) -> tuple[float, int]:
    window, inside = contour._cropped_mask()
    colours, total = colours[window], 0.0
    for top, bottom in row_slices(0, len(inside), colours[:1].size or 1):
        for colour in range(colours.shape[2]):
            total += float(colours[top:bottom, :, colour][inside[top:bottom]].sum(dtype=np.float64))
    return total, int(np.count_nonzero(inside)) * colours.shape[2]


def _sum_along(contour: Contour, colours: NDArray[Any]) -> tuple[float, int]:
    points = np.clip(contour.points, 0, np.subtract(contour.shape, 1))
    reached = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    stops = np.linspace(0, reached[-1], min(math.ceil(reached[-1]), 1 << 22) + 1)
    met = colours[tuple(np.rint(np.interp(stops, reached, axis)).astype(np.intp) for axis in points.T)]
    return float(met.sum(dtype=np.float64)), met.size
