"""Hashes of words and rows, for use inside kernels."""

import numpy as np

from edgecount.base.arrays import Longs, Points, Words, frozen
from edgecount.kernels.jit import entry, inlined, signed
from edgecount.work import Work, row_slices


@inlined
def coarse_bits(value: float, dropped: int) -> int:
    """The bits of a float64, rounded to a multiple of 2^dropped."""
    bits = np.float64(value + 0.0).view(np.int64)
    return int((bits + ((1 << dropped) >> 1)) >> dropped << dropped)


@inlined
def scramble(word: int) -> int:
    """A one-to-one mix of 64 bits: SplitMix64's output function."""
    mixed = np.uint64(word)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(mixed ^ (mixed >> np.uint64(31)))


def row_hashes(points: Points, threads: int = 1, dropped: int = 0) -> Words:
    """Rows get equal hashes if they are equal but for so many `dropped` bits of each number."""
    points, keys = frozen(points), np.empty(len(points), np.int64)
    Work(threads).map(lambda own: _hash_rows(points[own], dropped, keys[own]), row_slices(points))
    return keys.view(np.uint64)


@entry
def _hash_rows(points: Points, dropped: int, keys: Longs) -> None:
    for row in range(len(points)):
        total = 0
        for column in range(points.shape[1]):
            salt = (column + 1) * 0x1E3779B97F4A7C15
            total += scramble(coarse_bits(points[row, column], dropped) + salt)
        keys[row] = total
