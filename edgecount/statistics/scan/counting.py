"""Every set's count of x rows under a batch of labellings, and each family's mean of 1 / p."""

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs, Singles, Words
from edgecount.calibration.bit_lanes import BIT_LANES
from edgecount.kernels.jit import inlined, kernel
from edgecount.kernels.memory import aligned
from edgecount.kernels.simd import VECTOR_LANES, add, load, store
from edgecount.statistics.scan.null_law import InverseP
from edgecount.statistics.scan.scan import Scan
from edgecount.statistics.scan.sets import Bins, Family
from edgecount.work import spans

# A row's labels are spread out to a byte a lane, and added four lanes to a 32-bit word.
_WORDS = BIT_LANES // 4
_MOST_BINS, _FULL = 256, 255
_TILE = 2048
_PARTITIONS = 64
"""At a time, so that the counts of wide tables stay in the processor's cache."""
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SPREAD = _BITS.view(np.uint64).ravel()


def family_means(scan: Scan, lookup: InverseP, bits: Words, n1: Floats) -> Floats:
    """Per family and lane. It is 1 for a family with no sets."""
    room = aligned(np.int32, tile=min(len(bits), _TILE) * _WORDS, recent=_MOST_BINS * _WORDS)
    labels, x_rows = bits.view(np.uint8), n1.astype(np.float32)
    means = np.zeros((len(Family), BIT_LANES), np.float32)
    pieces = spans(len(scan.bins), _PARTITIONS)
    most = max((scan.first_bin[end] - scan.first_bin[begin] for begin, end in pieces), default=0)
    counts = np.empty((most, BIT_LANES), np.int32)
    sets = scan.partition, scan.low, scan.high, scan.family, scan.weights
    for begin, end in pieces:
        first_bin = scan.first_bin - scan.first_bin[begin]
        counts[: first_bin[end]] = 0
        _add_rows(
            labels, scan.bins[begin:end], first_bin[begin:], room["tile"], room["recent"], counts
        )
        _score(counts, first_bin, *sets, lookup, x_rows, means, begin, end)
    return np.where(means > 0, means, 1).astype(np.float64)


@kernel
def _add_rows(
    labels: Bins, bins: Bins, first_bin: Longs, tile: Indices, recent: Indices, counts: Indices
) -> None:
    """A bin's `recent` bytes are carried over to its counts before they can overflow."""
    spread, recent_bytes = tile.view(np.uint64), recent.view(np.uint8).reshape(-1, BIT_LANES)
    added = np.zeros(_MOST_BINS, np.int32)
    for first in range(0, len(labels), _TILE):
        some = labels[first : first + _TILE].reshape(-1)
        for byte in range(len(some)):
            spread[byte] = _SPREAD[some[byte]]
        for partition in range(len(bins)):
            line, own = bins[partition, first : first + _TILE], first_bin[partition]
            used = first_bin[partition + 1] - own
            recent[: used * _WORDS], added[:used] = 0, 0
            for row in range(len(line)):
                place = line[row]
                if place:
                    for word in range(0, _WORDS, VECTOR_LANES):
                        total = add(
                            load(recent, place * _WORDS + word), load(tile, row * _WORDS + word)
                        )
                        store(recent, place * _WORDS + word, total)
                    added[place] += 1
                    if added[place] == _FULL:
                        _carry(recent_bytes, place, counts, own + place)
                        added[place] = 0
            for place in range(1, used):
                _carry(recent_bytes, place, counts, own + place)


@inlined
def _carry(recent: Bins, place: int, counts: Indices, target: int) -> None:
    for lane in range(BIT_LANES):
        counts[np.uint64(target), lane] += recent[np.uint64(place), lane]
        recent[np.uint64(place), lane] = 0


@kernel
def _score(
    counts: Indices,
    first_bin: Longs,
    partition: Longs,
    low: Longs,
    high: Longs,
    family: Longs,
    weights: Floats,
    lookup: InverseP,
    n1: Singles,
    means: Singles,
    begin: int,
    end: int,
) -> None:
    """Add the sets of the partitions from `begin` to `end`."""
    running, index = np.zeros((256, BIT_LANES), np.int32), np.empty(BIT_LANES, np.uint32)
    for s in range(np.searchsorted(partition, begin), np.searchsorted(partition, end)):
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
