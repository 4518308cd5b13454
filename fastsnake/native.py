"""`refine` for your own Numba code, and for C. Importing this module loads its machine code, or compiles it."""

import math
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import MAX_PIXELS, MAX_SIDE, MIN_SIDE, real_number, whole_number
from fastsnake.forces import FORCES
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Bytes, Floats, c_function
from fastsnake.kernels.pixels import DTYPES, Picture, Pixels
from fastsnake.kernels.snake import foreign, outset, patches
from fastsnake.kernels.snake.foreign import BAD_ARGUMENT, BAD_PIXEL, BAD_START, SMALL_OUTPUT, SMALL_WORKSPACE
from fastsnake.kernels.snake.outcome import COLLAPSED, CONVERGED, DIVERGED, ITERATION_LIMIT, NO_OBJECT
from fastsnake.kernels.vector import Lowering, operation
from fastsnake.kernels.views import bytes_at, carve
from fastsnake.methods import Gaussian

__all__ = [
    "BAD_ARGUMENT",
    "BAD_PIXEL",
    "BAD_START",
    "COLLAPSED",
    "CONVERGED",
    "DIVERGED",
    "DTYPES",
    "ITERATION_LIMIT",
    "NO_OBJECT",
    "SMALL_OUTPUT",
    "SMALL_WORKSPACE",
    "c_refine",
    "refine",
    "workspace",
]

_STEPPING, _EDGE, _REGION = Gaussian()._stepping, float(FORCES["auto"].edge), float(FORCES["auto"].region)
_ITEM_SIZES = tuple(dtype.itemsize for dtype in DTYPES)
_SYMBOL = "fastsnake_refine"


