"""Sums of many columns over each lane's x rows: the buckets of `bit_lanes`, 16 columns wide."""

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, Words
from edgecount.calibration.bit_lanes import BIT_LANES
from edgecount.kernels import simd
from edgecount.kernels.jit import entry
from edgecount.kernels.memory import aligned
from edgecount.kernels.simd import add, load, store
from edgecount.work import spans

Table = NDArray[np.int16] | Floats
Totals = NDArray[np.int32] | Floats

LARGEST_ENTRY = 2047
"""In a table of whole numbers, so that sums over `_ROWS` rows fit 32 bits."""
_ROWS = 1 << 20
_WIDTH = simd.VECTOR_LANES
_TILE = 2048
_AHEAD = 16
_FEW_ROWS = 1024
"""For so few, a matrix product is quicker, and float32 holds its sums of whole numbers exactly."""


def sum_columns(bits: Words, table: Table, index: Indices) -> Floats:
    """Per column and lane, the sum of table[index[row], column] over the x rows."""
    bytes_, kind = bits.view(np.uint8), np.int32 if table.dtype == np.int16 else np.float64
    if kind is np.int32 and len(bits) <= _FEW_ROWS:
        is_x = np.unpackbits(bytes_, axis=1, bitorder="little").astype(np.float32)
        return (table.take(index, axis=0).astype(np.float32).T @ is_x).astype(np.float64)
    totals = np.zeros((table.shape[1], BIT_LANES))
    room = aligned(kind, buckets=BIT_LANES // 8 * 256 * _WIDTH, tile=_TILE * _WIDTH)
    buckets, tile = room["buckets"].reshape(-1, 256, _WIDTH), room["tile"].reshape(-1, _WIDTH)
    for begin, end in spans(len(bits), _ROWS):
        _add_sums(bytes_[begin:end], table, index[begin:end], buckets, tile, totals)
    return totals


@entry
def _add_sums(
    bytes_: NDArray[np.uint8],
    table: Table,
    index: Indices,
    buckets: Totals,
    tile: Totals,
    totals: Floats,
) -> None:
    for first in range(0, table.shape[1], _WIDTH):
        width = min(_WIDTH, table.shape[1] - first)
        for column in range(_WIDTH):
            tile[0, column] = 0
        zeros = load(tile, 0)
        for offset in range(0, buckets.size, _WIDTH):
            store(buckets, offset, zeros)
        for begin in range(0, len(bytes_), _TILE):
            rows = min(_TILE, len(bytes_) - begin)
            for row in range(rows):
                ahead = index[min(begin + row + _AHEAD, len(index) - 1)]
                simd.prefetch(table, ahead * table.shape[1] + first + width - 1)
                values, out = table[np.uint32(index[begin + row])][first:], tile[row]
                if width == _WIDTH:  # a fixed count becomes one vector operation
                    for column in range(_WIDTH):
                        out[column] = values[column]
                    continue
                store(tile, row * _WIDTH, zeros)
                for column in range(np.uint64(width)):
                    out[column] = values[column]
            _drop_rows(bytes_[begin : begin + rows], tile, buckets)
        _read_buckets(buckets, tile)
        for column in range(width):
            for lane in range(BIT_LANES):
                totals[first + column, lane] += tile[lane, column]


@entry
def _drop_rows(bytes_: NDArray[np.uint8], tile: Totals, buckets: Totals) -> None:
    for pair in range(0, BIT_LANES // 8, 2):  # two bytes' buckets fit the first-level cache
        for row in range(len(bytes_)):
            values = load(tile, row * _WIDTH)
            for byte in range(pair, pair + 2):
                offset = (byte * 256 + bytes_[np.uint64(row), np.uint64(byte)]) * _WIDTH
                store(buckets, offset, add(load(buckets, offset), values))


@entry
def _read_buckets(buckets: Totals, by_lane: Totals) -> None:
    """From the top bit down: total the half of the buckets that has it, and fold it away."""
    for byte in range(BIT_LANES // 8):
        for bit in range(7, -1, -1):
            low, step = byte * 256 * _WIDTH, _WIDTH << bit
            total = load(buckets, low + step)
            store(buckets, low, add(load(buckets, low), total))
            for offset in range(low + _WIDTH, low + step, _WIDTH):
                high = load(buckets, offset + step)
                store(buckets, offset, add(load(buckets, offset), high))
                total = add(total, high)
            store(by_lane, (8 * byte + bit) * _WIDTH, total)
