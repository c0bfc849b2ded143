"""The loops over coordinates, written as LLVM vector code so that their sums stay in registers.

A tile is the 16 x 16 distances from a vector of queries to 16 staged rows. The stage holds the
rows eight coordinates at a time, `stage[coordinate // 8, slot, coordinate % 8]`, which puts all 16
at fixed offsets from one pointer.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from edgecount.kernels.simd import (
    VECTOR_LANES,
    Vector,
    address,
    call,
    intrinsic,
    read,
    repeat,
    shuffle,
    write,
)

RUN, NARROW = 8, 4
CLAMP = 1e15
"""Staged coordinates stay within this, so that no float32 sum overflows."""

_SUMS_IN_REGISTERS = 16 if binding.get_host_cpu_features().get("avx512f") else 4
_LONG, _INT, _SHORT = ir.IntType(64), ir.IntType(32), ir.IntType(16)
_DOUBLES, _SINGLES = ir.VectorType(ir.DoubleType(), RUN), ir.VectorType(ir.FloatType(), RUN)


def _suffix(vector: Any) -> str:
    return f"v{vector.type.count}{vector.type.element.intrinsic_name}"


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.{_suffix(a)}", a.type, a, b, c)


def _absolute(builder: Any, vector: Any) -> Any:
    return call(builder, f"llvm.fabs.{_suffix(vector)}", vector.type, vector)


def _total(builder: Any, vector: Any) -> Any:
    for half in (4, 2, 1):
        low, high = list(range(half)), list(range(half, 2 * half))
        vector = builder.fadd(shuffle(builder, vector, low), shuffle(builder, vector, high))
    return builder.extract_element(vector, _INT(0))


def _read_some(builder: Any, pointer: Any, count: Any, length: int) -> Any:
    """A vector whose entries from `count` on are zeros, and are not read."""
    counts, zeros = (
        repeat(builder, count, length),
        ir.VectorType(pointer.type.pointee, length)(None),
    )
    mask = builder.icmp_signed("<", counts.type(list(range(length))), counts)
    name = f"llvm.masked.load.{_suffix(zeros)}.p0"
    return call(builder, name, zeros.type, pointer, _INT(4), mask, zeros)


def _sum_over_runs(
    builder: Any, rows: list[Any], width: Any, kind: Any, step: Callable[..., Any]
) -> Any:
    """Add up `step(run, *coordinates)` along rows, as float64, reading zeros past their end."""
    total = cgutils.alloca_once_value(builder, kind(None))

    def accumulate(run: Any, fetch: Callable[[Any], Any]) -> None:
        offset = builder.mul(run, _LONG(RUN))
        runs = (fetch(builder.gep(row, [offset])) for row in rows)
        term = step(run, *(v if v.type == _DOUBLES else builder.fpext(v, _DOUBLES) for v in runs))
        builder.store(builder.fadd(builder.load(total), term), total)

    last = builder.udiv(builder.sub(width, _LONG(1)), _LONG(RUN))
    with cgutils.for_range(builder, last) as loop:
        accumulate(loop.index, lambda pointer: read(builder, pointer, RUN))
    left = builder.sub(width, builder.mul(last, _LONG(RUN)))
    accumulate(last, lambda pointer: _read_some(builder, pointer, left, RUN))
    return _total(builder, builder.load(total))


def _row(context: Any, builder: Any, kind: Any, matrix: Any, row: Any) -> tuple[Any, Any]:
    width = builder.extract_value(context.make_array(kind)(context, builder, matrix).shape, 1)
    return address(context, builder, kind, matrix, builder.mul(row, width)), width


def _between_rows(term: Callable[..., Any]) -> Callable[..., Any]:
    """A float64 sum over two rows' differences, in an order that no optimiser may change."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, width = _row(context, builder, signature.args[0], values[0], values[1])
        second, _ = _row(context, builder, signature.args[0], values[0], values[2])

        def step(run: Any, a: Any, b: Any) -> Any:
            return term(builder, builder.fsub(a, b))

        return _sum_over_runs(builder, [first, second], width, _DOUBLES, step)

    return intrinsic(lambda _, points, u, v: (types.float64(points, types.intp, types.intp), emit))


