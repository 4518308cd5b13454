"""Carve arrays out of preallocated buffers. Numba's `reshape` and `view` do the same, but compile slowly."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from fastsnake.kernels.vector import Lowering, operation, pointer


@operation
def carve(_: Any, buffer: Any, start: Any, dtype: Any, shape: Any) -> Lowering:
    """A contiguous array of any dtype that shares the memory of a flat `buffer` from element `start`."""
    result = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(result.dtype)
        item_size = context.get_constant(types.intp, context.get_abi_sizeof(element))
        sizes, strides = cgutils.unpack_tuple(builder, values[3]), [item_size]
        for size in reversed(sizes):
            strides.insert(0, builder.mul(strides[0], size))
        spanned = builder.udiv(strides[0], item_size.type(buffer.dtype.bitwidth // 8))
        data = pointer(context, builder, buffer, values[0], values[1], spanned, element)
        array = context.make_array(result)(context, builder)
        populate_array(array, data=data, shape=sizes, strides=strides[1:], itemsize=item_size, meminfo=None)
        return array._getvalue()

    return result(buffer, types.intp, dtype, types.UniTuple(types.intp, len(shape))), generate


@operation
def bytes_at(_: Any, address: Any, size: Any, is_read_only: Any) -> Lowering:
    """Memory that a caller from C owns, as a flat array. `is_read_only` is a constant."""
    result = types.Array(types.uint8, 1, "C", readonly=is_read_only.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, one = context.make_array(result)(context, builder), context.get_constant(types.intp, 1)
        data = builder.inttoptr(values[0], cgutils.voidptr_t)
        populate_array(array, data=data, shape=[values[1]], strides=[one], itemsize=one, meminfo=None)
        return array._getvalue()

    return result(types.intp, types.intp, is_read_only), generate
