"""Explicit float32 vectors for kernels.

Numba leaves short fixed-width loops scalar. These operations emit portable LLVM vector code, which
the back end maps to whatever the CPU has: SSE, AVX2, AVX-512 or NEON. `+ - * /` work between
vectors, and between a vector and a scalar. Lane counts must be compile-time constants.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
# Four registers' worth: enough independent chains to hide the latency of a multiply-add.
WIDE = 32

Vector = Any  # exists only in compiled code
Lowering = tuple[Any, Callable[..., Any]]

_SINGLE, _INT = ir.FloatType(), ir.IntType(32)
_FUSE = ("contract",)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: VectorType) -> None:
        super().__init__(manager, vector_type, ir.VectorType(_SINGLE, vector_type.lanes))


def operation(definition: Callable[..., Lowering]) -> Callable[..., Any]:
    """Turn a function that returns (signature, code generator) into something kernels can call."""
    compiled: Callable[..., Any] = intrinsic(prefer_literal=True)(definition)
    return compiled


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    seed = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined), scalar, _INT(0))
    return _shuffle(builder, seed, [0] * lanes)


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        value
        if isinstance(kind, VectorType)
        else broadcast(builder, context.cast(builder, value, kind, types.float32), signature.return_type.lanes)
        for kind, value in zip(signature.args, values, strict=True)
    ]


def pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, count: Any, pointee: Any) -> Any:
    """Address of `count` elements of a flat array, checked when Numba's bounds checking is on."""
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        end = builder.add(index, index.type(count) if isinstance(count, int) else count)
        for position in index, builder.sub(end, index.type(1)):
            cgutils.do_boundscheck(context, builder, position, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), pointee.as_pointer())


def _require_flat_singles(array: Any) -> None:
    if (array.dtype, array.ndim, array.layout) != (types.float32, 1, "C"):
        raise TypeError(f"vectors live in flat, contiguous float32 arrays, not {array}")


@operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Lowering:
    """`array[index : index + lanes]`"""
    _require_flat_singles(array)
    result = VectorType(lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = pointer(context, builder, array, values[0], values[1], result.lanes, context.get_value_type(result))
        return builder.load(address, align=4)

    return result(array, types.intp, lanes), generate


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Lowering:
    """`array[index : index + lanes] = vector`"""
    _require_flat_singles(array)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = pointer(context, builder, array, values[0], values[1], vector.lanes, values[2].type)
        builder.store(values[2], address, align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), generate


@operation
def splat(_: Any, value: Any, lanes: Any) -> Lowering:
    """`value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(builder, values[0], lanes.literal_value)

    return VectorType(lanes.literal_value)(types.float32, lanes), generate


@operation
def ramp(_: Any, lanes: Any) -> Lowering:
    """0, 1, 2, ..."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(ir.VectorType(_SINGLE, lanes.literal_value), list(map(float, range(lanes.literal_value))))

    return VectorType(lanes.literal_value)(lanes), generate


@operation
def even_lanes(_: Any, vector: Any) -> Lowering:
    """`vector[::2]`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], list(range(0, vector.lanes, 2)))

    return VectorType(vector.lanes // 2)(vector), generate


@operation
def shift(_: Any, vector: Any, by: Any) -> Lowering:
    """Lane i moves to i + `by`, a constant; zeros come in."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sources = [lane - by.literal_value for lane in range(vector.lanes)]
        lanes = [lane if 0 <= lane < vector.lanes else vector.lanes for lane in sources]
        return builder.shuffle_vector(values[0], values[0].type(None), ir.VectorType(_INT, vector.lanes)(lanes))

    return vector(vector, by), generate


@operation
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Lowering:
    """`np.where(left < right, then, otherwise)`; all but `left` may be scalars."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, *choices = _as_vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", first, second), *choices)

    return left(left, right, then, otherwise), generate


@operation
def exp2(_: Any, vector: Any) -> Lowering:
    """2 ** vector to 5e-6 relative error for lanes within ±126; other lanes hold garbage."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, integers = values[0].type, ir.VectorType(_INT, vector.lanes)
        # Adding 1.5 * 2**23 rounds to an integer, which lands in the low bits of the mantissa.
        rounder = floats(1.5 * 2**23)
        whole = builder.fadd(values[0], rounder)
        fraction = builder.fsub(values[0], builder.fsub(whole, rounder))
        fit = np.polynomial.Chebyshev.interpolate(np.exp2, 4, (-0.5, 0.5)).convert(kind=np.polynomial.Polynomial)
        power, *lower = (floats(float(np.float32(term))) for term in fit.coef[::-1])
        for term in lower:
            power = builder.fadd(builder.fmul(power, fraction, flags=_FUSE), term, flags=_FUSE)
        exponent = builder.shl(builder.bitcast(whole, integers), integers(23))
        return builder.bitcast(builder.add(builder.bitcast(power, integers), exponent), floats)

    return vector(vector), generate


@operation
def root(_: Any, vector: Any) -> Lowering:
    """`np.sqrt(vector)`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{vector.lanes}f32"), values
        )

    return vector(vector), generate


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def reduce_lanes(_: Any, vector: Any) -> Lowering:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            rest = values[0]
            while (half := rest.type.count // 2) > 0:
                halves = (_shuffle(builder, rest, list(range(first, first + half))) for first in (0, half))
                rest = combine(builder, *halves)
            return builder.extract_element(rest, _INT(0))

        return types.float32(vector), generate

    return operation(reduce_lanes)


lane_sum = _reduction(lambda builder, left, right: builder.fadd(left, right))
lane_max = _reduction(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))


def _define_arithmetic(function: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        vectors = {kind for kind in (left, right) if isinstance(kind, VectorType)}
        return vectors.pop() if len(vectors) == 1 else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, values), flags=_FUSE)

    type_callable(function)(lambda _: result_type)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operands)(generate)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.iadd, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
