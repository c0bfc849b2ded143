"""Uniform random subsets of an exact size, 256 at a time.

Each lane first takes every row independently, with about the right probability, and then adds or
removes randomly chosen rows until its count is exact. Both steps treat all rows alike, so every
subset of that size is equally likely.
"""

import numpy as np

from edgecount.base.arrays import Longs, Words
from edgecount.calibration.bit_lanes import BIT_LANES, WORDS, count_rows
from edgecount.kernels.hashing import scramble
from edgecount.kernels.jit import kernel, signed

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MOST_DIGITS = 10
_FEWEST_TO_FILL = 24
_PIECE = 1024


@kernel
def _random(stream: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator that starts at `stream`."""
    return np.uint64(scramble(signed(stream + np.uint64(counter) * _GOLDEN)))


@kernel
def _fill(flat: Words, share: float, stream: np.uint64) -> None:
    """Set each bit with probability near `share`, at one random word per binary digit of it."""
    digits = min(_MOST_DIGITS, int(np.log2(len(flat)) / 2))
    # Rounding towards the nearer end leaves the repair to pick from the larger side.
    chance = int(min(share, 1 - share) * (1 << digits))
    for begin in range(0, len(flat), _PIECE):
        piece = flat[begin : begin + _PIECE]
        for digit in range(digits):
            offset = digit * len(flat) + begin
            if chance >> digit & 1:
                for i in range(len(piece)):
                    piece[i] |= _random(stream, offset + i)
            elif chance & ((1 << digit) - 1):
                for i in range(len(piece)):
                    piece[i] &= _random(stream, offset + i)
        if share > 0.5:
            for i in range(len(piece)):
                piece[i] = ~piece[i]


@kernel
def _repair(bits: Words, taken: Words, lane: int, missing: int, stream: np.uint64) -> None:
    word, bit = lane >> 6, np.uint64(lane & 63)
    adding = np.uint64(missing > 0)
    left, counter = abs(missing), 0
    while left:
        counter += 1
        row = np.uint64(np.int64(_random(stream, counter) >> np.uint64(11)) * 2.0**-53 * len(bits))
        flip = ((bits[row, word] >> bit) ^ adding) & np.uint64(1)
        if len(taken):
            flip &= ~(taken[row, word] >> bit)
        bits[row, word] ^= flip << bit
        left -= int(np.int64(flip))


@kernel
def draw(bounds: Longs, wanted: Longs, free: Longs, taken: Words, key: np.uint64) -> Words:
    """In each lane, choose wanted[s] of the free[s] rows of stratum s that are not `taken`.

    Stratum s is the rows from bounds[s] to bounds[s + 1]. An empty `taken` means none.
    """
    bits = np.zeros((bounds[-1], WORDS), np.uint64)
    none = np.zeros(BIT_LANES)
    for stratum in range(len(wanted)):
        chosen = bits[bounds[stratum] : bounds[stratum + 1]]
        barred = taken[bounds[stratum] : bounds[stratum + 1]]
        stream = _random(key, stratum)
        counts = none
        if wanted[stratum] >= _FEWEST_TO_FILL:
            _fill(chosen.reshape(-1), wanted[stratum] / free[stratum], _random(stream, BIT_LANES))
            for row in range(len(barred)):
                for word in range(WORDS):
                    chosen[row, word] &= ~barred[row, word]
            counts = count_rows(chosen)
        for lane in range(BIT_LANES):
            missing = wanted[stratum] - int(counts[lane])
            _repair(chosen, barred, lane, missing, _random(stream, lane))
    return bits
