"""The size, shape and brightness of what a contour outlines."""

from __future__ import annotations  # keeps the signatures in help() short

import contextvars
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_pixels, readable, real_number, row_slices
from fastsnake.contour import Contour, cropped_mask
from fastsnake.core.gaps import HUGE, STAND_INS, Image
from fastsnake.core.rings import Shape
from fastsnake.core.units import UNKNOWN_SIZE, UNNAMED, PixelSize
from fastsnake.kernels.compiler import Bytes, direct
from fastsnake.kernels.geometry.moments import DIVISORS, Moments, length_moments
from fastsnake.kernels.regions.runs import MOST_PACKED, SCRATCH, sum_runs
from fastsnake.plane import Plane

_sum_runs = direct(sum_runs)
_MOST_STOPS = 1 << 22  # along an open curve

Means = tuple[float | None, ...]
# While `batch` calls a function with a file's pixels, the plane that they belong to.
PLANE_IN_HAND = contextvars.ContextVar[Plane | None]("plane", default=None)


class Measurements(NamedTuple):
    """Lengths are in `unit`, and the area in its square. What a contour does not have is None."""

    area: float | None = None
    perimeter: float | None = None
    """Of all its rings; of an open curve, its length."""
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
    """Of the pixels whose centres are inside, or along an open curve; over all channels."""
    channel_means: Means = ()
    """The same for each channel. Pixels that are not image enter no mean."""


