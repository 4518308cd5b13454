"""Read pixels of any numeric dtype and stride in place, as float32 vectors.

The dtype is a run-time value, so no image makes a kernel compile again and none is copied.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastsnake.kernels.compiler import Bytes, Singles, helper, kernel, signed
from fastsnake.kernels.vector import LANES, Lowering, broadcast, operation, pointer
from fastsnake.kernels.views import carve

DTYPES = tuple(map(np.dtype, ("f4", "f8", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8")))
FLOAT32 = 0


class Pixels(NamedTuple):
    """One channel of an image. A pixel reads as (stored value - offset) * scale."""

    memory: Bytes  # read-only
    kind: int  # index into DTYPES
    start: int  # this and the strides are in bytes
    row_stride: int
    column_stride: int
    height: int
    width: int
    offset: float
    scale: float


class Picture(NamedTuple):
    """All channels of an image. `source` is the first."""

    source: Pixels
    channels: int
    channel_stride: int


def _fields(builder: Any, pixels: Any) -> dict[str, Any]:
    return {name: builder.extract_value(pixels, index) for index, name in enumerate(Pixels._fields)}


def _to_singles(builder: Any, dtype: np.dtype[Any], stored: Any, offset: Any, scale: Any) -> Any:
    singles, doubles = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.DoubleType(), LANES)
    # The offset comes off before rounding to float32, or a large one would swallow the contrast.
    exact = singles if np.can_cast(dtype, np.float32) else doubles
    if dtype.kind != "f":
        stored = (builder.uitofp if dtype.kind == "u" else builder.sitofp)(stored, exact)
    if exact is singles:
        offset, scale = builder.fptrunc(offset, ir.FloatType()), builder.fptrunc(scale, ir.FloatType())
    value = builder.fmul(builder.fsub(stored, broadcast(builder, offset, LANES)), broadcast(builder, scale, LANES))
    return value if exact is singles else builder.fptrunc(value, singles)


@operation
def _decode(_: Any, pixels: Any, position: Any, step: Any, vectors: Any, lanes: Any, out: Any) -> Lowering:
    """The body of `read_vectors`: one tight loop for each dtype, packed or strided."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Every caller optimises this code again; left to unroll and inline, it adds seconds to the first run.
        builder.function.attributes.add("noinline")
        builder.function.attributes.add("optsize")
        field = _fields(builder, values[0])
        _, position, step, vectors, lanes, target = values
        stride, index = field["column_stride"], position.type

        def read(byte: Any, size: int, pointee: Any) -> Any:
            return builder.load(pointer(context, builder, pixels[0], field["memory"], byte, size, pointee), align=1)

        def read_packed(first: Any, size: int, vector: Any) -> Any:
            return read(first, LANES * size, vector)

        def read_strided(first: Any, size: int, vector: Any) -> Any:
            stored, last_lane = vector(ir.Undefined), builder.sub(lanes, index(1))
            for lane in map(index, range(LANES)):
                column = builder.select(builder.icmp_signed("<", lane, last_lane), lane, last_lane)
                pixel = read(builder.add(first, builder.mul(column, stride)), size, vector.element)
                stored = builder.insert_element(stored, pixel, lane)
            return stored

        for kind, dtype in enumerate(DTYPES):
            vector = ir.VectorType(context.get_data_type(getattr(types, dtype.name)), LANES)
            whole = builder.icmp_signed(">=", lanes, index(LANES))
            packed = builder.and_(whole, builder.icmp_signed("==", stride, index(dtype.itemsize)))
            with (
                builder.if_then(builder.icmp_signed("==", field["kind"], index(kind))),
                builder.if_else(packed) as cases,
            ):
                for case, reader in zip(cases, (read_packed, read_strided), strict=True):
                    with case, cgutils.for_range(builder, vectors) as loop:
                        stored = reader(builder.add(position, builder.mul(loop.index, step)), dtype.itemsize, vector)
                        value = _to_singles(builder, dtype, stored, field["offset"], field["scale"])
                        element = builder.mul(loop.index, index(LANES))
                        builder.store(
                            value, pointer(context, builder, out, target, element, LANES, value.type), align=4
                        )
        return context.get_dummy_value()

    return types.none(pixels, *[types.intp] * 4, out), generate


@operation
def read_pixel(_: Any, pixels: Any, byte: Any) -> Lowering:
    """The pixel that lies `byte` bytes after the first, as float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        field = _fields(builder, values[0])
        position, result = builder.add(field["start"], values[1]), cgutils.alloca_once(builder, ir.DoubleType())
        done = builder.append_basic_block()
        switch = builder.switch(field["kind"], done)
        for kind, dtype in enumerate(DTYPES):
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(kind, builder.block)
            stored = getattr(types, dtype.name)
            element = context.get_data_type(stored)
            address = pointer(context, builder, pixels[0], field["memory"], position, dtype.itemsize, element)
            builder.store(context.cast(builder, builder.load(address, align=1), stored, types.float64), result)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.fmul(builder.fsub(builder.load(result), field["offset"]), field["scale"])

    return types.float64(pixels, types.intp), generate


@kernel
def read_vectors(pixels: Pixels, row: int, column: int, step: int, vectors: int, out: Singles) -> None:
    """Fill `out` with vectors of LANES pixels: the first from (row, column), each next `step` bytes on.

    If the image ends less than LANES from `column`, each vector repeats its last pixel.
    """
    position = pixels.start + row * pixels.row_stride + column * pixels.column_stride
    _decode(pixels, position, step, vectors, pixels.width - column, out)


@helper
def read_row(pixels: Pixels, row: int, out: Singles, start: int) -> None:
    """Write a row to `out[start:]`, repeating its last pixel up to a multiple of LANES."""
    column = signed(0)
    while column < pixels.width:
        vectors = max((pixels.width - column) // LANES, 1)
        target = carve(out, start + column, np.float32, (vectors * LANES,))
        read_vectors(pixels, row, column, LANES * pixels.column_stride, vectors, target)
        column += vectors * LANES
