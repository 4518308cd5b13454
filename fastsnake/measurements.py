"""The size, shape and brightness of what a contour outlines."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_image_of, as_pixels, readable, real_number, row_slices
from fastsnake.contour import Contour
from fastsnake.kernels.regions.moments import moments
from fastsnake.kernels.regions.runs import STRETCH, sum_runs
from fastsnake.plane import PixelSize, Plane

_UNKNOWN = PixelSize()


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
    size = as_pixel_size(pixel_size) or (plane.pixel_size if plane else _UNKNOWN)
    if not (points := contour._by_axis()).size:
        return Measurements(unit=size.unit)
    moments(points, bool(contour.closed), size.height, size.width, integrals := np.empty(9))
    perimeter, *along, area, rows, columns, downs, boths, acrosses = integrals.tolist()
    major = minor = circularity = None
    if contour.closed and abs(area) > 1e-9 * perimeter**2:
        row, column, circularity = rows / area, columns / area, 4 * math.pi * abs(area) / perimeter**2
        major, minor = _axes(downs / area - row * row, boths / area - row * column, acrosses / area - column * column)
    else:
        row, column = along[0] / (perimeter or 1), along[1] / (perimeter or 1)
    centre = row / size.height + points.item(0, 0), column / size.width + points.item(1, 0)
    intensity = None if plane is None else _mean_intensity(contour, plane.values)
    return Measurements(
        abs(area) if contour.closed else None, perimeter, major, minor, size.unit, *centre, circularity, intensity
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


def _axes(down: float, both: float, across: float) -> tuple[float, float]:
    """From the second moments about the centroid."""
    mean, gap = (down + across) / 2, math.hypot((down - across) / 2, both)
    return 4 * math.sqrt(max(mean + gap, 0)), 4 * math.sqrt(max(mean - gap, 0))


def _mean_intensity(contour: Contour, image: NDArray[Any]) -> float | None:
    colours = image[..., None] if image.ndim == 2 else image[..., : 3 if image.shape[2] > 2 else 1]
    total, count = (_sum_inside if contour.closed else _sum_along)(contour, colours)
    if not math.isfinite(total):
        raise ValueError("image holds values under the contour that are not finite, or overflow; replace them")
    return total / count if count else None


def _sum_inside(contour: Contour, colours: NDArray[Any]) -> tuple[float, int]:
    top, left, mask = contour._cropped_mask()
    crop, total, count = colours[top : top + len(mask), left : left + mask.shape[1]], 0.0, 0
    if not crop.size:
        return total, count
    crop = readable(crop[..., ::-1] if crop.strides[2] < 0 else crop)
    # Interleaved colours are read in one sweep. Values that float32 would round are taken from the first.
    packed = crop.shape[2] if crop.strides[1] == crop.shape[2] * crop.strides[2] else 1
    planes = [crop.reshape(len(crop), -1)] if packed > 1 else crop.transpose(2, 0, 1)
    offset = float(crop.item(*divmod(int(mask.argmax()), mask.shape[1]), 0)) if crop.itemsize > 2 else 0.0
    line = np.empty(STRETCH, np.float32)
    for plane in planes:
        for first, end in row_slices(0, len(mask), plane.shape[1]):
            part, number = sum_runs(mask[first:end], as_pixels(plane[first:end], offset), packed, line)
            total, count = total + part + offset * number, count + number
    return total, count


def _sum_along(contour: Contour, colours: NDArray[Any]) -> tuple[float, int]:
    points = np.clip(contour.points, 0, np.subtract(contour.shape, 1))
    reached = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    stops = np.linspace(0, reached[-1], min(math.ceil(reached[-1]), 1 << 22) + 1)
    met = colours[tuple(np.rint(np.interp(stops, reached, axis)).astype(np.intp) for axis in points.T)]
    with np.errstate(all="ignore"):
        return float(met.sum(dtype=np.float64)), met.size