def workspace(shape: tuple[int, ...], perimeter: float | None = None) -> Bytes:
    """Memory for one call at a time, on images up to `shape`, and curves up to `perimeter` pixels long.

    By default that is the image's own perimeter.
    """
    if np.ndim(shape) != 1 or len(shape) not in (2, 3):
        raise TypeError("shape must be an image's shape: (rows, columns) or (rows, columns, channels)")
    height, width = (whole_number(side, "each side of shape", MIN_SIDE, MAX_SIDE) for side in shape[:2])
    depth = 1 + (whole_number(shape[2], "the channels of shape", 1, 4) if len(shape) > 2 else 1)
    length = 2 * (height + width) if perimeter is None else real_number(perimeter, "perimeter", 1, MAX_POINTS)
    places = (height // patches.LEAST_PITCH + 3) * (width // patches.LEAST_PITCH + 3)
    return np.zeros(16 * places + depth * (400_000 + int(2000 * length)), np.uint8)


def _refine(
    block: int,
    block_bytes: int,
    pixels: int,
    dtype: int,
    height: int,
    width: int,
    channels: int,
    row_stride: int,
    column_stride: int,
    channel_stride: int,
    start: int,
    count: int,
    closed: int,
    sigma: float,
    reach: float,
    max_iterations: int,
    out: int,
    capacity: int,
    made: int,
) -> int:
    is_sound = (
        block != 0 and pixels != 0 and start != 0 and out != 0 and made != 0 and min(capacity, max_iterations) > 0
    )
    is_sound &= 0 <= dtype < len(_ITEM_SIZES) and 1 <= channels <= 4 and (3 if closed else 2) <= count <= MAX_POINTS
    is_sound &= MIN_SIDE <= min(height, width) <= max(height, width) <= MAX_SIDE and height * width <= MAX_PIXELS
    if not is_sound or sigma > 1000 or reach > MAX_SIDE:
        return BAD_ARGUMENT
    below = above = 0
    for span in (height - 1) * row_stride, (width - 1) * column_stride, (channels - 1) * channel_stride:
        below, above = below + max(-span, 0), above + max(span, 0)
    memory = bytes_at(pixels - below, below + above + _ITEM_SIZES[dtype], True)
    source = Pixels(memory, dtype, below, row_stride, column_stride, height, width, 0.0, 1.0)
    choices = outset.Choices(
        closed=closed != 0,
        limit=max_iterations,
        stepping=_STEPPING,
        weights=(_EDGE, 0.0, 0.0),
        region=_REGION,
        is_field=False,
        balloon=0.0,
        has_alpha=False,
        sigma=sigma if sigma >= 0 else math.nan,
        reach=reach if reach >= 0 else math.nan,
        anchor=math.nan,
        spacing=math.nan,
        tolerance=math.nan,
        gamma=math.nan,
    )
    skip = -block % 64
    status, written = foreign.refine(
        bytes_at(block + skip, max(block_bytes - skip, 0), False),
        Picture(source, channels, channel_stride),
        choices,
        carve(bytes_at(start, 16 * count, False), 0, np.float64, (count, 2)),
        carve(bytes_at(out, 16 * capacity, False), 0, np.float64, (capacity, 2)),
    )
    carve(bytes_at(made, 8, False), 0, np.int64, (1,))[0] = written
    return status


# Addresses are passed as integers, which every 64-bit calling convention treats as it does pointers.
_SIGNATURE = numba.int64(*[numba.int64] * 13, numba.float64, numba.float64, *[numba.int64] * 4)
c_refine = c_function(_SIGNATURE, _refine, foreign)
"""Has an `address` to hand to C, and a `ctypes` wrapper."""

# Called by name, it is not compiled again into each caller, and callers can be cached.
llvmlite.binding.add_symbol(_SYMBOL, c_refine.address)
_by_name = numba.types.ExternalFunction(_SYMBOL, _SIGNATURE)


@operation
def _describe(_: Any, image: Any, start: Any, out: Any, block: Any) -> Lowering:
    """The index of the image's dtype, once the types of all four arrays are found fit."""
    if not (isinstance(image, numba.types.Array) and image.ndim in (2, 3)):
        raise numba.TypingError(f"image must be an array of two or three dimensions, not {image}")
    dtype = np.dtype("u1" if image.dtype == numba.bool_ else str(image.dtype))
    if dtype not in DTYPES:
        raise numba.TypingError(f"image must hold integers, float32 or float64, not {dtype}")
    points = numba.float64[:, ::1]
    if start not in (points, points.copy(readonly=True)) or out != points:
        raise numba.TypingError(f"start and out must be C-contiguous (n, 2) float64 arrays, not {start} and {out}")
    if block != numba.uint8[::1]:
        raise numba.TypingError(f"workspace must come from fastsnake.native.workspace, not be {block}")
    return numba.intp(image, start, out, block), lambda context, *_: context.get_constant(
        numba.intp, DTYPES.index(dtype)
    )


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def refine(
    image: NDArray[Any],
    start: Floats,
    out: Floats,
    workspace: Bytes,
    closed: bool = True,
    sigma: float = -1.0,
    reach: float = -1.0,
    max_iterations: int = 10_000,
) -> tuple[int, int]:
    """`fastsnake.refine` with its default method and force. It allocates nothing and raises nothing.

    Returns a status, which is negative for an error, and the number of points in `out`. A negative `sigma` or `reach`
    follows from the start's size.
    """
    dtype = _describe(image, start, out, workspace)
    if start.shape[1] != 2 or out.shape[1] != 2 or workspace.size < 8:
        return BAD_ARGUMENT, 0
    block, made = workspace.ctypes.data, carve(workspace, 0, np.int64, (1,))
    made[0] = 0
    status = _by_name(
        block + 8,
        workspace.size - 8,
        image.ctypes.data,
        dtype,
        image.shape[0],
        image.shape[1],
        image.shape[-1] if image.ndim == 3 else 1,
        image.strides[0],
        image.strides[1],
        image.strides[-1],
        start.ctypes.data,
        len(start),
        closed,
        sigma,
        reach,
        max_iterations,
        out.ctypes.data,
        len(out),
        block,
    )
    return status, made[0]