sum_of_squares = _between_rows(lambda builder, gap: builder.fmul(gap, gap))
sum_of_gaps = _between_rows(_absolute)


def _staged(builder: Any, coordinates: Any, offsets: Any, scale: Any) -> Any:
    count = coordinates.type.count
    singles = ir.VectorType(ir.FloatType(), count)
    moved = _multiply_add(builder, coordinates, coordinates.type([0.5] * count), offsets)
    staged = builder.fptrunc(builder.fmul(moved, repeat(builder, scale, count)), singles)
    for sign, bound in (("<", singles([CLAMP] * count)), (">", singles([-CLAMP] * count))):
        staged = builder.select(builder.fcmp_ordered(sign, staged, bound), staged, bound)
    return staged


def _stager(narrow: bool) -> Any:
    """Stages (row / 2 + origin) * scale as float32. `origin` is padded with zeros to whole runs."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, _, origin, _, stage, _ = signature.args
        source, width = _row(context, builder, points, values[0], values[1])
        shift = address(context, builder, origin, values[2], _LONG(0))
        target = address(context, builder, stage, values[4], builder.mul(values[5], _LONG(RUN)))
        if narrow:
            own, offsets = _read_some(builder, source, width, NARROW), read(builder, shift, NARROW)
            write(builder, target, _staged(builder, own, offsets, values[3]))
            return ir.FloatType()(0)

        def step(run: Any, coordinates: Any) -> Any:
            offsets = read(builder, builder.gep(shift, [builder.mul(run, _LONG(RUN))]), RUN)
            staged = _staged(builder, coordinates, offsets, values[3])
            place = builder.gep(target, [builder.mul(run, _LONG(RUN * VECTOR_LANES))])
            write(builder, place, staged)
            return builder.fmul(staged, staged)

        return _sum_over_runs(builder, [source], width, _SINGLES, step)

    def stage_row(
        _: Any, points: Any, row: Any, origin: Any, scale: Any, stage: Any, slot: Any
    ) -> Any:
        return types.float32(points, types.intp, origin, types.float64, stage, types.intp), emit

    return intrinsic(stage_row)


stage_row = _stager(narrow=False)
"""Returns the staged row's squared length."""
stage_narrow_row = _stager(narrow=True)
"""For up to NARROW columns, at half the work. Returns 0."""


