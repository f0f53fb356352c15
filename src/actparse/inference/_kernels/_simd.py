"""A Numba value of `WIDTH` floats that lives in vector registers.

Numba does not vectorise a maximum unless told that there are no infinities, nor `exp` at all.
With this type the kernels say what they mean, and LLVM splits it to fit the processor.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from actparse.jit import inlined, intrinsic

WIDTH = 32
# Anything smaller counts as 0, so that no product of two values is a slow denormal.
LOG_FLUSH = -345.0

Lanes = Any
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_Operation = Callable[[Any, Any, Any], Any]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _spread(builder: Any, value: Any) -> Any:
    """`value` itself, or a scalar in every lane."""
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return _pick(builder, first, [0] * WIDTH)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + WIDTH]` of a contiguous float64 array."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), typ=_VECTOR, align=8)

    return _LANES(array, types.int64), generate


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` of a contiguous float64 array, in every lane."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return _spread(builder, builder.load(builder.gep(data, [args[1]])))

    return _LANES(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index : index + WIDTH] = value`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        place = _address(context, builder, array, args[0], args[1])
        builder.store(_spread(builder, args[2]), place, align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, value), generate


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _LANES(types.float64), lambda _, builder, __, args: _spread(builder, args[0])


def _lanewise(operation: _Operation) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
            return operation(builder, _spread(builder, args[0]), _spread(builder, args[1]))

        return _LANES(left, right), generate

    return apply


def _across_lanes(operation: _Operation) -> Any:
    @intrinsic
    def reduce(_: Any, lanes: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
            vector, half = args[0], WIDTH // 2
            while half:
                low, high = range(half), range(half, 2 * half)
                vector = operation(
                    builder, _pick(builder, vector, low), _pick(builder, vector, high)
                )
                half //= 2
            return builder.extract_element(vector, ir.IntType(32)(0))

        return types.float64(lanes), generate

    return reduce


def _overload(symbol: Any, operation: _Operation) -> None:
    apply = _lanewise(operation)

    @overload(symbol, jit_options={"forceinline": True, "fastmath": {"contract"}})
    def choose(left, right):  # type: ignore[no-untyped-def]  # must match the lambda exactly
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None


def _choosing(comparison: str) -> _Operation:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _times_power_of_two(builder: Any, value: Any, exponent: Any) -> Any:
    # Adding this leaves the biased exponent in the lowest bits.
    biased = builder.fadd(exponent, ir.Constant(_VECTOR, [2.0**52 + 1023] * WIDTH))
    bits = builder.shl(builder.bitcast(biased, _INTEGERS), ir.Constant(_INTEGERS, [52] * WIDTH))
    return builder.fmul(value, builder.bitcast(bits, _VECTOR))


def _floor_of_sum(builder: Any, left: Any, right: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    floor = cgutils.get_or_insert_function(builder.module, signature, f"llvm.floor.v{WIDTH}f64")
    return builder.call(floor, [builder.fadd(left, right)])


def _unless_flushed(builder: Any, value: Any, log: Any) -> Any:
    kept = builder.fcmp_ordered(">", log, ir.Constant(_VECTOR, [LOG_FLUSH] * WIDTH))
    return builder.select(kept, value, ir.Constant(_VECTOR, None))


def _exponent_of_product(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fmul(left, right), _INTEGERS)
    # The biased exponent becomes the lowest bits of 2**52.
    bits = builder.lshr(bits, ir.Constant(_INTEGERS, [52] * WIDTH))
    bits = builder.or_(bits, ir.Constant(_INTEGERS, [(1023 + 52) << 52] * WIDTH))
    biased = builder.bitcast(bits, _VECTOR)
    return builder.fsub(biased, ir.Constant(_VECTOR, [2.0**52 + 1023] * WIDTH))


_overload(operator.add, ir.IRBuilder.fadd)
_overload(operator.sub, ir.IRBuilder.fsub)
_overload(operator.mul, ir.IRBuilder.fmul)
_overload(operator.truediv, ir.IRBuilder.fdiv)
larger = _lanewise(_choosing(">"))
largest = _across_lanes(_choosing(">"))
smallest = _across_lanes(_choosing("<"))
total = _across_lanes(ir.IRBuilder.fadd)
_scaled = _lanewise(_times_power_of_two)
_floor_sum = _lanewise(_floor_of_sum)
_flushed = _lanewise(_unless_flushed)
_exponent = _lanewise(_exponent_of_product)

_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ARTANH = tuple(2 / power for power in range(19, 0, -2))
_LOG_2, _ROOT_2 = math.log(2), math.sqrt(2)


@inlined
def exp(logs: Lanes) -> Lanes:
    """For logs up to 700. The relative error is 3e-16 near 0, and grows to 3e-14 at the flush."""
    bounded = larger(logs, LOG_FLUSH)
    doublings = _floor_sum(bounded * (1 / _LOG_2), 0.5)
    rest = bounded - doublings * _LOG_2
    series = filled(0.0)
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return _flushed(_scaled(series, doublings), logs)


@inlined
def log(values: Lanes) -> Lanes:
    """For values from 1e-300 to 1e300, to the last digit or two. Others give anything."""
    doublings = _exponent(values, _ROOT_2)
    near_one = _scaled(values, 0.0 - doublings)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square, series = ratio * ratio, filled(0.0)
    for coefficient in _ARTANH:
        series = series * square + coefficient
    return series * ratio + doublings * _LOG_2


@inlined
def exp_all(values: Any, count: int, shift: float) -> None:
    """Turn the first `count` into `exp(value - shift)`, and with them the rest of their lanes."""
    for at in range(0, count, WIDTH):
        store(values, at, exp(load(values, at) - shift))


@inlined
def log_all(values: Any, count: int, out: Any) -> None:
    """The logs of the first `count` values, and of the rest of their lanes."""
    for at in range(0, count, WIDTH):
        store(out, at, log(load(values, at)))
