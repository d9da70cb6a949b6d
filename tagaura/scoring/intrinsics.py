"""The LLVM code that replaces the functions of `simd`, and `jit.prefetch`, in compiled code."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tagaura.scoring import jit, simd
from tagaura.scoring.simd import WIDTH, select_maximum

#: The numba intrinsic that compiled code calls in place of each Python function.
INTRINSICS: dict[Callable[..., Any], Any] = {}

_LLVM_VECTOR, _LLVM_WORD = ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(WIDTH)
_LLVM_INT_VECTOR = ir.VectorType(ir.IntType(32), WIDTH)
_LLVM_SHORTS, _LLVM_BYTES = (
    ir.VectorType(ir.IntType(16), WIDTH),
    ir.VectorType(ir.IntType(8), WIDTH),
)


class _FloatVectorType(types.Type):  # type: ignore[misc]
    """The numba type of a `FloatVector`."""


@register_model(_FloatVectorType)
class _FloatVectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


_FLOAT_VECTOR = _FloatVectorType("FloatVector")


def _emit_broadcast(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    """Emit code that repeats a scalar `value` in every lane. A vector is returned unchanged."""
    if numba_type == _FLOAT_VECTOR:
        return value
    return _emit_splat(builder, context.cast(builder, value, numba_type, types.float32))


def _emit_splat(builder: Any, scalar: Any) -> Any:
    """Emit the vector that has the LLVM value `scalar` in every lane."""
    zeros = ir.VectorType(scalar.type, WIDTH)(None)
    vector = builder.insert_element(zeros, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _LLVM_INT_VECTOR(None))


def _emit_prefetch(builder: Any, address: Any) -> None:
    pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
    function_type = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
    # The flags select a read, the highest temporal locality, and the data cache.
    builder.call(function, [builder.bitcast(address, pointer), int32(0), int32(3), int32(1)])


def _register_binary_operation(
    function: Any, result_type: Any, emit: Callable[[Any, Any, Any], Any]
) -> None:
    """Compile `function(vector, vector or scalar)` to the code of `emit(builder, left, right)`."""
    type_callable(function)(lambda _: lambda a, b: result_type if a == _FLOAT_VECTOR else None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, values[0], _emit_broadcast(context, builder, values[1], signature.args[1])
        )

    for right_type in (_FloatVectorType, types.Number):
        lower_builtin(function, _FloatVectorType, right_type)(generate)


def _make_arithmetic_emitter(instruction: str) -> Callable[[Any, Any, Any], Any]:
    """Return an emitter of the LLVM `instruction` that allows fused multiply-add."""
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _make_comparison_emitter(symbol: str) -> Callable[[Any, Any, Any], Any]:
    """Return an emitter of the comparison `symbol`, packed into a word. NaN compares false."""
    return lambda builder, a, b: builder.bitcast(builder.fcmp_ordered(symbol, a, b), _LLVM_WORD)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _register_binary_operation(_operator, _FLOAT_VECTOR, _make_arithmetic_emitter(_instruction))
_register_binary_operation(operator.gt, types.uint64, _make_comparison_emitter(">"))
_register_binary_operation(operator.lt, types.uint64, _make_comparison_emitter("<"))
_register_binary_operation(
    select_maximum,
    _FLOAT_VECTOR,
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
)
type_callable(abs)(lambda _: lambda a: a if a == _FLOAT_VECTOR else None)


@lower_builtin(abs, _FloatVectorType)  # type: ignore[untyped-decorator]
def _emit_absolute(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit `abs(vector)`, by clearing each lane's sign bit."""
    bits = builder.bitcast(values[0], _LLVM_INT_VECTOR)
    return builder.bitcast(builder.and_(bits, _LLVM_INT_VECTOR([2**31 - 1] * WIDTH)), _LLVM_VECTOR)