@intrinsic
def quantise_row(_: Any, stage: Any, slot: Any, runs: Any, factor: Any, pairs: Any) -> Any:
    """Round a staged row times `factor` to int16, which `pairs` holds two to an int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        with cgutils.for_range(builder, values[2]) as loop:
            place = builder.add(builder.mul(loop.index, _LONG(VECTOR_LANES)), values[1])
            source = address(context, builder, stage, values[0], builder.mul(place, _LONG(RUN)))
            target = address(context, builder, pairs, values[4], builder.mul(place, _LONG(4)))
            # Adding 1.5 * 2^23 leaves the nearest integer in a float32's low bits.
            factors, magic = repeat(builder, values[3], RUN), _SINGLES([1.5 * 2**23] * RUN)
            shifted = _multiply_add(builder, read(builder, source, RUN), factors, magic)
            bits = builder.bitcast(shifted, ir.VectorType(_INT, RUN))
            write(builder, target, builder.trunc(bits, ir.VectorType(_SHORT, RUN)))

    return types.void(stage, types.intp, types.intp, types.float32, pairs), emit


def _tile(run: int, accumulate: Callable[..., Any]) -> Any:
    """`tile(queries, offset, stage, steps)` gives one vector of sums for each staged row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        queries = address(context, builder, signature.args[0], values[0], values[1])
        stage = address(context, builder, signature.args[2], values[2], _LONG(0))
        zeros = ir.VectorType(queries.type.pointee, VECTOR_LANES)(None)
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in range(VECTOR_LANES)]
        for first in range(0, VECTOR_LANES, _SUMS_IN_REGISTERS):
            with cgutils.for_range(builder, values[3]) as loop:
                query = read(
                    builder, builder.gep(queries, [builder.mul(loop.index, _LONG(VECTOR_LANES))])
                )
                whole_runs = builder.mul(
                    builder.and_(loop.index, _LONG(-run)), _LONG(VECTOR_LANES - 1)
                )
                column = builder.gep(stage, [builder.add(whole_runs, loop.index)])
                for slot in range(first, first + _SUMS_IN_REGISTERS):
                    staged = repeat(builder, builder.load(builder.gep(column, [_LONG(slot * run)])))
                    total = accumulate(builder, builder.load(sums[slot]), query, staged)
                    builder.store(total, sums[slot])
        return context.make_tuple(builder, signature.return_type, list(map(builder.load, sums)))

    def tile(_: Any, queries: Any, offset: Any, stage: Any, steps: Any) -> Any:
        sums = types.UniTuple(Vector(stage.dtype), VECTOR_LANES)
        return sums(queries, types.intp, stage, types.intp), emit

    return intrinsic(tile)


def _add_square(builder: Any, total: Any, query: Any, staged: Any) -> Any:
    gap = builder.fsub(query, staged)
    return _multiply_add(builder, gap, gap, total)


def _add_gap(builder: Any, total: Any, query: Any, staged: Any) -> Any:
    return builder.fadd(total, _absolute(builder, builder.fsub(query, staged)))


def _add_products(builder: Any, total: Any, query: Any, staged: Any) -> Any:
    """Two int16 products per lane, in the form that LLVM turns into one instruction."""
    narrow, wide = ir.VectorType(_SHORT, 2 * VECTOR_LANES), ir.VectorType(_INT, 2 * VECTOR_LANES)
    products = builder.mul(
        *(builder.sext(builder.bitcast(v, narrow), wide) for v in (query, staged))
    )
    halves = (shuffle(builder, products, list(range(odd, 2 * VECTOR_LANES, 2))) for odd in (0, 1))
    return builder.add(total, builder.add(*halves))


tile_of_squares = _tile(RUN, _add_square)
tile_of_gaps = _tile(RUN, _add_gap)
tile_of_products = _tile(RUN // 2, _add_products)


@intrinsic
def less_products(_: Any, tile: Any, query_units: Any, units: Any, squares: Any) -> Any:
    """From a tile of products, `squares[slot] + query_units * units[slot] * tile[slot]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        results = []
        for slot, products in enumerate(cgutils.unpack_tuple(builder, values[0])):
            unit, square = (
                repeat(builder, builder.load(address(context, builder, units, array, _LONG(slot))))
                for array in values[2:]
            )
            scaled = builder.fmul(builder.sitofp(products, unit.type), values[1])
            results.append(_multiply_add(builder, scaled, unit, square))
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(query_units, VECTOR_LANES)(tile, query_units, units, squares), emit


@intrinsic
def plus_square(_: Any, total: Any, gap: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _multiply_add(builder, values[1], values[1], values[0])

    return total(total, total), emit


@intrinsic
def least_of(_: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = cgutils.unpack_tuple(builder, values[0])
        while len(rest) > 1:
            a, b, *rest = rest
            rest.append(builder.select(builder.fcmp_ordered("<", a, b), a, b))
        return rest[0]

    return tile.dtype(tile), emit


@intrinsic
def store_tile(_: Any, out: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for slot, vector in enumerate(cgutils.unpack_tuple(builder, values[1])):
            write(
                builder,
                address(context, builder, out, values[0], _LONG(slot * VECTOR_LANES)),
                vector,
            )

    return types.void(out, tile), emit
