"""Check what users pass in, and hand it to kernels in the one form each is compiled for."""

import math
import numbers
import operator
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Bytes, Floats, Singles
from fastsnake.kernels.pixels import DTYPES, Picture, Pixels

MIN_SIDE = 3
MAX_SIDE = 1 << 20
MAX_PIXELS = 1 << 30

# Python sees Ctrl-C only between kernel calls. A unit of work is about a nanosecond.
WORK_PER_CALL = 5_000_000

_CACHED_VALUES = 1 << 17  # few enough to be in the cache for a second pass
_FLOAT64 = np.dtype(np.float64)
_KINDS = {dtype: kind for kind, dtype in enumerate(DTYPES)}


def as_real(values: ArrayLike, name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise TypeError(f"{name} has masked values; say what they stand for with {name}.filled(value)")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind not in "biuf":
        found = f"{array.dtype} values" if array.ndim else type(values).__name__
        raise TypeError(f"{name} must be an array of real numbers, not {found}")
    return array


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Contiguous, aligned, writable float64; copied only if it is not that already."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.carray:
        return values
    return as_real(values, name).astype(np.float64, order="C")


def require_finite(values: NDArray[Any], name: str, corner: tuple[int, int] = (0, 0)) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        where = tuple(map(int, np.unravel_index(finite.argmin(), values.shape)))
        place = f" at {tuple(map(operator.add, where, (*corner, 0)))}" if where else ""
        raise ValueError(f"{name} holds {values[where]}{place}; replace NaN and infinite values")


def as_outline(values: ArrayLike, name: str, least: int = 3) -> Floats:
    points = as_floats(values, name)
    if points.ndim != 2 or points.shape[1] != 2 or not least <= len(points) <= MAX_POINTS:
        raise ValueError(f"{name} has shape {points.shape}; it must be {least} to {MAX_POINTS:,} (row, column) pairs")
    require_finite(points, name)
    return points


def per_point(weights: ArrayLike, name: str, n: int) -> Floats:
    values = as_floats(weights, name)
    if values.shape not in ((), (n,)):
        raise ValueError(f"{name} has shape {values.shape}; give one number, or one for each of the {n} points")
    require_finite(values, name)
    return np.full(n, values)


def as_numbers(values: ArrayLike, name: str, parts: tuple[str, ...]) -> list[float]:
    array = as_floats(values, name)
    if array.shape != (len(parts),):
        raise ValueError(f"{name} has shape {array.shape}; it must be ({', '.join(parts)})")
    require_finite(array, name)
    return array.tolist()


def as_box(box: ArrayLike) -> list[float]:
    top, left, bottom, right = sides = as_numbers(box, "box", ("top", "left", "bottom", "right"))
    if bottom <= top or right <= left:
        raise ValueError(
            f"box {as_text(sides)} is empty; it must be (top, left, bottom, right), not a corner and a size"
        )
    return sides


def as_text(numbers: list[float]) -> str:
    return f"({', '.join(f'{value:g}' for value in numbers)})"


def within_frame(points: Floats, shape: tuple[int, ...], what: str) -> Floats:
    """A start's (2, n) points, moved into the frame; or an error if most of them lie beyond one of its sides."""
    edge = np.array([[shape[0] - 0.5], [shape[1] - 0.5]])
    inside = np.minimum(np.maximum(points, -0.5), edge)
    if (inside != points).any() and (np.abs(np.sign(inside - points).mean(1)) > 0.5).any():
        middle = np.median(points, axis=1)[::-1]
        hint = ", and looks transposed" if ((middle >= -0.5) & (middle <= edge[:, 0])).all() else ""
        raise ValueError(
            f"start lies outside the {shape[0]} x {shape[1]} {what}{hint}; points are (row, column), not (x, y)"
        )
    return inside


def whole_number(value: int, name: str, least: int, most: int = 2**31 - 1) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {value}")
    return int(value)


def real_number(value: float, name: str, least: float, most: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least:,.10g} to {most:,.10g}, not {value}")
    return float(value)


def one_of(value: str, name: str, choices: tuple[str, ...]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def as_image(values: ArrayLike, name: str, colour: bool) -> NDArray[Any]:
    """For a map or the like, which has no gaps: 2-D, or with `colour` 3-D too, in a dtype that kernels read."""
    return readable(checked_image(values, name, 4 if colour else 0))


def checked_image(values: ArrayLike, name: str, most_channels: int) -> NDArray[Any]:
    if getattr(values, "mode", None) in ("P", "PA"):
        raise TypeError(f"{name} is a palette picture, whose numbers are not brightness; use its .convert('RGB')")
    if isinstance(values, str | os.PathLike):
        raise TypeError(f"{name} must be an array, not {type(values).__name__}; load a file with read_image")
    image = as_real(values, name)
    if not (image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= most_channels)):
        wanted = "(rows, columns)" + f" or (rows, columns, 1 to {most_channels} channels)" * bool(most_channels)
        raise ValueError(f"{name} has shape {image.shape}; it must be {wanted}")
    height, width = image.shape[:2]
    if min(height, width) < MIN_SIDE:
        raise ValueError(f"{name} is {height} x {width}; a contour needs at least {MIN_SIDE} x {MIN_SIDE} pixels")
    require_within_limits(height, width, name)
    return image


def readable(image: NDArray[Any]) -> NDArray[Any]:
    if image.dtype in _KINDS:
        return image
    if image.dtype == bool:
        return image.view(np.uint8)
    # Half or extended precision, or the other byte order.
    converted = np.empty_like(image, np.float32 if np.can_cast(image.dtype, np.float32) else np.float64)
    for top, bottom in row_slices(0, len(image), 4 * image[0].size):
        converted[top:bottom] = image[top:bottom]
    return converted


def require_within_limits(height: int, width: int, name: str) -> None:
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise ValueError(f"{name} is {height} x {width}; the limits are {MAX_SIDE:,} a side and {MAX_PIXELS:,} pixels")


def read_only_bytes(array: NDArray[Any]) -> tuple[Bytes, int]:
    """The memory that an array spans, and where in it the first element lies."""
    if array.flags.c_contiguous:
        memory, start = array.reshape(-1).view(np.uint8), 0
    else:
        reaches = [stride * (size - 1) for stride, size in zip(array.strides, array.shape, strict=True)]
        start, size = -sum(reach for reach in reaches if reach < 0), sum(map(abs, reaches)) + array.itemsize
        lowest = array[tuple(slice(-1, None) if reach < 0 else slice(1) for reach in reaches)]
        memory = as_strided(lowest.reshape(1).view(np.uint8), (size,), (1,))
    memory.setflags(write=False)
    return memory, start


def as_pixels(image: NDArray[Any], offset: float = 0.0, scale: float = 1.0) -> Pixels:
    """The first channel; any others lie in the same memory."""
    memory, start = read_only_bytes(image)
    (row_stride, column_stride), (height, width) = image.strides[:2], image.shape[:2]
    return Pixels(memory, _KINDS[image.dtype], start, row_stride, column_stride, height, width, offset, scale)


def as_picture(image: NDArray[Any], offset: float = 0.0, scale: float = 1.0) -> Picture:
    channels, stride = (image.shape[2], image.strides[2]) if image.ndim == 3 else (1, image.itemsize)
    return Picture(as_pixels(image, offset, scale), channels, stride)


def is_column_major(image: NDArray[Any]) -> bool:
    """Kernels read along rows, so for such an image they run several times faster on its transpose."""
    return abs(image.strides[1]) > abs(image.strides[0]) > 0


def row_slices(first: int, end: int, work_per_row: float) -> Iterator[tuple[int, int]]:
    """Split rows into runs short enough that Ctrl-C is answered promptly."""
    step = max(1, int(WORK_PER_CALL / work_per_row))
    for top in range(first, end, step):
        yield top, min(top + step, end)


def extremes(image: NDArray[Any]) -> tuple[float, float]:
    """The exact smallest and largest values; both are NaN if any is."""
    low, high = math.inf, -math.inf
    # NumPy is ten times slower on BGR seen as RGB, and on slices across the order in memory.
    image = image[..., :: -1 if image.strides[-1] < 0 else 1]
    image = image.swapaxes(0, 1) if is_column_major(image) else image
    for top, bottom in row_slices(0, len(image), image[0].size * WORK_PER_CALL / _CACHED_VALUES):
        rows = image[top:bottom].ravel() if image.flags.c_contiguous else image[top:bottom]  # or NumPy takes a buffer
        low, high = min(float(rows.min()), low), max(float(rows.max()), high)
        if math.isnan(low):
            break
    return low, high


def value_range(image: NDArray[Any], name: str, corner: tuple[int, int] = (0, 0)) -> tuple[float, float]:
    """The `extremes`, or an error that names the first pixel that is not finite."""
    low, high = extremes(image)
    if not (math.isfinite(low) and math.isfinite(high)):
        require_finite(image, name, corner)
    return low, high


def require_finite_image(image: NDArray[Any], name: str) -> None:
    """In one pass, unless there is a fault."""
    for top, bottom in row_slices(0, len(image) * (image.dtype.kind == "f"), image[0].size):
        if not np.isfinite(np.einsum(image[top:bottom], range(image.ndim), ())):
            value_span(image, name)
            return


def value_span(image: NDArray[Any], name: str, corner: tuple[int, int] = (0, 0)) -> float:
    """The largest value less the smallest, or an error if kernels could not subtract them."""
    low, high = value_range(image, name, corner)
    if high - low > float(np.finfo(np.result_type(image.dtype, np.float32)).max):
        raise ValueError(f"{name} spans {low:g} to {high:g}, which overflows; replace its no-data values")
    return high - low


def unit_scale(image: NDArray[Any], span: float) -> float:
    """The scale for `as_pixels` that brings `span` to 1, or as near as a finite one can."""
    return 1 / max(span, float(np.finfo(np.result_type(image.dtype, np.float32)).tiny))


def aligned_singles(size: int) -> Singles:
    """Uninitialised float32 that starts on a cache line; vectors that straddle two cost double."""
    block = np.empty(size + 16, np.float32)
    skip = -block.ctypes.data % 64 // 4
    return block[skip : skip + size]