def _implement(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that adds the intrinsic of `function` to `INTRINSICS`.

    The decorated definition returns the numba signature and the LLVM code generator.
    """
    return lambda definition: INTRINSICS.setdefault(function, intrinsic(definition))


@_implement(simd.load)
def _build_load_intrinsic(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        vector_type = ir.VectorType(context.get_data_type(array.dtype), WIDTH)
        address = builder.gep(source.data, [values[1]])
        remaining = builder.sub(source.nitems, values[1])
        result = cgutils.alloca_once(builder, vector_type)
        is_in_range = builder.icmp_signed(">=", remaining, remaining.type(WIDTH))
        with builder.if_else(is_in_range, likely=True) as (full_load, partial_load):
            with full_load:
                pointer = builder.bitcast(address, vector_type.as_pointer())
                builder.store(builder.load(pointer, align=1), result)
            with partial_load:
                padded = cgutils.alloca_once_value(builder, vector_type(None))
                cgutils.memcpy(builder, builder.bitcast(padded, address.type), address, remaining)
                builder.store(builder.load(padded), result)
        vector = builder.load(result)
        return vector if array.dtype == types.float32 else builder.uitofp(vector, _LLVM_VECTOR)

    return (_FLOAT_VECTOR(array, types.int64), generate) if array.layout == "C" else None


@_implement(simd.sum_columns)
def _build_sum_columns_intrinsic(
    _: Any, array: Any, starts: Any, multipliers: Any, offset: Any, prefetch_distance: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, start_array, multiplier_array = (
            context.make_array(array_type)(context, builder, value)
            for array_type, value in zip(signature.args[:3], values, strict=False)
        )
        total, count = cgutils.alloca_once_value(builder, _LLVM_SHORTS(None)), start_array.nitems
        first_item = builder.gep(source.data, [values[3]])
        with cgutils.for_range(builder, count) as loop:
            start, multiplier = (
                builder.load(builder.gep(items.data, [loop.index]))
                for items in (start_array, multiplier_array)
            )
            address = builder.gep(first_item, [start])
            _emit_prefetch(builder, builder.gep(address, [values[4]]))
            levels = builder.load(builder.bitcast(address, _LLVM_BYTES.as_pointer()), align=1)
            levels = builder.shl(builder.zext(levels, _LLVM_SHORTS), _LLVM_SHORTS([8] * WIDTH))
            # LLVM compiles the high half of a 16-bit product to one instruction.
            factors = (levels, _emit_splat(builder, multiplier))
            product = builder.mul(*(builder.zext(factor, _LLVM_INT_VECTOR) for factor in factors))
            product = builder.lshr(product, _LLVM_INT_VECTOR([16] * WIDTH))
            product = builder.trunc(product, _LLVM_SHORTS)
            builder.store(builder.add(builder.load(total), product), total)
        sums, zeros = builder.load(total), _LLVM_SHORTS(None)
        margins = _emit_splat(builder, builder.trunc(count, _LLVM_SHORTS.element))
        margins = builder.select(builder.icmp_unsigned("==", sums, zeros), zeros, margins)
        return builder.uitofp(builder.add(sums, margins), _LLVM_VECTOR)

    return _FLOAT_VECTOR(array, starts, multipliers, types.int64, types.int64), generate


@_implement(simd.store)
def _build_store_intrinsic(_: Any, array: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = context.make_array(array)(context, builder, values[0])
        address = builder.gep(target.data, [values[1]])
        vector = _emit_broadcast(context, builder, values[2], value)
        builder.store(vector, builder.bitcast(address, _LLVM_VECTOR.as_pointer()), align=1)

    return types.void(array, types.int64, value), generate


@_implement(simd.mask_elements)
def _build_mask_elements_intrinsic(_: Any, bits: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _emit_broadcast(context, builder, values[1], value)
        flags = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(flags, vector, _LLVM_VECTOR(None))

    return _FLOAT_VECTOR(types.uint64, value), generate


@_implement(simd.count_set_bits)
def _build_count_set_bits_intrinsic(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@_implement(jit.prefetch)
def _build_prefetch_intrinsic(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        _emit_prefetch(builder, builder.gep(data, [arguments[1]]))

    return types.void(array, types.int64), generate