def measure(
    contour: Contour, image: ArrayLike | Plane | None = None, pixel_size: PixelSize | str | float | None = None
) -> Measurements:
    """Measure what is inside a contour, and so not its holes.

    Parameters
    ----------
    contour : Contour
    image : array or Plane, optional
        For the mean intensities, with any number of channels. A `Plane`, from `read_plane`, also brings its
        file's pixel size.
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
    outline, closed, plane = contour._checked(), bool(contour.closed), as_plane(image)
    values = Image.of_result(plane.values, contour.shape) if plane else None
    size = as_pixel_size(pixel_size) or (plane.pixel_size if plane else UNKNOWN_SIZE)
    if not (rings := outline.rings):
        return Measurements(unit=size.unit)
    height, width = size.height, size.width
    perimeter, row, column = length_moments(rings[0], closed, height, width)
    area = major = minor = circularity = intensity = None
    if closed:
        sums, least = outline.moments()[0], 1e-9 * perimeter * perimeter
        for ring in rings[1:]:
            perimeter += length_moments(ring, True, height, width)[0]
        if (area := abs(sums[0]) / 2 * height * width) > least:
            down, across, major, minor = _ellipse(sums, height, width)
            row, column = outline.middle[0] + down, outline.middle[1] + across
            circularity = 4 * math.pi * area / (perimeter * perimeter)
    if means := () if values is None else channel_means(outline, closed, values):
        known = [mean for mean in means if mean is not None]
        intensity = sum(known) / len(known) if known else None
    return Measurements(area, perimeter, major, minor, size.unit, row, column, circularity, intensity, means)


def as_plane(image: ArrayLike | Plane | None) -> Plane | None:
    if image is None or isinstance(image, Plane):
        return image
    if (plane := PLANE_IN_HAND.get()) and plane.pixels is image:
        return plane
    return Plane(image, image)  # type: ignore[arg-type]


def as_pixel_size(size: PixelSize | str | float | None) -> PixelSize | None:
    if size is None or isinstance(size, PixelSize):
        return size
    if isinstance(size, str):
        return PixelSize.parse(size)
    side = real_number(size, "pixel_size", 0, math.inf)
    return PixelSize(side, side, UNNAMED)


def _ellipse(sums: Moments, height: float, width: float) -> tuple[float, float, float, float]:
    """The centroid in pixels, and the full axes."""
    per_area = DIVISORS[0] / sums[0]
    down, across = sums[1] * per_area / DIVISORS[1], sums[2] * per_area / DIVISORS[2]
    downs = (sums[3] * per_area / DIVISORS[3] - down * down) * height * height
    boths = (sums[4] * per_area / DIVISORS[4] - down * across) * height * width
    acrosses = (sums[5] * per_area / DIVISORS[5] - across * across) * width * width
    mean, gap = (downs + acrosses) / 2, math.hypot((downs - acrosses) / 2, boths)
    return down, across, 4 * math.sqrt(abs(mean + gap)), 4 * math.sqrt(mean - gap if mean > gap else 0.0)


def channel_means(outline: Shape, closed: bool, image: Image) -> Means:
    means = _means_inside(outline, image) if closed else _means_along(outline, image)
    if not math.isfinite(sum(filter(None, means))):
        raise ValueError("image holds values under the contour that overflow when they are added; scale it")
    return means


def _means_inside(outline: Shape, image: Image) -> Means:
    top, left, mask = cropped_mask(outline, image.shape, True)
    window = np.s_[top : top + len(mask), left : left + mask.shape[1]]
    crop = image.values[window] if image.values.ndim == 3 else image.values[window][..., None]
    if image.masked is None:
        means, is_plain = _means_under(mask, crop)
        if is_plain:
            return means
    if (gaps := image.gaps(window)) is None:
        return _means_under(mask, crop)[0]
    masks = np.repeat(mask[None], crop.shape[2], 0)
    masks[..., : crop.shape[1]] &= ~np.moveaxis(np.atleast_3d(gaps), 2, 0)
    return tuple(_means_under(each, crop[..., index, None])[0][0] for index, each in enumerate(masks))


def _means_under(mask: Bytes, crop: NDArray[Any]) -> tuple[Means, bool]:
    """And whether it is sure that no stand-in for missing data was among the values."""
    if not crop.size:
        return (None,) * crop.shape[2], True
    if crop.strides[2] < 0:  # such as BGR seen as RGB
        backwards, is_plain = _means_under(mask, crop[..., ::-1])
        return backwards[::-1], is_plain
    crop, channels = readable(crop), crop.shape[2]
    # Interleaved channels are read in one sweep. Values that float32 would round are taken from the first.
    packed = channels if channels <= MOST_PACKED and crop.strides[1] == channels * crop.strides[2] else 1
    planes = [crop.reshape(len(crop), -1)] if packed == channels else crop.transpose(2, 0, 1)
    first = divmod(int(mask.argmax()), mask.shape[1]) if crop.itemsize > 2 else None
    means, scratch, is_plain = list[float | None](), np.zeros(SCRATCH, np.float32), True
    for index, plane in enumerate(planes):
        offset, totals, count = float(crop.item(*first, index)) if first else 0.0, np.zeros(packed), 0
        for top, bottom in row_slices(0, len(mask), plane.shape[1]):
            number, lowest = _sum_runs(mask[top:bottom], as_pixels(plane[top:bottom], offset), scratch, totals)
            count, is_plain = count + number, is_plain and lowest + offset > STAND_INS[0] + 1
        for total in totals.tolist():
            means.append(total / count + offset if count else None)
            is_plain = is_plain and max(abs(total), offset) < HUGE / 2
    return tuple(means), is_plain


def _means_along(outline: Shape, image: Image) -> Means:
    points = outline.rings[0].T.clip(0, np.subtract(image.shape, 1))
    reached = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    stops = np.linspace(0, reached[-1], min(math.ceil(reached[-1]), _MOST_STOPS) + 1)
    places = tuple(np.rint(np.interp(stops, reached, axis)).astype(np.intp)[None] for axis in points.T)
    met = Image(
        np.atleast_3d(image.values)[places], None if image.masked is None else np.atleast_3d(image.masked)[places]
    )
    gaps = met.gaps()
    with np.errstate(all="ignore"):
        seen = [line if gaps is None else line[~gaps[0, :, index]] for index, line in enumerate(met.values[0].T)]
        return tuple(float(line.mean(dtype=np.float64)) if line.size else None for line in seen)
