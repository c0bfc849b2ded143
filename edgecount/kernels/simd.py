"""Vectors of 16 numbers for kernels. They are plain LLVM, so they compile for any processor.

A mask is an integer with one bit per lane. Offsets count elements of a C-ordered array as if it
were flat, and nothing checks them.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

VECTOR_LANES = 16
ALL_LANES = (1 << VECTOR_LANES) - 1

intrinsic = cast(Callable[[Callable[..., Any]], Callable[..., Any]], extending.intrinsic)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


def _vector_model(manager: Any, vector: Vector) -> Any:
    element = manager.lookup(vector.element).get_value_type()
    return extending.models.PrimitiveModel(manager, vector, ir.VectorType(element, VECTOR_LANES))


extending.register_model(Vector)(_vector_model)


def address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def read(builder: Any, pointer: Any, width: int = VECTOR_LANES) -> Any:
    vector = ir.VectorType(pointer.type.pointee, width)
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)


def write(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


def shuffle(builder: Any, vector: Any, places: list[int]) -> Any:
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    return builder.shuffle_vector(vector, vector, indices)


def repeat(builder: Any, value: Any, width: int = VECTOR_LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * width)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return read(builder, address(context, builder, array, *values))

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        write(builder, address(context, builder, array, *values[:2]), values[2])

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching an element's cache line."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(address(context, builder, array, *values), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(ir.IntType(32), (0, 3, 1)))

    return types.void(array, types.intp), emit


def _broadcast(element: Any) -> Callable[..., Any]:
    def operation(_: Any, value: Any) -> Any:
        return Vector(element)(element), lambda c, builder, s, values: repeat(builder, values[0])

    return intrinsic(operation)


def _reinterpret(element: Any) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(Vector(element)))

    return intrinsic(lambda _, vector: (Vector(element)(vector), emit))


def _binary(on_floats: Callable[..., Any], on_integers: Callable[..., Any]) -> Callable[..., Any]:
    def operation(_: Any, a: Any, b: Any) -> Any:
        build = on_floats if isinstance(a.element, types.Float) else on_integers
        return a(a, a), lambda c, builder, s, values: build(builder, *values)

    return intrinsic(operation)


def _select(compare: Callable[..., Any], sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(compare(builder, sign, a, b), a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned(sign, *values), ir.IntType(VECTOR_LANES))
        return builder.zext(bits, ir.IntType(64))

    integers = Vector(types.int32)
    return intrinsic(lambda _, a, b: (types.int64(integers, integers), emit))


_Builder = ir.IRBuilder

floats, integers = _broadcast(types.float32), _broadcast(types.int32)
as_floats, as_integers = _reinterpret(types.float32), _reinterpret(types.int32)
add = _binary(_Builder.fadd, _Builder.add)
subtract = _binary(_Builder.fsub, _Builder.sub)
multiply = _binary(_Builder.fmul, _Builder.mul)
both = _binary(_Builder.and_, _Builder.and_)
# Integers compare as unsigned.
smaller = _binary(_select(_Builder.fcmp_ordered, "<"), _select(_Builder.icmp_unsigned, "<"))
larger = _binary(_select(_Builder.fcmp_ordered, ">"), _select(_Builder.icmp_unsigned, ">"))
below, at_most, equal = _comparison("<"), _comparison("<="), _comparison("==")


@intrinsic
def choose(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.trunc(values[0], ir.IntType(VECTOR_LANES))
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), VECTOR_LANES))
        return builder.select(flags, values[1], values[2])

    return chosen(types.int64, chosen, chosen), emit


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit
