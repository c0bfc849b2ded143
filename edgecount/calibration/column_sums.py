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
_FEW_ROWS = 512
"""For so few, reading the buckets costs more than filling them, so a digit has 4 lanes, not 8."""
_NIBBLES = np.array([(byte & 15, byte >> 4) for byte in range(256)], np.uint8).view(np.uint16)


def sum_columns(bits: Words, table: Table, index: Indices) -> Floats:
    """Per column and lane, the sum of table[index[row], column] over the x rows."""
    kind = np.int32 if table.dtype == np.int16 else np.float64
    totals = np.zeros((table.shape[1], BIT_LANES))
    digits, values = bits.view(np.uint8), 256
    if len(bits) <= _FEW_ROWS:
        digits, values = _NIBBLES.take(digits).view(np.uint8), 16
    tile_rows = max(min(len(bits), _TILE), BIT_LANES)
    room = aligned(kind, buckets=digits.shape[1] * values * _WIDTH, tile=tile_rows * _WIDTH)
    buckets, tile = room["buckets"].reshape(-1, values, _WIDTH), room["tile"].reshape(-1, _WIDTH)
    for begin, end in spans(len(bits), _ROWS):
        _add_sums(digits[begin:end], table, index[begin:end], buckets, tile, totals)
    return totals


@entry
def _add_sums(
    digits: NDArray[np.uint8],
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
        for begin in range(0, len(digits), _TILE):
            rows = min(_TILE, len(digits) - begin)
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
            _drop_rows(digits[begin : begin + rows], tile, buckets)
        _read_buckets(buckets, tile)
        for column in range(width):
            for lane in range(BIT_LANES):
                totals[first + column, lane] += tile[lane, column]


@entry
def _drop_rows(digits: NDArray[np.uint8], tile: Totals, buckets: Totals) -> None:
    for pair in range(0, len(buckets), 2):  # two digits' buckets fit the first-level cache
        for row in range(len(digits)):
            values = load(tile, row * _WIDTH)
            for place in range(pair, pair + 2):
                digit = digits[np.uint64(row), np.uint64(place)]
                offset = (place * buckets.shape[1] + digit) * _WIDTH
                store(buckets, offset, add(load(buckets, offset), values))


@entry
def _read_buckets(buckets: Totals, by_lane: Totals) -> None:
    """From the top bit down: total the half of the buckets that has it, and fold it away."""
    lanes = BIT_LANES // len(buckets)
    for place in range(len(buckets)):
        for bit in range(lanes - 1, -1, -1):
            low, step = place * buckets.shape[1] * _WIDTH, _WIDTH << bit
            total = load(buckets, low + step)
            store(buckets, low, add(load(buckets, low), total))
            for offset in range(low + _WIDTH, low + step, _WIDTH):
                high = load(buckets, offset + step)
                store(buckets, offset, add(load(buckets, offset), high))
                total = add(total, high)
            store(by_lane, (lanes * place + bit) * _WIDTH, total)
