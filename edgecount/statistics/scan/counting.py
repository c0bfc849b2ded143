"""Every set's count of x rows under a batch of labellings, and each family's mean of 1 / p."""

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Indices, Longs, Singles, Words
from edgecount.calibration.bit_lanes import BIT_LANES
from edgecount.kernels.jit import entry, kernel
from edgecount.kernels.memory import aligned
from edgecount.kernels.simd import VECTOR_LANES, add, load, store
from edgecount.statistics.scan.null_law import InverseP
from edgecount.statistics.scan.scan import Scan
from edgecount.statistics.scan.sets import Bins, Family
from edgecount.work import spans

# A row's labels are spread out to 16 bits a lane, and added two lanes to a 32-bit word.
_WORDS = BIT_LANES // 2
_MOST_ROWS = 2**16 - 1
_TILE = 512
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SPREAD = _BITS.astype(np.uint16).view(np.uint64)


def family_means(scan: Scan, lookup: InverseP, bits: Words, n1: Floats) -> Floats:
    """Per family and lane. It is 1 for a family with no sets."""
    room = aligned(
        np.int32, tile=min(len(bits), _TILE) * _WORDS, counts=int(scan.first_bin[-1]) * _WORDS
    )
    tile, narrow = room["tile"], room["counts"]
    counts: NDArray[np.uint16] | Indices = narrow.view(np.uint16).reshape(-1, BIT_LANES)
    wide = np.zeros(counts.shape, np.int32) if len(bits) > _MOST_ROWS else None
    for span in spans(len(bits), _MOST_ROWS):
        narrow[:] = 0
        _add_rows(
            bits.view(np.uint8),
            scan.bins,
            scan.first_bin,
            _SPREAD,
            tile,
            tile.view(np.uint64),
            narrow,
            *span,
        )
        if wide is not None:
            wide += counts
    means = np.zeros((len(Family), BIT_LANES), np.float32)
    sets = scan.first_bin, scan.partition, scan.low, scan.high, scan.family, scan.weights
    _score(counts if wide is None else wide, *sets, lookup, n1.astype(np.float32), means)
    return np.where(means > 0, means, 1).astype(np.float64)


@entry
def _add_rows(
    labels: Bins,
    bins: Bins,
    first_bin: Longs,
    spread: Words,
    tile: Indices,
    tile_words: Words,
    counts: Indices,
    begin: int,
    end: int,
) -> None:
    for first in range(begin, end, _TILE):
        rows = min(_TILE, end - first)
        for row in range(rows):
            for byte in range(BIT_LANES // 8):
                value, place = labels[first + row, byte], np.uint64(row * _WORDS // 2 + 2 * byte)
                tile_words[place], tile_words[place + np.uint64(1)] = (
                    spread[value, 0],
                    spread[value, 1],
                )
        for partition in range(len(bins)):
            own = bins[partition, first : first + rows]
            for row in range(rows):
                if own[row]:
                    target = (first_bin[partition] + own[row]) * _WORDS
                    for word in range(0, _WORDS, VECTOR_LANES):
                        total = add(load(counts, target + word), load(tile, row * _WORDS + word))
                        store(counts, target + word, total)


@kernel
def _score(
    counts: NDArray[np.uint16] | Indices,
    first_bin: Longs,
    partition: Longs,
    low: Longs,
    high: Longs,
    family: Longs,
    weights: Floats,
    lookup: InverseP,
    n1: Singles,
    means: Singles,
) -> None:
    running, index = np.zeros((256, BIT_LANES), np.int32), np.empty(BIT_LANES, np.uint32)
    for s in range(len(partition)):
        if s == 0 or partition[s] != partition[s - 1]:
            own = counts[first_bin[partition[s]] : first_bin[partition[s] + 1]]
            for k in range(1, len(own)):
                before, after, more = running[k - 1], running[k], own[k]
                for lane in range(BIT_LANES):
                    after[lane] = before[lane] + more[lane]
        upper, lower = running[high[s] - 1], running[low[s] - 1]
        share, stretch, offset = lookup.share[s], lookup.stretch[s], lookup.offset[s]
        last = np.float32(lookup.width[s] - 1)
        for lane in range(BIT_LANES):
            place = (np.float32(upper[lane] - lower[lane]) - share * n1[lane]) * stretch + offset
            index[lane] = np.int32(min(max(place, np.float32(0)), last))
        table, out, weight = (
            lookup.table[lookup.first[s] :],
            means[family[s]],
            np.float32(weights[s]),
        )
        for lane in range(BIT_LANES):
            out[lane] += weight * table[index[lane]]
